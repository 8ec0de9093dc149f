// A tuple is a list with a mark, so that everything which reads a list reads a tuple too.
import type { List, Value } from '../../data/value.ts';

const tuples = new WeakSet<List>();

export function tuple(items: Iterable<Value>): List {
  const copy = [...items];
  tuples.add(copy);
  return copy;
}

export const isTuple = (value: Value): boolean => Array.isArray(value) && tuples.has(value);

const fieldNames = new WeakMap<List, readonly string[]>();

/** A tuple whose items are attributes too, as `grouper` and `list` are in what `groupby` gives. */
export function namedTuple(fields: Readonly<Record<string, Value>>): List {
  const items = tuple(Object.values(fields));
  fieldNames.set(items, Object.keys(fields));
  return items;
}

/** Undefined unless the list is a named tuple with that field. */
export const tupleField = (list: List, name: string): Value | undefined =>
  list[fieldNames.get(list)?.indexOf(name) ?? -1];
