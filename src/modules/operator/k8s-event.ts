import type { JsonObject } from '../../data/plain.ts';
import { defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import type { KubeObject } from '../../kube/types.ts';
import { type Args, schema } from '../generated/k8s_event.ts';
import { type Cluster, connect, findKind, requireKind } from '../kubernetes/cluster.ts';
import { retryingConflicts } from '../kubernetes/objects/conflicts.ts';
import { doing, reportingFailure } from '../kubernetes/objects/failure.ts';
import { readLive } from '../kubernetes/objects/reader.ts';
import { needsRights, subjectOf } from '../kubernetes/objects/subject.ts';

export const k8sEvent = defineModule({
  names: ['operator_sdk.util.k8s_event'],
  schema,
  run: reportingFailure(record),
});

async function record(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const cluster = await connect(args, context);
  const kind = await requireKind(cluster, 'v1', 'Event');
  const involvedObject = args.involvedObject && (await referenceTo(cluster, args.involvedObject));
  const result = await retryingConflicts(context.signal, async () => {
    const now = new Date().toISOString();
    const name = args.appendTimestamp ? `${args.name}.${now.replace(/\D/g, '')}` : args.name;
    const subject = subjectOf(cluster, kind, { name, namespace: args.namespace });
    if (!args.appendTimestamp) needsRights(subject, 'create', 'patch');
    const prior = args.appendTimestamp ? undefined : await readLive(subject);
    const metadata = { name, namespace: args.namespace, resourceVersion: prior?.metadata.resourceVersion };
    const event = { apiVersion: 'v1', kind: 'Event', metadata, involvedObject, ...occurrence(args, prior, now) };
    return doing('record event', prior ? subject.object.patch('merge', event) : subject.object.create(event));
  });
  return { changed: true, result };
}

async function referenceTo(cluster: Cluster, involved: NonNullable<Args['involvedObject']>): Promise<JsonObject> {
  const kind = await findKind(cluster, involved.apiVersion, involved.kind);
  const live = kind && (await readLive(subjectOf(cluster, kind, involved)));
  return { ...involved, uid: live?.metadata.uid, resourceVersion: live?.metadata.resourceVersion };
}

function occurrence(args: Args, prior: KubeObject | undefined, now: string): JsonObject {
  const { reason, message, type = null, source = null, reportingComponent = null } = args;
  const repeated = prior?.reason === reason ? prior : undefined;
  const times = { firstTimestamp: repeated?.firstTimestamp ?? now, lastTimestamp: now };
  return { reason, message, type, source, reportingComponent, count: Number(repeated?.count ?? 0) + 1, ...times };
}
