// `wait: true`, for the modules that have it.
import type { KubeObject } from '../../../kube/types.ts';
import { isReadyForAnsible, type WantedCondition } from '../../../resources/ansible-readiness.ts';
import { WaitTimeoutError } from '../../../resources/errors.ts';
import type { ObjectWait } from '../../../resources/handle.ts';
import type { WaitOptions } from '../../../resources/waiting/wait.ts';
import type { Args } from '../../generated/k8s.ts';
import type { Cluster } from '../cluster.ts';
import { needsRights, type Subject } from './subject.ts';

export type WaitArgs = Pick<Args, 'wait' | 'wait_sleep' | 'wait_timeout' | 'wait_condition'>;

interface Waited {
  /** The last reading. */
  readonly object: KubeObject | undefined;
  /** In whole seconds. */
  readonly duration: number;
  readonly timeout?: WaitTimeoutError;
}

export const waitOptions = ({ context }: Cluster, args: WaitArgs): WaitOptions => ({
  timeout: args.wait_timeout,
  pollSeconds: Math.max(args.wait_sleep, 0.1),
  onProgress: (message) => context.progress(message),
});

/** A condition's status as objects spell it. */
export const conditionStatus = (status: string | boolean): string =>
  typeof status === 'string' ? status : status ? 'True' : 'False';

function conditionOf({ wait_condition: given }: WaitArgs): WantedCondition | undefined {
  return given?.type ? { type: given.type, status: conditionStatus(given.status), reason: given.reason } : undefined;
}

/** `seen` is the object as it was just read or written. If that is ready, nothing more is asked. */
export async function awaitReady(subject: Subject, seen: KubeObject, args: WaitArgs): Promise<Waited> {
  const condition = conditionOf(args);
  if (isReadyForAnsible(seen, condition)) {
    needsRights(subject, 'list', 'watch');
    return { object: seen, duration: 0 };
  }
  const reason = condition?.reason ? ` (${condition.reason})` : '';
  const goal = condition ? `to have ${condition.type}=${condition.status}${reason}` : 'to be ready';
  return timed(subject, args, {
    goal,
    until: (object) => object !== undefined && isReadyForAnsible(object, condition),
  });
}

/** Another object of the same name, as a StatefulSet soon makes, does not hold the wait up. */
export const awaitGone = (subject: Subject, { metadata }: KubeObject, args: WaitArgs): Promise<Waited> =>
  timed(subject, args, { goal: 'to be deleted', until: (object) => !object || object.metadata.uid !== metadata.uid });

async function timed({ cluster, object }: Subject, args: WaitArgs, wait: ObjectWait): Promise<Waited> {
  const start = performance.now();
  const elapsed = () => Math.floor((performance.now() - start) / 1000);
  try {
    return { object: await object.waitUntil({ ...waitOptions(cluster, args), ...wait }), duration: elapsed() };
  } catch (error) {
    if (error instanceof WaitTimeoutError) return { object: error.objects[0], duration: elapsed(), timeout: error };
    throw error;
  }
}
