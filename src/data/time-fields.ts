// The fields of a date and time, and arithmetic on them.
import { RunbookError } from './errors.ts';

export interface TimeFields {
  readonly year: number;
  readonly month: number;
  readonly day: number;
  readonly hour: number;
  readonly minute: number;
  readonly second: number;
  readonly microsecond: number;
  /** Seconds east of UTC; undefined for a time with no zone. */
  readonly offset?: number | undefined;
}

export const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);
export const WEEKDAYS = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'];

const RANGES = [
  ['year', 1, 9999],
  ['month', 1, 12],
  ['day', 1, 31],
  ['hour', 0, 23],
  ['minute', 0, 59],
  ['second', 0, 59],
  ['microsecond', 0, 999_999],
  ['offset', -86_399, 86_399],
] as const;

/** Fills in what is missing as Python does, and refuses a date or a time that does not exist. */
export function checkFields(given: Partial<TimeFields>): TimeFields {
  const fields = { year: 1900, month: 1, day: 1, hour: 0, minute: 0, second: 0, microsecond: 0, ...given };
  for (const [name, least, most] of RANGES) {
    const value = fields[name] ?? 0;
    if (!Number.isInteger(value) || value < least || value > most) {
      throw new RunbookError('argument', `${name} must be in ${least}..${most}`);
    }
  }
  if (midnight(fields).getUTCDate() !== fields.day) throw new RunbookError('argument', 'day is out of range for month');
  return fields;
}

type Day = Pick<TimeFields, 'year' | 'month' | 'day'>;

/** `Date.UTC` would read the years up to 99 as 19xx. */
const midnight = ({ year, month, day }: Day): Date => new Date(new Date(0).setUTCFullYear(year, month - 1, day));

/** Monday is 0. */
export const weekdayOf = (day: Day): number => (midnight(day).getUTCDay() + 6) % 7;

/** The first of January is 1. */
export const dayOfYear = (day: Day): number =>
  (midnight(day).getTime() - midnight({ year: day.year, month: 1, day: 0 }).getTime()) / 86_400_000;

/** The day that lies some days later. */
export function daysAfter(day: Day, count: number): Day {
  const date = midnight({ ...day, day: day.day + count });
  return { year: date.getUTCFullYear(), month: date.getUTCMonth() + 1, day: date.getUTCDate() };
}

/** Microseconds since 1970 on the same clock: the offset plays no part. */
export function microsecondsOf(fields: TimeFields): bigint {
  const milliseconds = midnight(fields).setUTCHours(fields.hour, fields.minute, fields.second);
  return BigInt(milliseconds) * 1000n + BigInt(fields.microsecond);
}

export function fieldsAt(microseconds: bigint): TimeFields {
  const fraction = ((microseconds % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const date = new Date(Number((microseconds - fraction) / 1000n));
  return {
    year: date.getUTCFullYear(),
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
    hour: date.getUTCHours(),
    minute: date.getUTCMinutes(),
    second: date.getUTCSeconds(),
    microsecond: Number(fraction),
  };
}

export const pad = (value: number, width = 2): string => String(value).padStart(width, '0');

export const dateText = ({ year, month, day }: Day): string => `${pad(year, 4)}-${pad(month)}-${pad(day)}`;

export const clockText = ({ hour, minute, second, microsecond }: TimeFields): string =>
  `${pad(hour)}:${pad(minute)}:${pad(second)}${microsecond ? `.${pad(microsecond, 6)}` : ''}`;

export function offsetText(offset: number | undefined, separator: string): string {
  if (offset === undefined) return '';
  const size = Math.abs(offset);
  const parts = [Math.floor(size / 3600), Math.floor(size / 60) % 60, ...(size % 60 ? [size % 60] : [])];
  return (offset < 0 ? '-' : '+') + parts.map((part) => pad(part)).join(separator);
}

/** Reads `Z`, `+2`, `-0530` or `+05:30`. */
export function parseOffset(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /^([+-])(\d\d?)(?::?(\d\d))?(?::?(\d\d))?$/.exec(text) ?? [];
  const size = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
  return sign === '-' ? 0 - size : size;
}

/** The digits after a second's decimal point. */
export const parseFraction = (digits: string): number => Number(digits.slice(0, 6).padEnd(6, '0'));

/** Directives that stand for several others, in the C locale. */
export const COMPOUND_DIRECTIVES: Readonly<Record<string, string>> = {
  c: '%a %b %e %H:%M:%S %Y',
  D: '%m/%d/%y',
  F: '%Y-%m-%d',
  r: '%I:%M:%S %p',
  R: '%H:%M',
  T: '%H:%M:%S',
  x: '%m/%d/%y',
  X: '%H:%M:%S',
};
