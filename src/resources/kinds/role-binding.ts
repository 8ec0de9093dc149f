import type { V1RoleBinding } from '@kubernetes/client-node';
import { type Body, fieldsOf, modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';

export class RoleBinding extends defineKind({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'RoleBinding',
  namespaced: true,
  model: modelOf<V1RoleBinding>(),
  parametersAt: 'root',
  parameters: fieldsOf<Body<V1RoleBinding>>({ roleRef: 'required mapping', subjects: 'mappings' }),
}) {}
