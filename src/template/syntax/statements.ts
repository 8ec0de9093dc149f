// Parses text, `{{ }}` and the `{% %}` statements.
import { didYouMean } from '../../data/errors.ts';
import type { Application, Expression, MacroDefinition, Statement, Target } from './ast.ts';
import { CONSTANTS, parseApplication, parseExpression, parseOr, parseTuple } from './expressions.ts';
import type { TokenStream, UseFlag } from './stream.ts';
import { TemplateSyntaxError } from './tokens.ts';

type Parse = (stream: TokenStream, at: number) => Statement | Statement[];

const STATEMENTS = new Map<string, Parse>([
  ['if', parseIf],
  ['for', parseFor],
  ['set', parseSet],
  ['filter', parseFilter],
  ['with', parseWith],
  ['macro', parseMacro],
  ['call', parseCall],
  ['block', parseBlock],
  ['print', parsePrint],
  ['autoescape', parseAutoescape],
  ['extends', parseExtends],
  ['include', parseInclude],
  ['import', parseImport],
  ['from', parseFrom],
]);

/** Statements up to the end of the template, or up to a tag that has one of the given names. */
export function parseStatements(stream: TokenStream, ends: readonly string[] = []): Statement[] {
  const body: Statement[] = [];
  while (stream.peek().kind !== 'end') {
    const { kind, text, at } = stream.next();
    if (kind === 'text') body.push({ type: 'text', text, at });
    else if (text === '{{') {
      stream.meta.printsValues = true;
      body.push({ type: 'output', at: stream.peek().at, value: parseTuple(stream) });
      stream.expect('}}');
    } else if (ends.some((end) => stream.sees(end))) break;
    else body.push(...[parseTag(stream, ends)].flat());
  }
  return body;
}

function parseTag(stream: TokenStream, ends: readonly string[]): Statement | Statement[] {
  const { at } = stream.peek();
  const name = stream.name();
  const parse = STATEMENTS.get(name);
  if (!parse) {
    const awaited = ends.length > 0 ? `; the open block ends with '${ends.at(-1)}'` : '';
    const hint = didYouMean(name, name.startsWith('end') ? ends : [...ends, ...STATEMENTS.keys()]);
    throw new TemplateSyntaxError(`unknown tag '${name}'${awaited}`, at, hint);
  }
  if (name !== 'if') stream.meta.printsValues = true;
  const statement = stream.nested(() => parse(stream, at));
  stream.expect('%}');
  return statement;
}

/** From the end of the opening tag at `at`, up to the name of the tag that ends it. */
function parseBody(stream: TokenStream, at: number, ends: string[], flags: UseFlag[]): Statement[] {
  stream.accept(':');
  stream.expect('%}');
  const body = stream.meta.within(flags, () => parseStatements(stream, ends));
  if (stream.peek().kind === 'end') stream.fail(`this block is never closed: missing '${ends.at(-1)}'`, at);
  return body;
}

function parseClosedBody(stream: TokenStream, at: number, end: string, flags: UseFlag[]): Statement[] {
  const body = parseBody(stream, at, [end], flags);
  stream.next();
  return body;
}

function parseIf(stream: TokenStream, at: number): Statement {
  const flags: UseFlag[] = ['optional', 'guarded'];
  const test = stream.meta.within(['guarded'], () => parseTuple(stream, parseOr));
  const body = parseBody(stream, at, ['elif', 'else', 'endif'], flags);
  const end = stream.next();
  let otherwise: Statement[] = [];
  if (end.text === 'elif') otherwise = [stream.meta.within(flags, () => parseIf(stream, end.at))];
  if (end.text === 'else') otherwise = parseClosedBody(stream, at, 'endif', flags);
  return { type: 'if', test, body, otherwise, at };
}

function parseFor(stream: TokenStream, at: number): Statement {
  const flags: UseFlag[] = ['optional', 'scoped'];
  if (stream.sees('loop')) stream.fail("cannot assign to the special variable 'loop'");
  const target = parseTarget(stream);
  stream.expect('in');
  const items = parseTuple(stream, parseOr);
  const filter = stream.accept('if') ? stream.meta.within(flags, () => parseExpression(stream)) : undefined;
  const recursive = stream.accept('recursive');
  const body = parseBody(stream, at, ['else', 'endfor'], flags);
  const otherwise = stream.next().text === 'else' ? parseClosedBody(stream, at, 'endfor', flags) : [];
  return { type: 'for', target, items, filter, recursive, body, otherwise, at };
}

function parseTarget(stream: TokenStream, allowMembers = false): Target {
  const first = parseOneTarget(stream, allowMembers);
  if (!stream.sees(',')) return first;
  const targets = [first];
  while (stream.accept(',') && !stream.sees(')')) targets.push(parseOneTarget(stream, allowMembers));
  return { type: 'unpack', targets, at: first.at };
}

function bind(stream: TokenStream, name = stream.name()): string {
  stream.meta.optionalNames.add(name);
  return name;
}

function parseOneTarget(stream: TokenStream, allowMembers: boolean): Target {
  const { at } = stream.peek();
  if (stream.accept('(')) {
    const inner = stream.nested(() => parseTarget(stream));
    stream.expect(')');
    return inner;
  }
  const name = stream.name();
  if (CONSTANTS.has(name)) stream.fail(`cannot assign to '${name}'`, at);
  if (allowMembers && stream.accept('.')) return { type: 'member', namespace: name, name: stream.name(), at };
  return { type: 'name', name: bind(stream, name), at };
}

function parseFilters(stream: TokenStream): Application[] {
  const filters: Application[] = [];
  while (stream.accept('|')) filters.push(parseApplication(stream, 'filter'));
  return filters;
}

function parseSet(stream: TokenStream, at: number): Statement {
  const target = parseTarget(stream, true);
  if (stream.accept('=')) return { type: 'set', target, value: parseTuple(stream), at };
  const filters = stream.meta.within(['scoped'], () => parseFilters(stream));
  return { type: 'capture', target, filters, body: parseClosedBody(stream, at, 'endset', ['scoped']), at };
}

function parseFilter(stream: TokenStream, at: number): Statement {
  const filters = stream.meta.within(['scoped'], () => [parseApplication(stream, 'filter'), ...parseFilters(stream)]);
  return {
    type: 'capture',
    target: undefined,
    filters,
    body: parseClosedBody(stream, at, 'endfilter', ['scoped']),
    at,
  };
}

function parseWith(stream: TokenStream, at: number): Statement {
  const statement: Statement = { type: 'with', bindings: [], body: [], at };
  while (!stream.sees('%}')) {
    if (statement.bindings.length > 0) stream.expect(',');
    const target = parseTarget(stream);
    stream.expect('=');
    statement.bindings.push([target, parseExpression(stream)]);
  }
  return { ...statement, body: parseClosedBody(stream, at, 'endwith', ['scoped']) };
}

function parseParameters(stream: TokenStream): MacroDefinition['parameters'] {
  let needsDefault = false;
  stream.expect('(');
  return stream.commaSeparated(')', () => {
    const name = bind(stream);
    if (needsDefault && !stream.sees('=')) stream.fail(`parameter '${name}' needs a default, like those before it`);
    needsDefault = stream.accept('=');
    const parseDefault = () => stream.meta.within(['optional', 'scoped'], () => parseExpression(stream));
    return { name, fallback: needsDefault ? parseDefault() : undefined };
  });
}

function parseMacroBody(stream: TokenStream, at: number, end: string): Pick<MacroDefinition, 'body' | 'reads'> {
  const from = stream.meta.names.length;
  const body = parseClosedBody(stream, at, end, ['optional', 'scoped']);
  return { body, reads: new Set(stream.meta.names.slice(from).map(({ name }) => name)) };
}

function parseMacro(stream: TokenStream, at: number): Statement {
  const macro = { name: bind(stream), parameters: parseParameters(stream), ...parseMacroBody(stream, at, 'endmacro') };
  return { type: 'macro', macro, at };
}

function parseCall(stream: TokenStream, at: number): Statement {
  const parameters = stream.sees('(') ? parseParameters(stream) : [];
  const call = parseExpression(stream);
  if (call.type !== 'call') return stream.fail('expected a call of a macro', call.at);
  const caller = { name: 'caller', parameters, ...parseMacroBody(stream, at, 'endcall') };
  return { type: 'call', target: call.target, args: call.args, caller, at };
}

function parseBlock(stream: TokenStream, at: number): Statement {
  const name = stream.name();
  if (stream.meta.blocks.has(name)) stream.fail(`block '${name}' is defined twice`, at);
  stream.meta.blocks.add(name);
  const [scoped, required] = [stream.accept('scoped'), stream.accept('required')];
  const body = parseClosedBody(stream, at, 'endblock', ['optional', 'scoped']);
  if (required && body.some((part) => part.type !== 'text' || part.text.trim() !== '')) {
    stream.fail('a required block can hold only comments and whitespace', at);
  }
  stream.accept(name);
  return { type: 'block', name, scoped, required, body, at };
}

function parsePrint(stream: TokenStream): Statement[] {
  const outputs: Statement[] = [];
  while (!stream.sees('%}')) {
    if (outputs.length > 0) stream.expect(',');
    outputs.push({ type: 'output', at: stream.peek().at, value: parseExpression(stream) });
  }
  return outputs;
}

/** Ansible escapes no output, whatever this tag says, so it is only a scope. */
function parseAutoescape(stream: TokenStream, at: number): Statement {
  parseExpression(stream);
  return { type: 'with', bindings: [], body: parseClosedBody(stream, at, 'endautoescape', ['scoped']), at };
}

// The statements that load another template.

function parseTemplateName(stream: TokenStream): Expression {
  stream.meta.loadsTemplates = true;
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

function parseExtends(stream: TokenStream, at: number): Statement {
  return { type: 'extends', template: parseTemplateName(stream), at };
}

function parseInclude(stream: TokenStream, at: number): Statement {
  const template = parseTemplateName(stream);
  const ignoreMissing = stream.accept('ignore');
  if (ignoreMissing) stream.expect('missing');
  return { type: 'include', template, ignoreMissing, withContext: parseContext(stream, true), at };
}

function parseImport(stream: TokenStream, at: number): Statement {
  const template = parseTemplateName(stream);
  stream.expect('as');
  return { type: 'import', template, alias: bind(stream), withContext: parseContext(stream, false), at };
}

function parseFrom(stream: TokenStream, at: number): Statement {
  const template = parseTemplateName(stream);
  stream.expect('import');
  const names: [string, string][] = [];
  while (!seesContext(stream)) {
    if (stream.peek().text.startsWith('_')) stream.fail('a name that starts with an underscore cannot be imported');
    const name = stream.name();
    names.push([name, bind(stream, stream.accept('as') ? stream.name() : name)]);
    if (!stream.accept(',')) break;
  }
  return { type: 'from', template, names, withContext: parseContext(stream, false), at };
}
