// Finding values by Python's equality, under which `1`, `1.0` and `True` are the same, in constant time.
import { isDict, isList, type Key, numberOf, PyObject, type Value } from '../../data/value.ts';
import { wrongType } from './errors.ts';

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
