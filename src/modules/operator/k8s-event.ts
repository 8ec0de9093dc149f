import type { JsonObject } from '../../data/plain.ts';
import { defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import type { KubeObject } from '../../kube/types.ts';
import { type Args, schema } from '../generated/k8s_event.ts';
import { connectToWrite, findKind, requireKind, type TaskCluster } from '../kubernetes/cluster.ts';
import { executePlan } from '../kubernetes/executor.ts';
import { RETRIEVE, summarize, withRefusalMessage } from '../kubernetes/failure.ts';
import { isReadable } from '../kubernetes/find.ts';
import type { Plan } from '../kubernetes/plan.ts';

export const k8sEvent = defineModule({
  names: ['operator_sdk.util.k8s_event'],
  schema,
  run: record,
  summarize,
});

async function record(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const cluster = await connectToWrite(args, context);
  const kind = await requireKind(cluster, 'v1', 'Event');
  const involvedObject = args.involvedObject && (await referenceTo(cluster, args.involvedObject));
  const { namespace, appendTimestamp } = args;
  const eventAfter = (prior?: KubeObject): KubeObject => {
    const now = new Date().toISOString();
    const name = appendTimestamp ? `${args.name}.${now.replace(/\D/g, '')}` : args.name;
    const metadata = { name, namespace, resourceVersion: prior?.metadata.resourceVersion };
    return { apiVersion: 'v1', kind: 'Event', metadata, involvedObject, ...occurrence(args, prior, now) };
  };
  const plan: Plan = {
    kind,
    // With a timestamp, each attempt has a new name, so there is nothing to read.
    address: { name: appendTimestamp ? undefined : args.name, namespace },
    rights: appendTimestamp ? [] : ['create', 'patch'],
    ifMissing: () => ({ action: 'record event', verb: 'create', body: eventAfter() }),
    ifPresent: (prior) => ({ action: 'record event', verb: 'patch', body: eventAfter(prior), types: ['merge'] }),
  };
  return executePlan(cluster, plan, ({ after }) => ({ changed: true, result: after }));
}

async function referenceTo(cluster: TaskCluster, involved: NonNullable<Args['involvedObject']>): Promise<JsonObject> {
  const kind = await findKind(cluster, involved.apiVersion, involved.kind);
  const live =
    kind && isReadable(kind, involved) ? await withRefusalMessage(RETRIEVE, kind.object(involved).read()) : undefined;
  return { ...involved, uid: live?.metadata.uid, resourceVersion: live?.metadata.resourceVersion };
}

function occurrence(args: Args, prior: KubeObject | undefined, now: string): JsonObject {
  const { reason, message, type = null, source = null, reportingComponent = null } = args;
  const repeated = prior?.reason === reason ? prior : undefined;
  const times = { firstTimestamp: repeated?.firstTimestamp ?? now, lastTimestamp: now };
  return { reason, message, type, source, reportingComponent, count: Number(repeated?.count ?? 0) + 1, ...times };
}
