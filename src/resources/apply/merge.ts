// What a patch would make of an object, worked out without the server.

import { keysOfBoth, memberOf, sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';
import type { KubeObject } from '../../kube/types.ts';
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
  if (given.some(isReplaceDirective)) return given.filter((item) => !isReplaceDirective(item));
  const pairs = pairItems(held, given, layout);
  const merged = given.map((item, index) => mergeValue(held[pairs[index] ?? -1], item, layout));
  // Items that the patch names take the patch's order, and the others keep their places.
  const inPlace = held.map((item, index) => (pairs.includes(index) && merged.shift()) || item);
  return [...inPlace, ...merged];
}

const REPLACE = { $patch: 'replace' };
const isReplaceDirective = (item: Json): boolean => sameJson(item, REPLACE);

/**
 * The server's strategic merge mistakes items that share a merge key for one another, such as 53/TCP and 53/UDP.
 * So such a list is merged here and sent whole, tied to the version that it was merged with.
 */
export function strategicPatch(live: KubeObject, patch: JsonObject): JsonObject {
  let replacesList = false;
  const rewrite = (held: Json | undefined, given: Json | undefined, layout: Layout | undefined): Json | undefined => {
    if (!layout || hasDirective(given)) return given;
    if (isJsonObject(held) && isJsonObject(given)) {
      const members = Object.keys(given).map((key) => [
        key,
        rewrite(memberOf(held, key), given[key], layout.fields?.get(key)),
      ]);
      return Object.fromEntries(members);
    }
    const { mergeKey, secondKey } = layout;
    if (!mergeKey || !Array.isArray(held) || !Array.isArray(given)) return given;
    const merged = mergeValue(held, given, layout) as Json[];
    // A deletion that gives the whole identity means that one item. Any other directive is left to the server.
    const isDeleted = (item: Json) => memberOf(item, '$patch') === 'delete';
    const isUnderstood = (item: Json) =>
      isDeleted(item) ? secondKey && memberOf(item, secondKey.name) : !containsDirective(item);
    if (new Set(merged.map((item) => memberOf(item, mergeKey))).size === merged.length || !given.every(isUnderstood)) {
      const pairs = pairItems(held, given, layout);
      return given.map((item, index) => rewrite(held[pairs[index] ?? -1], item, layout) ?? null);
    }
    const kept = merged.filter((item) => !isDeleted(item));
    if (sameJson(kept, held)) return undefined;
    replacesList = true;
    return [...kept, REPLACE];
  };
  const rewritten = rewrite(live, patch, layoutOf(live)) as JsonObject;
  if (!replacesList) return rewritten;
  const metadata = isJsonObject(patch.metadata) ? patch.metadata : {};
  return {
    ...rewritten,
    metadata: { ...metadata, resourceVersion: metadata.resourceVersion || live.metadata.resourceVersion },
  };
}

const hasDirective = (value: Json | undefined): boolean =>
  isJsonObject(value) && Object.keys(value).some((key) => key === '$patch' || key.startsWith('$setElementOrder'));

const containsDirective = (value: Json | undefined): boolean =>
  hasDirective(value) || (typeof value === 'object' && value !== null && Object.values(value).some(containsDirective));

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
