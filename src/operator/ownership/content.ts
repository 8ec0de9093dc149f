// Telling whether an object has changed, and where, without holding it or showing its values.
import { createHash } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { stringifyJson } from '../../data/json.ts';
import { keysOfBoth, memberOf, sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';
import { LAST_APPLIED } from '../../kube/secrets.ts';
import type { KubeObject } from '../../kube/types.ts';

/** An object without its status and the server's bookkeeping. */
export function contentOf({ apiVersion, kind, status, metadata, ...content }: KubeObject): JsonObject {
  const { resourceVersion, generation, managedFields, ...meaningful } = metadata;
  return { ...content, metadata: meaningful };
}

/** Stands in for a value that is only ever compared. */
export const fingerprintOf = (json: Json): string => createHash('sha256').update(stringifyJson(json)).digest('base64');

/** JSON with a checksum in place of each value: a short text that two versions can be compared by, path by path. */
export const outlineOf = (json: Json): string =>
  JSON.stringify(json, (_, value: Json) =>
    isJsonObject(value) || Array.isArray(value) ? value : crc32(String(value)),
  );

export function changedPaths(before: Json, after: Json): string[] {
  const paths = differences(before, after, '').map((path) => path.slice(1));
  // The annotation of `apply` only repeats the real change.
  return paths.length > 1 ? paths.filter((path) => !path.endsWith(LAST_APPLIED)) : paths;
}

function differences(before: Json | undefined, after: Json | undefined, path: string): string[] {
  if (isJsonObject(before) && isJsonObject(after)) {
    return keysOfBoth(before, after).flatMap((key) =>
      differences(memberOf(before, key), memberOf(after, key), `${path}.${key}`),
    );
  }
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    return before.flatMap((item, index) => differences(item, after[index], `${path}[${index}]`));
  }
  return sameJson(before, after) ? [] : [path];
}
