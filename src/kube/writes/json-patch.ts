// A JSON patch can append twice. Tied to a resourceVersion, it is carried out at most once however often it is sent.
import { RunbookError } from '../../data/errors.ts';
import { isJsonObject, type Json } from '../../data/plain.ts';
import type { Channel } from '../channel.ts';
import { backoffMs } from '../http/retry.ts';
import type { KubeObject, Target, WriteOptions } from '../types.ts';
import { isDryRun, peek, writeQuery } from './options.ts';
import { patchOutcome } from './patch-outcome.ts';

const VERSION = '/metadata/resourceVersion';
const ATTEMPTS = 20;
const LONGEST_PAUSE_MS = 200;

const setsVersion = (step: Json): boolean => isJsonObject(step) && step.op !== 'test' && step.path === VERSION;

function unknownOutcome({ resource, name }: Target): RunbookError {
  const message = `the reply to a JSON patch of ${resource.kind} ${name} was lost, and others changed the same fields`;
  return new RunbookError('connection', message, {
    hint: 'it may or may not have been applied, so it was not repeated',
  });
}

export async function jsonPatch(
  channel: Channel,
  target: Target,
  patch: Json,
  options: WriteOptions,
): Promise<KubeObject> {
  const headers = { 'content-type': 'application/json-patch+json' };
  const request = { method: 'PATCH', query: writeQuery(channel, options), headers } as const;
  const sendAsWritten = async () => channel.objectOf(await channel.send(target, { ...request, body: patch }));
  if (!Array.isArray(patch) || patch.some(setsVersion) || isDryRun(channel, options)) return sendAsWritten();

  let before = options.current ?? (await peek(channel, target));
  for (let attempt = 1; before?.metadata.resourceVersion; attempt += 1) {
    const body = [...patch, { op: 'add', path: VERSION, value: before.metadata.resourceVersion }];
    const reply = await channel.send(target, { ...request, body, repeatable: true });
    // A repeat of a patch that was carried out may fail in its own steps (422) before the version is compared (409).
    if (reply.code !== 409 && !(reply.inDoubt && reply.code === 422)) return channel.objectOf(reply);
    if (attempt > 1) await channel.transport.pause(backoffMs(attempt, LONGEST_PAUSE_MS), channel.scope);
    const now = await peek(channel, target);
    const isUntouched = now?.metadata.resourceVersion === before.metadata.resourceVersion;
    if (!now || (isUntouched && reply.code === 422)) return channel.objectOf(reply);
    const outcome = reply.inDoubt ? patchOutcome(patch, before, now) : 'not-applied';
    if (outcome === 'applied') return now;
    if (outcome === 'unknown') throw unknownOutcome(target);
    // An object that changes too often to be tied to a version gets the patch as written, once.
    before = attempt < ATTEMPTS ? now : undefined;
  }
  return sendAsWritten();
}
