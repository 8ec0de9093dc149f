import type { V1CSIStorageCapacity } from '@kubernetes/client-node';
import { modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';
import { labelSelector, text } from './shared/parameters.ts';

export class CSIStorageCapacity extends defineKind({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'CSIStorageCapacity',
  namespaced: true,
  model: modelOf<V1CSIStorageCapacity>(),
  parametersAt: 'root',
  parameters: {
    storageClassName: text.required(),
    capacity: text,
    maximumVolumeSize: text,
    nodeTopology: labelSelector,
  },
}) {}
