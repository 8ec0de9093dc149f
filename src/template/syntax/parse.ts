import type { Statement } from './ast.ts';
import { DEFAULT_DIALECT, type Dialect, readHeader } from './dialect.ts';
import { parseExpression } from './expressions.ts';
import { Lexer } from './lexer.ts';
import { parseStatements } from './statements.ts';
import { TokenStream } from './stream.ts';
import type { Survey } from './survey.ts';

/**
 * Ansible reads text in slightly different ways, by where it stands:
 * - `inline`: a string in a playbook. Between `{{` and `}}`, a backslash in a literal is only a backslash.
 * - `file`: a template file, in which literals have Python's escapes.
 * - `loaded`: a file that another includes, imports or extends. Its `#jinja2:` line is only text.
 * - `condition`: an expression without delimiters, with escapes, whose literals are templates.
 * - `spliced`: a condition into which values have been written, so that its literals are only text.
 */
export type Form = 'inline' | 'file' | 'loaded' | 'condition' | 'spliced';

interface Parsed {
  /** An expression is a template with one output. */
  readonly body: readonly Statement[];
  readonly survey: Survey;
}

export const isExpression = (form: Form): boolean => form === 'condition' || form === 'spliced';

/** Throws a `SyntaxFault`. */
export function parse(text: string, form: Form, base: Dialect = DEFAULT_DIALECT): Parsed {
  if (isExpression(form)) return parseBare(text, form);
  const { dialect, start } = form === 'loaded' ? { dialect: base, start: 0 } : readHeader(text, base);
  const stream = new TokenStream(new Lexer(text, start, dialect, form === 'inline').template(), text.length);
  return { body: parseStatements(stream), survey: stream.survey };
}

function parseBare(text: string, form: Form): Parsed {
  const tokens = new Lexer(text, 0, DEFAULT_DIALECT, false).expression();
  const stream = new TokenStream(tokens, text.length, form === 'condition');
  const value = parseExpression(stream);
  if (stream.peek().kind !== 'end') stream.unexpected('the end of the expression');
  return { body: [{ type: 'output', value, at: 0 }], survey: stream.survey };
}
