// Parses expressions, from the operator that binds most loosely down to literals and names.
import type { Application, Arguments, BinaryOperator, Comparator, Expression, Of } from './ast.ts';
import { hasMarkup } from './dialect.ts';
import type { TemplateMeta, TokenStream } from './stream.ts';

type Parse = (stream: TokenStream) => Expression;

const COMPARATORS: readonly Comparator[] = ['==', '!=', '<', '<=', '>', '>=', 'in'];

/** One expression, or several between commas, which make a tuple. */
export function parseTuple(stream: TokenStream, parseItem: Parse = parseExpression): Expression {
  const first = parseItem(stream);
  if (!stream.sees(',')) return first;
  const items = [first];
  while (stream.accept(',') && stream.peek().kind !== 'close' && !stream.sees(')')) items.push(parseItem(stream));
  return { type: 'tuple', items, at: first.at };
}

export function parseExpression(stream: TokenStream): Expression {
  return stream.nested(() => parseChoice(stream));
}

function parseChoice(stream: TokenStream): Expression {
  const { meta } = stream;
  const start = meta.position;
  let expression = parseOr(stream);
  while (stream.sees('if')) {
    const { at } = stream.next();
    meta.mark('optional', start);
    const test = parseOr(stream);
    const whenFalse = stream.accept('else') ? meta.within(['optional'], () => parseExpression(stream)) : undefined;
    meta.mark('guarded', start);
    expression = { type: 'choice', test, whenTrue: expression, whenFalse, at };
  }
  return expression;
}

const logical =
  (type: 'and' | 'or', parseOperand: Parse): Parse =>
  (stream) => {
    let left = parseOperand(stream);
    while (stream.sees(type)) {
      const { at } = stream.next();
      left = { type, left, right: stream.meta.within(['optional'], () => parseOperand(stream)), at };
    }
    return left;
  };

const binary =
  (operators: readonly BinaryOperator[], parseOperand: Parse): Parse =>
  (stream) => {
    let left = parseOperand(stream);
    for (;;) {
      const operator = operators.find((candidate) => stream.sees(candidate));
      if (!operator) return left;
      left = { type: 'binary', operator, at: stream.next().at, left, right: parseOperand(stream) };
    }
  };

const parseProduct = binary(['*', '/', '//', '%'], binary(['**'], parseFiltered));
const parseSum = binary(['+', '-'], parseConcat);
const parseAlternatives = logical('or', logical('and', parseNot));

/** An expression that stops short of an inline `if`. */
export function parseOr(stream: TokenStream): Expression {
  return parseAlternatives(stream);
}

function parseNot(stream: TokenStream): Expression {
  if (!stream.sees('not')) return parseComparison(stream);
  return { type: 'not', at: stream.next().at, operand: stream.nested(() => parseNot(stream)) };
}

function parseComparison(stream: TokenStream): Expression {
  const first = parseSum(stream);
  const links: Of<Expression, 'compare'>['links'] = [];
  for (;;) {
    const negated = stream.sees('in', 1) && stream.accept('not');
    const operator = negated ? 'not in' : COMPARATORS.find((candidate) => stream.sees(candidate));
    if (!operator) return links.length === 0 ? first : { type: 'compare', first, links, at: first.at };
    links.push({ operator, at: stream.next().at, operand: parseSum(stream) });
  }
}

function parseConcat(stream: TokenStream): Expression {
  const first = parseProduct(stream);
  const items = [first];
  while (stream.accept('~')) items.push(parseProduct(stream));
  return items.length === 1 ? first : { type: 'concat', items, at: first.at };
}

function parseFiltered(stream: TokenStream): Expression {
  return parseApplications(stream, parseSigned(stream));
}

function parseSigned(stream: TokenStream): Expression {
  if (!stream.sees('-') && !stream.sees('+')) return parsePostfix(stream, parsePrimary(stream));
  const { text, at } = stream.next();
  return { type: 'sign', negative: text === '-', operand: stream.nested(() => parseSigned(stream)), at };
}

// Literals and names, and what may follow them: members, calls, filters and tests.

export const CONSTANTS = new Map([
  ['true', true],
  ['True', true],
  ['false', false],
  ['False', false],
  ['none', null],
  ['None', null],
]);

function parsePrimary(stream: TokenStream): Expression {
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
  const read = { type: 'name', name, at } as const;
  stream.meta.names.push(read);
  return read;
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

function parsePostfix(stream: TokenStream, start: Expression): Expression {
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
  stream.meta.attributes.add(name);
  return { type: 'attribute', target, name, at };
}

function parseSubscript(stream: TokenStream, target: Expression): Expression {
  const { at } = stream.peek();
  const parseBound = (): Expression =>
    stream.sees(':') || stream.sees(']') ? { type: 'constant', value: null, at } : parseTuple(stream);
  if (stream.sees(']')) stream.unexpected('an index or a key');
  const key = parseBound();
  if (key.type === 'constant' && typeof key.value === 'string' && stream.sees('(', 1))
    stream.meta.attributes.add(key.value);
  const bounds = [key];
  while (bounds.length < 3 && stream.accept(':')) bounds.push(parseBound());
  stream.expect(']');
  return bounds.length > 1 ? { type: 'slice', target, bounds, at } : { type: 'item', target, key, at };
}

function parseCall(stream: TokenStream, target: Expression): Expression {
  return { type: 'call', target, args: noteLookup(stream.meta, target, parseArguments(stream)), at: target.at };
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

function parseApplications(stream: TokenStream, start: Expression): Expression {
  let input = start;
  for (;;) {
    if (stream.accept('|')) {
      input = parseApplied(stream, input, 'filter');
    } else if (stream.accept('is')) input = parseTest(stream, input);
    else if (stream.sees('(')) input = parseCall(stream, input);
    else return input;
  }
}

export function parseApplication(stream: TokenStream, kind: Application['kind']): Application {
  const { at } = stream.peek();
  let name = stream.name();
  while (stream.accept('.')) name += `.${stream.name()}`;
  stream.meta.add({ kind, name, offset: at });
  const bare = kind === 'test' && startsBareArgument(stream);
  const args = bare ? { positional: [parsePostfix(stream, parsePrimary(stream))], named: [] } : parseArguments(stream);
  return { kind, name, args, at };
}

const FORGIVES_UNDEFINED = /(^|\.)(d|default|(un)?defined)$/;

function parseApplied(stream: TokenStream, input: Expression, kind: Application['kind']): Expression {
  const application = parseApplication(stream, kind);
  const name = FORGIVES_UNDEFINED.test(application.name) ? nameBehind(input) : undefined;
  if (name) stream.meta.optionalNames.add(name);
  return { type: 'apply', input, application, at: application.at };
}

/** An undefined variable passes through members and filters. */
function nameBehind(node: Expression): string | undefined {
  if (node.type === 'attribute' || node.type === 'item') return nameBehind(node.target);
  if (node.type === 'apply') return nameBehind(node.input);
  return node.type === 'name' ? node.name : undefined;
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
  const test = parseApplied(stream, input, 'test');
  return negated ? { type: 'not', operand: test, at: test.at } : test;
}

// Calls of `lookup` are special: the string literals among their terms are templates.

const LOOKUP_FUNCTIONS = ['lookup', 'query', 'q'];

const textOf = (expression: Expression | undefined): string | undefined =>
  expression?.type === 'constant' && typeof expression.value === 'string' ? expression.value : undefined;

/** If the call is a lookup, records it. Gives the arguments to call it with. */
function noteLookup(meta: TemplateMeta, target: Expression, args: Arguments): Arguments {
  const [first, ...rest] = args.positional;
  if (!first || target.type !== 'name' || !LOOKUP_FUNCTIONS.includes(target.name)) return args;
  const terms = rest.map((term) => embed(term, hasMarkup));
  const [name, term] = [textOf(first), textOf(terms[0])];
  if (name !== undefined) meta.add({ kind: 'lookup', name, offset: first.at, ...(term !== undefined && { term }) });
  return { ...args, positional: [first, ...terms] };
}

/** In a joined term, any other braces are likely meant for another program: `'{{' ~ x`, `'{{ .Id }}'`. */
const namesVariable = (text: string): boolean => /\{\{\s*[a-z_].*\}\}/i.test(text);

function embed(term: Expression, isTemplate: (text: string) => boolean): Expression {
  switch (term.type) {
    case 'list':
    case 'tuple':
      return { ...term, items: term.items.map((item) => embed(item, isTemplate)) };
    case 'dict':
      return { ...term, entries: term.entries.map(([key, value]) => [key, embed(value, isTemplate)]) };
    case 'concat':
      return { ...term, items: term.items.map((item) => embed(item, namesVariable)) };
    case 'binary':
      if (term.operator !== '+') return term;
      return { ...term, left: embed(term.left, namesVariable), right: embed(term.right, namesVariable) };
    default: {
      const text = textOf(term);
      return text !== undefined && isTemplate(text) ? { type: 'embedded', text, at: term.at } : term;
    }
  }
}
