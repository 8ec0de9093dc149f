// Python's operators. Integers are exact at any size, and division rounds down.
// Callers resolve lazy dicts first, except for `contains`.
import { CalendarDate, DateTime, TimeDelta } from '../data/datetime.ts';
import { RunbookError } from '../data/errors.ts';
import { compare, equals, typeName } from '../data/python.ts';
import { float, int, isDict, isFloat, isList, type List, numberOf, type Value } from '../data/value.ts';
import { hasMarkers, track, trackJoined } from './containers.ts';
import { EmptyUndefined, LazyDict, requireDefined } from './markers.ts';
import { hasKey } from './methods/collections.ts';
import { isTuple, tuple } from './python/collections.ts';
import { NON_NATIVE_HINT, refuse } from './python/errors.ts';
import { percentFormat } from './python/format.ts';
import type { BinaryOperator, Comparator } from './syntax/ast.ts';
import { checkItemCount, checkTextLength } from './text.ts';

/** Python will not print an integer of more than 4,300 digits either. */
const MAX_INTEGER_BITS = 1 << 16;

const bitLength = (value: bigint): number => (value < 0n ? -value : value).toString(2).length;

export function checkBits(bits: number): void {
  if (bits > MAX_INTEGER_BITS) throw new RunbookError('limit', `an integer is larger than ${MAX_INTEGER_BITS} bits`);
}

function toFloat(value: number | bigint): number {
  const converted = Number(value);
  return typeof value === 'bigint' && !Number.isFinite(converted)
    ? refuse('int too large to convert to float')
    : converted;
}

function floatRemainder(a: number, b: number): number {
  const remainder = a % b;
  if (remainder === 0) return b < 0 ? -0 : 0;
  return remainder < 0 !== b < 0 ? remainder + b : remainder;
}

function floatPower(a: number, b: number): number {
  if (a === 0 && b < 0) refuse('0.0 cannot be raised to a negative power');
  const result = a ** b;
  if (Number.isFinite(result) || !Number.isFinite(a + b)) return result;
  return refuse(Number.isNaN(result) ? 'the result is not a real number' : 'numerical result out of range');
}

const ON_FLOATS: Record<BinaryOperator, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '//': (a, b) => Math.round((a - floatRemainder(a, b)) / b),
  '%': floatRemainder,
  '**': floatPower,
};

const remainderOf = (a: bigint, b: bigint): bigint => ((a % b) + b) % b;

const ON_INTEGERS: Record<Exclude<BinaryOperator, '/'>, (a: bigint, b: bigint) => bigint> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => {
    checkBits(bitLength(a) + bitLength(b));
    return a * b;
  },
  '//': (a, b) => (a - remainderOf(a, b)) / b,
  '%': remainderOf,
  '**': (a, b) => {
    checkBits((bitLength(a) - 1) * Number(b));
    return a ** b;
  },
};

/** Undefined unless both operands are numbers. */
export function calculate(operator: BinaryOperator, left: Value, right: Value): Value | undefined {
  const [a, b] = [numberOf(left), numberOf(right)];
  if (a === undefined || b === undefined) return undefined;
  if (b === 0 && (operator === '/' || operator === '//' || operator === '%')) refuse('division by zero');
  if (operator === '/' || isFloat(left) || isFloat(right) || (operator === '**' && b < 0)) {
    return float(ON_FLOATS[operator](toFloat(a), toFloat(b)));
  }
  return int(ON_INTEGERS[operator](BigInt(a), BigInt(b)));
}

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
    const items = left.concat(right);
    return trackJoined(isTuple(left) ? tuple(items) : items, left, right);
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
  const types = [left, right].map((operand) => typeName(requireDefined(operand)));
  const mixed = types.includes('str') && (types.includes('int') || types.includes('float'));
  const hint = mixed
    ? `convert one side with \`| int\`${operator === '+' ? `, or join them as text with \`~\`; ${NON_NATIVE_HINT}` : ''}`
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
    refuse(`bad operand type for unary ${negative ? '-' : '+'}: '${typeName(requireDefined(value))}'`)
  );
}

/** `item in container`. The container may be a lazy dict. */
export function contains(container: Value, item: Value): boolean {
  requireDefined(item);
  if (isList(container)) return container.some((member) => equals(requireDefined(member), item));
  if (isDict(container) || container instanceof LazyDict) return hasKey(container, item);
  if (container instanceof EmptyUndefined) return false;
  if (typeof container !== 'string')
    return refuse(`argument of type '${typeName(requireDefined(container))}' is not iterable`);
  if (typeof item === 'string') return container.includes(item);
  return refuse(`'in <string>' requires string as left operand, not ${typeName(item)}`);
}

function areEqual(left: Value, right: Value): boolean {
  if (left instanceof EmptyUndefined || right instanceof EmptyUndefined)
    return left instanceof EmptyUndefined && right instanceof EmptyUndefined;
  // An undefined member fails only when it is on the left.
  return equals(requireDefined(left), requireDefined(right)) || (hasMarkers(right) && equals(right, left));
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
