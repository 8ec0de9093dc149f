import { createHash } from 'node:crypto';
import { dumpJson } from '../../data/json.ts';
import { isJsonObject, type JsonObject, toJson, toValue } from '../../data/plain.ts';
import { asDict } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { define, type FilterTable } from './define.ts';

const LETTERS: Readonly<Record<string, string>> = { 0: 'g', 1: 'h', 3: 'k', a: 'm', e: 't' };

const nameOf = ({ metadata }: JsonObject) => (isJsonObject(metadata) ? metadata.name : undefined);

/** What `append_hash` puts after the name of a ConfigMap or Secret, and a dash. */
export function configHash(object: JsonObject): string {
  const content = toValue({
    data: object.data ?? '',
    kind: object.kind ?? '',
    name: nameOf(object) ?? '',
    type: object.kind === 'Secret' ? (object.type ?? '') : undefined,
    binaryData: object.binaryData ?? undefined,
    stringData: object.stringData ?? undefined,
  });
  const json = dumpJson(content, { sortKeys: true, separators: [',', ':'] });
  const digits = createHash('sha256').update(json).digest('hex').slice(0, 10);
  return digits.replace(/[013ae]/g, (digit) => LETTERS[digit] ?? digit);
}

export const KUBERNETES_FILTERS: FilterTable = {
  k8s_config_resource_name: define(asDict, {}, (definition) => {
    const object = toJson(definition);
    if (object.kind !== 'ConfigMap' && object.kind !== 'Secret') refuse('the input must be a ConfigMap or a Secret');
    return `${nameOf(object) ?? refuse('the input has no metadata.name')}-${configHash(object)}`;
  }),
};
