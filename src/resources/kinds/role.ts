import type { V1Role } from '@kubernetes/client-node';
import { type Body, fieldsOf, modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';

export class Role extends defineKind({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'Role',
  namespaced: true,
  model: modelOf<V1Role>(),
  parametersAt: 'root',
  parameters: fieldsOf<Body<V1Role>>({ rules: 'mappings' }),
}) {}
