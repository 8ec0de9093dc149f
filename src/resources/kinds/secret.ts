import type { V1Secret } from '@kubernetes/client-node';
import { type Body, fieldsOf, modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';

export class Secret extends defineKind({
  apiVersion: 'v1',
  kind: 'Secret',
  namespaced: true,
  model: modelOf<V1Secret>(),
  parametersAt: 'root',
  parameters: fieldsOf<Body<V1Secret>>({
    type: 'string',
    stringData: 'string map',
    data: 'string map',
    immutable: 'boolean',
  }),
}) {}
