// Python's operators. Their operands hold no lazy dict, unless it is said otherwise.
import { CalendarDate, DateTime, TimeDelta } from '../data/datetime.ts';
import { compare, equals, typeName } from '../data/python.ts';
import { float, int, isDict, isFloat, isList, type List, numberOf, type Value } from '../data/value.ts';
import { calculate } from './arithmetic.ts';
import { Blank, LazyDict, present } from './markers.ts';
import { hasKey } from './methods/dicts.ts';
import { isProvisional, track } from './provisional.ts';
import { OLDER_RULES, refuse } from './python/errors.ts';
import { percentFormat } from './python/format.ts';
import { isTuple, tuple } from './python/tuple.ts';
import type { BinaryOperator, Comparator } from './syntax/ast.ts';
import { checkItemCount, checkTextLength } from './text.ts';

/** Gives undefined for operands that it does not take. */
type Rule = (left: Value, right: Value) => Value | undefined;

const isMoment = (value: Value) => value instanceof DateTime || value instanceof CalendarDate;
const sequenceLike = (model: List, items: List): List => track(isTuple(model) ? tuple(items) : items);

const sum: Rule = (left, right) => {
  if (typeof left === 'string' && typeof right === 'string') {
    checkTextLength(left.length + right.length);
    return left + right;
  }
  if (isList(left) && isList(right)) {
    checkItemCount(left.length + right.length);
    return sequenceLike(left, [...left, ...right]);
  }
  if (right instanceof TimeDelta) return isMoment(left) || left instanceof TimeDelta ? left.add(right) : undefined;
  return left instanceof TimeDelta && isMoment(right) ? right.add(left) : undefined;
};

const difference: Rule = (left, right) => {
  if (left instanceof DateTime && right instanceof DateTime) return left.since(right);
  if (left instanceof CalendarDate && right instanceof CalendarDate) return left.since(right);
  return right instanceof TimeDelta && (isMoment(left) || left instanceof TimeDelta) ? left.subtract(right) : undefined;
};

const repeated: Rule = (value, times) => {
  const factor = numberOf(times);
  if (factor === undefined) return undefined;
  if (value instanceof TimeDelta) return TimeDelta.ofSeconds(value.totalSeconds() * Number(factor));
  if (isFloat(times)) return undefined;
  const count = Math.max(Number(factor), 0);
  if (typeof value === 'string') {
    checkTextLength(value.length * count);
    return value === '' ? '' : value.repeat(count);
  }
  if (!isList(value)) return undefined;
  checkItemCount(value.length * count);
  const items = Array.from({ length: value.length * count }, (_, at) => value[at % value.length] ?? null);
  return sequenceLike(value, items);
};

/** Divides a duration, by another or by a number. */
const share =
  (operator: '/' | '//'): Rule =>
  (left, right) => {
    if (!(left instanceof TimeDelta)) return undefined;
    const byDuration = right instanceof TimeDelta;
    const result = calculate(operator, int(left.totalMicroseconds), byDuration ? int(right.totalMicroseconds) : right);
    return byDuration || result === undefined ? result : TimeDelta.ofSeconds(Number(numberOf(result)) / 1e6);
  };

const formatted: Rule = (left, right) => {
  if (typeof left !== 'string') return undefined;
  return percentFormat(left, isDict(right) || (isList(right) && isTuple(right)) ? right : [right]);
};

const RULES: Record<BinaryOperator, Rule | undefined> = {
  '+': sum,
  '-': difference,
  '*': (left, right) => repeated(left, right) ?? repeated(right, left),
  '/': share('/'),
  '//': share('//'),
  '%': formatted,
  '**': undefined,
};

function unsupported(operator: string, left: Value, right: Value): never {
  const types = [left, right].map((operand) => typeName(present(operand)));
  const mixed = types.includes('str') && (types.includes('int') || types.includes('float'));
  const hint = mixed
    ? `convert one side with \`| int\`${operator === '+' ? `, or join them as text with \`~\`; ${OLDER_RULES}` : ''}`
    : undefined;
  return refuse(`unsupported operand type(s) for ${operator}: '${types[0]}' and '${types[1]}'`, hint);
}

export function operate(operator: BinaryOperator, left: Value, right: Value): Value {
  return calculate(operator, left, right) ?? RULES[operator]?.(left, right) ?? unsupported(operator, left, right);
}

export const add = (left: Value, right: Value): Value => operate('+', left, right);

export function applySign(negative: boolean, value: Value): Value {
  if (value instanceof TimeDelta) return negative ? value.negate() : value;
  if (isFloat(value)) return negative ? float(-Number(numberOf(value))) : value;
  return (
    calculate(negative ? '-' : '+', 0, value) ??
    refuse(`bad operand type for unary ${negative ? '-' : '+'}: '${typeName(present(value))}'`)
  );
}

/** `item in container`. The container may be a lazy dict. */
export function contains(container: Value, item: Value): boolean {
  present(item);
  if (isList(container)) return container.some((member) => equals(present(member), item));
  if (isDict(container) || container instanceof LazyDict) return hasKey(container, item);
  if (container instanceof Blank) return false;
  if (typeof container !== 'string')
    return refuse(`argument of type '${typeName(present(container))}' is not iterable`);
  if (typeof item === 'string') return container.includes(item);
  return refuse(`'in <string>' requires string as left operand, not ${typeName(item)}`);
}

function areEqual(left: Value, right: Value): boolean {
  if (left instanceof Blank || right instanceof Blank) return left instanceof Blank && right instanceof Blank;
  // An undefined member fails only when it is on the left.
  return equals(present(left), present(right)) || (isProvisional(right) && equals(right, left));
}

const order = (operator: Comparator, left: Value, right: Value): number =>
  compare(left, right) ?? unsupported(operator, left, right);

export const COMPARISONS: Record<Comparator, (left: Value, right: Value) => boolean> = {
  '==': areEqual,
  '!=': (left, right) => !areEqual(left, right),
  '<': (left, right) => order('<', left, right) < 0,
  '<=': (left, right) => order('<=', left, right) <= 0,
  '>': (left, right) => order('>', left, right) > 0,
  '>=': (left, right) => order('>=', left, right) >= 0,
  in: (left, right) => contains(right, left),
  'not in': (left, right) => !contains(right, left),
};
