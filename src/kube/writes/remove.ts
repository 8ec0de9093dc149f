// Deletions and evictions. Each is tied to the object's uid, so that a repeat cannot hit a successor of the same name.
import { isJsonObject, type JsonObject } from '../../data/plain.ts';
import type { Channel } from '../channel.ts';
import type { Reply, Request } from '../http/transport.ts';
import type { KubeObject, Target, WriteOptions } from '../types.ts';
import { isDryRun, peek } from './options.ts';

type Removal = (deleteOptions: JsonObject) => Omit<Request, 'path'>;

const ATTEMPTS = 5;

function removedStatus({ resource, name }: Target, uid: string): KubeObject {
  const details = { name, group: resource.group || undefined, kind: resource.plural, uid };
  return { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', details };
}

/** The server's refusal, or what it answered or would have answered in success. */
async function removeOnce(
  channel: Channel,
  target: Target,
  removal: Removal,
  given: JsonObject,
  options: WriteOptions,
): Promise<{ readonly answer: KubeObject } | { readonly refused: Reply }> {
  const outcome = (reply: Reply) => (reply.code < 300 ? { answer: channel.objectOf(reply) } : { refused: reply });
  if (isDryRun(channel, options)) return outcome(await channel.send(target, removal({ ...given, dryRun: ['All'] })));
  const object = { ...target, subresource: undefined };
  const preconditions = isJsonObject(given.preconditions) ? given.preconditions : {};
  const pinned = typeof preconditions.uid === 'string' ? preconditions.uid : undefined;
  let uid = pinned ?? (options.current ?? (await peek(channel, object)))?.metadata.uid;
  for (let attempt = 1; ; attempt += 1) {
    // With no uid the object is missing or hidden. Repeating is then safe only while it stays missing.
    const request = removal(uid ? { ...given, preconditions: { ...preconditions, uid } } : given);
    const reply = await channel.send(target, { ...request, repeatable: uid !== undefined });
    if (!uid || (reply.code !== 404 && reply.code !== 409)) return outcome(reply);
    const now = reply.code === 409 ? await peek(channel, object) : undefined;
    const isGone = now?.metadata.uid !== uid;
    if (reply.inDoubt && isGone) return { answer: removedStatus(target, uid) };
    if (reply.inDoubt && now?.metadata.deletionTimestamp) return { answer: now };
    if (pinned || !now || !isGone || attempt >= ATTEMPTS) return outcome(reply);
    uid = now.metadata.uid;
  }
}

/** Undefined on 404. */
export async function remove(channel: Channel, target: Target, options: WriteOptions & { readonly body?: JsonObject }) {
  const query = { dryRun: isDryRun(channel, options) ? 'All' : undefined };
  const removal: Removal = (body) => ({ method: 'DELETE', query, body });
  const result = await removeOnce(channel, target, removal, options.body ?? {}, options);
  if ('answer' in result) return result.answer;
  if (result.refused.code === 404) return undefined;
  throw channel.transport.refusal(result.refused);
}

export async function evict(channel: Channel, target: Target, eviction: KubeObject, options: WriteOptions) {
  const query = { dryRun: isDryRun(channel, options) ? 'All' : undefined };
  const removal: Removal = (deleteOptions) => ({ method: 'POST', query, body: { ...eviction, deleteOptions } });
  const given = isJsonObject(eviction.deleteOptions) ? eviction.deleteOptions : {};
  const result = await removeOnce(channel, target, removal, given, options);
  if ('answer' in result) return result.answer;
  throw channel.transport.refusal(result.refused);
}
