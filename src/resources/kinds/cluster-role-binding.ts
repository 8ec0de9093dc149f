import type { V1ClusterRoleBinding } from '@kubernetes/client-node';
import { type Body, fieldsOf, modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';

export class ClusterRoleBinding extends defineKind({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRoleBinding',
  namespaced: false,
  model: modelOf<V1ClusterRoleBinding>(),
  parametersAt: 'root',
  parameters: fieldsOf<Body<V1ClusterRoleBinding>>({ roleRef: 'required mapping', subjects: 'mappings' }),
}) {}
