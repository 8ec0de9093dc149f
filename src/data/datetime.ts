// Python's date, datetime and timedelta. A time zone is a fixed offset from UTC.
import { RunbookError } from './errors.ts';
import {
  checkFields,
  clockText,
  dateText,
  fieldsAt,
  formatTime,
  microsecondsOf,
  offsetText,
  pad,
  parseTime,
  type TimeFields,
  weekdayOf,
} from './time-fields.ts';
import { PyObject, type Value } from './value.ts';

const SECOND = 1_000_000n;
const DAY = 86_400n * SECOND;

const floorDivide = (a: bigint, b: bigint): bigint => a / b - (a % b < 0n ? 1n : 0n);
const inMicroseconds = (seconds: number): bigint =>
  BigInt(Math.trunc(seconds)) * SECOND + BigInt(Math.round((seconds % 1) * 1e6));

export class TimeDelta extends PyObject {
  readonly typeName = 'timedelta';
  readonly totalMicroseconds: bigint;

  constructor(totalMicroseconds: bigint) {
    super();
    this.totalMicroseconds = totalMicroseconds;
  }

  static ofSeconds(seconds: number): TimeDelta {
    if (!Number.isFinite(seconds)) throw new RunbookError('argument', `${seconds} is not a number of seconds`);
    return new TimeDelta(inMicroseconds(seconds));
  }

  /** Only the days can be negative. */
  get days(): number {
    return Number(floorDivide(this.totalMicroseconds, DAY));
  }

  get seconds(): number {
    return Number(this.#withinDay / SECOND);
  }

  get microseconds(): number {
    return Number(this.#withinDay % SECOND);
  }

  get #withinDay(): bigint {
    return this.totalMicroseconds - BigInt(this.days) * DAY;
  }

  totalSeconds(): number {
    return Number(this.totalMicroseconds) / 1e6;
  }

  add(other: TimeDelta): TimeDelta {
    return new TimeDelta(this.totalMicroseconds + other.totalMicroseconds);
  }

  subtract(other: TimeDelta): TimeDelta {
    return this.add(other.negate());
  }

  negate(): TimeDelta {
    return new TimeDelta(-this.totalMicroseconds);
  }

  override toString(): string {
    const { days } = this;
    const clock = clockText(fieldsAt(this.#withinDay)).replace(/^0/, '');
    return days === 0 ? clock : `${days} day${Math.abs(days) === 1 ? '' : 's'}, ${clock}`;
  }

  override repr(): string {
    const parts = (['days', 'seconds', 'microseconds'] as const).filter((name) => this[name] !== 0);
    return `datetime.timedelta(${parts.map((name) => `${name}=${this[name]}`).join(', ') || 0})`;
  }

  override isTruthy(): boolean {
    return this.totalMicroseconds !== 0n;
  }

  override compareTo(other: Value): number | undefined {
    return other instanceof TimeDelta ? Number(this.totalMicroseconds - other.totalMicroseconds) : undefined;
  }
}

/** What a date and a datetime share. */
abstract class Moment extends PyObject {
  readonly fields: TimeFields;

  constructor(fields: Partial<TimeFields>) {
    super();
    this.fields = checkFields(fields);
  }

  abstract isoformat(): string;

  /** Monday is 0. */
  weekday(): number {
    return weekdayOf(this.fields);
  }

  strftime(format: string): string {
    return formatTime(this.fields, format);
  }

  override toJSON(): string {
    return this.isoformat();
  }
}

export class CalendarDate extends Moment {
  readonly typeName = 'date';

  constructor({ year, month, day }: Pick<TimeFields, 'year' | 'month' | 'day'>) {
    super({ year, month, day });
  }

  override isoformat(): string {
    return dateText(this.fields);
  }

  add(delta: TimeDelta): CalendarDate {
    return new CalendarDate(fieldsAt(microsecondsOf(this.fields) + BigInt(delta.days) * DAY));
  }

  subtract(delta: TimeDelta): CalendarDate {
    return this.add(new TimeDelta(BigInt(-delta.days) * DAY));
  }

  /** `this - other`. */
  since(other: CalendarDate): TimeDelta {
    return new TimeDelta(microsecondsOf(this.fields) - microsecondsOf(other.fields));
  }

  override toString(): string {
    return this.isoformat();
  }

  override repr(): string {
    return `datetime.date(${this.fields.year}, ${this.fields.month}, ${this.fields.day})`;
  }

  override compareTo(other: Value): number | undefined {
    return other instanceof CalendarDate ? this.since(other).days : undefined;
  }
}

export class DateTime extends Moment {
  readonly typeName = 'datetime';

  /** The clock in UTC or in local time. Like Ansible's `now()`, it carries no zone. */
  static now(utc = false): DateTime {
    return DateTime.fromTimestamp(Date.now() / 1000, utc);
  }

  /** The clock at that many seconds after 1970, in UTC or in local time, with no zone. */
  static fromTimestamp(seconds: number, utc = false): DateTime {
    const instant = new DateTime({ ...fieldsAt(TimeDelta.ofSeconds(seconds).totalMicroseconds), offset: 0 });
    return (utc ? instant : instant.astimezone()).replace({ offset: undefined });
  }

  static strptime(text: string, format: string): DateTime {
    return new DateTime(parseTime(text, format));
  }

  replace(changes: Partial<TimeFields>): DateTime {
    return new DateTime({ ...this.fields, ...changes });
  }

  /** The same instant at another offset; by default, the local one. */
  astimezone(offset = -60 * new Date(this.timestamp() * 1000).getTimezoneOffset()): DateTime {
    return new DateTime({ ...fieldsAt(this.#instant + inMicroseconds(offset)), offset });
  }

  date(): CalendarDate {
    return new CalendarDate(this.fields);
  }

  /** Seconds since 1970. With no zone, the time is taken as local. */
  timestamp(): number {
    return Number(this.#instant) / 1e6;
  }

  get #instant(): bigint {
    const { offset, microsecond } = this.fields;
    if (offset !== undefined) return microsecondsOf(this.fields) - inMicroseconds(offset);
    return BigInt(Date.parse(this.isoformat('T', 'seconds'))) * 1000n + BigInt(microsecond);
  }

  override isoformat(separator = 'T', timespec = 'auto'): string {
    const { offset, microsecond } = this.fields;
    const full = `${clockText({ ...this.fields, microsecond: 0 })}.${pad(microsecond, 6)}`;
    const lengths = {
      auto: microsecond ? 15 : 8,
      hours: 2,
      minutes: 5,
      seconds: 8,
      milliseconds: 12,
      microseconds: 15,
    };
    const length = new Map(Object.entries(lengths)).get(timespec);
    if (length === undefined) throw new RunbookError('argument', `unknown timespec '${timespec}'`);
    return dateText(this.fields) + separator + full.slice(0, length) + offsetText(offset, ':');
  }

  add(delta: TimeDelta): DateTime {
    return this.replace(fieldsAt(microsecondsOf(this.fields) + delta.totalMicroseconds));
  }

  subtract(delta: TimeDelta): DateTime {
    return this.add(delta.negate());
  }

  /** `this - other`. */
  since(other: DateTime): TimeDelta {
    if (!this.#isComparable(other)) {
      throw new RunbookError('argument', "can't subtract offset-naive and offset-aware datetimes");
    }
    const zones = inMicroseconds((this.fields.offset ?? 0) - (other.fields.offset ?? 0));
    return new TimeDelta(microsecondsOf(this.fields) - microsecondsOf(other.fields) - zones);
  }

  #isComparable(other: DateTime): boolean {
    return (this.fields.offset === undefined) === (other.fields.offset === undefined);
  }

  override toString(): string {
    return this.isoformat(' ');
  }

  override repr(): string {
    const { year, month, day, hour, minute, second, microsecond, offset } = this.fields;
    const parts: (number | string)[] = [year, month, day, hour, minute];
    if (second || microsecond) parts.push(second);
    if (microsecond) parts.push(microsecond);
    if (offset === 0) parts.push('tzinfo=datetime.timezone.utc');
    else if (offset) parts.push(`tzinfo=datetime.timezone(${TimeDelta.ofSeconds(offset).repr()})`);
    return `datetime.datetime(${parts.join(', ')})`;
  }

  override compareTo(other: Value): number | undefined {
    return other instanceof DateTime && this.#isComparable(other) ? this.since(other).totalSeconds() : undefined;
  }
}
