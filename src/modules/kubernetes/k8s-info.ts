import { defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import type { KubeObject } from '../../kube/types.ts';
import { hideFields } from '../../resources/apply/hidden-fields.ts';
import { WaitTimeoutError } from '../../resources/errors.ts';
import type { Filter, ServedKind } from '../../resources/registry.ts';
import { toQuery } from '../../resources/waiting/selection.ts';
import { type Args, schema } from '../generated/k8s_info.ts';
import { type Cluster, connect, findKind } from './cluster.ts';
import { checkSelectors } from './connection.ts';
import { K8S_GROUPS, namesOf } from './names.ts';
import { doing, RETRIEVE, reportingFailure } from './objects/failure.ts';
import { canMatch, filterOf, findObjects } from './objects/find.ts';
import { subjectOf } from './objects/subject.ts';
import { awaitReady, waitOptions } from './objects/wait.ts';

export const k8sInfo = defineModule({
  names: [...namesOf('k8s_info'), ...namesOf('k8s_facts')],
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  check: checkSelectors,
  run: reportingFailure((args: Args, context) => doing(RETRIEVE, gather(args, context))),
});

async function gather(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const cluster = await connect(args, context);
  const kind = await findKind(cluster, args.api_version, args.kind);
  if (!kind) {
    const msg = `Failed to find API for resource with apiVersion "${args.api_version}" and kind "${args.kind}"`;
    return { changed: false, resources: [], msg, api_found: false };
  }
  const filter = filterOf(args);
  const found = await findObjects(kind, filter);
  if (!canMatch(kind, filter)) context.warn(`A ${kind.api.kind} cannot be found by its name without a \`namespace\`.`);
  const objects = args.wait && canMatch(kind, filter) ? await awaitAll(cluster, kind, found, args) : found;
  return { changed: false, resources: objects.map((each) => hideFields(each, args.hidden_fields)), api_found: true };
}

async function awaitAll(cluster: Cluster, kind: ServedKind, found: KubeObject[], args: Args): Promise<KubeObject[]> {
  const filter = filterOf(args);
  if (cluster.context.checkMode && cluster.preview.hasWrites) {
    // What was only pretended will never appear, or become ready.
    return found.length > 0 ? found : cluster.preview.created(toQuery({ ...filter, resource: kind.api }));
  }
  const ready: KubeObject[] = [];
  for (const match of found.length > 0 ? found : await awaitMatch(cluster, kind, filter, args)) {
    const { object, timeout } = await awaitReady(subjectOf(cluster, kind, match.metadata), match, args);
    if (timeout) throw timeout;
    if (object) ready.push(object);
  }
  return ready;
}

/** It is no failure if nothing appears. */
async function awaitMatch(cluster: Cluster, kind: ServedKind, filter: Filter, args: Args): Promise<KubeObject[]> {
  try {
    const until = (objects: readonly KubeObject[]) => objects.length > 0;
    return await kind.waitUntil(filter, { ...waitOptions(cluster, args), goal: 'to appear', until });
  } catch (error) {
    if (error instanceof WaitTimeoutError) return [];
    throw error;
  }
}
