import type { V1DaemonSet, V1DaemonSetSpec } from '@kubernetes/client-node';
import { fieldsOf, modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';
import { countAt, isObserved } from './shared/states.ts';

export class DaemonSet extends defineKind({
  apiVersion: 'apps/v1',
  kind: 'DaemonSet',
  namespaced: true,
  model: modelOf<V1DaemonSet>(),
  parameters: fieldsOf<V1DaemonSetSpec>({
    selector: 'required mapping',
    template: 'required mapping',
    minReadySeconds: 'integer',
    revisionHistoryLimit: 'integer',
    updateStrategy: 'mapping',
  }),
  readiness: {
    ready: {
      when: 'every pod is available and, unless the strategy is OnDelete, updated',
      test(set) {
        const hasAll = (key: string) => countAt(set.status, key) >= countAt(set.status, 'desiredNumberScheduled');
        const isUpdated = set.spec?.updateStrategy?.type === 'OnDelete' || hasAll('updatedNumberScheduled');
        return isObserved(set) && isUpdated && hasAll('numberAvailable');
      },
    },
  },
}) {}
