import { createHash } from 'node:crypto';
import { stringifyJson } from '../../data/json.ts';
import type { Json, JsonObject } from '../../data/plain.ts';
import type { KubeObject } from '../../kube/types.ts';

/** An object without its status and the server's bookkeeping. */
export function contentOf({ apiVersion, kind, status, metadata, ...content }: KubeObject): JsonObject {
  const { resourceVersion, generation, managedFields, ...meaningful } = metadata;
  return { ...content, metadata: meaningful };
}

/** Stands in for a value that is only ever compared, so that the operator holds no objects. */
export const fingerprintOf = (json: Json): string => createHash('sha256').update(stringifyJson(json)).digest('base64');
