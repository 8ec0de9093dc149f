import { RunbookError } from '../../data/errors.ts';
import { defineModule, type ModuleContext, type ModuleResult } from '../../engine/module.ts';
import type { KubeObject } from '../../kube/types.ts';
import { WaitTimeoutError, withDetails } from '../../resources/errors.ts';
import type { Filter, ServedKind } from '../../resources/registry.ts';
import { labelOf, objectsAt, textAt, valueAt } from '../../resources/status.ts';
import { fieldEquals, joinSelectors } from '../../resources/waiting/selection.ts';
import { type Args, schema } from '../generated/k8s_drain.ts';
import { connect, declareRights, requireKind, type TaskCluster } from './cluster.ts';
import { executePlan, executePlans } from './executor.ts';
import { summarize, withRefusalMessage } from './failure.ts';
import { K8S_GROUPS } from './names.ts';
import type { Plan, Write } from './plan.ts';
import { checkSelectors } from './selectors.ts';
import { waitOptions } from './wait.ts';

type Options = Partial<NonNullable<Args['delete_options']>>;

/** A sort of pod that a drain does not simply evict. */
interface PodRule {
  readonly description: string;
  /** The option without which it stops the drain. */
  readonly option?: 'force' | 'ignore_daemonsets' | 'delete_emptydir_data';
  readonly stays?: boolean;
  applies(pod: KubeObject): boolean;
}

const isRunning = (pod: KubeObject): boolean => !['Succeeded', 'Failed'].includes(textAt(pod, 'status.phase') ?? '');

/** The first that applies to a pod decides. */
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
    applies: (pod) => isRunning(pod) && (pod.metadata.ownerReferences ?? []).some(({ kind }) => kind === 'DaemonSet'),
  },
  {
    description: 'Pods with local storage',
    option: 'delete_emptydir_data',
    applies: (pod) => isRunning(pod) && objectsAt(pod, 'spec.volumes').some(({ emptyDir }) => emptyDir),
  },
  {
    description: 'Pods not managed by a controller',
    option: 'force',
    applies: (pod) => isRunning(pod) && !pod.metadata.ownerReferences?.length,
  },
];

export const k8sDrain = defineModule({
  names: ['kubernetes.core.k8s_drain'],
  schema,
  groups: K8S_GROUPS,
  check: ({ pod_selectors }) =>
    checkSelectors({ label_selectors: pod_selectors }).map((problem) => ({
      ...problem,
      path: problem.path.with(0, 'pod_selectors'),
    })),
  run: manageNode,
  summarize,
});

async function manageNode(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const cluster = await connect(args, context);
  const unschedulable = args.state !== 'uncordon';
  const changed = await mark(cluster, args, unschedulable);
  const result = `node ${args.name} ${changed ? '' : 'already '}marked ${unschedulable ? 'un' : ''}schedulable.`;
  const count = args.state === 'drain' ? await drain(cluster, args, changed) : 0;
  return count > 0 ? { changed: true, result: `${result} ${count} Pod(s) deleted from node.` } : { changed, result };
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
  const kind = await requireKind(cluster, 'v1', 'Pod');
  const labelSelector = joinSelectors(...(args.pod_selectors ?? []));
  const filter = { fieldSelector: fieldEquals('spec.nodeName', args.name), labelSelector };
  const waits = options.wait_timeout === undefined ? [] : ['watch'];
  declareRights(cluster, kind, {}, [options.disable_eviction ? 'delete' : 'create eviction', ...waits]);
  let pods: KubeObject[];
  try {
    pods = choosePods(await withRefusalMessage('list pods', kind.list(filter)), options, cluster.context);
  } catch (error) {
    if (wasCordonedNow) await mark(cluster, args, false);
    throw error;
  }
  await executePlans(
    cluster,
    pods.map((pod) => planEviction(kind, pod, options)),
    () => ({}),
  );
  if (pods.length > 0) await waitUntilGone(cluster, kind, filter, pods, options);
  return pods.length;
}

function choosePods(pods: readonly KubeObject[], options: Options, context: ModuleContext): KubeObject[] {
  const ruleFor = (pod: KubeObject) => POD_RULES.find(({ applies }) => applies(pod));
  const found = POD_RULES.map((rule) => {
    const members = pods.filter((pod) => ruleFor(pod) === rule);
    return { ...rule, names: members.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`).join(', ') };
  }).filter(({ names }) => names);
  const refusals = found
    .filter(({ option }) => option && !options[option])
    .map(({ description, option, names }) => `cannot delete ${description} without \`${option}\`: ${names}`);
  if (refusals.length > 0) throw new RunbookError('failed', withDetails('Pod deletion errors', refusals));
  for (const { stays, description, names } of found)
    context.warn(`${stays ? 'Ignoring' : 'Deleting'} ${description}: ${names}`);
  return pods.filter((pod) => !ruleFor(pod)?.stays);
}

function planEviction(kind: ServedKind, pod: KubeObject, options: Options): Plan {
  const { name, namespace } = pod.metadata;
  const action = `delete ${labelOf(pod)}`;
  const deleteOptions = { gracePeriodSeconds: options.terminate_grace_period };
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace }, deleteOptions };
  const write: Write = options.disable_eviction
    ? { action, verb: 'delete', body: deleteOptions }
    : { action, verb: 'evict', body: eviction };
  return { kind, address: pod.metadata, reading: { live: pod }, ifPresent: () => write, failsOnConflict: true };
}

/** As in Ansible, running out of time is only a warning. */
async function waitUntilGone(
  cluster: TaskCluster,
  kind: ServedKind,
  filter: Filter,
  pods: KubeObject[],
  options: Options,
) {
  const { wait_timeout, wait_sleep = 5 } = options;
  if (wait_timeout === undefined) return;
  const evicted = new Set(pods.map(({ metadata }) => metadata.uid));
  const isPending = ({ metadata }: KubeObject) => evicted.has(metadata.uid);
  const timing = waitOptions(cluster, { timeout: wait_timeout || Number.POSITIVE_INFINITY, pollSeconds: wait_sleep });
  try {
    await kind.waitUntil(filter, { ...timing, goal: 'to be gone', isPending, until: (left) => !left.some(isPending) });
  } catch (error) {
    if (!(error instanceof WaitTimeoutError)) throw error;
    cluster.context.warn(error.message);
  }
}
