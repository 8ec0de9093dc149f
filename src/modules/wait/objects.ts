// The form of `wait_for` that waits on objects of a cluster.
import { stringifyJson } from '../../data/json.ts';
import { type Json, toJson } from '../../data/plain.ts';
import type { ModuleContext, ModuleResult } from '../../engine/module.ts';
import type { KubeClient, KubeObject } from '../../kube/types.ts';
import type { Readiness } from '../../resources/declaring/kind.ts';
import { ResourceFailedError, WaitTimeoutError } from '../../resources/errors.ts';
import { definitionNamed, type Filter } from '../../resources/registry.ts';
import { withoutStaleStatus } from '../../resources/status.ts';
import { conditionGoal, type Goal, waitForEach } from '../../resources/waiting/goals.ts';
import { guarded, readinessOf, waitReady } from '../../resources/waiting/readiness.ts';
import { describeSelection, joinSelectors, type Selection } from '../../resources/waiting/selection.ts';
import { type WaitOptions, waitUntil } from '../../resources/waiting/wait.ts';
import type { Args } from '../generated/wait_for.ts';
import { connect, findKind, requireKind, type TaskCluster } from '../kubernetes/cluster.ts';
import { compileJsonPath, isEqual } from './jsonpath.ts';
import { DEFAULT_TIMEOUT, longestPause, secondsLeft } from './timing.ts';

const LONGEST_QUOTE = 200;

/** A kind with a generated wrapper is looked for in any group's `v1` first, as it was before it had a wrapper. */
async function versionOf(cluster: TaskCluster, kind: string, { api_version }: Args): Promise<string> {
  const wrapper = definitionNamed(kind);
  if (api_version !== undefined || !wrapper) return api_version ?? 'v1';
  const isGenerated = wrapper.takesPartialParameters;
  return isGenerated && (await findKind(cluster, 'v1', kind)) ? 'v1' : wrapper.apiVersion;
}

const filterOf = ({ name, namespace, label_selectors = [], field_selectors = [] }: Args): Filter => ({
  name,
  namespace,
  labelSelector: joinSelectors(...label_selectors),
  fieldSelector: joinSelectors(...field_selectors),
});

/** Check mode registers what matches now, so that later tasks can use the result. */
export async function previewObjects(kind: string, args: Args, context: ModuleContext): Promise<ModuleResult> {
  const cluster = await connect(args, context);
  const served = await findKind(cluster, await versionOf(cluster, kind, args), kind);
  if (!served) return { resources: [], elapsed: 0 };
  const filter = filterOf(args);
  const resources = await cluster.ledger.inUse.reading(cluster.client.server, served.api, filter, () =>
    served.list(filter),
  );
  return { resources, elapsed: 0 };
}

export async function waitOnObjects(kind: string, args: Args, context: ModuleContext): Promise<ModuleResult> {
  const cluster = await connect(args, context);
  const { api, kindDefinition: definition } = await requireKind(cluster, await versionOf(cluster, kind, args), kind);
  const selection = { ...filterOf(args), resource: api };
  const waiting = () => wait(cluster.client, selection, readinessOf(definition, selection), args, context);
  try {
    return { resources: await cluster.ledger.inUse.reading(cluster.client.server, api, selection, waiting) };
  } catch (error) {
    if (!(error instanceof WaitTimeoutError || error instanceof ResourceFailedError)) throw error;
    const timedOut = error instanceof WaitTimeoutError;
    context.summarize(`${describeSelection(selection)}: ${timedOut ? 'timed out' : 'failed'}`);
    return { failed: true, msg: (timedOut && args.msg) || error.message, resources: error.objects };
  }
}

async function wait(
  client: KubeClient,
  selection: Selection,
  readiness: Readiness,
  args: Args,
  context: ModuleContext,
): Promise<KubeObject[]> {
  const options: WaitOptions = {
    timeout: secondsLeft(args),
    pollSeconds: longestPause(args),
    onProgress: (message) => context.progress(message),
  };
  if (args.state === 'absent') {
    return waitUntil(client, selection, { ...options, goal: 'to be deleted', until: ({ length }) => length === 0 });
  }
  const goal = await goalOf(args);
  if (goal) {
    // The user may be waiting for a failed object to recover. So a failure ends the wait only if it is final,
    // or if the goal is a true condition.
    const heedsFailure = readiness.failed?.final || args.condition?.status === 'True';
    const rules = heedsFailure ? readiness : { ...readiness, failed: undefined };
    return waitForEach(client, selection, guarded(goal, rules), options);
  }
  const timeout = args.timeout === undefined ? undefined : options.timeout;
  return waitReady(client, selection, { timeout: DEFAULT_TIMEOUT, ...readiness }, { ...options, timeout });
}

async function goalOf({ condition, jsonpath, value }: Args): Promise<Goal | undefined> {
  if (condition) return conditionGoal(condition.type, condition.status, { reason: condition.reason });
  if (jsonpath === undefined) return undefined;
  const find = await compileJsonPath(jsonpath);
  const wanted = value === undefined ? undefined : toJson(value);
  // A message may be logged anywhere, so it quotes nothing that is in a Secret.
  const quote = (object: KubeObject, found: Json[]) =>
    object.kind === 'Secret' ? 'something else' : found.map(stringifyJson).join(', ').slice(0, LONGEST_QUOTE);
  return {
    goal: wanted === undefined ? `to have ${jsonpath}` : `to have ${jsonpath} = ${stringifyJson(wanted)}`,
    isReached(object) {
      const found = find(withoutStaleStatus(object));
      return found.length > 0 && (wanted === undefined || found.every((one) => isEqual(one, wanted)));
    },
    explain(object) {
      const found = find(object);
      return [`${jsonpath} finds ${found.length > 0 ? quote(object, found) : 'nothing'}`];
    },
  };
}
