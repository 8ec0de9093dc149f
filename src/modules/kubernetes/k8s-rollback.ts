import { RunbookError } from '../../data/errors.ts';
import { sameJson } from '../../data/json-equality.ts';
import type { Json, JsonObject } from '../../data/plain.ts';
import { defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import { type StructuredSelector, selectorText } from '../../kube/selectors.ts';
import type { KubeObject, PatchType } from '../../kube/types.ts';
import { mergeJson } from '../../resources/apply/merge.ts';
import type { ServedKind } from '../../resources/registry.ts';
import { isStale, labelOf, valueAt } from '../../resources/status.ts';
import { type Args, schema } from '../generated/k8s_rollback.ts';
import { connectToWrite, requireKind, type TaskCluster } from './cluster.ts';
import { executePlan } from './executor.ts';
import { RETRIEVE, summarize, withRefusalMessage } from './failure.ts';
import { filterOf, findObjects } from './find.ts';
import { K8S_GROUPS, namesOf } from './names.ts';
import type { Plan } from './plan.ts';
import { checkWriteSelectors, refuseBlank } from './selectors.ts';

interface Revision {
  readonly number: number;
  readonly template: JsonObject;
  readonly patch: Json;
}

/** Where a kind's controller keeps its revisions, and how one is restored. */
interface History {
  readonly kind: string;
  readonly patchType: PatchType;
  revisionOf(record: KubeObject): Revision;
}

const HISTORIES: Readonly<Record<string, History>> = {
  'apps/v1 Deployment': {
    kind: 'ReplicaSet',
    patchType: 'json',
    revisionOf({ metadata, spec }) {
      const template = mergeJson(valueAt(spec, 'template'), { metadata: { labels: { 'pod-template-hash': null } } });
      const number = Number(metadata.annotations?.['deployment.kubernetes.io/revision'] ?? 0);
      return { number, template, patch: [{ op: 'replace', path: '/spec/template', value: template }] };
    },
  },
  'apps/v1 DaemonSet': {
    kind: 'ControllerRevision',
    patchType: 'strategic-merge',
    revisionOf: ({ revision, data = {} }) => ({
      number: Number(revision),
      template: mergeJson(valueAt(data, 'spec.template'), { $patch: null }),
      patch: data,
    }),
  },
};

export const k8sRollback = defineModule({
  names: namesOf('k8s_rollback'),
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  check: checkWriteSelectors,
  run: rollBackAll,
  summarize,
});

async function rollBackAll(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const cluster = await connectToWrite(args, context);
  const kind = await requireKind(cluster, args.api_version, args.kind);
  const history = HISTORIES[`${kind.api.apiVersion} ${kind.api.kind}`];
  if (!history)
    throw new RunbookError('argument', `A ${kind.api.kind} cannot be rolled back; Deployments and DaemonSets can.`);
  const { name, namespace, label_selectors, field_selectors } = args;
  refuseBlank(kind, name ? { name, namespace } : { name, namespace, label_selectors, field_selectors });
  const matches = await withRefusalMessage(RETRIEVE, findObjects(kind, filterOf(args)));
  if (matches.length === 0) cluster.context.warn(`No ${kind.api.kind} matches, so nothing is rolled back.`);
  const results: ModuleResult[] = [];
  for (const live of matches) results.push(await rollBack(cluster, kind, live, history));
  return { changed: results.some(({ changed }) => changed), rollback_info: results };
}

async function rollBack(
  cluster: TaskCluster,
  kind: ServedKind,
  live: KubeObject,
  history: History,
): Promise<ModuleResult> {
  const body = (await previousRevision(cluster, live, history))?.patch;
  if (!body) cluster.context.warn(`${labelOf(live)} has no earlier revision to go back to.`);
  const plan: Plan = {
    kind,
    address: live.metadata,
    rights: ['patch'],
    reading: { live },
    ifPresent: () => (body ? { action: 'roll back', verb: 'patch', body, types: [history.patchType] } : undefined),
    failsOnConflict: true,
  };
  return executePlan(cluster, plan, ({ wasSent, after }) =>
    wasSent ? { changed: true, method: 'patch', body, resources: after } : { changed: false },
  );
}

async function previousRevision(
  cluster: TaskCluster,
  live: KubeObject,
  history: History,
): Promise<Revision | undefined> {
  const records = await requireKind(cluster, 'apps/v1', history.kind);
  const labelSelector = selectorText(valueAt(live, 'spec.selector') as StructuredSelector);
  const newestFirst = (
    await withRefusalMessage(RETRIEVE, records.list({ namespace: live.metadata.namespace, labelSelector }))
  )
    .filter(({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uid === live.metadata.uid))
    .map(history.revisionOf)
    .sort((a, b) => b.number - a.number);
  // Straight after an edit, the controller may not have recorded the current template yet.
  const earlier = isStale(live) ? newestFirst : newestFirst.slice(1);
  return earlier.find(({ template }) => !sameJson(template, valueAt(live, 'spec.template')));
}
