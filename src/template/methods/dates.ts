import { CalendarDate, DateTime, TimeDelta } from '../../data/datetime.ts';
import type { TimeFields } from '../../data/time-fields.ts';
import { float, type Value } from '../../data/value.ts';
import { param } from '../python/arguments.ts';
import { wrongType } from '../python/errors.ts';
import { tuple } from '../python/tuple.ts';
import { type Methods, method } from './define.ts';

const DATE_FIELDS = ['year', 'month', 'day'] as const;
const DATETIME_FIELDS = [...DATE_FIELDS, 'hour', 'minute', 'second', 'microsecond'] as const;
const DELTA_FIELDS = ['days', 'seconds', 'microseconds'] as const;

export function dateProperty(owner: CalendarDate | DateTime | TimeDelta, name: string): Value | undefined {
  if (owner instanceof TimeDelta) {
    const field = DELTA_FIELDS.find((known) => known === name);
    return field && owner[field];
  }
  const field = (owner instanceof DateTime ? DATETIME_FIELDS : DATE_FIELDS).find((known) => known === name);
  return field && owner.fields[field];
}

const FIELD = param.optional(param.integer());
const DATE_CHANGES = { year: FIELD, month: FIELD, day: FIELD };
const TIME_CHANGES = { hour: FIELD, minute: FIELD, second: FIELD, microsecond: FIELD };

const given = (changes: Partial<TimeFields>): Partial<TimeFields> =>
  Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));

const SHARED: Methods<CalendarDate | DateTime> = {
  strftime: method({ format: param.text() }, (self, { format }) => self.strftime(format)),
  ctime: method({}, (self) => self.strftime('%a %b %e %H:%M:%S %Y')),
  weekday: method({}, (self) => self.weekday()),
  isoweekday: method({}, (self) => self.weekday() + 1),
  isocalendar: method({}, (self) => tuple(self.strftime('%G %V %u').split(' ').map(Number))),
  toordinal: method({}, (self) => {
    const firstDay = new CalendarDate({ year: 1, month: 1, day: 1 });
    return new CalendarDate(self.fields).since(firstDay).days + 1;
  }),
};

export const DATE_METHODS: Methods<CalendarDate> = {
  ...SHARED,
  isoformat: method({}, (self) => self.isoformat()),
  replace: method(DATE_CHANGES, (self, changes) => new CalendarDate({ ...self.fields, ...given(changes) })),
};

/** Templates have no way to make a zone, only to drop one. */
const dropsZone = (value: Value | undefined): boolean =>
  value !== undefined && (value === null || wrongType('`tzinfo`', 'None', value));

export const DATETIME_METHODS: Methods<DateTime> = {
  ...SHARED,
  isoformat: method({ sep: param.text('T'), timespec: param.text('auto') }, (self, { sep, timespec }) =>
    self.isoformat(sep, timespec),
  ),
  replace: method({ ...DATE_CHANGES, ...TIME_CHANGES, tzinfo: dropsZone }, (self, { tzinfo, ...changes }) =>
    self.replace({ ...given(changes), ...(tzinfo && { offset: undefined }) }),
  ),
  timestamp: method({}, (self) => float(self.timestamp())),
  date: method({}, (self) => self.date()),
  astimezone: method({}, (self) => self.astimezone()),
  utcoffset: method({}, ({ fields }) => (fields.offset === undefined ? null : TimeDelta.ofSeconds(fields.offset))),
  // Class methods, which templates reach through `now()`.
  now: method({}, () => DateTime.now()),
  utcnow: method({}, () => DateTime.now(true)),
  fromtimestamp: method({ timestamp: param.number() }, (_, { timestamp }) => DateTime.fromTimestamp(timestamp)),
  utcfromtimestamp: method({ timestamp: param.number() }, (_, { timestamp }) =>
    DateTime.fromTimestamp(timestamp, true),
  ),
  strptime: method({ text: param.text(), format: param.text() }, (_, { text, format }) =>
    DateTime.strptime(text, format),
  ),
};

export const DELTA_METHODS: Methods<TimeDelta> = {
  total_seconds: method({}, (self) => float(self.totalSeconds())),
};
