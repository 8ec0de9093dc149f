// The operator's own writes to the resource that it reconciles: its finalizer, and its conditions in the exact words
// of ansible-operator. They use PUT, since every operator's role grants `update`.
import { sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';
import type { HostRecap } from '../../engine/events.ts';
import { isApiError } from '../../kube/api-error.ts';
import { retryOnConflict } from '../../kube/conflicts.ts';
import type { KubeClient, KubeObject, Target } from '../../kube/types.ts';
import { conditionOf } from '../../resources/status.ts';

export class PrimaryResource {
  /** As last read or written here. */
  object: KubeObject;
  readonly #client: KubeClient;
  readonly #target: Target;

  constructor(client: KubeClient, target: Target, object: KubeObject) {
    this.object = object;
    this.#client = client;
    this.#target = target;
  }

  /** `Failure` still describes the last reconcile, and keeps that one's generation. */
  markStarted(): Promise<void> {
    return this.#updateConditions((old) =>
      observed(started(old), ['Running', 'Successful'], this.object.metadata.generation),
    );
  }

  /** `generation` is the one that the run has seen. The object may have a later one by now. */
  markEnded(change: (conditions: Conditions) => Conditions, generation: number | undefined): Promise<void> {
    return this.#updateConditions((old) => observed(change(old), ['Running', 'Successful', 'Failure'], generation));
  }

  /** True if the server has pruned the field from what `markStarted` wrote. */
  get dropsGeneration(): boolean {
    const running = conditionOf(this.object, 'Running');
    return Boolean(running && this.object.metadata.generation && running.observedGeneration === undefined);
  }

  addFinalizer(name: string): Promise<void> {
    return this.#updateFinalizers((finalizers) => (finalizers.includes(name) ? finalizers : [...finalizers, name]));
  }

  removeFinalizer(name: string): Promise<void> {
    return this.#updateFinalizers((finalizers) => finalizers.filter((other) => other !== name));
  }

  #updateConditions(change: (conditions: Conditions) => Conditions): Promise<void> {
    return this.#update('status', (object) => {
      const status = isJsonObject(object.status) ? object.status : {};
      const conditions = [...change(Array.isArray(status.conditions) ? status.conditions : [])];
      return { ...object, status: { ...status, conditions } };
    });
  }

  #updateFinalizers(change: (finalizers: string[]) => string[]): Promise<void> {
    return this.#update(undefined, (object) => ({
      ...object,
      metadata: { ...object.metadata, finalizers: change(object.metadata.finalizers ?? []) },
    }));
  }

  /** Does nothing once the object is gone, or another has taken its name. */
  #update(subresource: string | undefined, change: (object: KubeObject) => KubeObject): Promise<void> {
    return retryOnConflict(async () => {
      const changed = change(this.object);
      if (sameJson(changed, this.object)) return;
      // Without managedFields the server keeps those that it has, and has far less to read.
      const metadata = { ...changed.metadata, managedFields: undefined };
      try {
        this.object = await this.#client.replace({ ...this.#target, subresource }, { ...changed, metadata });
      } catch (error) {
        if (!isApiError(error, 404, 409)) throw error;
        const fresh = await this.#client.get(this.#target);
        if (!fresh || fresh.metadata.uid !== metadata.uid) return;
        this.object = fresh;
        throw error;
      }
    }, this.#client.scope.signal);
  }
}

type Conditions = readonly Json[];

interface Condition extends JsonObject {
  type: 'Running' | 'Successful' | 'Failure';
  status: 'True' | 'False';
}

const NO_TEXT = { reason: '', message: '' };

const find = (conditions: Conditions, type: string): JsonObject | undefined =>
  conditions.filter(isJsonObject).find((condition) => condition.type === type);

function withCondition(conditions: Conditions, condition: Condition): Conditions {
  const old = find(conditions, condition.type);
  const holds = old?.status === condition.status;
  if (holds && old.reason === condition.reason && condition.type !== 'Failure') return conditions;
  const lastTransitionTime = (holds && old.lastTransitionTime) || new Date().toISOString().replace(/\.\d+/, '');
  return [...conditions.filter((other) => other !== old), { ...condition, lastTransitionTime }];
}

function withdrawn(conditions: Conditions, type: Condition['type']): Conditions {
  const old = find(conditions, type);
  return old ? withCondition(conditions, { ...old, type, status: 'False' }) : conditions;
}

/** Nothing moves, so where the CRD's schema drops the field, the server sees no change and stores none. */
function observed(conditions: Conditions, types: readonly Condition['type'][], generation: number | undefined) {
  const ours = new Set<Json | undefined>(generation === undefined ? [] : types.map((type) => find(conditions, type)));
  return conditions.map((each) =>
    ours.has(each) && isJsonObject(each) ? { ...each, observedGeneration: generation } : each,
  );
}

function resultOf(recap: Readonly<HostRecap> | undefined): JsonObject {
  const { ok = 0, changed = 0, skipped = 0, failed = 0 } = recap ?? {};
  return { ok, changed, skipped, failures: failed, completion: new Date().toISOString().replace('Z', '000+00:00') };
}

export const started = (conditions: Conditions): Conditions =>
  withCondition(withdrawn(conditions, 'Successful'), {
    type: 'Running',
    status: 'True',
    reason: 'Running',
    message: 'Running reconciliation',
  });

export function succeeded(conditions: Conditions, recap: Readonly<HostRecap> | undefined): Conditions {
  const success = { status: 'True', reason: 'Successful' } as const;
  const updates: Condition[] = [
    { type: 'Running', ...success, message: 'Awaiting next reconciliation', ansibleResult: resultOf(recap) },
    { type: 'Successful', ...success, message: 'Last reconciliation succeeded' },
    { type: 'Failure', status: 'False', ...NO_TEXT },
  ];
  return updates.reduce(withCondition, conditions);
}

export function failed(conditions: Conditions, message: string, recap?: Readonly<HostRecap>): Conditions {
  const updates: Condition[] = [
    { type: 'Failure', status: 'True', reason: 'Failed', message, ansibleResult: resultOf(recap) },
    { type: 'Successful', status: 'False', ...NO_TEXT },
  ];
  return updates.reduce(withCondition, withdrawn(conditions, 'Running'));
}
