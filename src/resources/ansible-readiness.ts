// Ansible's few rules for `wait: true`. They know no failure, and most kinds are ready once they exist.
import type { Json } from '../data/plain.ts';
import type { KubeObject } from '../kube/types.ts';
import { conditionOf, isStale, objectsAt, valueAt } from './status.ts';

export interface WantedCondition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string | undefined;
}

const counted = (object: KubeObject, fields: readonly string[], wanted: Json | undefined): boolean =>
  fields.every((field) => (valueAt(object.status, field) ?? 0) === (wanted ?? 0));

const observed = ({ metadata, status }: KubeObject): boolean =>
  valueAt(status, 'observedGeneration') === metadata.generation;

function meets(object: KubeObject, { type, status, reason }: WantedCondition): boolean {
  const found = conditionOf(object, type);
  return found?.status === status && (!reason || found.reason === reason) && !isStale(object, found);
}

function deploymentIsReady(object: KubeObject): boolean {
  // Ansible leaves `updatedReplicas` out, and so takes the old pods for the new ones as a rollout without surge begins.
  const fields = ['replicas', 'availableReplicas', ...(valueAt(object, 'spec.paused') ? [] : ['updatedReplicas'])];
  const available = counted(object, fields, valueAt(object, 'spec.replicas'));
  return observed(object) && available && counted(object, ['unavailableReplicas'], 0);
}

function statefulSetIsReady(object: KubeObject): boolean {
  const replicas = valueAt(object, 'spec.replicas');
  if (!observed(object) || !counted(object, ['replicas'], replicas)) return false;
  if (valueAt(object, 'spec.updateStrategy.type') === 'OnDelete') return true;
  const rolledOut = valueAt(object, 'status.currentRevision') === valueAt(object, 'status.updateRevision');
  return rolledOut && counted(object, ['updatedReplicas', 'readyReplicas'], replicas);
}

function daemonSetIsReady(object: KubeObject): boolean {
  const desired = valueAt(object, 'status.desiredNumberScheduled');
  return observed(object) && counted(object, ['updatedNumberScheduled', 'numberReady'], desired);
}

function podIsReady(object: KubeObject): boolean {
  const containers = objectsAt(object, 'status.containerStatuses');
  return !isStale(object) && containers.length > 0 && containers.every(({ ready }) => ready);
}

const clusterOperatorIsReady = (object: KubeObject): boolean =>
  meets(object, { type: 'Available', status: 'True' }) &&
  meets(object, { type: 'Degraded', status: 'False' }) &&
  meets(object, { type: 'Progressing', status: 'False' });

const RULES: Readonly<Record<string, (object: KubeObject) => boolean>> = {
  'v1 Pod': podIsReady,
  'apps/v1 DaemonSet': daemonSetIsReady,
  'apps/v1 Deployment': deploymentIsReady,
  'apps/v1 StatefulSet': statefulSetIsReady,
  'config.openshift.io/v1 ClusterOperator': clusterOperatorIsReady,
};

/** A condition stands in for the kind's rule. */
export function isReadyForAnsible(object: KubeObject, condition?: WantedCondition): boolean {
  return condition ? meets(object, condition) : (RULES[`${object.apiVersion} ${object.kind}`]?.(object) ?? true);
}
