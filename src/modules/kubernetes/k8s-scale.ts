import { RunbookError } from '../../data/errors.ts';
import type { Json } from '../../data/plain.ts';
import { defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Address, ServedKind } from '../../resources/registry.ts';
import { labelOf, valueAt } from '../../resources/status.ts';
import { type Args, schema } from '../generated/k8s_scale.ts';
import { connectToWrite, requireKind, type TaskCluster } from './cluster.ts';
import { loadDefinitions } from './definitions.ts';
import { diffOf, executePlan, resultOf } from './executor.ts';
import { RETRIEVE, summarize, withRefusalMessage } from './failure.ts';
import { filterOf } from './find.ts';
import { K8S_GROUPS, namesOf } from './names.ts';
import type { Plan, Write } from './plan.ts';
import { addressAsWritten, checkWriteSelectors, refuseBlank } from './selectors.ts';
import { plannedWait } from './wait.ts';

export const k8sScale = defineModule({
  names: namesOf('k8s_scale'),
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  check: checkWriteSelectors,
  run: scaleAll,
  summarize,
});

async function scaleAll(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const [definition, ...others] = await loadDefinitions(args, context);
  if (others.length > 0) context.warn('Only the first object of the definition is scaled.');
  const cluster = await connectToWrite(args, context);
  const kind = await requireKind(cluster, definition?.apiVersion ?? args.api_version, definition?.kind ?? '');
  const filter = filterOf({ ...definition?.metadata, label_selectors: args.label_selectors });
  refuseBlank(kind, addressAsWritten(definition?.metadata ?? {}, args));
  if (!filter.name) refuseBlank(kind, { label_selectors: args.label_selectors, src: args.src });
  const matches = filter.name
    ? [filter]
    : (await withRefusalMessage(RETRIEVE, kind.list(filter))).map(({ metadata }) => metadata);
  if (matches.length > 1) return scaleSeveral(cluster, kind, matches, args);

  const blank = {
    changed: false,
    result: {},
    diff: diffOf(cluster, {}, {}),
    duration: args.wait ? 0 : undefined,
  };
  return (matches[0] && (await scale(cluster, kind, matches[0], args))) ?? blank;
}

async function scaleSeveral(
  cluster: TaskCluster,
  kind: ServedKind,
  matches: readonly Address[],
  args: Args,
): Promise<ModuleResult> {
  const results: ModuleResult[] = [];
  const errors: ModuleResult[] = [];
  for (const address of matches) {
    try {
      results.push((await scale(cluster, kind, address, args)) ?? { changed: false });
    } catch (error) {
      if (!args.continue_on_error || !(error instanceof RunbookError)) throw error;
      cluster.ledger.noteFailure(cluster.context);
      errors.push({ error: error.message, failed: true });
    }
  }
  return { changed: results.some(({ changed }) => changed), results, errors: errors.length > 0 ? errors : undefined };
}

/** Undefined if a precondition does not hold. */
async function scale(
  cluster: TaskCluster,
  kind: ServedKind,
  address: Address,
  args: Args,
): Promise<ModuleResult | undefined> {
  const wait = plannedWait(args);
  let objection: string | undefined;
  const plan: Plan = {
    kind,
    address,
    rights: [isJob(kind) ? 'patch' : 'patch scale', ...(wait ? ['list', 'watch'] : [])],
    async ifPresent(live) {
      const count = await countOf(kind, live);
      objection = unmetPrecondition(live, count, args);
      if (objection) cluster.context.warn(`${labelOf(live)} is not scaled: ${objection}.`);
      return objection || count === args.replicas ? undefined : resize(kind, live, args);
    },
    wait: wait && { ...wait, onlyIfWritten: true },
  };
  const result = await executePlan(cluster, plan, (change) => resultOf(cluster, change));
  return objection ? undefined : { ...result, duration: result.duration ?? (wait && 0) };
}

const isJob = ({ api }: ServedKind): boolean => api.group === 'batch' && api.kind === 'Job';

async function countOf(kind: ServedKind, live: KubeObject): Promise<Json> {
  const count = valueAt(live, isJob(kind) ? 'spec.parallelism' : 'spec.replicas');
  if (count !== undefined) return count;
  // A custom kind may keep its count anywhere.
  const scaled = await withRefusalMessage(RETRIEVE, kind.object(live.metadata).read({ subresource: 'scale' }));
  if (!scaled) throw new RunbookError('argument', `${labelOf(live)} cannot be scaled: its kind has no replica count.`);
  return valueAt(scaled, 'spec.replicas') ?? 0;
}

function unmetPrecondition({ metadata }: KubeObject, count: Json, args: Args): string | undefined {
  const { resource_version: version, current_replicas: expected = count } = args;
  if (version && version !== metadata.resourceVersion) {
    return `its resource version is ${metadata.resourceVersion}, not ${version}`;
  }
  return count === expected ? undefined : `it has ${count} replicas, not ${expected}`;
}

function resize(kind: ServedKind, live: KubeObject, args: Args): Write {
  const { replicas } = args;
  // A precondition must still hold when the write arrives.
  const isGuarded = args.resource_version || args.current_replicas !== undefined;
  const metadata = isGuarded ? { resourceVersion: live.metadata.resourceVersion } : undefined;
  const patch = { action: 'scale', verb: 'patch', types: ['merge'] } as const;
  if (isJob(kind)) return { ...patch, body: { metadata, spec: { parallelism: replicas } } };
  return { ...patch, body: { metadata, spec: { replicas } }, options: { subresource: 'scale' } };
}
