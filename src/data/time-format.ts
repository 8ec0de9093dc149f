// strftime, as Python gives it on Linux in the C locale.
import {
  COMPOUND_DIRECTIVES,
  clockText,
  dateText,
  dayOfYear,
  daysAfter,
  MONTHS,
  offsetText,
  pad,
  type TimeFields,
  WEEKDAYS,
  weekdayOf,
} from './time-fields.ts';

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
