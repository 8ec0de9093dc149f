// Replacements and merging patches. Sending one twice leaves what sending it once does.
import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, type Json } from '../../data/plain.ts';
import type { Channel } from '../channel.ts';
import type { KubeObject, PatchType, Target, WriteOptions } from '../types.ts';
import { peek, writeQuery } from './options.ts';

const CONTENT_TYPES = {
  replace: 'application/json',
  merge: 'application/merge-patch+json',
  'strategic-merge': 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
};

const contentOf = (object: KubeObject) => ({ ...object, metadata: { ...object.metadata, managedFields: undefined } });

export async function update(
  channel: Channel,
  target: Target,
  type: Exclude<PatchType, 'json'> | 'replace',
  body: Json,
  options: WriteOptions,
): Promise<KubeObject> {
  const sent = isJsonObject(body) ? body : {};
  const metadata = isJsonObject(sent.metadata) ? sent.metadata : {};
  const query = { ...writeQuery(channel, options), force: (type === 'apply' && options.force) || undefined };
  const request = {
    method: type === 'replace' ? 'PUT' : 'PATCH',
    headers: { 'content-type': CONTENT_TYPES[type] },
    repeatable: true,
    unconditional: !metadata.resourceVersion,
  } as const;
  const reply = await channel.send(target, { ...request, query, body });
  const stored = reply.code === 409 && reply.inDoubt && metadata.resourceVersion && (await peek(channel, target));
  if (stored) {
    // This very write may have moved the version on. It is done if doing it again would change nothing.
    const again = { ...sent, metadata: { ...metadata, resourceVersion: stored.metadata.resourceVersion } };
    const trial = await channel.send(target, { ...request, query: { ...query, dryRun: 'All' }, body: again });
    if (trial.code === 200 && isDeepStrictEqual(contentOf(channel.objectOf(trial)), contentOf(stored))) return stored;
  }
  return channel.objectOf(reply);
}
