// Crossing between values and the plain objects that JSON, the API server and JavaScript callers use.
import { type Dict, isDict, isList, type Key, PyObject, type Value } from './value.ts';

/** An integer beyond 2^53 is a `bigint`. A property that is `undefined` counts as absent. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

/** Values and plain objects, mixed at any depth. */
export type Loose = Value | readonly Loose[] | LooseObject;
export type LooseObject = { readonly [key: string]: Loose | undefined };

export const isJsonObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Plain objects become dicts. A dict is taken as it is. */
export function toValue(loose: LooseObject): Dict;
export function toValue(loose: Loose): Value;
export function toValue(loose: Loose): Value {
  if (loose === null || typeof loose !== 'object' || isDict(loose) || loose instanceof PyObject) return loose;
  if (Array.isArray(loose)) return loose.map((item: Loose | undefined) => toValue(item ?? null));
  const dict = new Map<Key, Value>();
  for (const key of Object.keys(loose)) {
    const item = (loose as LooseObject)[key];
    if (item !== undefined) dict.set(key, toValue(item));
  }
  return dict;
}

export function toJson(value: Dict): JsonObject;
export function toJson(value: Value): Json;
export function toJson(value: Value): Json {
  if (value === null || typeof value !== 'object') return value;
  if (isList(value)) return value.map((item) => toJson(item));
  if (!isDict(value)) return value.toJSON();
  // Unlike assignment, `fromEntries` treats `__proto__` as an ordinary key.
  return Object.fromEntries(Array.from(value, ([key, item]) => [String(key), toJson(item)]));
}
