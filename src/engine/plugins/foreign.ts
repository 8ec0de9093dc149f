// Turns whatever JavaScript returned into a value.
import { isDate, isMap, isSet } from 'node:util/types';
import { LIMITS } from '../../data/limits.ts';
import { int, PyObject, type Value } from '../../data/value.ts';
import { asKey } from '../../template/python/collections.ts';

export function fromForeign(thing: unknown, depth = 0): Value {
  if (thing === null || thing === undefined) return null;
  if (typeof thing === 'string' || typeof thing === 'number' || typeof thing === 'boolean') return thing;
  if (typeof thing === 'bigint') return int(thing);
  if (typeof thing !== 'object') throw new Error(`a ${typeof thing} cannot be a result`);
  if (depth > LIMITS.yamlDepth) throw new Error('its result contains itself, or is nested too deeply');
  if (thing instanceof PyObject) return thing;
  if (isDate(thing)) return thing.toISOString();
  const convert = (member: unknown) => fromForeign(member, depth + 1);
  if (Array.isArray(thing) || isSet(thing)) return Array.from(thing, convert);
  const entries = isMap(thing)
    ? [...thing]
    : Object.entries(thing).filter(([, member]) => member !== undefined && typeof member !== 'function');
  return new Map(entries.map(([key, member]) => [asKey(convert(key)), convert(member)]));
}
