import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';
import type { KubeObject } from '../types.ts';

/** The server respells the quantities under these keys: `0.5` comes back as `500m`. */
const QUANTITIES = new Set(['limits', 'requests', 'hard']);

/** Whether what the server has could have come from what was sent, given that it adds defaults and drops zeros. */
export function holds(stored: Json | undefined, sent: Json | undefined): boolean {
  if (sent === undefined || sent === null) return true;
  if (Array.isArray(sent)) {
    return sent.every((item) => Array.isArray(stored) && stored.some((each) => holds(each, item)));
  }
  if (!isJsonObject(sent)) return stored === undefined ? !sent : stored === sent;
  const fields = isJsonObject(stored) ? stored : {};
  return Object.entries(sent).every(([key, value]) => QUANTITIES.has(key) || holds(fields[key], value));
}

const encoded = (stringData: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(stringData).map(([key, text]) => [key, Buffer.from(`${text}`).toString('base64')]));

/** Whether an object shows a write to it, or to its `status`. */
export function showsWrite(stored: KubeObject, sent: JsonObject, subresource: string | undefined): boolean {
  const { metadata, status, stringData, ...rest } = sent;
  if (subresource === 'status') return holds(stored.status, status);
  if (isJsonObject(stringData)) rest.data = { ...(isJsonObject(rest.data) && rest.data), ...encoded(stringData) };
  const { labels, annotations, finalizers, ownerReferences } = isJsonObject(metadata) ? metadata : {};
  // What a write took away would not show in `holds`, and finalizers are what guarded writes most often take away.
  const keptFinalizers = finalizers === undefined || holds(finalizers ?? [], stored.metadata.finalizers);
  return keptFinalizers && holds(stored, { ...rest, metadata: { labels, annotations, finalizers, ownerReferences } });
}
