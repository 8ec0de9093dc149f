// The attributes of values: Python's methods and properties, from fixed tables.

import { CalendarDate, DateTime, TimeDelta } from '../../data/datetime.ts';
import type { TimeFields } from '../../data/time-fields.ts';
import { float, int, isDict, isFloat, isInt, isList, numberOf, type Value } from '../../data/value.ts';
import { Callable, LazyDict, TemplateObject } from '../markers.ts';
import { calculate } from '../operators.ts';
import { type Method, type Methods, method, param } from '../python/arguments.ts';
import { isTuple, tuple, tupleField } from '../python/collections.ts';
import { wrongType } from '../python/errors.ts';
import { DICT_METHODS, LIST_METHODS, MUTATING_DICT_METHODS, MUTATING_LIST_METHODS } from './collections.ts';
import { TEXT_METHODS } from './strings.ts';

const bitsOf = (value: bigint): string => (value === 0n ? '' : (value < 0n ? -value : value).toString(2));

/** Jinja has no bitwise operators, so Ansible lets templates call the methods behind them. */
const bitwise = (combine: (a: bigint, b: bigint) => bigint): Method<bigint> =>
  method({ other: param.value() }, (self, { other }) =>
    int(combine(self, isInt(other) ? BigInt(other) : wrongType('the operand', 'an integer', other))),
  );

function powerOfTwo(shift: bigint): bigint {
  const power = calculate('**', 2, shift);
  return isInt(power) ? BigInt(power) : wrongType('the shift', 'zero or more', shift);
}

export const INTEGER_METHODS: Methods<bigint> = {
  bit_length: method({}, (self) => bitsOf(self).length),
  bit_count: method({}, (self) => bitsOf(self).replaceAll('0', '').length),
  is_integer: method({}, () => true),
  __and__: bitwise((a, b) => a & b),
  __or__: bitwise((a, b) => a | b),
  __xor__: bitwise((a, b) => a ^ b),
  __lshift__: bitwise((a, b) => a * powerOfTwo(b)),
  __rshift__: bitwise((a, b) => (a & -powerOfTwo(b)) / powerOfTwo(b)),
};

export const FLOAT_METHODS: Methods<number> = {
  is_integer: method({}, (self) => Number.isInteger(self)),
};

const DATE_FIELDS = ['year', 'month', 'day'] as const;
const DATETIME_FIELDS = [...DATE_FIELDS, 'hour', 'minute', 'second', 'microsecond'] as const;
const DELTA_FIELDS = ['days', 'seconds', 'microseconds'] as const;

function dateProperty(owner: CalendarDate | DateTime | TimeDelta, name: string): Value | undefined {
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

const DATE_METHODS: Methods<CalendarDate> = {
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

/** Whether a method of that name changes its list or dict. */
export const isMutatingMethod = (name: string): boolean =>
  Object.hasOwn(MUTATING_LIST_METHODS, name) || Object.hasOwn(MUTATING_DICT_METHODS, name);

function bind<Self>(self: Self, name: string, table: Methods<Self>): Callable | undefined {
  const method = Object.hasOwn(table, name) ? table[name] : undefined;
  return method && new Callable('method', name, (args, keywords) => method(self, args, keywords));
}

export function attributeOf(owner: Value, name: string): Value | undefined {
  if (isDict(owner) || owner instanceof LazyDict)
    return bind(owner, name, DICT_METHODS) ?? bind(owner, name, MUTATING_DICT_METHODS);
  if (typeof owner === 'string') return bind(owner, name, TEXT_METHODS);
  if (isList(owner))
    return (
      bind(owner, name, LIST_METHODS) ??
      (isTuple(owner) ? tupleField(owner, name) : bind(owner, name, MUTATING_LIST_METHODS))
    );
  if (owner instanceof TemplateObject) return owner.attribute(name);
  if (owner instanceof DateTime) return bind(owner, name, DATETIME_METHODS) ?? dateProperty(owner, name);
  if (owner instanceof CalendarDate) return bind(owner, name, DATE_METHODS) ?? dateProperty(owner, name);
  if (owner instanceof TimeDelta) return bind(owner, name, DELTA_METHODS) ?? dateProperty(owner, name);
  const number = numberOf(owner);
  if (number === undefined) return undefined;
  return isFloat(owner) ? bind(Number(number), name, FLOAT_METHODS) : bind(BigInt(number), name, INTEGER_METHODS);
}
