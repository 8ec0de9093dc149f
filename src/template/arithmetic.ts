// Python's arithmetic: integers are exact at any size, and division rounds down.
import { RunbookError } from '../data/errors.ts';
import { float, int, isFloat, numberOf, type Value } from '../data/value.ts';
import { refuse } from './python/errors.ts';
import type { BinaryOperator } from './syntax/ast.ts';

/** Python will not print an integer of more than 4,300 digits either. */
const MAX_INTEGER_BITS = 1 << 16;

const bitLength = (value: bigint): number => (value < 0n ? -value : value).toString(2).length;

function checkBits(bits: number): void {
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
