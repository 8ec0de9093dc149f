// The `attribute=` and `case_sensitive=` arguments that many filters share.
import { chain, type MaybePromise, mapInOrder } from '../../data/maybe.ts';
import type { List, Value } from '../../data/value.ts';
import { getItem } from '../access.ts';
import { Undefined } from '../markers.ts';

export function follow(value: Value, path: List, from = 0): MaybePromise<Value> {
  const step = path[from];
  if (step === undefined || value instanceof Undefined) return value;
  return chain(getItem(value, step), (member) => follow(member, path, from + 1));
}

function pathOf(attribute: Value): List {
  if (typeof attribute !== 'string') return attribute === null ? [] : [attribute];
  return attribute.split('.').map((step) => (/^\d+$/.test(step) ? Number(step) : step));
}

/** Each item's attribute, such as `metadata.name`. With no attribute, the items themselves. */
export function pluck(items: List, attribute: Value, fallback: Value = null): MaybePromise<List> {
  if (attribute === null) return items;
  const path = pathOf(attribute);
  const orFallback = (member: Value) => (fallback !== null && member instanceof Undefined ? fallback : member);
  return mapInOrder(items, (item) => chain(follow(item, path), orFallback));
}

export const foldCase = (keys: List, caseSensitive: boolean): List =>
  caseSensitive ? keys : keys.map((key) => (typeof key === 'string' ? key.toLowerCase() : key));

/** What items are compared by. */
export const keysOf = (items: List, attribute: Value, caseSensitive: boolean): MaybePromise<List> =>
  chain(pluck(items, attribute), (keys) => foldCase(keys, caseSensitive));
