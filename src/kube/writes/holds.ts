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

/** Whether creating `sent` could have made `stored`. */
export function couldBeCreatedFrom(stored: KubeObject, sent: KubeObject): boolean {
  const { metadata, status, stringData, ...content } = sent;
  const { labels, annotations, ownerReferences } = metadata;
  if (isJsonObject(stringData))
    content.data = { ...(isJsonObject(content.data) && content.data), ...encoded(stringData) };
  return holds(stored, { ...content, metadata: { labels, annotations, ownerReferences } });
}
