import pLimit, { type LimitFunction } from 'p-limit';
import type { ServiceKey } from '../../engine/module.ts';
import { defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import type { KubeObject } from '../../kube/types.ts';
import { hideFields } from '../../resources/apply/diff.ts';
import { WaitTimeoutError } from '../../resources/errors.ts';
import type { Filter, ServedKind } from '../../resources/registry.ts';
import { toQuery } from '../../resources/waiting/selection.ts';
import { type Args, schema } from '../generated/k8s_info.ts';
import { connect, findKind, type TaskCluster } from './cluster.ts';
import { RETRIEVE, summarize, withRefusalMessage } from './failure.ts';
import { canMatch, filterOf, findObjects } from './find.ts';
import { K8S_GROUPS, namesOf } from './names.ts';
import type { PlannedWait } from './plan.ts';
import { READS_AT_ONCE } from './read-ahead.ts';
import { checkSelectors } from './selectors.ts';
import { plannedWait, waitOptions, waitUntilReady } from './wait.ts';

export const k8sInfo = defineModule({
  names: [...namesOf('k8s_info'), ...namesOf('k8s_facts')],
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  overlaps: true,
  check: checkSelectors,
  run: (args, context) => withRefusalMessage(RETRIEVE, gatherInLoop(args, context)),
  summarize,
});

const readsOfLoop: ServiceKey<LimitFunction> = { create: () => pLimit(READS_AT_ONCE) };

/** A loop's reads go side by side. One that waits does so in its turn, and holds up those after it. */
async function gatherInLoop(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const { loopItem } = context;
  if (args.wait) await loopItem?.earlier;
  if (!loopItem || args.wait) return gather(args, context);
  const warnings: string[] = [];
  const reading = loopItem.services.get(readsOfLoop)(() =>
    gather(args, { ...context, warn: (text) => warnings.push(text) }),
  );
  loopItem.startNext();
  return reading.finally(async () => {
    await loopItem.earlier;
    for (const warning of warnings) context.warn(warning);
  });
}

async function gather(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const cluster = await connect(args, context);
  const kind = await findKind(cluster, args.api_version, args.kind);
  if (!kind) {
    const msg = `Failed to find API for resource with apiVersion "${args.api_version}" and kind "${args.kind}"`;
    return { changed: false, resources: [], msg, api_found: false };
  }
  const filter = filterOf(args);
  const wait = plannedWait(args);
  const objects = await cluster.ledger.inUse.reading(cluster.client.server, kind.api, filter, async () => {
    // A wait needs the status.
    const found = await findObjects(kind, { ...filter, metadataOnly: args.metadata_only && !wait });
    if (!canMatch(kind, filter))
      context.warn(`A ${kind.api.kind} cannot be found by its name without a \`namespace\`.`);
    return wait && canMatch(kind, filter) ? waitForAll(cluster, kind, filter, found, wait) : found;
  });
  const shown = args.metadata_only ? objects.map(metadataOf) : objects;
  return { changed: false, resources: shown.map((each) => hideFields(each, args.hidden_fields)), api_found: true };
}

const metadataOf = ({ metadata }: KubeObject): KubeObject => ({
  apiVersion: 'meta.k8s.io/v1',
  kind: 'PartialObjectMetadata',
  metadata,
});

async function waitForAll(
  cluster: TaskCluster,
  kind: ServedKind,
  filter: Filter,
  found: KubeObject[],
  wait: PlannedWait,
) {
  if (cluster.context.checkMode && cluster.preview.hasWrites) {
    // What was only pretended will never appear, or become ready.
    return found.length > 0 ? found : cluster.preview.select(toQuery({ ...filter, resource: kind.api }));
  }
  const ready: KubeObject[] = [];
  for (const match of found.length > 0 ? found : await waitForMatch(cluster, kind, filter, wait)) {
    const object = await waitUntilReady(cluster, kind, match, wait);
    if (object) ready.push(object);
  }
  return ready;
}

/** As in Ansible, it is no failure if nothing appears. */
async function waitForMatch(cluster: TaskCluster, kind: ServedKind, filter: Filter, wait: PlannedWait) {
  try {
    const until = (objects: readonly KubeObject[]) => objects.length > 0;
    return await kind.waitUntil(filter, { ...waitOptions(cluster, wait), goal: 'to appear', until });
  } catch (error) {
    if (!(error instanceof WaitTimeoutError)) throw error;
    cluster.context.warn(error.message);
    return [];
  }
}
