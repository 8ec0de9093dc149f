import { createHash } from 'node:crypto';
import { dumpJson } from '../../data/json.ts';
import { isJsonObject, type JsonObject, toValue } from '../../data/plain.ts';

const LETTERS: Readonly<Record<string, string>> = { 0: 'g', 1: 'h', 3: 'k', a: 'm', e: 't' };

/** What `append_hash` puts after the name of a ConfigMap or Secret, and a dash. */
export function configHash(object: JsonObject): string {
  const content = toValue({
    data: object.data ?? '',
    kind: object.kind ?? '',
    name: (isJsonObject(object.metadata) ? object.metadata.name : undefined) ?? '',
    type: object.kind === 'Secret' ? (object.type ?? '') : undefined,
    binaryData: object.binaryData ?? undefined,
    stringData: object.stringData ?? undefined,
  });
  const json = dumpJson(content, { sortKeys: true, separators: [',', ':'] });
  const digits = createHash('sha256').update(json).digest('hex').slice(0, 10);
  return digits.replace(/[013ae]/g, (digit) => LETTERS[digit] ?? digit);
}
