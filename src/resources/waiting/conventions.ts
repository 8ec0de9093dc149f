// The readiness of a kind that has no rule of its own: what most controllers mean by their status.
import { stringifyJson } from '../../data/json.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Readiness } from '../declaring/kind.ts';
import { conditionOf, describeTrue, isTrue, objectsAt, textAt, valueAt, withCause } from '../status.ts';

/** The first of these conditions that an object has says whether it is ready. */
const READY_TYPES = ['Ready', 'Available', 'Succeeded', 'Complete', 'Healthy'];
const FAILURES = ['Stalled', 'Failure', 'Failed', 'Error'];
const HINDRANCES = [...FAILURES, 'Reconciling', 'Degraded'];

/** The fields of a status that sum it up in a word. */
const SUMMARIES = ['phase', 'state', 'status'];
const FAILED = /^(?!no[^a-z]?(error|fail))\w*(failed|failure|error|errored)$/i;
const UNFINISHED =
  /^(pending|waiting|unknown|degraded|unhealthy|unavailable|(not|un).?ready|in.?progress|(creat|provision|install|initiali[sz]|deploy|start|updat|upgrad|progress|reconcil|delet|terminat)ing)$/i;

const summariesLike = (pattern: RegExp, { status }: KubeObject): string[] =>
  SUMMARIES.filter((key) => pattern.test(textAt(status, key) ?? '')).map((key) => `${key} ${textAt(status, key)}`);

/** What an Ansible operator's Running condition says during a run, and after one that succeeded. */
const [RUNNING, RESTING] = ['Running reconciliation', 'Awaiting next reconciliation'];

/** An Ansible operator leaves the last run's Failure in place while it makes the next. */
const isAnsibleRunning = (object: KubeObject): boolean => {
  const { status, message } = conditionOf(object, 'Running') ?? {};
  return status === 'True' && message === RUNNING;
};

function isReady(object: KubeObject): boolean {
  const readyType = READY_TYPES.find((type) => conditionOf(object, type));
  const isMet = (type: string | undefined) => !type || !conditionOf(object, type) || isTrue(object, type);
  return (
    isMet(readyType) &&
    isMet('Successful') &&
    !isAnsibleRunning(object) &&
    !HINDRANCES.some((type) => conditionOf(object, type)?.status === 'True') &&
    !/^false$/i.test(String(valueAt(object, 'status.ready'))) &&
    summariesLike(UNFINISHED, object).length === 0
  );
}

function failureOf(object: KubeObject): string | undefined {
  // Without a generation, the Failure beside a new run may be about an earlier spec.
  const isInDoubt = isAnsibleRunning(object) && conditionOf(object, 'Failure')?.observedGeneration === undefined;
  const [summary] = summariesLike(FAILED, object);
  return (
    describeTrue(object, ...FAILURES.filter((type) => type !== 'Failure' || !isInDoubt)) ??
    (summary && withCause(summary, textAt(object, 'status.reason'), textAt(object, 'status.message')))
  );
}

const lastRunOf = (object: KubeObject): string =>
  stringifyJson(
    objectsAt(object, 'status.conditions').filter(({ type }) =>
      ['Running', 'Successful', 'Failure'].includes(String(type)),
    ),
  );

/** For an Ansible operator that writes no `observedGeneration`: only a run that begins after the change counts. */
function predates(change: KubeObject): (object: KubeObject) => boolean {
  const running = conditionOf(change, 'Running');
  if ((running?.message !== RUNNING && running?.message !== RESTING) || running.observedGeneration !== undefined)
    return () => false;
  const earlier = new Set([lastRunOf(change)]);
  let isUnderWay = isAnsibleRunning(change);
  return (object) => {
    const run = lastRunOf(object);
    if (isUnderWay && !earlier.has(run)) {
      isUnderWay = false;
      if (!isAnsibleRunning(object)) earlier.add(run);
    }
    return earlier.has(run);
  };
}

/** With `awaitsStatus`, an object that no controller has seen yet does not pass for ready. */
export const conventions = (awaitsStatus: boolean): Readiness => ({
  ready: {
    when: 'its status does not say otherwise',
    test: (object) => !(awaitsStatus && object.status === undefined) && isReady(object),
  },
  failed: { when: 'its status says so', cause: failureOf },
  predates,
  explain: (object) => [
    ...summariesLike(UNFINISHED, object).filter((summary) => !summary.startsWith('phase')),
    ...(valueAt(object, 'status.ready') === undefined ? [] : [`ready ${valueAt(object, 'status.ready')}`]),
  ],
});
