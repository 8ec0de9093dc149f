import { RunbookError } from '../../data/errors.ts';
import { defineModule, type ModuleContext, ModuleFailure, type ModuleResult } from '../../engine/module.ts';
import { hasCause, isApiError } from '../../kube/api-error.ts';
import type { KubeObject } from '../../kube/types.ts';
import { WaitTimeoutError, withDetails } from '../../resources/errors.ts';
import type { Filter, ServedKind } from '../../resources/registry.ts';
import { labelOf, objectsAt, textAt, valueAt } from '../../resources/status.ts';
import { fieldEquals, joinSelectors } from '../../resources/waiting/selection.ts';
import { sleep } from '../../system/cancellation.ts';
import { type Args, schema } from '../generated/k8s_drain.ts';
import { connectToWrite, declareRights, requireKind, type TaskCluster } from './cluster.ts';
import { executePlan } from './executor.ts';
import { asModuleFailure, summarize, withRefusalMessage } from './failure.ts';
import { K8S_GROUPS } from './names.ts';
import type { Plan, Write } from './plan.ts';
import { checkWriteSelectors } from './selectors.ts';
import { waitOptions } from './wait.ts';

type Options = Partial<NonNullable<Args['delete_options']>>;

/** The eviction of one node's pods. */
interface Drain {
  readonly cluster: TaskCluster;
  readonly kind: ServedKind;
  readonly filter: Filter;
  readonly options: Options;
  /** For the evictions and the wait together, by `performance.now()`. */
  readonly deadline: number;
  readonly evicted: Set<KubeObject>;
}

const WAIT_SLEEP = 5;

/** A sort of pod that a drain does not simply evict. */
interface PodRule {
  readonly description: string;
  /** The option without which it stops the drain. */
  readonly option?: 'force' | 'ignore_daemonsets' | 'delete_emptydir_data';
  readonly stays?: boolean;
  applies(pod: KubeObject): boolean;
}

const isRunning = (pod: KubeObject): boolean => !['Succeeded', 'Failed'].includes(textAt(pod, 'status.phase') ?? '');

/** Any other owner would not replace the pod. */
const controllerOf = ({ metadata }: KubeObject) => metadata.ownerReferences?.find(({ controller }) => controller);

/** A pod that stays needs no further option. One that goes needs the option of every rule that applies. */
const POD_RULES: readonly PodRule[] = [
  {
    description: 'mirror Pods',
    stays: true,
    applies: ({ metadata }) => metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined,
  },
  {
    description: 'DaemonSet-managed Pods',
    option: 'ignore_daemonsets',
    stays: true,
    applies: (pod) => isRunning(pod) && controllerOf(pod)?.kind === 'DaemonSet',
  },
  {
    description: 'Pods with local storage',
    option: 'delete_emptydir_data',
    applies: (pod) => isRunning(pod) && objectsAt(pod, 'spec.volumes').some(({ emptyDir }) => emptyDir),
  },
  {
    description: 'Pods not managed by a controller',
    option: 'force',
    applies: (pod) => isRunning(pod) && !controllerOf(pod),
  },
];

export const k8sDrain = defineModule({
  names: ['kubernetes.core.k8s_drain'],
  schema,
  groups: K8S_GROUPS,
  supportsCheckMode: true,
  check: ({ pod_selectors }) =>
    checkWriteSelectors({ label_selectors: pod_selectors }).map((problem) => ({
      ...problem,
      path: problem.path.with(0, 'pod_selectors'),
    })),
  run: manageNode,
  summarize,
});

async function manageNode(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const cluster = await connectToWrite(args, context);
  const unschedulable = args.state !== 'uncordon';
  const changed = await mark(cluster, args, unschedulable);
  const result = `node ${args.name} ${changed ? '' : 'already '}marked ${unschedulable ? 'un' : ''}schedulable.`;
  const count = args.state === 'drain' ? await drain(cluster, args, changed) : 0;
  const pods = `${count} Pod(s) ${context.checkMode ? 'would be ' : ''}deleted from node.`;
  return count > 0 ? { changed: true, result: `${result} ${pods}` } : { changed, result };
}

/** False if the node was marked so already. */
async function mark(cluster: TaskCluster, { name }: Args, unschedulable: boolean): Promise<boolean> {
  const write: Write = { action: 'patch node', verb: 'patch', body: { spec: { unschedulable } }, types: ['merge'] };
  const plan: Plan = {
    kind: await requireKind(cluster, 'v1', 'Node'),
    address: { name },
    rights: ['patch'],
    ifPresent: (node) => (Boolean(valueAt(node, 'spec.unschedulable')) === unschedulable ? undefined : write),
  };
  const { changed } = await executePlan(cluster, plan, ({ wasSent }) => ({ changed: wasSent }));
  return changed === true;
}

/** Gives the number of pods that were told to go. */
async function drain(cluster: TaskCluster, args: Args, wasCordonedNow: boolean): Promise<number> {
  const options: Options = args.delete_options ?? {};
  const labelSelector = joinSelectors(...(args.pod_selectors ?? []));
  const filter = { fieldSelector: fieldEquals('spec.nodeName', args.name), labelSelector };
  const kind = await requireKind(cluster, 'v1', 'Pod');
  const waits = options.wait_timeout === undefined ? [] : ['watch'];
  declareRights(cluster, kind, {}, [options.disable_eviction ? 'delete' : 'create eviction', ...waits]);
  let pods: KubeObject[];
  try {
    pods = choosePods(await withRefusalMessage('list pods', kind.list(filter)), options, cluster.context);
  } catch (error) {
    if (wasCordonedNow) await mark(cluster, args, false);
    throw error;
  }
  const seconds = options.wait_timeout === 0 ? Number.POSITIVE_INFINITY : (options.wait_timeout ?? 0);
  const work: Drain = {
    cluster,
    kind,
    filter,
    options,
    deadline: performance.now() + seconds * 1000,
    evicted: new Set(),
  };
  try {
    await evictAll(work, pods);
    await waitUntilGone(work, pods);
  } catch (error) {
    if (!(error instanceof RunbookError) || cluster.context.signal.aborted) throw error;
    // As with kubectl, the node stays cordoned.
    throw asModuleFailure(error, { changed: wasCordonedNow || work.evicted.size > 0 });
  }
  return pods.length;
}

function choosePods(pods: readonly KubeObject[], options: Options, context: ModuleContext): KubeObject[] {
  const rulesFor = (pod: KubeObject): PodRule[] => {
    const rules = POD_RULES.filter(({ applies }) => applies(pod));
    return rules[0]?.stays ? rules.slice(0, 1) : rules;
  };
  const found = POD_RULES.map((rule) => {
    const members = pods.filter((pod) => rulesFor(pod).includes(rule));
    return { ...rule, names: members.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`).join(', ') };
  }).filter(({ names }) => names);
  const refusals = found
    .filter(({ option }) => option && !options[option])
    .map(({ description, option, names }) => `cannot delete ${description} without \`${option}\`: ${names}`);
  if (refusals.length > 0) throw new RunbookError('failed', withDetails('Pod deletion errors', refusals));
  for (const { stays, description, names } of found)
    context.warn(`${stays ? 'Ignoring' : 'Deleting'} ${description}: ${names}`);
  return pods.filter((pod) => !rulesFor(pod)[0]?.stays);
}

/** A pod that a disruption budget holds back does not hold up the others, and is tried again until the deadline. */
async function evictAll(work: Drain, pods: readonly KubeObject[]): Promise<void> {
  const { cluster, kind, filter, options, deadline } = work;
  const { context } = cluster;
  for (let pending = pods; ; ) {
    const refusals = new Map<string | undefined, ModuleFailure>();
    for (const pod of pending) {
      const refusal = await evict(work, pod);
      if (refusal) refusals.set(pod.metadata.uid, refusal);
    }
    const [first, ...others] = refusals.values();
    if (!first) return;
    const message = [first, ...others].map((refusal) => refusal.message).join('\n');
    // No pod goes in check mode, so waiting would free no budget.
    if (context.checkMode && options.wait_timeout !== undefined)
      return context.warn(`The drain would have to wait: ${message}`);
    const left = deadline - performance.now();
    if (left <= 0) {
      const hint = 'the drain keeps trying for `delete_options.wait_timeout` seconds';
      throw new ModuleFailure(message, first.fields, first.cause, hint);
    }
    context.progress(`Waiting for disruption budgets to let ${refusals.size} Pod(s) go`);
    await sleep(Math.min(Math.max((options.wait_sleep ?? WAIT_SLEEP) * 1000, 100), left), context.signal);
    const present = await withRefusalMessage('list pods', kind.list(filter));
    pending = present.filter(({ metadata }) => refusals.has(metadata.uid));
  }
}

/** Gives the refusal if it may pass, as a disruption budget's does. */
async function evict({ cluster, kind, options, evicted }: Drain, pod: KubeObject): Promise<ModuleFailure | undefined> {
  try {
    const { changed } = await executePlan(cluster, planEviction(kind, pod, options), ({ changed }) => ({ changed }));
    if (changed) evicted.add(pod);
    return undefined;
  } catch (error) {
    if (!(error instanceof ModuleFailure) || !isApiError(error.cause)) throw error;
    if (error.cause.statusCode === 429) return error;
    // A namespace that is being deleted takes no evictions, and removes its pods itself.
    if (hasCause(error.cause.status, 'NamespaceTerminating')) return undefined;
    throw error;
  }
}

function planEviction(kind: ServedKind, pod: KubeObject, options: Options): Plan {
  const { name, namespace, uid } = pod.metadata;
  const action = `delete ${labelOf(pod)}`;
  // A StatefulSet gives the same name to the pod's successor, on another node.
  const deleteOptions = { gracePeriodSeconds: options.terminate_grace_period, preconditions: { uid } };
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace }, deleteOptions };
  const write: Write = options.disable_eviction
    ? { action, verb: 'delete', body: deleteOptions }
    : { action, verb: 'evict', body: eviction };
  return {
    kind,
    address: pod.metadata,
    reading: { live: pod },
    ifMissing: () => undefined,
    ifPresent: ({ metadata }) => (metadata.uid === uid ? write : undefined),
  };
}

/** As in Ansible, running out of time is only a warning. */
async function waitUntilGone({ cluster, kind, filter, options, deadline }: Drain, pods: readonly KubeObject[]) {
  if (options.wait_timeout === undefined || pods.length === 0 || cluster.context.checkMode) return;
  const uids = new Set(pods.map(({ metadata }) => metadata.uid));
  const isPending = ({ metadata }: KubeObject) => uids.has(metadata.uid);
  const timeout = Math.max(0, deadline - performance.now()) / 1000;
  const timing = waitOptions(cluster, { timeout, pollSeconds: options.wait_sleep ?? WAIT_SLEEP });
  try {
    await kind.waitUntil(filter, { ...timing, goal: 'to be gone', isPending, until: (left) => !left.some(isPending) });
  } catch (error) {
    if (!(error instanceof WaitTimeoutError)) throw error;
    cluster.context.warn(error.message);
  }
}
