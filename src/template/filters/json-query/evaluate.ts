// The `jmespath` library parses queries. Its evaluator would reorder keys, round integers and sort numbers as text,
// so its tree is evaluated here, over our own values.
import { type Json, toValue } from '../../../data/plain.ts';
import { compare, equals, isTruthy } from '../../../data/python.ts';
import { isDict, isList, type List, numberOf, type Value } from '../../../data/value.ts';
import { Undefined } from '../../markers.ts';
import { refuse } from '../../python/errors.ts';
import { checkItemCount } from '../../text.ts';
import { callFunction } from './functions.ts';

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

export function evaluate(query: Query, value: Value): Value {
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
    case 'Slice':
      return isList(value) ? slice(value, query.children) : null;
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
      return isList(left)
        ? project(
            left.filter((item) => holds(evaluate(condition, item))),
            right,
          )
        : null;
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

function slice(items: List, [start, stop, step]: Bounds): List {
  if (step === 0) refuse('the step of a slice cannot be 0');
  const stride = step ?? 1;
  // Counted from the other end, position `n` is `-n - 1`.
  const bound = (at: number | null) => (at === null ? undefined : stride < 0 ? -at - 1 : at);
  return (stride < 0 ? items.toReversed() : items)
    .slice(bound(start), bound(stop))
    .filter((_, at) => at % stride === 0);
}

function flattened(items: List): List {
  checkItemCount(items.reduce((count: number, item) => count + (isList(item) ? item.length : 1), 0));
  return items.flat();
}
