// A tuple is a list with a mark, so that everything which reads a list reads a tuple too.
import type { List, Value } from '../../data/value.ts';

const tuples = new WeakSet<List>();

export function tuple(items: Iterable<Value>): List {
  const copy = [...items];
  tuples.add(copy);
  return copy;
}

export const isTuple = (value: Value): boolean => Array.isArray(value) && tuples.has(value);
