// Filters that convert, round and draw numbers.
import { isTruthy } from '../../data/python.ts';
import { float, int, isFloat, isInt, type List, numberOf, type Value } from '../../data/value.ts';
import { asNumber, asText, param } from '../python/arguments.ts';
import { isIterable, iterate } from '../python/collections.ts';
import { divideToEven, roundFloat } from '../python/decimal.ts';
import { refuse, wrongType } from '../python/errors.ts';
import { Random } from '../python/random.ts';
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

function inRange(random: Random, start: bigint, end: bigint, step: bigint): Value {
  const count = (end - start + step - (step > 0n ? 1n : -1n)) / step;
  return count > 0n ? int(start + step * random.below(count)) : refuse(`there is no number from ${start} up to ${end}`);
}

function shuffle(items: List, random: Random): List {
  const shuffled = [...items];
  for (let at = shuffled.length - 1; at > 0; at -= 1) {
    const other = random.index(at + 1);
    [shuffled[at], shuffled[other]] = [shuffled[other] ?? null, shuffled[at] ?? null];
  }
  return shuffled;
}

function macAddress(prefix: string, random: Random): string {
  if (!/^[\da-f]{2}(:[\da-f]{2}){0,4}$/.test(prefix))
    refuse(`'${prefix}' is not the first one to five bytes of an address`);
  // Ten hex digits, the first of which is not zero.
  const digits = (16n ** 9n + random.below(15n * 16n ** 9n)).toString(16);
  return (prefix + digits.replace(/../g, ':$&')).slice(0, '00:00:00:00:00:00'.length);
}

const whole = param.optional((value, name) => (isInt(value) ? value : param.integer()(value, name)));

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

  random: define(asIs, { start: whole, step: whole, seed: param.value(null) }, (input, { start, step, seed }) => {
    const random = new Random(seed);
    if (isInt(input)) return inRange(random, BigInt(start ?? 0), BigInt(input), BigInt(step || 1));
    const items = iterate(input);
    if (start || step) refuse('`start` and `step` go only with an integer');
    return items.length === 0 ? refuse('there is nothing to choose from') : (items[random.index(items.length)] ?? null);
  }),
  shuffle: define(asIs, { seed: param.value(null) }, (input, { seed }) =>
    isIterable(input) ? shuffle(iterate(input), new Random(isTruthy(seed) ? seed : null)) : input,
  ),
  random_mac: define(asText, { seed: param.value(null) }, (prefix, { seed }) =>
    macAddress(prefix.toLowerCase(), new Random(seed)),
  ),
};
