// Waiting by a kind's ready and failed rules.
import { messageOf } from '../../data/errors.ts';
import type { KubeClient, KubeObject } from '../../kube/types.ts';
import type { KindDefinition, Readiness } from '../declaring/kind.ts';
import { ResourceFailedError, WaitTimeoutError } from '../errors.ts';
import { isStale, labelOf } from '../status.ts';
import { conventions } from './conventions.ts';
import { type Goal, waitForEach } from './goals.ts';
import { type Selection, servedResource } from './selection.ts';
import { DEFAULT_TIMEOUT, type WaitOptions } from './wait.ts';

/** A method's type, unlike a function's, lets a wrapper of any kind pass for a `Resource`. */
type Stop<Instance> = { stop(object: Instance): boolean | string | undefined }['stop'];

export interface ReadyOptions<Instance = KubeObject> extends WaitOptions {
  /** Ends the wait with a failure when it gives true, or the cause as text. */
  readonly stop?: Stop<Instance> | undefined;
  /** Seconds after which an object that has not started counts as failed, for kinds with such a rule. */
  readonly stuckAfter?: number | undefined;
  /** The object just after a change of its spec. A kind without `observedGeneration` must report something newer. */
  readonly since?: KubeObject | undefined;
}

export function readinessOf({ readiness }: KindDefinition, { resource }: Selection): Readiness {
  if (typeof readiness === 'object') return readiness;
  return conventions(readiness === 'conventions' && resource.subresources.includes('status'));
}

/** Makes a goal fail on the kind's failed state too, and say what the kind knows. */
export const guarded = (goal: Goal, { failed, explain }: Readiness): Goal => ({
  ...goal,
  failure: (object, isLate) => goal.failure?.(object, isLate) ?? (isStale(object) ? undefined : failed?.cause(object)),
  explain: async (object, client) => [
    ...((await goal.explain?.(object, client)) ?? []),
    ...((await explain?.(object, client)) ?? []),
  ],
});

function readyGoal(readiness: Readiness, { stop, since, stuckAfter = readiness.stuck?.after }: ReadyOptions): Goal {
  const { ready, failed, stuck, stamp, predates, explain } = readiness;
  const predatesChange = since && predates?.(since);
  const isOld = (object: KubeObject) =>
    predatesChange?.(object) || isStale(object) || Boolean(since && stamp && stamp(object) === stamp(since));
  const hasFailed = (object: KubeObject) => (isOld(object) ? undefined : failed?.cause(object));
  return {
    goal: 'to be ready',
    isReached: (object) =>
      !object.metadata.deletionTimestamp && !isOld(object) && !hasFailed(object) && (ready?.test(object) ?? true),
    failure(object, isLate) {
      const stopped = stop?.(object);
      if (stopped) return stopped === true ? 'the `stop` function ended the wait' : stopped;
      return hasFailed(object) ?? (isLate && stuck?.test(object) ? `${stuck.when} after ${stuckAfter} s` : undefined);
    },
    lateAfter: stuckAfter,
    explain,
  };
}

/** Waits for a match to appear, and for every match to be ready. */
export async function waitReady(
  client: KubeClient,
  selection: Selection,
  readiness: Readiness,
  options: ReadyOptions,
): Promise<KubeObject[]> {
  const { followUp } = readiness;
  const { pollSeconds, signal, onProgress, timeout = readiness.timeout ?? DEFAULT_TIMEOUT } = options;
  const deadline = performance.now() + timeout * 1000;
  const goal = readyGoal(readiness, options);
  let objects = await waitForEach(client, selection, goal, { pollSeconds, signal, onProgress, timeout });
  if (!followUp) return objects;

  const finished = new AbortController();
  const scoped = client.with({ signal }).with({ signal: finished.signal });
  const allowance = () =>
    (options.timeout === undefined && followUp.timeout) || Math.max(0, deadline - performance.now()) / 1000;
  const followUps = async () => {
    for (const one of objects) {
      await followUp.wait(one, scoped, { pollSeconds, onProgress, timeout: allowance() }).catch((error) => {
        throw onBehalfOf(one, objects, error);
      });
    }
  };
  // The object itself can still fail while others are awaited.
  const isReached = (object: KubeObject) => {
    objects = objects.map((known) => (known.metadata.uid === object.metadata.uid ? object : known));
    return false;
  };
  const failureWatch = waitForEach(scoped, selection, { ...goal, isReached }, { pollSeconds, timeout: Infinity });
  await Promise.race([followUps(), failureWatch]).finally(() => finished.abort());
  return objects;
}

/** The caller asked about `objects`, so those are what the error must carry. */
function onBehalfOf(object: KubeObject, objects: readonly KubeObject[], error: unknown): unknown {
  const Failure = [WaitTimeoutError, ResourceFailedError].find((type) => error instanceof type);
  return Failure ? new Failure(`${labelOf(object)} is not ready. ${messageOf(error)}`, objects) : error;
}

/** For a `followUp`: waits until the named object of another kind is ready. */
export async function waitForOther(
  definition: KindDefinition,
  { name, namespace }: Pick<Selection, 'name' | 'namespace'>,
  client: KubeClient,
  options: WaitOptions,
): Promise<unknown> {
  const selection = { resource: await servedResource(client, definition), name, namespace };
  return waitReady(client, selection, readinessOf(definition, selection), options);
}
