// `wait: true`, for the modules that have it.
import { isApiError } from '../../kube/api-error.ts';
import type { KubeObject } from '../../kube/types.ts';
import { isReadyForAnsible } from '../../resources/ansible-readiness.ts';
import { ResourceFailedError, WaitTimeoutError } from '../../resources/errors.ts';
import type { ServedKind } from '../../resources/registry.ts';
import type { Resource } from '../../resources/resource.ts';
import type { WaitOptions } from '../../resources/waiting/wait.ts';
import type { Args } from '../generated/k8s.ts';
import type { TaskCluster } from './cluster.ts';
import { declareRights } from './cluster.ts';
import type { PlannedWait, PlanResult, WaitResult } from './plan.ts';

export type WaitArgs = Pick<Args, 'wait' | 'wait_sleep' | 'wait_timeout' | 'wait_condition'>;

/** A condition's status as objects spell it. */
export const conditionStatus = (status: string | boolean): string =>
  typeof status === 'string' ? status : status ? 'True' : 'False';

export function plannedWait({
  wait,
  wait_timeout,
  wait_sleep,
  wait_condition: given,
}: WaitArgs): PlannedWait | undefined {
  if (!wait) return undefined;
  const condition = given?.type ? { ...given, type: given.type, status: conditionStatus(given.status) } : undefined;
  return { rules: 'ansible', timeout: wait_timeout, pollSeconds: wait_sleep, condition };
}

export const waitOptions = ({ context }: TaskCluster, { timeout, pollSeconds }: WaitOptions): WaitOptions => ({
  timeout,
  pollSeconds: pollSeconds === undefined ? undefined : Math.max(pollSeconds, 0.1),
  onProgress: (message) => context.progress(message),
});

/** Until what was written is ready, or what was deleted is gone. */
export async function waitAfter(
  cluster: TaskCluster,
  kind: ServedKind,
  wrapper: Resource,
  { wasSent, before, after }: PlanResult,
  wait: PlannedWait,
): Promise<WaitResult> {
  const start = performance.now();
  const elapsed = () => Math.floor((performance.now() - start) / 1000);
  const options = waitOptions(cluster, wait);
  const awaitChange = async (): Promise<KubeObject | undefined> => {
    if (!wasSent && wait.onlyIfWritten) return after;
    if (after && wait.rules === 'ansible') return waitUntilReady(cluster, kind, after, wait);
    if (after) {
      const hasNewSpec = before && before.metadata.generation !== after.metadata.generation;
      return wrapper.waitReady({ ...options, since: hasNewSpec ? after : undefined });
    }
    if (!before) return undefined;
    // Another object of the same name, as a StatefulSet soon makes, does not hold the wait up.
    const until = (now: KubeObject | undefined) => !now || now.metadata.uid !== before.metadata.uid;
    if (wait.rules === 'ansible') await wrapper.waitUntil({ ...options, goal: 'to be deleted', until });
    else await wrapper.waitDeleted(options);
    return undefined;
  };
  try {
    return { object: await awaitChange(), duration: elapsed() };
  } catch (error) {
    // The write has happened, and the result must say so even if the wait is refused.
    if (isApiError(error)) return { object: after, duration: elapsed(), failure: error };
    if (!(error instanceof WaitTimeoutError || error instanceof ResourceFailedError)) throw error;
    return { object: error.objects[0], duration: elapsed(), failure: error };
  }
}

/** By Ansible's rules. `seen` is the object as it was just read or written: if that is ready, nothing more is asked. */
export async function waitUntilReady(cluster: TaskCluster, kind: ServedKind, seen: KubeObject, wait: PlannedWait) {
  const { condition } = wait;
  if (isReadyForAnsible(seen, condition)) {
    declareRights(cluster, kind, seen.metadata, ['list', 'watch']);
    return seen;
  }
  const reason = condition?.reason ? ` (${condition.reason})` : '';
  return kind.object(seen.metadata).waitUntil({
    ...waitOptions(cluster, wait),
    goal: condition ? `to have ${condition.type}=${condition.status}${reason}` : 'to be ready',
    until: (object) => object !== undefined && isReadyForAnsible(object, condition),
  });
}
