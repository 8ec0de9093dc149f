// Filters that convert, round and draw numbers, and that read and write sizes and times.
import { DateTime } from '../../data/datetime.ts';
import { isTruthy, str } from '../../data/python.ts';
import { float, int, isFloat, isInt, type List, numberOf, type Value } from '../../data/value.ts';
import type { Filter } from '../api.ts';
import { checkBits } from '../operators.ts';
import { asNumber, asText, param } from '../python/arguments.ts';
import { isIterable, iterate } from '../python/collections.ts';
import { divideToEven, roundFloat } from '../python/decimal.ts';
import { refuse, wrongType } from '../python/errors.ts';
import { percentFormat } from '../python/format.ts';
import { Random } from '../python/random.ts';
import { limitMatches } from '../text.ts';
import { asIs, define, type FilterTable } from './define.ts';

const FLOAT = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/;
/** Python reads no more, unless the base is a power of two. */
const MOST_DIGITS = 4300;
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
  const written = body.slice(prefixed === radix ? 2 : 0).replaceAll('_', '');
  if (written.length > MOST_DIGITS && !Number.isInteger(Math.log2(radix))) return undefined;
  checkBits(written.length * Math.log2(radix));
  const digits = [...written].map((digit) => Number.parseInt(digit, radix));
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

// Sizes, durations and times as people write them.

/** By power of 1024. */
const LETTERS = 'BKMGTPEZY';
const SIZE_PREFIXES = ['', 'kilo', 'mega', 'giga', 'tera', 'peta', 'exa', 'zeta', 'yotta'];

function powerOf(size: number, base: number): number {
  let power = 0;
  while (power < LETTERS.length - 1 && size >= base ** (power + 1)) power += 1;
  return power;
}

function fileSize(size: number, binary: boolean): string {
  const base = binary ? 1024 : 1000;
  const power = powerOf(size, base);
  if (power === 0) return size === 1 ? '1 Byte' : `${Math.trunc(size)} Bytes`;
  const letter = LETTERS.charAt(power);
  return percentFormat('%.1f %sB', [size / base ** power, binary ? `${letter}i` : letter.replace('K', 'k')]);
}

function humanReadable(size: number, inBits: boolean, unit: string | undefined): string {
  const power = unit === undefined ? powerOf(size, 1024) : Math.max(0, [...LETTERS].indexOf(unit.toUpperCase()));
  const noun = inBits ? 'bits' : 'Bytes';
  return percentFormat('%.2f %s', [size / 1024 ** power, power === 0 ? noun : LETTERS.charAt(power) + noun.charAt(0)]);
}

function humanToBytes(text: string, usualUnit: string | undefined, inBits: boolean): Value {
  const [, number, unit = usualUnit ?? 'B'] =
    /^((?:\d*\.)?\d+)(?:\s*([a-z]+))?\s*$/i.exec(text) ?? refuse(`'${text}' is not a size`);
  const letter = unit.charAt(0).toUpperCase();
  const power = LETTERS.indexOf(letter);
  const [symbol, noun] = inBits ? ['b', 'bit'] : ['B', 'byte'];
  const known =
    unit.length === 1 || (power > 0 && unit === letter + symbol) || unit.toLowerCase() === SIZE_PREFIXES[power] + noun;
  if (power < 0 || !known) refuse(`'${unit}' is not a unit`, `units are written like M, M${symbol} or mega${noun}`);
  const size = roundFloat(Number(number) * 1024 ** power, 0);
  return Number.isFinite(size) ? int(BigInt(size)) : refuse('the size is too large');
}

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const CALENDAR = { year: param.number(365), month: param.number(30) };

/** In milliseconds. */
function unitLength(unit: string, { year, month }: { year: number; month: number }): number {
  const units: readonly (readonly [RegExp, number])[] = [
    [/^(ms|msecs?|mseconds?|milliseconds?)$/, 1],
    [/^(s|secs?|seconds?)$/, SECOND],
    [/^(m|mins?|minutes?)$/, MINUTE],
    [/^(h|hours?)$/, HOUR],
    [/^(d|days?)$/, DAY],
    [/^(w|weeks?)$/, 7 * DAY],
    [/^(mo|months?)$/, month * DAY],
    [/^(y|years?)$/, year * DAY],
  ];
  return units.find(([spellings]) => spellings.test(unit))?.[1] ?? refuse(`'${unit}' is not a unit of time`);
}

const durationIn = (target: string): Filter =>
  define(str, CALENDAR, (text, calendar) => {
    let total = 0;
    for (const part of limitMatches(text, /\S+/g).match(/\S+/g) ?? []) {
      const [, number, unit = ''] = /^(-?\d+(?:\.\d+)?)([a-z]+)$/.exec(part) ?? refuse(`'${part}' is not a duration`);
      total += Number(number) * unitLength(unit, calendar);
    }
    return float(Number((total / unitLength(target, calendar)).toFixed(12)));
  });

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

  filesizeformat: define(asIs, { binary: param.flag(false) }, (size, { binary }) =>
    fileSize(floatOf(size) ?? wrongType('the input', 'a number', size), binary),
  ),
  human_readable: define(asNumber, { isbits: param.flag(false), unit: param.optional(param.text()) }, (size, args) =>
    humanReadable(size, args.isbits, args.unit),
  ),
  human_to_bytes: define(str, { default_unit: param.optional(param.text()), isbits: param.flag(false) }, (text, args) =>
    humanToBytes(text, args.default_unit, args.isbits),
  ),
  to_milliseconds: durationIn('ms'),
  to_seconds: durationIn('s'),
  to_minutes: durationIn('m'),
  to_hours: durationIn('h'),
  to_days: durationIn('d'),
  to_weeks: durationIn('w'),
  to_months: durationIn('mo'),
  to_years: durationIn('y'),

  to_datetime: define(asText, { format: param.text('%Y-%m-%d %H:%M:%S') }, (text, { format }) =>
    DateTime.strptime(text, format),
  ),
  strftime: define(asText, { second: param.value(null), utc: param.flag(false) }, (format, { second, utc }) => {
    const seconds =
      second === null ? Date.now() / 1000 : (floatOf(second) ?? wrongType('`second`', 'a number', second));
    const instant = DateTime.fromTimestamp(Math.floor(seconds), true).replace({ offset: 0 });
    if (!utc) return instant.astimezone().strftime(format);
    // The C library, which formats these, calls the zone GMT.
    return instant.strftime(format.replace(/%./g, (directive) => (directive === '%Z' ? 'GMT' : directive)));
  }),
};
