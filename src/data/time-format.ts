// strftime and strptime, as Python has them on Linux in the C locale.
import { RunbookError } from './errors.ts';
import { repr } from './python.ts';
import {
  COMPOUND_DIRECTIVES,
  clockText,
  dateText,
  dayOfYear,
  daysAfter,
  MONTHS,
  offsetText,
  pad,
  parseFraction,
  parseOffset,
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
