// Client-side apply: the patch that takes an object from what was last applied to what is wanted now.

import { RunbookError } from '../../data/errors.ts';
import { dumpJson, parseJson } from '../../data/json.ts';
import { keysOfBoth, memberOf, sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type Json, type JsonObject, toValue } from '../../data/plain.ts';
import { LAST_APPLIED } from '../../kube/secrets.ts';
import type { KubeObject } from '../../kube/types.ts';
import { mergeJson } from './merge.ts';
import { byIdentity, type Layout, layoutOf } from './merge-keys.ts';

const annotated = (object: KubeObject, record: string): KubeObject => ({
  ...object,
  metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, [LAST_APPLIED]: record } },
});

/** The definition with a record of itself, written byte for byte as Ansible writes it. */
export function withLastApplied(definition: KubeObject): KubeObject {
  if (!isJsonObject(definition.metadata.annotations ?? {})) {
    throw new RunbookError('argument', '`metadata.annotations` must be a mapping');
  }
  const wasExported = definition.metadata.annotations?.[LAST_APPLIED] !== undefined;
  const own = wasExported ? mergeJson(definition, { metadata: { annotations: { [LAST_APPLIED]: null } } }) : definition;
  return annotated(definition, dumpJson(toValue(own), { sortKeys: true, separators: [',', ':'] }));
}

/** A JSON merge patch that sets what is wanted, removes what was applied and no longer is, and keeps the rest. */
export function threeWayPatch(live: KubeObject, definition: KubeObject): JsonObject {
  // The record is an annotation too, so a definition that drops all of its own still keeps those of others.
  return patchMapping(lastApplied(live), withLastApplied(definition), live, layoutOf(live));
}

function lastApplied({ kind, metadata }: KubeObject): Json {
  try {
    return parseJson(metadata.annotations?.[LAST_APPLIED] || '{}');
  } catch (cause) {
    const hint = 'remove the annotation, and the next apply writes a new one';
    throw new RunbookError('syntax', `${kind} ${metadata.name}: its ${LAST_APPLIED} is not JSON`, { cause, hint });
  }
}

function patchMapping(last: Json | undefined, wanted: JsonObject, live: JsonObject, layout?: Layout): JsonObject {
  // When the choice changes, what the server filled in for the old one goes too, as with kubectl's `retainKeys`.
  const removable = layout?.retainKeys && choosesAnew(wanted, live) ? live : last;
  const edits = keysOfBoth(wanted, isJsonObject(removable) ? removable : {}).map((key): [string, Json | undefined] => [
    key,
    patchValue(memberOf(last, key), memberOf(wanted, key) ?? null, memberOf(live, key), layout?.fields?.get(key)),
  ]);
  return Object.fromEntries(edits.filter(([, edit]) => edit !== undefined));
}

/** True of a new `type` or a new key, but not of an edit within the alternative that is chosen already. */
const choosesAnew = (wanted: JsonObject, live: JsonObject): boolean =>
  Object.entries(wanted).some(([key, value]) => {
    const held = memberOf(live, key);
    return value !== null && !isJsonObject(held) && !sameJson(value, held);
  });

/** Undefined if there is nothing to do. */
function patchValue(last: Json | undefined, wanted: Json, live: Json | undefined, layout?: Layout): Json | undefined {
  if (isJsonObject(wanted) && isJsonObject(live)) {
    const patch = patchMapping(last, wanted, live, layout);
    return Object.keys(patch).length > 0 ? patch : undefined;
  }
  // A list that was never applied is taken over whole.
  const wasApplied = Array.isArray(last) && last.length > 0;
  const merges = layout?.mergeKey && wasApplied && Array.isArray(wanted) && Array.isArray(live);
  const value = merges ? mergeItems(last, wanted, live, layout) : wanted;
  return sameJson(value, live ?? null) ? undefined : value;
}

/** A merge patch can only replace a list, so this is the whole list: the wanted items, then those of others. */
function mergeItems(last: Json[], wanted: Json[], live: Json[], layout: Layout): Json[] {
  const [lastItems, wantedItems] = [byIdentity(last, layout), byIdentity(wanted, layout)];
  const liveItems = byIdentity(live, layout);
  const ours = Array.from(wantedItems, ([identity, item]) => {
    const [was, held] = [lastItems.get(identity), liveItems.get(identity)];
    if (!was || !isJsonObject(held) || !isJsonObject(item)) return item;
    return mergeJson(held, patchMapping(was, item, held, layout));
  });
  const foreign = [...liveItems].filter(([identity]) => !wantedItems.has(identity) && !lastItems.has(identity));
  return [...ours, ...foreign.map(([, item]) => item)];
}
