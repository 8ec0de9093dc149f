import type { V1PersistentVolumeClaim, V1PersistentVolumeClaimSpec } from '@kubernetes/client-node';
import { fieldsOf, modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';
import { failedInPhase, phase } from './shared/states.ts';

export class PersistentVolumeClaim extends defineKind({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  namespaced: true,
  model: modelOf<V1PersistentVolumeClaim>(),
  parameters: fieldsOf<V1PersistentVolumeClaimSpec>({
    accessModes: 'strings',
    resources: 'mapping',
    storageClassName: 'string',
    dataSource: 'mapping',
    dataSourceRef: 'mapping',
    selector: 'mapping',
    volumeAttributesClassName: 'string',
    volumeMode: 'string',
    volumeName: 'string',
  }),
  readiness: { ready: phase('Bound'), failed: failedInPhase('Lost') },
}) {}
