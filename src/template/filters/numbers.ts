import { float, int, isFloat, numberOf, type Value } from '../../data/value.ts';
import { asNumber, param } from '../python/arguments.ts';
import { divideToEven, roundFloat } from '../python/decimal.ts';
import { refuse, wrongType } from '../python/errors.ts';
import { asIs, define, type FilterTable } from './define.ts';

const FLOAT = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/;
const PREFIXES: Readonly<Record<string, number>> = { '0b': 2, '0o': 8, '0x': 16 };

/** `float(value)`. Undefined where Python would raise. */
export function floatOf(value: Value): number | undefined {
  if (typeof value !== 'string') return numberOf(value) === undefined ? undefined : Number(numberOf(value));
  const text = value
    .trim()
    .toLowerCase()
    .replace(/(?<=\d)_(?=\d)/g, '');
  if (/^[+-]?nan$/.test(text)) return Number.NaN;
  if (/^[+-]?inf(inity)?$/.test(text)) return Number(text.replace(/inf.*/, 'Infinity'));
  return FLOAT.test(text) ? Number(text) : undefined;
}

/** `int(text, base)`. With base 0, the prefix tells the base. */
function parseInteger(text: string, base: number): bigint | undefined {
  const [, sign, body = ''] = /^([+-]?)([\da-z]+(?:_[\da-z]+)*)$/.exec(text.trim().toLowerCase()) ?? [];
  const prefixed = PREFIXES[body.slice(0, 2)];
  const radix = base || (prefixed ?? 10);
  if (radix < 2 || radix > 36) return undefined;
  const digits = [...body.slice(prefixed === radix ? 2 : 0).replaceAll('_', '')].map((digit) =>
    Number.parseInt(digit, radix),
  );
  if (digits.length === 0 || digits.some(Number.isNaN)) return undefined;
  const size = digits.reduce((total, digit) => total * BigInt(radix) + BigInt(digit), 0n);
  return sign === '-' ? -size : size;
}

function integerOf(value: Value, base: number): number | bigint | undefined {
  if (typeof value === 'bigint') return value;
  const exact = typeof value === 'string' ? parseInteger(value, base) : undefined;
  if (exact !== undefined) return int(exact);
  const number = floatOf(value);
  return number !== undefined && Number.isFinite(number) ? int(BigInt(Math.trunc(number))) : undefined;
}

function round(value: Value, places: number, method: 'common' | 'ceil' | 'floor'): Value {
  const number = numberOf(value) ?? wrongType('the input', 'a number', value);
  // Adding zero turns -0 into 0, as going through an integer does in Python.
  if (method !== 'common') return float((Math[method](Number(number) * 10 ** places) + 0) / Number(`1e${places}`));
  if (isFloat(value)) return float(roundFloat(Number(number), places));
  if (places >= 0) return number;
  const unit = 10n ** BigInt(Math.min(-places, String(number).length + 1));
  const sign = number < 0 ? -1n : 1n;
  return int(sign * divideToEven(sign * BigInt(number), unit) * unit);
}

const real = (result: number): Value =>
  Number.isFinite(result) ? float(result) : refuse('the result is not a real number, or is out of range');

export const NUMBER_FILTERS: FilterTable = {
  int: define(
    asIs,
    { default: param.value(0), base: param.integer(10) },
    (value, args) => integerOf(value, args.base) ?? args.default,
  ),
  float: define(asIs, { default: param.ifGiven }, (value, { default: fallback = float(0) }) => {
    const number = floatOf(value);
    return number === undefined ? fallback : float(number);
  }),
  abs: define(asIs, {}, (value) => {
    if (typeof value === 'bigint') return value < 0n ? -value : value;
    const size = Math.abs(asNumber(value, 'the input'));
    return isFloat(value) ? float(size) : size;
  }),
  round: define(asIs, { precision: param.integer(0), method: param.choice('common', 'ceil', 'floor') }, (value, args) =>
    round(value, args.precision, args.method),
  ),
  log: define(asNumber, { base: param.number(Math.E) }, (x, { base }) =>
    real(base === 10 ? Math.log10(x) : Math.log(x) / Math.log(base)),
  ),
  pow: define(asNumber, { y: param.number() }, (x, { y }) => real(x ** y)),
  root: define(asNumber, { base: param.number(2) }, (x, { base }) => real(base === 2 ? Math.sqrt(x) : x ** (1 / base))),
};
