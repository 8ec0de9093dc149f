// Reading what objects of every kind have in common. Nothing here trusts a status to have the usual shape.
import { memberOf } from '../data/json-equality.ts';
import { isJsonObject, type Json, type JsonObject } from '../data/plain.ts';
import type { KubeObject } from '../kube/types.ts';

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  /** Forklift's severity. */
  readonly category?: string;
  readonly observedGeneration?: number;
  readonly lastTransitionTime?: string;
}

/** The value at a dotted path, or undefined. */
export function valueAt(root: unknown, path: string): Json | undefined {
  return path.split('.').reduce<Json | undefined>(memberOf, root as Json);
}

export function textAt(root: unknown, path: string): string | undefined {
  const value = valueAt(root, path);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function objectsAt(root: unknown, path: string): JsonObject[] {
  const value = valueAt(root, path);
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}

const isCondition = (item: JsonObject): item is JsonObject & Condition =>
  typeof item.type === 'string' && typeof item.status === 'string';

export const conditionsOf = (object: unknown, path = 'status.conditions'): Condition[] =>
  objectsAt(object, path).filter(isCondition);

export const conditionOf = (object: unknown, type: string): Condition | undefined =>
  conditionsOf(object).find((condition) => condition.type === type);

/** True if the status, or the given condition of it, describes an earlier spec than the object now has. */
export function isStale(object: unknown, condition?: Condition): boolean {
  const generation = Number(valueAt(object, 'metadata.generation'));
  const observed = condition?.observedGeneration ?? observedGenerationOf(object);
  if (observed !== undefined && observed !== null && Number(observed) < generation) return true;
  return condition !== undefined && isOfEarlierRollout(object, condition);
}

/**
 * A VirtualMachine's `observedGeneration` is the one that its instance started with. What its controller has seen is
 * `desiredGeneration`, and neither is kept up while there is no instance.
 */
function observedGenerationOf(object: unknown): Json | undefined {
  if (textAt(object, 'kind') !== 'VirtualMachine' || !textAt(object, 'apiVersion')?.startsWith('kubevirt.io/'))
    return valueAt(object, 'status.observedGeneration');
  return valueAt(object, 'status.created') ? valueAt(object, 'status.desiredGeneration') : undefined;
}

/** A Deployment's controller can observe a new template, and still report that the last rollout is complete. */
function isOfEarlierRollout(object: unknown, { type, reason }: Condition): boolean {
  if (textAt(object, 'kind') !== 'Deployment' || type !== 'Progressing' || reason !== 'NewReplicaSetAvailable')
    return false;
  const counts = ['replicas', 'updatedReplicas', 'availableReplicas'].map(
    (key) => valueAt(object, `status.${key}`) ?? 0,
  );
  return counts.some((count) => count !== valueAt(object, 'spec.replicas'));
}

/** The object with only as much of its status as describes its present spec. */
export function withoutStaleStatus(object: KubeObject): KubeObject {
  const all = conditionsOf(object);
  const stale = new Set<unknown>(all.filter((condition) => isStale(object, condition)));
  if (stale.size === 0 && !isStale(object)) return object;
  const conditions = objectsAt(object, 'status.conditions').filter((condition) => !stale.has(condition));
  const rest = isJsonObject(object.status) && !isStale(object) ? object.status : {};
  return { ...object, status: conditions.length > 0 || !isStale(object) ? { ...rest, conditions } : null };
}

export function isTrue(object: unknown, type: string): boolean {
  const condition = conditionOf(object, type);
  return condition?.status === 'True' && !isStale(object, condition);
}

/** Those of these conditions that are true, described. Undefined if none is. */
export function describeTrue(object: unknown, ...types: string[]): string | undefined {
  const found = conditionsOf(object).filter(({ type }) => types.includes(type) && isTrue(object, type));
  return found.map(describeCondition).join(', ') || undefined;
}

export const describePhase = (object: unknown): string =>
  withCause(
    `phase ${textAt(object, 'status.phase')}`,
    textAt(object, 'status.reason'),
    textAt(object, 'status.message'),
  );

/** Such as `Degraded=True (RenderFailed: no such config)`. */
export const describeCondition = ({ type, status, reason, message }: Condition): string =>
  withCause(`${type}=${status}`, reason, message);

export function withCause(state: string, ...causes: (string | undefined)[]): string {
  const cause = causes.filter(Boolean).join(': ').replace(/\s+/g, ' ').trim();
  return cause ? `${state} (${cause})` : state;
}

/** Such as `Deployment shop/web`. */
export const label = (kind: string, name: string | undefined, namespace: string | undefined): string =>
  [kind, namespace && name ? `${namespace}/${name}` : name].filter(Boolean).join(' ');

export const labelOf = ({ kind, metadata }: KubeObject): string => label(kind, metadata.name, metadata.namespace);
