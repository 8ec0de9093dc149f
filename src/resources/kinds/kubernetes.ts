// The kinds of Kubernetes whose parameters are generated.
import { sameJson } from '../../data/json-equality.ts';
import type { KubeObject } from '../../kube/types.ts';
import * as models from '../models/kubernetes.ts';
import type { DeployOptions } from '../resource.ts';
import { conditionOf, conditionsOf, isTrue, textAt, withCause } from '../status.ts';
import { modelled } from './shared/modelled.ts';
import {
  condition,
  countAt,
  failedInPhase,
  failedOn,
  isObserved,
  phase,
  RETRY_SECONDS,
  stuckOn,
} from './shared/states.ts';

export class CSIDriver extends modelled(models.CSIDriver) {}
export class CSINode extends modelled(models.CSINode) {}
export class DeviceClass extends modelled(models.DeviceClass) {}
export class Event extends modelled(models.Event) {}
export class EventEventsK8sIo extends modelled(models.EventEventsK8sIo) {}
export class IngressClass extends modelled(models.IngressClass) {}
export class IPAddress extends modelled(models.IPAddress) {}
export class Lease extends modelled(models.Lease) {}
export class LimitRange extends modelled(models.LimitRange) {}
export class MutatingWebhookConfiguration extends modelled(models.MutatingWebhookConfiguration) {}
export class NetworkPolicy extends modelled(models.NetworkPolicy) {}
export class PodTemplate extends modelled(models.PodTemplate) {}
export class PriorityClass extends modelled(models.PriorityClass) {}
export class PriorityLevelConfiguration extends modelled(models.PriorityLevelConfiguration) {}
export class ResourceClaimTemplate extends modelled(models.ResourceClaimTemplate) {}
export class ResourceSlice extends modelled(models.ResourceSlice) {}
export class RuntimeClass extends modelled(models.RuntimeClass) {}
export class StorageClass extends modelled(models.StorageClass) {}
export class ValidatingAdmissionPolicyBinding extends modelled(models.ValidatingAdmissionPolicyBinding) {}
export class ValidatingWebhookConfiguration extends modelled(models.ValidatingWebhookConfiguration) {}
export class VolumeAttributesClass extends modelled(models.VolumeAttributesClass) {}

export class APIService extends modelled(models.APIService, { ready: condition('Available') }) {}

export class CertificateSigningRequest extends modelled(models.CertificateSigningRequest, {
  ready: { when: 'it has its certificate', test: ({ status }) => Boolean(status?.certificate) },
  failed: { ...failedOn('Denied', 'Failed'), final: true },
  explain: (request) => [isTrue(request, 'Approved') ? 'No signer has issued it.' : 'Nobody has approved it.'],
}) {}

export class FlowSchema extends modelled(models.FlowSchema, {
  ready: { when: 'Dangling is False', test: (schema) => conditionOf(schema, 'Dangling')?.status === 'False' },
}) {}

/** `autoscaling/v1` has the conditions in an annotation. */
function autoscalerCondition(autoscaler: KubeObject, type: string) {
  const annotation = autoscaler.metadata.annotations?.['autoscaling.alpha.kubernetes.io/conditions'];
  const status =
    autoscaler.apiVersion === 'autoscaling/v1' ? { conditions: JSON.parse(annotation ?? '[]') } : autoscaler.status;
  return conditionsOf(status, 'conditions').find((found) => found.type === type);
}

export class HorizontalPodAutoscaler extends modelled(models.HorizontalPodAutoscaler, {
  ready: {
    when: 'AbleToScale, and ScalingActive unless its target is scaled to zero',
    test(autoscaler) {
      const active = autoscalerCondition(autoscaler, 'ScalingActive');
      const isAble = autoscalerCondition(autoscaler, 'AbleToScale')?.status === 'True';
      return isAble && (active?.status === 'True' || active?.reason === 'ScalingDisabled');
    },
  },
}) {}

export class PersistentVolume extends modelled(models.PersistentVolume, {
  ready: phase('Available', 'Bound'),
  failed: failedInPhase('Failed'),
}) {}

export class PodDisruptionBudget extends modelled(models.PodDisruptionBudget, {
  ready: {
    when: 'as many pods are healthy as it asks for',
    test: (budget) =>
      isObserved(budget) &&
      conditionOf(budget, 'DisruptionAllowed')?.reason !== 'SyncFailed' &&
      countAt(budget, 'status.currentHealthy') >= countAt(budget, 'status.desiredHealthy'),
  },
  explain: ({ status }) => [`${status?.currentHealthy} pods are healthy, and it asks for ${status?.desiredHealthy}.`],
}) {}

const replicated = {
  ready: {
    when: 'every replica is available, and no other is left',
    test: (set: unknown) =>
      isObserved(set) &&
      ['replicas', 'availableReplicas'].every((key) => countAt(set, `status.${key}`) === countAt(set, 'spec.replicas')),
  },
  stuck: stuckOn('ReplicaFailure'),
};

export class ReplicaSet extends modelled(models.ReplicaSet, replicated) {
  async scale(replicas: number, options?: DeployOptions): Promise<void> {
    await this.update({ spec: { replicas } }, options);
  }
}

export class ReplicationController extends modelled(models.ReplicationController, replicated) {}

export class ResourceClaim extends modelled(models.ResourceClaim, {
  ready: { when: 'it is allocated', test: ({ status }) => status?.allocation !== undefined },
  explain: () => ['It is allocated only when a pod that uses it is scheduled.'],
}) {}

export class ResourceQuota extends modelled(models.ResourceQuota, {
  ready: {
    when: 'the limits in force are those of its spec',
    test: ({ spec, status }) => sameJson(spec?.hard ?? {}, status?.hard ?? {}),
  },
  explain: () => ['Its limits are not in force yet.'],
}) {}

export class ServiceCIDR extends modelled(models.ServiceCIDR, { ready: condition('Ready') }) {}

export class ValidatingAdmissionPolicy extends modelled(models.ValidatingAdmissionPolicy, {
  ready: { when: 'its expressions have been type-checked', test: ({ status }) => status?.typeChecking !== undefined },
}) {}

export class VolumeAttachment extends modelled(models.VolumeAttachment, {
  ready: { when: '`status.attached`', test: ({ status }) => status?.attached === true },
  stuck: { when: 'still an `attachError`', after: RETRY_SECONDS, test: ({ status }) => Boolean(status?.attachError) },
  explain: ({ status }) => [withCause('It is not attached', textAt(status, 'attachError.message'))],
}) {}
