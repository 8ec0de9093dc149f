// Values as JSON that loses nothing: whatever JSON cannot say is an object with a `type`.

import { CalendarDate, DateTime, TimeDelta } from '../../data/datetime.ts';
import { repr } from '../../data/python.ts';
import type { TimeFields } from '../../data/time-fields.ts';
import type { Key } from '../../data/value.ts';
import { float, int, isDict, isFloat, isList, type Value } from '../../data/value.ts';
import { OMIT } from '../../template/markers.ts';
import { asKey, isTuple, tuple } from '../../template/python/collections.ts';

export type Wire =
  | null
  | boolean
  | number
  | string
  | { readonly type: 'list' | 'tuple'; readonly value: readonly Wire[] }
  | { readonly type: 'dict'; readonly value: readonly (readonly [Wire, Wire])[] }
  | { readonly type: 'int' | 'float' | 'timedelta'; readonly value: string }
  | { readonly type: 'date' | 'datetime'; readonly value: TimeFields }
  | { readonly type: 'omit' };

/** What only goes to Ansible: see python/runbook_bridge/variables.py. */
export type AnsibleWire =
  | Wire
  | { readonly type: 'list' | 'tuple' | 'dict'; readonly value: readonly (AnsibleWire | readonly AnsibleWire[])[] }
  | { readonly type: 'authored'; readonly value: string }
  | { readonly type: 'template'; readonly value: number }
  | { readonly type: 'remote'; readonly value: readonly Key[] };

export function encode(value: Value): Wire {
  if (isFloat(value)) return { type: 'float', value: repr(value) };
  if (typeof value === 'bigint') return { type: 'int', value: String(value) };
  if (value === null || typeof value !== 'object') return value;
  if (isList(value)) return { type: isTuple(value) ? 'tuple' : 'list', value: value.map(encode) };
  if (isDict(value)) return { type: 'dict', value: Array.from(value, ([key, item]) => [encode(key), encode(item)]) };
  if (value instanceof DateTime || value instanceof CalendarDate) return { type: value.typeName, value: value.fields };
  if (value instanceof TimeDelta) return { type: 'timedelta', value: String(value.totalMicroseconds) };
  return value === OMIT ? { type: 'omit' } : value.toString();
}

export function decode(wire: Wire): Value {
  if (wire === null || typeof wire !== 'object') return wire;
  switch (wire.type) {
    case 'list':
      return wire.value.map(decode);
    case 'tuple':
      return tuple(wire.value.map(decode));
    case 'dict':
      return new Map(wire.value.map(([key, item]) => [asKey(decode(key)), decode(item)]));
    case 'int':
      return int(BigInt(wire.value));
    case 'float':
      return float(Number(wire.value.replace('inf', 'Infinity')));
    case 'date':
      return new CalendarDate(wire.value);
    case 'datetime':
      return new DateTime(wire.value);
    case 'timedelta':
      return new TimeDelta(BigInt(wire.value));
    case 'omit':
      return OMIT;
  }
}
