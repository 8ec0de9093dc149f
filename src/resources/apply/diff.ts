import { keysOfBoth, memberOf, sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';
import type { KubeObject } from '../../kube/types.ts';
import { objectsAt, valueAt } from '../status.ts';
import { mergeJson } from './merge.ts';
import { byIdentity, type Layout, layoutOf } from './merge-keys.ts';

interface Difference<Side = JsonObject> {
  readonly before: Side;
  readonly after: Side;
}

const WITHOUT_COUNTERS = { metadata: { generation: null, resourceVersion: null } };

/** Some servers advance an object's counters on a write that alters nothing. That is no change. */
export const hasChanged = (before: JsonObject, after: JsonObject): boolean =>
  before !== after && !sameJson(mergeJson(before, WITHOUT_COUNTERS), mergeJson(after, WITHOUT_COUNTERS));

const BOOKKEEPING = [
  ...['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'selfLink', 'managedFields'],
  ...['deletionTimestamp', 'deletionGracePeriodSeconds'],
  ...['annotations[deployment.kubernetes.io/revision]', 'annotations[deprecated.daemonset.template.generation]'],
].map((field) => `metadata.${field}`);

/** Without what the server and its controllers note in `metadata` and, unless `keepsStatus`, without the status. */
export const contentOf = (object: JsonObject, keepsStatus = false): JsonObject =>
  hideFields(object, keepsStatus ? BOOKKEEPING : [...BOOKKEEPING, 'status']);

/** True if all that differs is what a controller writes through the status subresource, between a read and a write. */
export function onlyControllersWrote(before: KubeObject, after: KubeObject, sent: JsonObject): boolean {
  // A Deployment's controller writes an annotation along with its status.
  const isTheirs = (key: string) =>
    memberOf(after.metadata.annotations, key) !== undefined &&
    memberOf(valueAt(sent, 'metadata.annotations'), key) === undefined;
  const ourPart = ({ status, metadata, ...rest }: KubeObject): JsonObject => ({
    ...rest,
    metadata: {
      ...metadata,
      annotations: Object.fromEntries(Object.entries(metadata.annotations ?? {}).filter(([key]) => !isTheirs(key))),
      managedFields: objectsAt(metadata, 'managedFields').filter(({ subresource }) => subresource !== 'status'),
    },
  });
  return !hasChanged(ourPart(before), ourPart(after));
}

/** The fields that differ, as they were and as they are. Undefined if there are none. */
export const diffObjects = (before: JsonObject, after: JsonObject): Difference | undefined =>
  sameJson(before, after) ? undefined : diffMappings(before, after, layoutOf(after));

function diffMappings(before: JsonObject, after: JsonObject, layout: Layout | undefined): Difference {
  const differing = keysOfBoth(before, after)
    .filter((key) => !sameJson(memberOf(before, key), memberOf(after, key)))
    .map((key) => ({ key, ...diffValues(memberOf(before, key), memberOf(after, key), layout?.fields?.get(key)) }));
  const side = (name: keyof Difference): JsonObject =>
    Object.fromEntries(differing.filter((each) => each[name] !== undefined).map((each) => [each.key, each[name]]));
  return { before: side('before'), after: side('after') };
}

function diffValues(before: Json | undefined, after: Json | undefined, layout?: Layout): Difference<Json | undefined> {
  if (isJsonObject(before) && isJsonObject(after)) return diffMappings(before, after, layout);
  if (!layout?.mergeKey || !Array.isArray(before) || !Array.isArray(after)) return { before, after };
  const items = diffItems(before, after, layout.mergeKey, layout);
  const onlyReordered = items.before.length === 0 && items.after.length === 0;
  return onlyReordered ? { before, after } : items;
}

/** Items that came or went, then what differs in the others, each with its key. */
function diffItems(before: Json[], after: Json[], mergeKey: string, layout: Layout): Difference<Json[]> {
  const [old, current] = [byIdentity(before, layout), byIdentity(after, layout)];
  const onlyIn = (one: Map<string, Json>, other: Map<string, Json>): Json[] =>
    [...one].filter(([identity]) => !other.has(identity)).map(([, item]) => item);
  const items = { before: onlyIn(old, current), after: onlyIn(current, old) };
  for (const [identity, was] of old) {
    const now = current.get(identity);
    if (!isJsonObject(was) || !isJsonObject(now) || sameJson(was, now)) continue;
    const edit = diffMappings(was, now, layout);
    items.before.push({ ...edit.before, [mergeKey]: was[mergeKey] });
    items.after.push({ ...edit.after, [mergeKey]: now[mergeKey] });
  }
  return items;
}

type Path = readonly string[];

/** `a.b[0].c` and `a[dotted.key]`. */
const parsePath = (text: string): Path =>
  Array.from(text.matchAll(/\[([^\]]*)\]|[^.[]+/g), ([bare, bracketed]) => bracketed ?? bare);

/** A copy without these fields, and without any parent that their removal leaves empty. */
export function hideFields(object: JsonObject, fields: readonly string[] = []): JsonObject {
  return fields.length === 0 ? object : Object.fromEntries(visibleEntries(object, fields.map(parsePath)));
}

function visibleEntries(parent: JsonObject | Json[], paths: readonly Path[]): [string, Json][] {
  return Object.entries(parent).flatMap(([key, value]): [string, Json][] => {
    const below = paths.filter(([first]) => first === key).map((path) => path.slice(1));
    const left = below.length === 0 ? value : whatIsLeft(value, below);
    return left === undefined ? [] : [[key, left]];
  });
}

function whatIsLeft(value: Json | undefined, paths: readonly Path[]): Json | undefined {
  if (paths.some((path) => path.length === 0)) return undefined;
  if (!Array.isArray(value) && !isJsonObject(value)) return value;
  const entries = visibleEntries(value, paths);
  if (entries.length === 0) return undefined;
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}
