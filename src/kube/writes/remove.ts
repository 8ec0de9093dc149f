// Deletions and evictions. Each is tied to the object's uid, so that a repeat cannot hit a successor of the same name.
import { isJsonObject, type JsonObject } from '../../data/plain.ts';
import type { Channel } from '../channel.ts';
import type { Request } from '../http/transport.ts';
import type { KubeObject, Target, WriteOptions } from '../types.ts';
import { isDryRun, peek, unlessMissing } from './options.ts';

interface Removal {
  readonly method: Request['method'];
  readonly deleteOptions: JsonObject;
  bodyWith(deleteOptions: JsonObject): JsonObject;
}

const ATTEMPTS = 8;

function removedStatus({ resource, name }: Target, uid: string): KubeObject {
  const details = { name, group: resource.group || undefined, kind: resource.plural, uid };
  return { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', details };
}

async function removeOnce(
  channel: Channel,
  target: Target,
  removal: Removal,
  options: WriteOptions,
): Promise<KubeObject> {
  const send = (extra: JsonObject, request: Pick<Request, 'query' | 'repeatable'>) =>
    channel.send(target, {
      ...request,
      method: removal.method,
      body: removal.bodyWith({ ...removal.deleteOptions, ...extra }),
    });
  if (isDryRun(channel, options))
    return channel.objectOf(await send({ dryRun: ['All'] }, { query: { dryRun: 'All' } }));

  const read = () => peek(channel, { ...target, subresource: undefined });
  const given = isJsonObject(removal.deleteOptions.preconditions) ? removal.deleteOptions.preconditions : {};
  let uid = typeof given.uid === 'string' ? given.uid : (options.current ?? (await read()))?.metadata.uid;
  for (let attempt = 1; uid; attempt += 1) {
    const reply = await send({ preconditions: { ...given, uid } }, { repeatable: true });
    if (reply.code === 404 && reply.inDoubt) return removedStatus(target, uid);
    if (reply.code !== 409) return channel.objectOf(reply);
    const now = await unlessMissing(read());
    if (reply.inDoubt && now?.metadata.uid !== uid) return removedStatus(target, uid);
    if (now?.metadata.deletionTimestamp && now.metadata.uid === uid) return now;
    if (given.uid || given.resourceVersion || attempt >= ATTEMPTS) return channel.objectOf(reply);
    uid = now?.metadata.uid;
  }
  return channel.objectOf(await send({}, {}));
}

/** Undefined on 404. */
export function remove(channel: Channel, target: Target, options: WriteOptions & { readonly body?: JsonObject }) {
  const removal: Removal = { method: 'DELETE', deleteOptions: options.body ?? {}, bodyWith: (body) => body };
  return unlessMissing(removeOnce(channel, target, removal, options));
}

export function evict(channel: Channel, target: Target, eviction: KubeObject, options: WriteOptions) {
  const removal: Removal = {
    method: 'POST',
    deleteOptions: isJsonObject(eviction.deleteOptions) ? eviction.deleteOptions : {},
    bodyWith: (deleteOptions) => ({ ...eviction, deleteOptions }),
  };
  return removeOnce(channel, target, removal, options);
}
