// Replacements and merging patches. Sending one twice leaves what sending it once does.
import { isJsonObject, type Json } from '../../data/plain.ts';
import type { Channel } from '../channel.ts';
import type { KubeObject, PatchType, Target, WriteOptions } from '../types.ts';
import { showsWrite } from './holds.ts';
import { peek, writeQuery } from './options.ts';

const CONTENT_TYPES = {
  replace: 'application/json',
  merge: 'application/merge-patch+json',
  'strategic-merge': 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
};

export async function update(
  channel: Channel,
  target: Target,
  type: Exclude<PatchType, 'json'> | 'replace',
  body: Json,
  options: WriteOptions,
): Promise<KubeObject> {
  const sent = isJsonObject(body) ? body : {};
  const isGuarded = isJsonObject(sent.metadata) && Boolean(sent.metadata.resourceVersion);
  const reply = await channel.send(target, {
    method: type === 'replace' ? 'PUT' : 'PATCH',
    query: { ...writeQuery(channel, options), force: (type === 'apply' && options.force) || undefined },
    headers: { 'content-type': CONTENT_TYPES[type] },
    body,
    repeatable: true,
    unconditional: !isGuarded,
  });
  if (reply.code === 409 && reply.inDoubt && isGuarded) {
    // The version may have been moved on by this very write.
    const stored = await peek(channel, target);
    if (stored && showsWrite(stored, sent, target.subresource)) return stored;
  }
  return channel.objectOf(reply);
}
