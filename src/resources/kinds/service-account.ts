import type { V1ServiceAccount } from '@kubernetes/client-node';
import { type Body, fieldsOf, modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';

export class ServiceAccount extends defineKind({
  apiVersion: 'v1',
  kind: 'ServiceAccount',
  namespaced: true,
  model: modelOf<V1ServiceAccount>(),
  parametersAt: 'root',
  parameters: fieldsOf<Body<V1ServiceAccount>>({
    automountServiceAccountToken: 'boolean',
    imagePullSecrets: 'mappings',
    secrets: 'mappings',
  }),
}) {}
