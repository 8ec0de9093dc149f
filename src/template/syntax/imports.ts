// The statements that load another template.
import type { Expression, Statement } from './ast.ts';
import { parseExpression } from './expressions.ts';
import type { TokenStream } from './stream.ts';

function parseTemplateName(stream: TokenStream): Expression {
  stream.survey.loadsTemplates = true;
  return parseExpression(stream);
}

const seesContext = (stream: TokenStream): boolean =>
  (stream.sees('with') || stream.sees('without')) && stream.sees('context', 1);

function parseContext(stream: TokenStream, fallback: boolean): boolean {
  if (!seesContext(stream)) return fallback;
  const withContext = stream.next().text === 'with';
  stream.next();
  return withContext;
}

export function parseExtends(stream: TokenStream, at: number): Statement {
  return { type: 'extends', template: parseTemplateName(stream), at };
}

export function parseInclude(stream: TokenStream, at: number): Statement {
  const template = parseTemplateName(stream);
  const ignoreMissing = stream.accept('ignore');
  if (ignoreMissing) stream.expect('missing');
  return { type: 'include', template, ignoreMissing, withContext: parseContext(stream, true), at };
}

export function parseImport(stream: TokenStream, at: number): Statement {
  const template = parseTemplateName(stream);
  stream.expect('as');
  return { type: 'import', template, alias: stream.name(), withContext: parseContext(stream, false), at };
}

export function parseFrom(stream: TokenStream, at: number): Statement {
  const template = parseTemplateName(stream);
  stream.expect('import');
  const names: [string, string][] = [];
  while (!seesContext(stream)) {
    if (stream.peek().text.startsWith('_')) stream.fail('a name that starts with an underscore cannot be imported');
    const name = stream.name();
    names.push([name, stream.accept('as') ? stream.name() : name]);
    if (!stream.accept(',')) break;
  }
  return { type: 'from', template, names, withContext: parseContext(stream, false), at };
}
