// The server's strategic merge mistakes items that share a merge key for one another, such as 53/TCP and 53/UDP.
// So such a list is merged here and sent whole.

import { memberOf, sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';
import type { KubeObject } from '../../kube/types.ts';
import { mergeList, REPLACE_LIST } from './merge.ts';
import { type Layout, layoutOf, pairItems } from './merge-keys.ts';

/** What to send for this patch. One with a whole list in it is tied to the version that the list was merged with. */
export function strategicPatch(live: KubeObject, patch: JsonObject): JsonObject {
  const rewritten = rewriteMapping(live, patch, layoutOf(live));
  if (!contains(rewritten, (value) => value === REPLACE_LIST)) return rewritten;
  const metadata = isJsonObject(patch.metadata) ? patch.metadata : {};
  const resourceVersion = metadata.resourceVersion || live.metadata.resourceVersion;
  return { ...rewritten, metadata: { ...metadata, resourceVersion } };
}

function rewriteMapping(held: Json | undefined, given: JsonObject, layout: Layout | undefined): JsonObject {
  if (!layout || !isJsonObject(held) || hasDirective(given)) return given;
  const members = Object.entries(given).map(([key, value]) => {
    const [old, inner] = [memberOf(held, key), layout.fields?.get(key)];
    if (isJsonObject(value)) return [key, rewriteMapping(old, value, inner)];
    return [
      key,
      inner?.mergeKey && Array.isArray(old) && Array.isArray(value) ? rewriteList(old, value, inner) : value,
    ];
  });
  return Object.fromEntries(members);
}

/** Undefined if the list is better left out, since it holds all that is given. */
function rewriteList(held: Json[], given: Json[], layout: Layout): Json[] | undefined {
  const { mergeKey = '', secondKey } = layout;
  const merged = mergeList(held, given, layout);
  const sharesKeys = new Set(merged.map((item) => memberOf(item, mergeKey))).size < merged.length;
  // A deletion that gives the whole identity means that one item. Any other directive is left to the server.
  const isUnderstood = (item: Json) =>
    isDeletion(item) ? secondKey && memberOf(item, secondKey.name) : !contains(item, hasDirective);
  if (sharesKeys && given.every(isUnderstood)) {
    const kept = merged.filter((item) => !isDeletion(item));
    return sameJson(kept, held) ? undefined : [...kept, REPLACE_LIST];
  }
  const pairs = pairItems(held, given, layout);
  return given.map((item, at) => (isJsonObject(item) ? rewriteMapping(held[pairs[at] ?? -1], item, layout) : item));
}

const isDeletion = (item: Json): boolean => memberOf(item, '$patch') === 'delete';

const hasDirective = (value: Json | undefined): boolean =>
  isJsonObject(value) && Object.keys(value).some((key) => key === '$patch' || key.startsWith('$setElementOrder'));

const contains = (value: Json | undefined, test: (value: Json | undefined) => boolean): boolean =>
  test(value) ||
  (typeof value === 'object' && value !== null && Object.values(value).some((each) => contains(each, test)));
