// Parses and compiles a template, and caches the result by its text.
import { findBuiltin } from './builtins.ts';
import { isMutatingMethod } from './methods/index.ts';
import type { Compiler } from './runtime/expressions.ts';
import type { Program } from './runtime/frame.ts';
import { compileBody } from './runtime/statements.ts';
import type { Statement } from './syntax/ast.ts';
import { DEFAULT_DIALECT, type Dialect, readHeader } from './syntax/dialect.ts';
import { parseExpression } from './syntax/expressions.ts';
import { Lexer } from './syntax/lexer.ts';
import { parseStatements } from './syntax/statements.ts';
import type { TemplateMeta, Use } from './syntax/stream.ts';
import { TokenStream } from './syntax/stream.ts';
import { TemplateSyntaxError } from './syntax/tokens.ts';

/**
 * Ansible reads text in slightly different ways, by where it stands:
 * - `inline`: a string in a playbook. Between `{{` and `}}`, a backslash in a literal is only a backslash.
 * - `inserted`: the same, within a condition.
 * - `file`: a template file, in which literals have Python's escapes.
 * - `loaded`: a file that another includes, imports or extends. Its `#jinja2:` line is only text.
 * - `condition`: an expression without delimiters, with escapes, whose literals are templates.
 * - `spliced`: a condition into which values have been written, so that its literals are only text.
 */
type Form = 'inline' | 'inserted' | 'file' | 'loaded' | 'condition' | 'spliced';

interface Parsed {
  /** An expression is a template with one output. */
  readonly body: readonly Statement[];
  readonly meta: TemplateMeta;
}

export const isExpression = (form: Form): boolean => form === 'condition' || form === 'spliced';

/** Throws a `TemplateSyntaxError`. */
function parse(text: string, form: Form, base: Dialect = DEFAULT_DIALECT): Parsed {
  if (isExpression(form)) return parseBare(text, form);
  const { dialect, start } = form === 'loaded' ? { dialect: base, start: 0 } : readHeader(text, base);
  const stream = new TokenStream(
    new Lexer(text, start, dialect, form === 'inline' || form === 'inserted').template(),
    text.length,
  );
  return { body: parseStatements(stream), meta: stream.meta };
}

function parseBare(text: string, form: Form): Parsed {
  const tokens = new Lexer(text, 0, DEFAULT_DIALECT, false).expression();
  const stream = new TokenStream(tokens, text.length, form === 'condition');
  const value = parseExpression(stream);
  if (stream.peek().kind !== 'end') stream.unexpected('the end of the expression');
  return { body: [{ type: 'output', value, at: 0 }], meta: stream.meta };
}

export interface Template extends Program, Pick<TemplateMeta, 'names' | 'optionalNames'> {
  readonly uses: readonly Use[];
  /** The filters and tests that it always uses and that are not built in. */
  readonly needs: readonly (Use & { kind: 'filter' | 'test' })[];
  /** Whether it prints only its own text, and never the value of a variable. */
  readonly printsOnlyText: boolean;
}

export interface ParseOptions {
  readonly form: Form;
  readonly dialect?: Dialect;
}

/** The cache holds at most this much source text. Each entry counts for a little more than its length. */
const CACHE_CHARACTERS = 2_000_000;
const ENTRY_OVERHEAD = 200;

const cache = new Map<string, Template | TemplateSyntaxError>();
let cachedCharacters = 0;

export function compile(text: string, options: ParseOptions): Template | TemplateSyntaxError {
  const { form, dialect = DEFAULT_DIALECT } = options;
  const key = `${form} ${dialect === DEFAULT_DIALECT ? '' : JSON.stringify(dialect)}\n${text}`;
  const known = cache.get(key);
  if (known) return known;
  const compiled = compileUncached(text, options);
  cache.set(key, compiled);
  cachedCharacters += key.length + ENTRY_OVERHEAD;
  for (const oldest of cache.keys()) {
    if (cachedCharacters <= CACHE_CHARACTERS) break;
    cache.delete(oldest);
    cachedCharacters -= oldest.length + ENTRY_OVERHEAD;
  }
  return compiled;
}

const needsPlugin = (use: Use): use is Template['needs'][number] =>
  use.certain && use.kind !== 'lookup' && !findBuiltin(use.kind, use.name);

function compileUncached(text: string, { form, dialect }: ParseOptions): Template | TemplateSyntaxError {
  try {
    const { body, meta } = parse(text, form, dialect);
    // Templates that load one another share their values, so a change in any of them must show in all.
    const mutates = form === 'loaded' || meta.loadsTemplates || [...meta.attributes].some(isMutatingMethod);
    const compiler: Compiler = { mutates, notesReads: isExpression(form) || form === 'inserted', blocks: new Map() };
    const { uses, names, optionalNames } = meta;
    const printsOnlyText = !meta.printsValues && !isExpression(form);
    return {
      execute: compileBody(body, compiler),
      blocks: compiler.blocks,
      uses,
      names,
      optionalNames,
      needs: uses.filter(needsPlugin),
      printsOnlyText,
    };
  } catch (error) {
    if (error instanceof TemplateSyntaxError) return error;
    // A chain of thousands of operators overflows the stack.
    if (error instanceof RangeError) return new TemplateSyntaxError('an expression is too long', 0);
    throw error;
  }
}
