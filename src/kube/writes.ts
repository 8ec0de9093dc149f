// Writes that are safe to send again after a lost reply. Each sort of write needs its own precaution.
import { randomInt } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { RunbookError } from '../data/errors.ts';
import { memberOf } from '../data/json-equality.ts';
import { isJsonObject, type Json, type JsonObject } from '../data/plain.ts';
import { statusOf, unlessNotFound } from './api-error.ts';
import type { Channel } from './channel.ts';
import { retryOnConflict } from './conflicts.ts';
import { couldBeCreatedFrom, createdContent, patchOutcome } from './lost-replies.ts';
import { backoffMs } from './retry.ts';
import type { ApiRequest, Reply } from './transport.ts';
import type { Access, Collection, KubeObject, PatchType, RawRequest, Target, WriteOptions } from './types.ts';

export const isDryRun = ({ scope }: Channel, options: WriteOptions): boolean => Boolean(scope.dryRun || options.dryRun);

export const writeQuery = (channel: Channel, options: WriteOptions): RawRequest['query'] => ({
  dryRun: isDryRun(channel, options) ? 'All' : undefined,
  fieldManager: options.fieldManager,
  fieldValidation: channel.scope.strict ? 'Strict' : options.fieldValidation,
});

/**
 * A read that only serves to make a write safe. Undefined without the right to read, in which case the write is
 * sent but not repeated. A missing object is a 404, as it would be for the write.
 */
async function peek(channel: Channel, target: Target): Promise<KubeObject | undefined> {
  const reply = await channel.send(target, { method: 'GET' });
  return reply.code === 403 || reply.code === 405 ? undefined : channel.objectOf(reply);
}

export const CONTENT_TYPES = {
  replace: 'application/json',
  json: 'application/json-patch+json',
  merge: 'application/merge-patch+json',
  'strategic-merge': 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
};

function isSameContent(one: KubeObject, other: KubeObject | undefined): boolean {
  const contentOf = (object: KubeObject) => ({ ...object, metadata: { ...object.metadata, managedFields: undefined } });
  return other !== undefined && isDeepStrictEqual(contentOf(one), contentOf(other));
}

const TRIALS = 5;

/**
 * Whether a patch would leave the stored object as it is. Only the server knows that `1024Mi` is `1Gi`, which fields
 * it drops, and what its webhooks rewrite, so it is asked in a dry run.
 */
async function changesNothing(channel: Channel, target: Target, type: PatchType, body: Json): Promise<boolean> {
  const headers = { 'content-type': CONTENT_TYPES[type] };
  const request = { method: 'PATCH', query: { dryRun: 'All' }, headers, body, unconditional: true } as const;
  for (let attempt = 1; attempt <= TRIALS; attempt += 1) {
    const reply = await channel.send(target, request);
    if (reply.code === 415 && type === 'strategic-merge') return changesNothing(channel, target, 'merge', body);
    if (reply.code !== 200) return false;
    const [trial, stored] = [channel.objectOf(reply), await channel.read(target)];
    // Otherwise a controller wrote in between.
    if (stored?.metadata.resourceVersion === trial.metadata.resourceVersion) return isSameContent(trial, stored);
  }
  return false;
}

/** A write that removes the last finalizer removes the object too, so its repeat finds nothing, or a successor. */
async function isFinalized(channel: Channel, target: Target, reply: Reply, { metadata }: KubeObject): Promise<boolean> {
  if (!reply.inDoubt || reply.code < 400 || !metadata.deletionTimestamp) return false;
  if (reply.code === 404) return true;
  const now = await channel.send({ ...target, subresource: undefined }, { method: 'GET' });
  return now.code === 404 || (now.code === 200 && channel.objectOf(now).metadata.uid !== metadata.uid);
}

function finalized(before: KubeObject): KubeObject {
  const { finalizers, ...metadata } = before.metadata;
  return { ...before, metadata };
}

// Names are generated as the server generates them.
const NAME_LETTERS = 'bcdfghjklmnpqrstvwxz2456789';
const RANDOM_LETTERS = 5;
const LONGEST_PREFIX = 58;
const NAME_ATTEMPTS = 8;

export function withGeneratedName(object: KubeObject, prefix: string): KubeObject {
  const letters = Array.from({ length: RANDOM_LETTERS }, () => NAME_LETTERS[randomInt(NAME_LETTERS.length)]);
  return { ...object, metadata: { ...object.metadata, name: prefix.slice(0, LONGEST_PREFIX) + letters.join('') } };
}

async function wasCreatedFrom(channel: Channel, target: Target, stored: KubeObject, sent: KubeObject, prefix?: string) {
  if (prefix) return stored.metadata.generateName === prefix;
  return couldBeCreatedFrom(stored, sent) || changesNothing(channel, target, 'strategic-merge', createdContent(sent));
}

/**
 * A name can be taken only once, which makes a creation safe to repeat. So a name from `generateName` is chosen here,
 * and "already exists" after a lost reply is checked against what was sent.
 */
export async function create(channel: Channel, into: Collection, object: KubeObject, options: WriteOptions) {
  const { resource, namespace } = into;
  if (resource.namespaced && !namespace) {
    throw new RunbookError('argument', `Namespace is required for ${resource.apiVersion}.${resource.kind}`);
  }
  const query = writeQuery(channel, options);
  const prefix = object.metadata?.name ? undefined : object.metadata?.generateName;
  for (let attempt = 1; ; attempt += 1) {
    const body = typeof prefix === 'string' && prefix ? withGeneratedName(object, prefix) : object;
    const name = body.metadata?.name;
    // A review, such as a SubjectAccessReview, has no name and is not stored.
    const repeatable = Boolean(name) || !resource.verbs.includes('get');
    const reply = await channel.send(
      { resource, namespace },
      { method: 'POST', query, body, repeatable, unconditional: true },
    );
    // Admission comes before the check of the name, so a quota that the first attempt filled refuses the second.
    if (reply.inDoubt && name && (reply.code === 409 || reply.code === 403 || reply.code === 422)) {
      const target = { resource, namespace, name };
      const stored = await peek(channel, target).catch(unlessNotFound);
      if (stored && (await wasCreatedFrom(channel, target, stored, body, prefix))) return stored;
    }
    const isNameTaken = reply.code === 409 && prefix && !reply.inDoubt;
    if (!isNameTaken || attempt >= NAME_ATTEMPTS) return channel.objectOf(reply);
  }
}

/** The object that a write starts from, if the write may be the one that lets it go. */
async function objectBefore(channel: Channel, target: Target, sent: JsonObject): Promise<KubeObject | undefined> {
  const metadata = isJsonObject(sent.metadata) ? sent.metadata : {};
  if (metadata.deletionTimestamp) return sent as KubeObject;
  const { finalizers, '$deleteFromPrimitiveList/finalizers': removed } = metadata;
  const mayRemoveAll = removed || finalizers === null || (Array.isArray(finalizers) && finalizers.length === 0);
  return mayRemoveAll ? peek(channel, target).catch(unlessNotFound) : undefined;
}

/** A replacement or a merging patch. Sending one twice has the same effect as sending it once. */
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
  const before = options.current ?? (await objectBefore(channel, target, sent));
  // A repeat must not bring back what the first attempt finalized, as an apply would, nor reach a successor.
  const uid = before?.metadata.deletionTimestamp && before.metadata.uid;
  const reply = await channel.send(target, {
    ...request,
    query,
    body: uid ? { ...sent, metadata: { uid, ...metadata } } : body,
  });
  if (before && (await isFinalized(channel, target, reply, before))) return finalized(before);
  if (reply.code !== 409 || !reply.inDoubt || !metadata.resourceVersion) return channel.objectOf(reply);

  // The lost attempt may itself have changed the version. If so, writing again would change nothing.
  const isSame = type === 'apply' || setsOnlyManagers(sent) ? isDeepStrictEqual : isSameContent;
  const readIfWritten = async () => {
    const stored = await peek(channel, target);
    if (!stored) return undefined;
    const again = { ...sent, metadata: { ...metadata, resourceVersion: stored.metadata.resourceVersion } };
    const trial = await channel.send(target, { ...request, query: { ...query, dryRun: 'All' }, body: again });
    // A controller has written since the read, which says nothing about the lost attempt.
    if (trial.code === 409) throw channel.transport.refusal(trial);
    return trial.code === 200 && isSame(channel.objectOf(trial), stored) ? stored : undefined;
  };
  return (await retryOnConflict(readIfWritten, channel.scope.signal)) ?? channel.objectOf(reply);
}

const setsOnlyManagers = ({ metadata, ...rest }: JsonObject): boolean =>
  Object.keys(rest).length === 0 && memberOf(metadata, 'managedFields') !== undefined;

const VERSION_PATH = '/metadata/resourceVersion';
const JSON_PATCH_ATTEMPTS = 20;
const LONGEST_JSON_PATCH_PAUSE_MS = 200;

const setsVersion = (step: Json): boolean => isJsonObject(step) && step.op !== 'test' && step.path === VERSION_PATH;

function lostPatchError({ resource, name }: Target): RunbookError {
  const message = `the reply to a JSON patch of ${resource.kind} ${name} was lost, and others changed the same fields`;
  return new RunbookError('connection', message, {
    hint: 'it may or may not have been applied, so it was not repeated',
  });
}

/** A repeated JSON patch could append twice, so it is tied to a resourceVersion and applies at most once. */
export async function jsonPatch(
  channel: Channel,
  target: Target,
  patch: Json,
  options: WriteOptions,
): Promise<KubeObject> {
  const headers = { 'content-type': CONTENT_TYPES.json };
  const request = { method: 'PATCH', query: writeQuery(channel, options), headers } as const;
  const sendAsWritten = async () => channel.objectOf(await channel.send(target, { ...request, body: patch }));
  if (!Array.isArray(patch) || patch.some(setsVersion) || isDryRun(channel, options)) return sendAsWritten();

  let before = options.current ?? (await peek(channel, target));
  for (let attempt = 1; before?.metadata.resourceVersion; attempt += 1) {
    const body = [...patch, { op: 'add', path: VERSION_PATH, value: before.metadata.resourceVersion }];
    const reply = await channel.send(target, { ...request, body, repeatable: true });
    if (await isFinalized(channel, target, reply, before)) return finalized(before);
    // A repeat of a patch that was carried out may fail in its own steps (422) before the version is compared (409).
    if (reply.code !== 409 && !(reply.inDoubt && reply.code === 422)) return channel.objectOf(reply);
    if (attempt > 1) await channel.transport.pause(backoffMs(attempt, LONGEST_JSON_PATCH_PAUSE_MS), channel.scope);
    const now = await peek(channel, target);
    const isUntouched = now?.metadata.resourceVersion === before.metadata.resourceVersion;
    if (!now || (isUntouched && reply.code === 422)) return channel.objectOf(reply);
    const isNoChange = (steps: Json) => changesNothing(channel, target, 'json', steps);
    const state = reply.inDoubt ? await patchOutcome(patch, before, now, isNoChange) : 'not-applied';
    if (state === 'applied') return now;
    if (state === 'unknown') throw lostPatchError(target);
    // An object that changes too often to be tied to a version gets the patch as written, once.
    before = attempt < JSON_PATCH_ATTEMPTS ? now : undefined;
  }
  return sendAsWritten();
}

interface Removal {
  readonly method: ApiRequest['method'];
  readonly deleteOptions: JsonObject;
  bodyWith(deleteOptions: JsonObject): JsonObject;
}

const REMOVAL_ATTEMPTS = 8;

function removedStatus({ resource, name }: Access['target'], uid: string | undefined): KubeObject {
  const details = { name, group: resource.group || undefined, kind: resource.plural, uid };
  return { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', details };
}

/** A deletion or an eviction. It is tied to the uid, so that a repeat cannot hit a new object of the same name. */
async function removeOnce(
  channel: Channel,
  target: Target,
  removal: Removal,
  options: WriteOptions,
): Promise<KubeObject> {
  const send = (extra: JsonObject, request: Pick<ApiRequest, 'query' | 'repeatable'>) =>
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
    const now = await read().catch(unlessNotFound);
    if (reply.inDoubt && now?.metadata.uid !== uid) return removedStatus(target, uid);
    if (now?.metadata.deletionTimestamp && now.metadata.uid === uid) return now;
    if (given.uid || given.resourceVersion || attempt >= REMOVAL_ATTEMPTS) return channel.objectOf(reply);
    uid = now?.metadata.uid;
  }
  return channel.objectOf(await send({}, {}));
}

/** Undefined on 404. */
export function remove(channel: Channel, target: Target, options: WriteOptions & { readonly body?: JsonObject }) {
  const removal: Removal = { method: 'DELETE', deleteOptions: options.body ?? {}, bodyWith: (body) => body };
  return removeOnce(channel, target, removal, options).catch(unlessNotFound);
}

export function evict(channel: Channel, target: Target, eviction: KubeObject, options: WriteOptions) {
  const removal: Removal = {
    method: 'POST',
    deleteOptions: isJsonObject(eviction.deleteOptions) ? eviction.deleteOptions : {},
    bodyWith: (deleteOptions) => ({ ...eviction, deleteOptions }),
  };
  return removeOnce(channel, target, removal, options);
}

/** A write of one object in protobuf, which is how Helm stores its releases. Its body stays as it is. */
export async function writeProtobuf(
  channel: Channel,
  target: Access['target'],
  request: Omit<ApiRequest, 'path'>,
): Promise<Reply | KubeObject> {
  const reply = await channel.send(target, { ...request, repeatable: true, unconditional: true });
  if (!reply.inDoubt) return reply;
  if (request.method === 'DELETE' && reply.code === 404) return removedStatus(target, undefined);
  if (request.method !== 'POST' || reply.code !== 409) return reply;
  const details = statusOf(reply.bytes.toString())?.details;
  if (!isJsonObject(details) || typeof details.name !== 'string') return reply;
  // A dry run of a replacement has the server tell us in JSON what was sent.
  const taken = { ...target, name: details.name };
  const { headers, bytes } = request;
  const trial = {
    method: 'PUT',
    query: { dryRun: 'All' },
    headers,
    bytes,
    unconditional: true,
  } as const;
  const [sent, stored] = [await channel.send(taken, trial), await peek(channel, taken).catch(unlessNotFound)];
  return stored && sent.code === 200 && couldBeCreatedFrom(stored, channel.objectOf(sent)) ? stored : reply;
}
