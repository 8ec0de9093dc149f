// What to send to take a write back. Nothing here makes a request.

import { sameJson } from '../../data/json-equality.ts';
import type { JsonObject } from '../../data/plain.ts';
import type { KubeObject } from '../../kube/types.ts';
import { contentOf, hideFields } from '../../resources/apply/diff.ts';
import { mergeJson } from '../../resources/apply/merge.ts';
import { mergePatchBetween, rebase } from '../../resources/apply/rebase.ts';
import { objectsAt, valueAt } from '../../resources/status.ts';
import type { JournaledWrite } from './journal.ts';
import type { Decision } from './plan.ts';
import { writesStatus } from './records.ts';

/** The patch that brings the old fields back, and the fields that someone else has changed since. */
export function restoration(written: JournaledWrite, before: KubeObject, after: KubeObject, live: KubeObject) {
  const { api, subresource } = written;
  const hasStatus = writesStatus(api, subresource);
  const { object, conflicts } = rebase(contentOf(after, hasStatus), contentOf(before, hasStatus), live);
  const patch = mergePatchBetween(live, object);
  // A Scale has no other field, and a custom kind may keep its count anywhere.
  const fits = subresource !== 'scale' || valueAt(patch, 'spec.replicas') !== undefined;
  return { conflicts, write: guardedPatch('restore it', live, patch, fits ? subresource : undefined) };
}

function guardedPatch(action: string, live: KubeObject, patch: JsonObject, subresource?: string): Decision {
  if (sameJson(patch, {})) return undefined;
  const metadata = { ...(patch.metadata as JsonObject), resourceVersion: live.metadata.resourceVersion };
  return { action, verb: 'patch', body: { ...patch, metadata }, types: ['merge'], options: { subresource } };
}

const JOB_LABELS = ['controller-uid', 'batch.kubernetes.io/controller-uid'];
const BOUND_BY_CONTROLLER = 'pv.kubernetes.io/bound-by-controller';

/** What the server gave a deleted object, and would refuse in a new one or take for a lost volume. */
function assignedFields({ apiVersion, kind, metadata, spec }: KubeObject): string[] {
  if (apiVersion === 'batch/v1' && kind === 'Job' && !valueAt(spec, 'manualSelector')) {
    const labels = JOB_LABELS.flatMap((name) => [`metadata.labels[${name}]`, `spec.template.metadata.labels[${name}]`]);
    return ['spec.selector', ...labels];
  }
  if (apiVersion !== 'v1' || kind !== 'PersistentVolumeClaim') return [];
  const annotations = ['pv.kubernetes.io/bind-completed', BOUND_BY_CONTROLLER];
  const volume = metadata.annotations?.[BOUND_BY_CONTROLLER] ? ['spec.volumeName'] : [];
  return [...annotations.map((name) => `metadata.annotations[${name}]`), ...volume];
}

/** `currentUid` gives the uid of an owner that has been made again. */
export function recreation(
  { api }: JournaledWrite,
  deleted: KubeObject,
  currentUid: (uid: string) => string,
): Decision {
  const content = hideFields(contentOf(deleted, writesStatus(api, undefined)), assignedFields(deleted));
  const ownerReferences = deleted.metadata.ownerReferences?.map((owner) => ({ ...owner, uid: currentUid(owner.uid) }));
  const body = mergeJson(content, { metadata: { ownerReferences } }) as KubeObject;
  return { action: 'create it again', verb: 'create', body };
}

function managersOf(object: KubeObject | undefined): Map<string, JsonObject> {
  const entries = objectsAt(object, 'metadata.managedFields').filter(({ subresource }) => subresource !== 'status');
  return new Map(
    entries.map((each) => [`${each.manager} ${each.operation} ${each.apiVersion} ${each.subresource}`, each]),
  );
}

/**
 * Taking a write back makes runbook the manager of its fields, and the next server-side apply would then conflict.
 * So the fields go back to their old managers. `found` is the object as it was just before it was restored.
 */
export function oldManagers(
  { before, after }: JournaledWrite,
  found: KubeObject | undefined,
  live: KubeObject,
): Decision {
  const [old, written, since, now] = [managersOf(before), managersOf(after), managersOf(found), managersOf(live)];
  const wanted = [...new Set([...old.keys(), ...since.keys()])].flatMap((id): [string, JsonObject][] => {
    const entry = sameJson(since.get(id)?.fieldsV1, written.get(id)?.fieldsV1) ? old.get(id) : since.get(id);
    return entry ? [[id, entry]] : [];
  });
  const holds =
    wanted.length === now.size && wanted.every(([id, entry]) => sameJson(entry.fieldsV1, now.get(id)?.fieldsV1));
  if (holds) return undefined;
  const ofStatus = objectsAt(live, 'metadata.managedFields').filter(({ subresource }) => subresource === 'status');
  const entries = [...wanted.map(([, entry]) => entry), ...ofStatus];
  // The server ignores an empty list, and takes one empty entry for it.
  const managedFields = entries.length > 0 ? entries : [{}];
  return guardedPatch('give its fields back to their managers', live, { metadata: { managedFields } });
}
