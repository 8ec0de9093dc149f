// `json_query`. The `jmespath` library parses queries. Its evaluator would reorder keys, round integers and sort
// numbers as text, so its tree is evaluated here, over our own values.
import jmespath from 'jmespath';
import { messageOf } from '../../data/errors.ts';
import { dumpJson } from '../../data/json.ts';
import { type Json, toValue } from '../../data/plain.ts';
import { compare, equals, isTruthy } from '../../data/python.ts';
import { float, isDict, isFloat, isList, type List, numberOf, type Value } from '../../data/value.ts';
import { sliceOf } from '../access.ts';
import { Undefined } from '../markers.ts';
import { asDict, asList, asNumber, asText, param, type Reader } from '../python/arguments.ts';
import { iterate } from '../python/collections.ts';
import { refuse, wrongType } from '../python/errors.ts';
import { checkItemCount } from '../text.ts';
import { asIs, define, type FilterTable } from './define.ts';
import { floatOf } from './numbers.ts';
import { sortBy } from './ordering.ts';

type Binary =
  'Subexpression' | 'IndexExpression' | 'Pipe' | 'Projection' | 'ValueProjection' | 'OrExpression' | 'AndExpression';
type Comparator = 'EQ' | 'NE' | 'GT' | 'GTE' | 'LT' | 'LTE';
type Bounds = readonly [start: number | null, stop: number | null, step: number | null];

export type Query =
  | { readonly type: 'Identity' | 'Current' }
  | { readonly type: 'Field'; readonly name: string }
  | { readonly type: 'Index'; readonly value: number }
  | { readonly type: 'Literal'; readonly value: Json }
  | { readonly type: 'Slice'; readonly children: Bounds }
  | { readonly type: 'Flatten' | 'NotExpression' | 'ExpressionReference'; readonly children: readonly [Query] }
  | { readonly type: Binary; readonly children: readonly [Query, Query] }
  | { readonly type: 'Comparator'; readonly name: Comparator; readonly children: readonly [Query, Query] }
  | { readonly type: 'FilterProjection'; readonly children: readonly [Query, Query, Query] }
  | { readonly type: 'MultiSelectList'; readonly children: readonly Query[] }
  | { readonly type: 'MultiSelectHash'; readonly children: readonly { readonly name: string; readonly value: Query }[] }
  | { readonly type: 'Function'; readonly name: string; readonly children: readonly Query[] };

/** Unlike in Python, zero is true. */
const holds = (value: Value): boolean => isTruthy(value) || (value !== false && numberOf(value) !== undefined);

const project = (items: Value, query: Query): Value =>
  isList(items) ? items.map((item) => evaluate(query, item)).filter((result) => result !== null) : null;

function evaluate(query: Query, value: Value): Value {
  if (value instanceof Undefined) value.fail();
  switch (query.type) {
    case 'Identity':
    case 'Current':
      return value;
    case 'Literal':
      return toValue(query.value);
    case 'Field':
      return isDict(value) ? (value.get(query.name) ?? null) : null;
    case 'Index':
      return isList(value) ? (value.at(query.value) ?? null) : null;
    case 'Slice': {
      if (!isList(value)) return null;
      const [start, stop, step] = query.children;
      if (step === 0) refuse('the step of a slice cannot be 0');
      return sliceOf(value, start ?? undefined, stop ?? undefined, step ?? 1);
    }
    case 'MultiSelectList':
      return value === null ? null : query.children.map((child) => evaluate(child, value));
    case 'MultiSelectHash':
      return value === null ? null : new Map(query.children.map((pair) => [pair.name, evaluate(pair.value, value)]));
    case 'Function':
      return callFunction(
        query.name,
        query.children.map((child) =>
          child.type === 'ExpressionReference'
            ? (item: Value) => evaluate(child.children[0], item)
            : evaluate(child, value),
        ),
      );
    case 'ExpressionReference':
      return refuse('`&` goes only before an argument of a function');
  }
  const left = evaluate(query.children[0], value);
  switch (query.type) {
    case 'Flatten':
      return isList(left) ? flattened(left) : null;
    case 'NotExpression':
      return !holds(left);
    case 'OrExpression':
      return holds(left) ? left : evaluate(query.children[1], value);
    case 'AndExpression':
      return holds(left) ? evaluate(query.children[1], value) : left;
    case 'Comparator':
      return comparison(query.name, left, evaluate(query.children[1], value));
    case 'Projection':
      return project(left, query.children[1]);
    case 'ValueProjection':
      return isDict(left) ? project([...left.values()], query.children[1]) : null;
    case 'FilterProjection': {
      const [, right, condition] = query.children;
      const matching = isList(left) ? left.filter((item) => holds(evaluate(condition, item))) : null;
      return project(matching, right);
    }
    case 'Subexpression':
    case 'IndexExpression':
    case 'Pipe':
      return evaluate(query.children[1], left);
  }
}

function comparison(name: Comparator, left: Value, right: Value): Value {
  if (name === 'EQ' || name === 'NE') {
    const same = (typeof left === 'boolean') === (typeof right === 'boolean') && equals(left, right);
    return same === (name === 'EQ');
  }
  const order =
    typeof left === 'boolean' || typeof right === 'boolean' || isList(left) ? undefined : compare(left, right);
  return order === undefined ? null : { GT: order > 0, GTE: order >= 0, LT: order < 0, LTE: order <= 0 }[name];
}

function flattened(items: List): List {
  checkItemCount(items.reduce((count: number, item) => count + (isList(item) ? item.length : 1), 0));
  return items.flat();
}

// The functions of the JMESPath specification.

type Expression = (value: Value) => Value;
type Argument = Value | Expression;
type Check<T> = (argument: Argument, subject: string) => T;
type Builtin = (args: readonly Argument[], name: string) => Value;

const data =
  <T>(read: Reader<T>): Check<T> =>
  (argument, subject) =>
    typeof argument === 'function' ? refuse(`${subject} cannot be an expression`) : read(argument, subject);

const expression: Check<Expression> = (argument, subject) =>
  typeof argument === 'function' ? argument : wrongType(subject, 'an expression that starts with &', argument);

const any = data(asIs);
const text = data(asText);
const list = data(asList);
const dict = data(asDict);
const number = data(asNumber);

/** A function with one argument for each check. */
const builtin =
  <T extends unknown[]>(checks: { [At in keyof T]: Check<T[At]> }, run: (...args: T) => Value): Builtin =>
  (args, name) => {
    if (args.length !== checks.length) refuse(`${name}() takes ${checks.length} arguments, not ${args.length}`);
    return run(...(checks.map((check, at) => check(args[at] ?? null, `argument ${at + 1} of ${name}()`)) as T));
  };

function typeOf(value: Value): string {
  if (value === null) return 'null';
  if (typeof value === 'boolean') return 'boolean';
  if (numberOf(value) !== undefined) return 'number';
  return isList(value) ? 'array' : isDict(value) ? 'object' : 'string';
}

function sorted(items: List, by: Expression = (item) => item, reverse = false): List {
  const keys = items.map((item) => by(item));
  const odd = keys.find((key) => !['number', 'string'].includes(typeOf(key)));
  return odd === undefined
    ? sortBy(items, [keys], reverse)
    : wrongType('what is compared', 'a number or a string', odd);
}

const total = (items: List): number => items.reduce<number>((sum, item) => sum + asNumber(item, 'each item'), 0);

function toNumber(value: Value): Value {
  if (typeof value !== 'string') return typeOf(value) === 'number' ? value : null;
  const parsed = floatOf(value);
  return parsed === undefined ? null : /[.e]/i.test(value) ? float(parsed) : parsed;
}

const FUNCTIONS: Readonly<Record<string, Builtin>> = {
  abs: builtin([number], Math.abs),
  ceil: builtin([number], Math.ceil),
  floor: builtin([number], Math.floor),
  sum: builtin([list], (items) => (items.some(isFloat) ? float(total(items)) : total(items))),
  avg: builtin([list], (items) => (items.length === 0 ? null : float(total(items) / items.length))),
  contains: builtin([any, any], (whole, part) =>
    typeof whole === 'string'
      ? whole.includes(asText(part, 'what contains() looks for'))
      : asList(whole, 'what contains() looks in').some((item) => equals(item, part)),
  ),
  starts_with: builtin([text, text], (whole, part) => whole.startsWith(part)),
  ends_with: builtin([text, text], (whole, part) => whole.endsWith(part)),
  join: builtin([text, list], (glue, items) => items.map((item) => asText(item, 'each item')).join(glue)),
  keys: builtin([dict], (members) => [...members.keys()]),
  values: builtin([dict], (members) => [...members.values()]),
  length: builtin([any], (value) => iterate(value).length),
  map: builtin([expression, list], (apply, items) => items.map((item) => apply(item))),
  reverse: builtin([any], (value) =>
    typeof value === 'string' ? [...value].reverse().join('') : asList(value, 'what is reversed').toReversed(),
  ),
  sort: builtin([list], (items) => sorted(items)),
  sort_by: builtin([list, expression], (items, by) => sorted(items, by)),
  min: builtin([list], (items) => sorted(items)[0] ?? null),
  min_by: builtin([list, expression], (items, by) => sorted(items, by)[0] ?? null),
  max: builtin([list], (items) => sorted(items, undefined, true)[0] ?? null),
  max_by: builtin([list, expression], (items, by) => sorted(items, by, true)[0] ?? null),
  to_array: builtin([any], (value) => (isList(value) ? value : [value])),
  to_number: builtin([any], toNumber),
  to_string: builtin([any], (value) =>
    typeof value === 'string' ? value : dumpJson(value, { separators: [',', ':'] }),
  ),
  type: builtin([any], typeOf),
  merge: (args) => new Map(args.flatMap((each) => [...dict(each, 'each argument of merge()')])),
  not_null: (args) => any(args.find((each) => each !== null) ?? null, 'an argument of not_null()'),
};

function callFunction(name: string, args: readonly Argument[]): Value {
  const found = Object.hasOwn(FUNCTIONS, name) ? FUNCTIONS[name] : undefined;
  return found ? found(args, name) : refuse(`JMESPath has no function ${name}()`);
}

/** The library does not refuse a query that stops after a dot, but leaves a gap in its tree. */
const hasGap = (node: unknown): boolean =>
  node === undefined || (typeof node === 'object' && node !== null && Object.values(node).some(hasGap));

function parse(text: string): Query {
  let query: Query;
  try {
    // The library's type declarations leave `compile` out.
    query = (jmespath as unknown as { compile(text: string): Query }).compile(text);
  } catch (error) {
    return refuse(`invalid JMESPath query '${text}': ${messageOf(error)}`);
  }
  return hasGap(query) ? refuse(`invalid JMESPath query '${text}': a name is missing`) : query;
}

export const JSON_QUERY_FILTERS: FilterTable = {
  json_query: define(asIs, { expr: param.text() }, (value, { expr }) => evaluate(parse(expr), value)),
};
