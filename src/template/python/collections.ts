// Python's tuples, iteration and hashing.
import { typeName } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import { isDict, isList, type Key, numberOf, PyObject } from '../../data/value.ts';
import { LazyDict, Undefined } from '../markers.ts';
import { limitMatches } from '../text.ts';
import { refuse, wrongType } from './errors.ts';

// A tuple is a list with a mark, so that everything which reads a list reads a tuple too.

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

export const isIterable = (value: Value): boolean =>
  typeof value === 'string' || isList(value) || isDict(value) || value instanceof LazyDict;

/** What `for` walks over: a list's items, a dict's keys, or a string's characters. */
export function iterate(value: Value): List {
  if (isList(value)) return value;
  if (typeof value === 'string') return [...limitMatches(value, /./gsu)];
  if (isDict(value) || value instanceof LazyDict) return [...value.keys()];
  if (value instanceof Undefined) value.fail();
  return refuse(`'${typeName(value)}' object is not iterable`);
}

// Finding values by Python's equality, under which `1`, `1.0` and `True` are the same, in constant time.

/** Equal values have equal fingerprints, and others do not. */
export function fingerprint(value: Value): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (isList(value)) return `[${value.map(fingerprint)}]`;
  if (isDict(value))
    return `{${Array.from(value, ([key, item]) => `${fingerprint(key)}:${fingerprint(item)}`).sort()}}`;
  const number = numberOf(value);
  if (number !== undefined) return String(Number.isInteger(number) ? BigInt(number) : number);
  return value instanceof PyObject ? `${value.typeName}(${value})` : 'None';
}

/** A test for membership in some values. */
export function memberTest(values: Iterable<Value>): (value: Value) => boolean {
  const known = new Set(Array.from(values, fingerprint));
  return (value) => known.has(fingerprint(value));
}

/** The first item for each key. */
export function distinct<T extends Value>(items: readonly T[], keys: readonly Value[] = items): T[] {
  const seen = new Set<string>();
  return items.filter((_, at) => seen.size < seen.add(fingerprint(keys[at] ?? null)).size);
}

export function asKey(value: Value): Key {
  if (value === null || typeof value !== 'object') return value;
  return numberOf(value) ?? wrongType('a key', 'a string, a number or a boolean', value);
}
