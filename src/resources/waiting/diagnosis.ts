// Says why an object is not where a wait wants it: from its status, its pods' containers and its warning events.
import { RunbookError } from '../../data/errors.ts';
import { isJsonObject, type JsonObject } from '../../data/plain.ts';
import { type StructuredSelector, selectorText } from '../../kube/selectors.ts';
import type { KubeClient, KubeObject, Query } from '../../kube/types.ts';
import {
  conditionsOf,
  describeCondition,
  describePhase,
  isStale,
  isTrue,
  labelOf,
  objectsAt,
  textAt,
  valueAt,
  withCause,
} from '../status.ts';
import { fieldEquals } from './selection.ts';

const MOST_OBJECTS = 5;
const MOST_PODS = 3;
const MOST_EVENTS = 3;
const DIAGNOSIS_MS = 5000;
const WORKLOADS = /^(apps|batch)\/v1\/(Deployment|StatefulSet|DaemonSet|ReplicaSet|Job)$/;
const COUNT = /(replicas|count|numberScheduled)$|^(numberReady|active|succeeded|failed)$/i;

type Explain = (object: KubeObject, client: KubeClient) => readonly string[] | Promise<readonly string[]>;

/** One line for a progress display. */
export function summarize(pending: readonly KubeObject[], total: number): string {
  const [first] = pending;
  if (!first) return total === 0 ? 'not found yet' : `${total} found`;
  const state = stateOf(first).join(', ') || 'no status yet';
  return total === 1 ? state : `${pending.length} of ${total} to go; ${first.metadata.name}: ${state}`;
}

/** Lines for an error. What cannot be read in time, or may not be read, is left out. */
export async function diagnose(
  client: KubeClient,
  objects: readonly KubeObject[],
  explain?: Explain,
): Promise<string[]> {
  const limit = AbortSignal.timeout(DIAGNOSIS_MS);
  const reader = client.with({ signal: limit });
  const optional = async <Item>(read: () => readonly Item[] | Promise<readonly Item[]>) => {
    try {
      return await read();
    } catch (error) {
      if (error instanceof RunbookError || limit.aborted) return [];
      throw error;
    }
  };
  const describe = async (object: KubeObject) => {
    const pods = (await optional(() => podsOf(reader, object))).filter(isTroubled).slice(0, MOST_PODS);
    const warnings = await Promise.all([object, ...pods].map((one) => optional(() => warningsOf(reader, one))));
    const details = [
      ...(await optional(() => explain?.(object, reader) ?? [])),
      ...conditionsOf(object).map(describeCondition),
      ...containerStates(object),
      ...pods.map(describePod),
      ...warnings.flat(),
    ];
    const state = stateOf(object).join(', ') || (details.length > 0 ? '' : 'no status');
    return [`${labelOf(object)}: ${state}`.trim(), ...details.map((line) => `  ${line}`)];
  };
  const lines = (await Promise.all(objects.slice(0, MOST_OBJECTS).map(describe))).flat();
  return objects.length > MOST_OBJECTS ? [...lines, `and ${objects.length - MOST_OBJECTS} more`] : lines;
}

function stateOf(object: KubeObject): string[] {
  const { deletionTimestamp, finalizers = [], generation } = object.metadata;
  const status = isJsonObject(object.status) ? object.status : {};
  const wanted = valueAt(object, 'spec.replicas');
  const counts = Object.entries(status).filter(([key, value]) => typeof value === 'number' && COUNT.test(key));
  return [
    deletionTimestamp && withCause('being deleted', finalizers.length > 0 ? `held by ${finalizers.join(', ')}` : ''),
    isStale(object) && `its controller has not seen generation ${generation}`,
    textAt(status, 'phase') && describePhase(object),
    typeof wanted === 'number' && `${status.readyReplicas ?? 0} of ${wanted} ready`,
    ...counts.filter(([key]) => key !== 'readyReplicas').map(([key, value]) => `${key} ${value}`),
  ].filter((part) => typeof part === 'string');
}

async function listCore(client: KubeClient, kind: string, query: Omit<Query, 'resource'>): Promise<KubeObject[]> {
  const resource = await client.findResource('v1', kind);
  return resource ? (await client.list({ resource, ...query })).items : [];
}

async function podsOf(client: KubeClient, object: KubeObject): Promise<KubeObject[]> {
  if (!WORKLOADS.test(`${object.apiVersion}/${object.kind}`)) return [];
  const labelSelector = selectorText((valueAt(object, 'spec.selector') ?? {}) as StructuredSelector);
  return labelSelector ? listCore(client, 'Pod', { namespace: object.metadata.namespace, labelSelector }) : [];
}

const isTroubled = (pod: KubeObject): boolean => textAt(pod, 'status.phase') !== 'Succeeded' && !isTrue(pod, 'Ready');

function describePod(pod: KubeObject): string {
  const unscheduled = conditionsOf(pod).filter(({ type, status }) => type === 'PodScheduled' && status !== 'True');
  const parts = [...stateOf(pod), ...unscheduled.map(describeCondition), ...containerStates(pod)];
  return `Pod ${pod.metadata.name}: ${parts.join(', ')}`;
}

function containerStates(pod: KubeObject): string[] {
  const containers = ['initContainerStatuses', 'containerStatuses'].flatMap((key) => objectsAt(pod.status, key));
  return containers.filter(({ ready }) => !ready).map((one) => `container ${one.name} ${containerState(one)}`);
}

function containerState(container: JsonObject): string {
  const at = (path: string, state: string) =>
    withCause(state, textAt(container, `${path}.reason`), textAt(container, `${path}.message`));
  const exit = (path: string) => at(path, `exited with ${valueAt(container, `${path}.exitCode`)}`);
  if (valueAt(container, 'state.terminated')) return exit('state.terminated');
  const state = valueAt(container, 'state.waiting') ? at('state.waiting', 'is waiting') : 'is not ready';
  return valueAt(container, 'lastState.terminated') ? `${state} and last ${exit('lastState.terminated')}` : state;
}

async function warningsOf(client: KubeClient, { kind, metadata }: KubeObject): Promise<string[]> {
  if (!metadata.uid) return [];
  const fieldSelector = `${fieldEquals('involvedObject.uid', metadata.uid)},type=Warning`;
  const events = await listCore(client, 'Event', { namespace: metadata.namespace, fieldSelector });
  const timeOf = (event: KubeObject) => textAt(event, 'lastTimestamp') ?? textAt(event, 'eventTime') ?? '';
  const lines = events
    .sort((a, b) => timeOf(a).localeCompare(timeOf(b)))
    .map((event) =>
      withCause(`Warning on ${kind} ${metadata.name}`, textAt(event, 'reason'), textAt(event, 'message')),
    );
  return [...new Set(lines)].slice(-MOST_EVENTS);
}
