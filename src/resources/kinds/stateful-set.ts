import type { V1StatefulSet, V1StatefulSetSpec } from '@kubernetes/client-node';
import { fieldsOf, modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';
import { countAt, isObserved } from './shared/states.ts';

export class StatefulSet extends defineKind({
  apiVersion: 'apps/v1',
  kind: 'StatefulSet',
  namespaced: true,
  model: modelOf<V1StatefulSet>(),
  parameters: fieldsOf<V1StatefulSetSpec>({
    selector: 'required mapping',
    template: 'required mapping',
    replicas: 'integer',
    serviceName: 'string',
    minReadySeconds: 'integer',
    ordinals: 'mapping',
    persistentVolumeClaimRetentionPolicy: 'mapping',
    podManagementPolicy: 'string',
    revisionHistoryLimit: 'integer',
    updateStrategy: 'mapping',
    volumeClaimTemplates: 'mappings',
  }),
  readiness: {
    ready: {
      when: 'every replica is ready, and updated as far as the strategy asks',
      test(set) {
        const { replicas = 1, updateStrategy } = set.spec ?? {};
        const spared = updateStrategy?.type === 'OnDelete' ? replicas : (updateStrategy?.rollingUpdate?.partition ?? 0);
        return (
          isObserved(set) &&
          countAt(set, 'status.replicas') === replicas &&
          countAt(set, 'status.readyReplicas') === replicas &&
          countAt(set, 'status.updatedReplicas') >= replicas - spared
        );
      },
    },
  },
}) {}
