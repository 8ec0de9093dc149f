// Who hears of a write: the ledger, the output, the preview in check mode, and the journal of a block with a `rescue`.

import { type JsonObject, toValue } from '../../data/plain.ts';
import type { Change } from '../../engine/events.ts';
import { LAST_APPLIED } from '../../kube/secrets.ts';
import type { ApiResource, KubeObject } from '../../kube/types.ts';
import { contentOf, diffObjects, hideFields } from '../../resources/apply/diff.ts';
import type { TaskCluster } from './cluster.ts';
import { JournaledUse } from './journal.ts';
import type { Plan, PlanResult, Write } from './plan.ts';
import { entersPreview, targetOf } from './preview.ts';

/** The object before and after. Undefined where there is none. */
export type Versions = Pick<PlanResult, 'before' | 'after'>;

export function recordResult(cluster: TaskCluster, plan: Plan, result: PlanResult, write: Write | undefined): void {
  const { client, context, ledger, preview } = cluster;
  const { api } = plan.kind;
  const { before, after, changed } = result;
  const object = after ?? before;
  // A review is answered, and not stored.
  if (!object?.metadata?.name) return;
  if (after) ledger.inUse.add(client.server, api, after);
  if (after && plan.declares) ledger.noteDeclared(client.server, after);
  if (after && context.hasPeers && !context.isRehearsal)
    context.journal?.(new JournaledUse(client.server, plan, after, changed));
  if (write?.options?.fieldManager) ledger.fieldManagers.add(write.options.fieldManager);
  if (context.checkMode) preview.hasWrites ||= result.wasSent;
  else cluster.newKinds.note(before, after);
  if (!changed) return;
  recordInPreview(cluster, api, result);
  const showsStatus = writesStatus(api, write?.options?.subresource);
  context.noteChange(changeOf(cluster, result, { showsStatus, hiddenFields: plan.hiddenFields, isInResult: true }));
}

/** Otherwise the object's status is a controller's, and no part of the write. */
export const writesStatus = ({ subresources }: ApiResource, subresource: string | undefined): boolean =>
  subresource === 'status' || subresource === 'approval' || !subresources.includes('status');

export function recordInPreview(
  { context, preview }: TaskCluster,
  api: ApiResource,
  { before, after }: Versions,
): void {
  const target = targetOf(api, (after ?? before) as KubeObject);
  if (!context.checkMode) preview.forget(target);
  else if (entersPreview(context)) preview.record(target, before, after);
}

interface ChangeOptions extends Pick<Change, 'isInResult'> {
  readonly showsStatus?: boolean;
  readonly hiddenFields?: readonly string[] | undefined;
}

export function changeOf(
  { client, context }: TaskCluster,
  { before, after }: Versions,
  options: ChangeOptions,
): Change {
  const { apiVersion, kind, metadata } = (after ?? before) as KubeObject;
  const diffOf = () => {
    const hidden = [`metadata.annotations[${LAST_APPLIED}]`, ...(options.hiddenFields ?? [])];
    const shown = (object: JsonObject = {}) => contentOf(hideFields(object, hidden), options.showsStatus);
    return toValue({ before: {}, after: {}, ...diffObjects(shown(before), shown(after)) });
  };
  return {
    action: before && after ? 'changed' : after ? 'created' : 'deleted',
    cluster: client.server,
    apiVersion,
    kind,
    namespace: metadata.namespace,
    name: metadata.name ?? '',
    checkMode: context.checkMode,
    isRehearsal: context.isRehearsal,
    diff: context.diffMode ? diffOf() : undefined,
    secretFields: apiVersion === 'v1' && kind === 'Secret' ? ['data', 'stringData'] : undefined,
    isInResult: options.isInResult,
  };
}
