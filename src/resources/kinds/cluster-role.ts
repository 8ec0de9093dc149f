import type { V1ClusterRole } from '@kubernetes/client-node';
import { type Body, fieldsOf, modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';

export class ClusterRole extends defineKind({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  namespaced: false,
  model: modelOf<V1ClusterRole>(),
  parametersAt: 'root',
  parameters: fieldsOf<Body<V1ClusterRole>>({ rules: 'mappings', aggregationRule: 'mapping' }),
}) {}
