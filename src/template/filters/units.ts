// Sizes, durations and times as people write them.
import { DateTime } from '../../data/datetime.ts';
import { str } from '../../data/python.ts';
import { float, int, type Value } from '../../data/value.ts';
import type { Filter } from '../contracts.ts';
import { asNumber, asText, param } from '../python/arguments.ts';
import { roundFloat } from '../python/decimal.ts';
import { refuse, wrongType } from '../python/errors.ts';
import { percentFormat } from '../python/format.ts';
import { asIs, define, type FilterTable } from './define.ts';
import { floatOf } from './numbers.ts';

/** By power of 1024. */
const LETTERS = 'BKMGTPEZY';
const PREFIXES = ['', 'kilo', 'mega', 'giga', 'tera', 'peta', 'exa', 'zeta', 'yotta'];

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
    /^(\d*\.?\d+)\s*([a-z]+)?\s*$/i.exec(text) ?? refuse(`'${text}' is not a size`);
  const letter = unit.charAt(0).toUpperCase();
  const power = LETTERS.indexOf(letter);
  const [symbol, noun] = inBits ? ['b', 'bit'] : ['B', 'byte'];
  const known =
    unit.length === 1 || (power > 0 && unit === letter + symbol) || unit.toLowerCase() === PREFIXES[power] + noun;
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
    for (const part of text.match(/\S+/g) ?? []) {
      const [, number, unit = ''] = /^(-?\d+(?:\.\d+)?)([a-z]+)$/.exec(part) ?? refuse(`'${part}' is not a duration`);
      total += Number(number) * unitLength(unit, calendar);
    }
    return float(Number((total / unitLength(target, calendar)).toFixed(12)));
  });

export const UNIT_FILTERS: FilterTable = {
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
