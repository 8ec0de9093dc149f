// The operators of an expression, from the loosest to the tightest.
import type { BinaryOperator, Comparator, Expression, Of } from './ast.ts';
import { parseApplications, parsePostfix, parsePrimary } from './operands.ts';
import type { TokenStream } from './stream.ts';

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
  const { survey } = stream;
  const start = survey.position;
  let expression = parseOr(stream);
  while (stream.sees('if')) {
    const { at } = stream.next();
    survey.mark('optional', start);
    const test = parseOr(stream);
    const whenFalse = stream.accept('else') ? survey.within(['optional'], () => parseExpression(stream)) : undefined;
    survey.mark('guarded', start);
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
      left = { type, left, right: stream.survey.within(['optional'], () => parseOperand(stream)), at };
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
