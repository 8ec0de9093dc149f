// The fields of a date and time: arithmetic on them, and Python's strftime and strptime.
import { RunbookError } from './errors.ts';
import { repr } from './python.ts';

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

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const WEEKDAYS = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'];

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
const dayOfYear = (day: Day): number =>
  (midnight(day).getTime() - midnight({ year: day.year, month: 1, day: 0 }).getTime()) / 86_400_000;

/** The day that lies some days later. */
function daysAfter(day: Day, count: number): Day {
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
const COMPOUND_DIRECTIVES: Readonly<Record<string, string>> = {
  c: '%a %b %e %H:%M:%S %Y',
  D: '%m/%d/%y',
  F: '%Y-%m-%d',
  r: '%I:%M:%S %p',
  R: '%H:%M',
  T: '%H:%M:%S',
  x: '%m/%d/%y',
  X: '%H:%M:%S',
};

// Formatting and parsing follow Python on Linux, in the C locale.

type Numeric = readonly [read: (time: TimeFields) => number, width: number, fill?: string];

const twelveHour = (time: TimeFields): number => time.hour % 12 || 12;
const fromSunday = (time: TimeFields): number => (weekdayOf(time) + 1) % 7;
/** An ISO week belongs to the year of its Thursday. */
const thursday = (time: TimeFields) => daysAfter(time, 3 - weekdayOf(time));

const NUMBERS: Readonly<Record<string, Numeric>> = {
  C: [(time) => Math.floor(time.year / 100), 2],
  d: [(time) => time.day, 2],
  e: [(time) => time.day, 2, ' '],
  G: [(time) => thursday(time).year, 1],
  g: [(time) => thursday(time).year % 100, 2],
  H: [(time) => time.hour, 2],
  I: [twelveHour, 2],
  j: [dayOfYear, 3],
  k: [(time) => time.hour, 2, ' '],
  l: [twelveHour, 2, ' '],
  m: [(time) => time.month, 2],
  M: [(time) => time.minute, 2],
  s: [
    (time) => Math.floor(Date.parse(`${dateText(time)}T${clockText(time)}${offsetText(time.offset, ':')}`) / 1000),
    1,
  ],
  S: [(time) => time.second, 2],
  u: [(time) => weekdayOf(time) + 1, 1],
  U: [(time) => Math.floor((dayOfYear(time) + 6 - fromSunday(time)) / 7), 2],
  V: [(time) => Math.ceil(dayOfYear(thursday(time)) / 7), 2],
  w: [fromSunday, 1],
  W: [(time) => Math.floor((dayOfYear(time) + 6 - weekdayOf(time)) / 7), 2],
  y: [(time) => time.year % 100, 2],
  Y: [(time) => time.year, 1],
};

const WORDS: Readonly<Record<string, (time: TimeFields) => string | undefined>> = {
  a: (time) => WEEKDAYS[weekdayOf(time)]?.slice(0, 3),
  A: (time) => WEEKDAYS[weekdayOf(time)],
  b: (time) => MONTHS[time.month - 1]?.slice(0, 3),
  B: (time) => MONTHS[time.month - 1],
  f: (time) => pad(time.microsecond, 6),
  h: (time) => MONTHS[time.month - 1]?.slice(0, 3),
  n: () => '\n',
  p: (time) => (time.hour < 12 ? 'AM' : 'PM'),
  P: (time) => (time.hour < 12 ? 'am' : 'pm'),
  t: () => '\t',
  z: (time) => offsetText(time.offset, ''),
  ':z': (time) => offsetText(time.offset, ':'),
  Z: ({ offset }) => (offset === undefined ? '' : `UTC${offset ? offsetText(offset, ':') : ''}`),
  '%': () => '%',
};

const FILLS: Readonly<Record<string, string>> = { '-': '', _: ' ', 0: '0' };

export function formatTime(time: TimeFields, format: string): string {
  return format.replace(/%([-_0^]?)(:z|[A-Za-z%])/g, (whole, flag: string, letter: string) => {
    const numeric = NUMBERS[letter];
    if (numeric) return String(numeric[0](time)).padStart(numeric[1], FILLS[flag] ?? numeric[2] ?? '0');
    const compound = COMPOUND_DIRECTIVES[letter];
    const text = compound ? formatTime(time, compound) : (WORDS[letter]?.(time) ?? whole);
    return flag === '^' ? text.toUpperCase() : text;
  });
}

const short = (names: readonly string[]): string => names.map((name) => name.slice(0, 3)).join('|');
const DAY = '3[01]|[12]\\d|0[1-9]|[1-9]| [1-9]';
const UP_TO_TWELVE = '1[0-2]|0[1-9]|[1-9]';
const WEEK = '5[0-3]|[0-4]\\d|\\d';

const PATTERNS: Readonly<Record<string, string>> = {
  a: short(WEEKDAYS),
  A: WEEKDAYS.join('|'),
  b: short(MONTHS),
  B: MONTHS.join('|'),
  d: DAY,
  e: DAY,
  f: '\\d{1,6}',
  G: '\\d{4}',
  H: '2[0-3]|[01]\\d|\\d',
  I: UP_TO_TWELVE,
  j: '36[0-6]|3[0-5]\\d|[12]\\d\\d|0[1-9]\\d|00[1-9]|[1-9]\\d|0[1-9]|[1-9]',
  m: UP_TO_TWELVE,
  M: '[0-5]\\d|\\d',
  p: 'am|pm',
  S: '6[01]|[0-5]\\d|\\d',
  u: '[1-7]',
  U: WEEK,
  V: WEEK,
  w: '[0-6]',
  W: WEEK,
  y: '\\d\\d',
  Y: '\\d{4}',
  z: '[+-]\\d\\d:?[0-5]\\d(?::?[0-5]\\d)?|Z',
  Z: 'utc|gmt',
  '%': '%',
};

/** The text that each directive matched. */
type Found = Readonly<Record<string, string | undefined>>;

export function parseTime(text: string, format: string): TimeFields {
  const found = matchFormat(text, format);
  const afternoon = found.p?.toLowerCase() === 'pm' ? 12 : 0;
  return {
    ...dayOf(found),
    hour: found.I ? (Number(found.I) % 12) + afternoon : Number(found.H ?? 0),
    minute: Number(found.M ?? 0),
    second: Number(found.S ?? 0),
    microsecond: parseFraction(found.f ?? ''),
    offset: found.z === undefined ? undefined : parseOffset(found.z),
  };
}

function matchFormat(text: string, format: string): Found {
  const letters: string[] = [];
  const simple = format.replace(/%(.)/g, (whole, letter: string) => COMPOUND_DIRECTIVES[letter] ?? whole);
  const pattern = simple.replace(/%(.?)|(\s+)|[\\^$.*+?()[\]{}|]/g, (whole, letter?: string, space?: string) => {
    if (letter === undefined) return space ? '\\s+' : `\\${whole}`;
    if (!PATTERNS[letter])
      throw new RunbookError('argument', `'${letter}' is a bad directive in format ${repr(format)}`);
    letters.push(letter);
    return `(${PATTERNS[letter]})`;
  });
  const match = new RegExp(`^${pattern}`, 'i').exec(text);
  if (!match) throw new RunbookError('argument', `time data ${repr(text)} does not match format ${repr(format)}`);
  const rest = text.slice(match[0].length);
  if (rest) throw new RunbookError('argument', `unconverted data remains: ${rest}`);
  return Object.fromEntries(letters.map((letter, at) => [letter, match[at + 1]]));
}

const indexOfName = (names: readonly string[], start: string): number =>
  names.findIndex((name) => name.toLowerCase().startsWith(start.toLowerCase()));

function dayOf(found: Found): Pick<TimeFields, 'year' | 'month' | 'day'> {
  const century = Number(found.y) <= 68 ? 2000 : 1900;
  const year = Number(found.Y ?? found.G ?? century + Number(found.y ?? 0));
  const ordinal = found.j ? Number(found.j) : ordinalFromWeek(found, year);
  if (ordinal !== undefined) return daysAfter({ year, month: 1, day: 0 }, ordinal);
  const monthName = found.B ?? found.b;
  const month = monthName ? indexOfName(MONTHS, monthName) + 1 : Number(found.m ?? 1);
  return { year, month, day: Number(found.d ?? found.e ?? 1) };
}

/** The day of the year, if both a week and a weekday were given. */
function ordinalFromWeek(found: Found, year: number): number | undefined {
  const name = found.A ?? found.a;
  const weekday = name ? indexOfName(WEEKDAYS, name) : (Number(found.u ?? found.w) + 6) % 7;
  const week = Number(found.V ?? found.U ?? found.W);
  if (Number.isNaN(weekday + week)) return undefined;
  if (found.V) return week * 7 + weekday - 3 - weekdayOf({ year, month: 1, day: 4 });
  const shift = found.U ? 1 : 0;
  const [newYear, wanted] = [(weekdayOf({ year, month: 1, day: 1 }) + shift) % 7, (weekday + shift) % 7];
  return week === 0 ? 1 + wanted - newYear : 1 + ((7 - newYear) % 7) + 7 * (week - 1) + wanted;
}
