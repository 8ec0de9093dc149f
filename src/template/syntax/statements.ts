// Text, `{{ }}` and the `{% %}` statements.
import { didYouMean } from '../../data/errors.ts';
import type { Application, MacroDefinition, Statement, Target } from './ast.ts';
import { parseExpression, parseOr, parseTuple } from './expressions.ts';
import { SyntaxFault } from './fault.ts';
import { parseExtends, parseFrom, parseImport, parseInclude } from './imports.ts';
import { CONSTANTS, parseApplication } from './operands.ts';
import type { TokenStream } from './stream.ts';
import type { Circumstance } from './survey.ts';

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
      stream.survey.printsValues = true;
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
    throw new SyntaxFault(`unknown tag '${name}'${awaited}`, at, hint);
  }
  if (name !== 'if') stream.survey.printsValues = true;
  const statement = stream.nested(() => parse(stream, at));
  stream.expect('%}');
  return statement;
}

/** From the end of the opening tag at `at`, up to the name of the tag that ends it. */
function parseBody(stream: TokenStream, at: number, ends: string[], circumstances: Circumstance[]): Statement[] {
  stream.accept(':');
  stream.expect('%}');
  const body = stream.survey.within(circumstances, () => parseStatements(stream, ends));
  if (stream.peek().kind === 'end') stream.fail(`this block is never closed: missing '${ends.at(-1)}'`, at);
  return body;
}

function parseClosedBody(stream: TokenStream, at: number, end: string, circumstances: Circumstance[]): Statement[] {
  const body = parseBody(stream, at, [end], circumstances);
  stream.next();
  return body;
}

function parseIf(stream: TokenStream, at: number): Statement {
  const circumstances: Circumstance[] = ['optional', 'guarded'];
  const test = stream.survey.within(['guarded'], () => parseTuple(stream, parseOr));
  const body = parseBody(stream, at, ['elif', 'else', 'endif'], circumstances);
  const end = stream.next();
  let otherwise: Statement[] = [];
  if (end.text === 'elif') otherwise = [stream.survey.within(circumstances, () => parseIf(stream, end.at))];
  if (end.text === 'else') otherwise = parseClosedBody(stream, at, 'endif', circumstances);
  return { type: 'if', test, body, otherwise, at };
}

function parseFor(stream: TokenStream, at: number): Statement {
  const circumstances: Circumstance[] = ['optional', 'scoped'];
  if (stream.sees('loop')) stream.fail("cannot assign to the special variable 'loop'");
  const target = parseTarget(stream);
  stream.expect('in');
  const items = parseTuple(stream, parseOr);
  const filter = stream.accept('if') ? stream.survey.within(circumstances, () => parseExpression(stream)) : undefined;
  const recursive = stream.accept('recursive');
  const body = parseBody(stream, at, ['else', 'endfor'], circumstances);
  const otherwise = stream.next().text === 'else' ? parseClosedBody(stream, at, 'endfor', circumstances) : [];
  return { type: 'for', target, items, filter, recursive, body, otherwise, at };
}

function parseTarget(stream: TokenStream, allowMembers = false): Target {
  const first = parseOneTarget(stream, allowMembers);
  if (!stream.sees(',')) return first;
  const targets = [first];
  while (stream.accept(',') && !stream.sees(')')) targets.push(parseOneTarget(stream, allowMembers));
  return { type: 'unpack', targets, at: first.at };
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
  return { type: 'name', name, at };
}

function parseFilters(stream: TokenStream): Application[] {
  const filters: Application[] = [];
  while (stream.accept('|')) filters.push(parseApplication(stream, 'filter'));
  return filters;
}

function parseSet(stream: TokenStream, at: number): Statement {
  const target = parseTarget(stream, true);
  if (stream.accept('=')) return { type: 'set', target, value: parseTuple(stream), at };
  const filters = stream.survey.within(['scoped'], () => parseFilters(stream));
  return { type: 'capture', target, filters, body: parseClosedBody(stream, at, 'endset', ['scoped']), at };
}

function parseFilter(stream: TokenStream, at: number): Statement {
  const filters = stream.survey.within(['scoped'], () => [parseApplication(stream, 'filter'), ...parseFilters(stream)]);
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
    const name = stream.name();
    if (needsDefault && !stream.sees('=')) stream.fail(`parameter '${name}' needs a default, like those before it`);
    needsDefault = stream.accept('=');
    const parseDefault = () => stream.survey.within(['optional', 'scoped'], () => parseExpression(stream));
    return { name, fallback: needsDefault ? parseDefault() : undefined };
  });
}

function parseMacroBody(stream: TokenStream, at: number, end: string): Pick<MacroDefinition, 'body' | 'reads'> {
  const from = stream.survey.names.length;
  const body = parseClosedBody(stream, at, end, ['optional', 'scoped']);
  return { body, reads: new Set(stream.survey.names.slice(from)) };
}

function parseMacro(stream: TokenStream, at: number): Statement {
  const macro = { name: stream.name(), parameters: parseParameters(stream), ...parseMacroBody(stream, at, 'endmacro') };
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
  if (stream.survey.blocks.has(name)) stream.fail(`block '${name}' is defined twice`, at);
  stream.survey.blocks.add(name);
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
