// What a patch would make of an object, worked out without the server.

import { keysOfBoth, memberOf, sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';
import { type Layout, layoutOf, pairItems } from './merge-keys.ts';

export type MergeType = 'merge' | 'strategic-merge';

/** RFC 7386: mappings merge, null removes, and anything else replaces. A layout makes its lists merge by key. */
export function mergeJson(target: Json | undefined, patch: JsonObject, layout?: Layout): JsonObject {
  const base = isJsonObject(target) ? target : {};
  const members: [string, Json | undefined][] = [];
  for (const key of keysOfBoth(base, patch)) {
    const [held, given] = [memberOf(base, key), memberOf(patch, key)];
    if (given === undefined) members.push([key, held]);
    else if (given !== null) members.push([key, mergeValue(held, given, layout?.fields?.get(key))]);
  }
  return Object.fromEntries(members);
}

function mergeValue(held: Json | undefined, given: Json, layout: Layout | undefined): Json {
  if (isJsonObject(given)) return mergeJson(held, given, layout);
  if (!layout?.mergeKey || !Array.isArray(held) || !Array.isArray(given)) return given;
  return mergeList(held, given, layout);
}

export function mergeList(held: readonly Json[], given: readonly Json[], layout: Layout): Json[] {
  if (given.some(isReplaceDirective)) return given.filter((item) => !isReplaceDirective(item));
  const pairs = pairItems(held, given, layout);
  const merged = given.map((item, index) => mergeValue(held[pairs[index] ?? -1], item, layout));
  // Items that the patch names take the patch's order, and the others keep their places.
  const inPlace = held.map((item, index) => (pairs.includes(index) && merged.shift()) || item);
  return [...inPlace, ...merged];
}

/** As an item of a list in a strategic merge patch, it makes the other items the whole list. */
export const REPLACE_LIST = { $patch: 'replace' };
const isReplaceDirective = (item: Json): boolean => sameJson(item, REPLACE_LIST);

/** A Secret as the server stores it: `stringData` encoded into `data`. */
export function foldStringData<Held extends JsonObject>(object: Held): Held {
  const { stringData } = object;
  if (object.apiVersion !== 'v1' || object.kind !== 'Secret' || !isJsonObject(stringData)) return object;
  const texts = Object.entries(stringData).filter((entry): entry is [string, string] => typeof entry[1] === 'string');
  if (texts.length < Object.keys(stringData).length) return object;
  const encoded = Object.fromEntries(texts.map(([key, text]) => [key, Buffer.from(text).toString('base64')]));
  return { ...object, stringData: undefined, data: texts.length > 0 ? mergeJson(object.data, encoded) : object.data };
}

/** The server's defaults and admission are not foreseen. */
export function predictPatch(live: JsonObject, patch: JsonObject, type: MergeType): JsonObject {
  return foldStringData(mergeJson(live, patch, type === 'strategic-merge' ? layoutOf(live) : undefined));
}

/** True only if sending the patch would leave the object as it is. */
export function alreadyHolds(live: JsonObject, patch: JsonObject, type: MergeType): boolean {
  // The URL decides the namespace, and cluster-scoped kinds ignore it.
  const metadata = isJsonObject(patch.metadata) ? { ...patch.metadata, namespace: undefined } : patch.metadata;
  return sameJson(predictPatch(live, { ...patch, metadata }, type), live);
}
