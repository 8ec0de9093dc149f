// Literals and names, and what may follow them: members, calls, filters and tests.
import type { Application, Arguments, Expression } from './ast.ts';
import { hasMarkup } from './dialect.ts';
import { parseExpression, parseTuple } from './expressions.ts';
import { noteLookup } from './lookup-calls.ts';
import type { TokenStream } from './stream.ts';

export const CONSTANTS = new Map([
  ['true', true],
  ['True', true],
  ['false', false],
  ['False', false],
  ['none', null],
  ['None', null],
]);

export function parsePrimary(stream: TokenStream): Expression {
  const { kind, value = null, at } = stream.peek();
  if (kind === 'name') return parseName(stream);
  if (kind === 'string') return parseString(stream);
  if (kind === 'number') return { type: 'constant', value, at: stream.next().at };
  if (stream.accept('[')) return { type: 'list', items: stream.commaSeparated(']', () => parseExpression(stream)), at };
  if (stream.accept('{')) return { type: 'dict', entries: stream.commaSeparated('}', () => parseEntry(stream)), at };
  if (!stream.accept('(')) return stream.unexpected('an expression');
  const inner: Expression = stream.sees(')') ? { type: 'tuple', items: [], at } : parseTuple(stream);
  stream.expect(')');
  return inner;
}

function parseName(stream: TokenStream): Expression {
  const { text: name, at } = stream.next();
  const value = CONSTANTS.get(name);
  if (value !== undefined) return { type: 'constant', value, at };
  stream.survey.names.push(name);
  return { type: 'name', name, at };
}

function parseString(stream: TokenStream): Expression {
  const { at } = stream.peek();
  let text = '';
  while (stream.peek().kind === 'string') text += stream.next().value;
  return stream.embedsTemplates && hasMarkup(text)
    ? { type: 'embedded', text, at }
    : { type: 'constant', value: text, at };
}

function parseEntry(stream: TokenStream): [Expression, Expression] {
  const key = parseExpression(stream);
  stream.expect(':');
  return [key, parseExpression(stream)];
}

export function parsePostfix(stream: TokenStream, start: Expression): Expression {
  let target = start;
  for (;;) {
    if (stream.accept('.')) target = parseAttribute(stream, target);
    else if (stream.accept('[')) target = parseSubscript(stream, target);
    else if (stream.sees('(')) target = parseCall(stream, target);
    else return target;
  }
}

function parseAttribute(stream: TokenStream, target: Expression): Expression {
  const { kind, at } = stream.peek();
  if (kind === 'number') return { type: 'item', target, key: parsePrimary(stream), at };
  const name = stream.name();
  stream.survey.attributes.add(name);
  return { type: 'attribute', target, name, at };
}

function parseSubscript(stream: TokenStream, target: Expression): Expression {
  const { at } = stream.peek();
  const parseBound = (): Expression =>
    stream.sees(':') || stream.sees(']') ? { type: 'constant', value: null, at } : parseTuple(stream);
  if (stream.sees(']')) stream.unexpected('an index or a key');
  const key = parseBound();
  if (key.type === 'constant' && typeof key.value === 'string' && stream.sees('(', 1))
    stream.survey.attributes.add(key.value);
  const bounds = [key];
  while (bounds.length < 3 && stream.accept(':')) bounds.push(parseBound());
  stream.expect(']');
  return bounds.length > 1 ? { type: 'slice', target, bounds, at } : { type: 'item', target, key, at };
}

function parseCall(stream: TokenStream, target: Expression): Expression {
  return { type: 'call', target, args: noteLookup(stream.survey, target, parseArguments(stream)), at: target.at };
}

/** A list in parentheses, if one comes next. */
function parseArguments(stream: TokenStream): Arguments {
  const args: Arguments = { positional: [], named: [] };
  if (stream.accept('(')) stream.commaSeparated(')', () => parseArgument(stream, args));
  return args;
}

function parseArgument(stream: TokenStream, args: Arguments): void {
  if (args.spreadNamed) stream.fail("no argument may follow '**'");
  if (stream.accept('**')) args.spreadNamed = parseExpression(stream);
  else if (!args.spread && stream.accept('*')) args.spread = parseExpression(stream);
  else if (stream.sees('=', 1)) {
    if (args.named.some(([name]) => stream.sees(name))) stream.fail(`keyword argument repeated: ${stream.peek().text}`);
    const name = stream.name();
    stream.next();
    args.named.push([name, parseExpression(stream)]);
  } else if (args.spread || args.named.length > 0) stream.fail('a positional argument must come before the others');
  else args.positional.push(parseExpression(stream));
}

export function parseApplications(stream: TokenStream, start: Expression): Expression {
  let input = start;
  for (;;) {
    if (stream.accept('|')) {
      const application = parseApplication(stream, 'filter');
      input = { type: 'apply', input, application, at: application.at };
    } else if (stream.accept('is')) input = parseTest(stream, input);
    else if (stream.sees('(')) input = parseCall(stream, input);
    else return input;
  }
}

export function parseApplication(stream: TokenStream, kind: Application['kind']): Application {
  const { at } = stream.peek();
  let name = stream.name();
  while (stream.accept('.')) name += `.${stream.name()}`;
  stream.survey.add({ kind, name, offset: at });
  const bare = kind === 'test' && startsBareArgument(stream);
  const args = bare ? { positional: [parsePostfix(stream, parsePrimary(stream))], named: [] } : parseArguments(stream);
  return { kind, name, args, at };
}

/** A test may take one argument without parentheses: `n is divisibleby 3`. */
function startsBareArgument(stream: TokenStream): boolean {
  const { kind, text } = stream.peek();
  if (stream.sees('is')) stream.fail("tests cannot be chained with 'is'");
  if (kind === 'name') return !['else', 'or', 'and'].includes(text);
  return kind === 'string' || kind === 'number' || stream.sees('[') || stream.sees('{');
}

function parseTest(stream: TokenStream, input: Expression): Expression {
  const negated = stream.accept('not');
  const application = parseApplication(stream, 'test');
  const test: Expression = { type: 'apply', input, application, at: application.at };
  return negated ? { type: 'not', operand: test, at: test.at } : test;
}
