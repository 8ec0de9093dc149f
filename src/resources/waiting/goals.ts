// Waits in which every selected object must reach a state, and any one can fail.
import type { KubeClient, KubeObject } from '../../kube/types.ts';
import { startTimer } from '../../system/cancellation.ts';
import { ResourceFailedError, withDetails } from '../errors.ts';
import {
  type Condition,
  conditionOf,
  conditionsOf,
  describeCondition,
  describePhase,
  isStale,
  labelOf,
  textAt,
} from '../status.ts';
import { diagnose } from './diagnosis.ts';
import type { Selection } from './selection.ts';
import { type Wait, type WaitOptions, waitUntil } from './wait.ts';

export interface Goal extends Pick<Wait, 'goal' | 'explain'> {
  isReached(object: KubeObject): boolean;
  /** Why an object that has not reached the goal never will. `isLate` is true `lateAfter` seconds after it was first seen. */
  failure?(object: KubeObject, isLate: boolean): string | undefined;
  readonly lateAfter?: number | undefined;
}

interface Failure {
  readonly object: KubeObject;
  readonly cause: string;
}

/** Waits for a match to appear, and for every match to reach the goal. */
export async function waitForEach(
  client: KubeClient,
  selection: Selection,
  goal: Goal,
  options: WaitOptions,
): Promise<KubeObject[]> {
  const stop = new AbortController();
  const timers = new Map<unknown, NodeJS.Timeout>();
  const late = new Set<unknown>();
  let seen: readonly KubeObject[] = [];
  let failed: Failure | undefined;
  const isPending = (object: KubeObject) => !goal.isReached(object);
  const lookForFailure = () => {
    // An object that is being deleted is about to leave the selection, and its failure with it.
    for (const object of seen.filter((one) => isPending(one) && !one.metadata.deletionTimestamp)) {
      const cause = goal.failure?.(object, late.has(object.metadata.uid));
      if (cause) failed ??= { object, cause };
    }
    if (failed) stop.abort();
  };
  const startClock = ({ metadata: { uid } }: KubeObject) => {
    if (goal.lateAfter === undefined || timers.has(uid)) return;
    const becomeLate = () => {
      late.add(uid);
      lookForFailure();
    };
    timers.set(uid, startTimer(goal.lateAfter * 1000, becomeLate));
  };
  const until = (objects: readonly KubeObject[]) => {
    seen = objects;
    objects.forEach(startClock);
    lookForFailure();
    return objects.length > 0 && !objects.some(isPending);
  };
  try {
    return await waitUntil(client.with({ signal: stop.signal }), selection, { ...options, ...goal, until, isPending });
  } catch (error) {
    if (!failed) throw error;
    throw new ResourceFailedError(await failureMessage(client.with({ signal: options.signal }), failed, goal), seen);
  } finally {
    for (const timer of timers.values()) clearTimeout(timer);
  }
}

async function failureMessage(client: KubeClient, { object, cause }: Failure, { explain }: Goal): Promise<string> {
  const [, ...details] = await diagnose(client, [object], explain);
  const news = details.map((line) => line.trim()).filter((line) => !cause.includes(line));
  return withDetails(`${labelOf(object)} failed: ${cause}`, news);
}

export interface ConditionDetails {
  /** Must be the condition's reason exactly. */
  readonly reason?: string | undefined;
  /** Must occur in the condition's message. */
  readonly message?: string | undefined;
  /** Must be the condition's category exactly. Forklift's conditions have one. */
  readonly category?: string | undefined;
  /** The type of a condition that ends the wait with a failure. */
  readonly stopCondition?: string | undefined;
  /** The status that `stopCondition` must have for that. The default is `True`. */
  readonly stopStatus?: string | undefined;
}

export function conditionGoal(type: string, status: string, details: ConditionDetails = {}): Goal {
  const { reason, message, category, stopCondition, stopStatus = 'True' } = details;
  const matches = (condition: Condition) =>
    condition.type === type &&
    condition.status === status &&
    (reason === undefined || condition.reason === reason) &&
    (category === undefined || condition.category === category) &&
    (message === undefined || String(condition.message ?? '').includes(message));
  const demands = Object.entries({ reason, category, message }).filter(([, value]) => value !== undefined);
  return {
    goal: [`to have ${type}=${status}`, ...demands.map(([key, value]) => `${key} ${value}`)].join(', '),
    isReached: (object) => conditionsOf(object).some((one) => matches(one) && !isStale(object, one)),
    failure(object) {
      const stop = stopCondition === undefined ? undefined : conditionOf(object, stopCondition);
      return stop?.status === stopStatus && !isStale(object, stop) ? describeCondition(stop) : undefined;
    },
  };
}

const isInPhase = (object: KubeObject, phase: string): boolean =>
  textAt(object, 'status.phase') === phase && !isStale(object);

export const phaseGoal = (phase: string, stopPhase: string): Goal => ({
  goal: `to reach phase ${phase}`,
  isReached: (object) => isInPhase(object, phase),
  failure: (object) => (isInPhase(object, stopPhase) ? describePhase(object) : undefined),
});
