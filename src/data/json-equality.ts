import { isJsonObject, type Json, type JsonObject } from './plain.ts';

/** An own member, so that a key such as `constructor` is data like any other. */
export const memberOf = (value: Json | undefined, key: string): Json | undefined =>
  isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;

/** The keys that either has, the first one's first. */
export const keysOfBoth = (left: JsonObject, right: JsonObject): string[] => [
  ...Object.keys(left),
  ...Object.keys(right).filter((key) => !Object.hasOwn(left, key)),
];

/** Key order does not count, and a member that is `undefined` is absent. */
export function sameJson(left: Json | undefined, right: Json | undefined): boolean {
  if (left === right) return true;
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((item, at) => sameJson(item, right[at]));
  }
  if (!isJsonObject(left) || !isJsonObject(right)) return false;
  return keysOfBoth(left, right).every((key) => sameJson(memberOf(left, key), memberOf(right, key)));
}
