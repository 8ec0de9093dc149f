import type { V1ConfigMap } from '@kubernetes/client-node';
import { type Body, fieldsOf, modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';

export class ConfigMap extends defineKind({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  namespaced: true,
  model: modelOf<V1ConfigMap>(),
  parametersAt: 'root',
  parameters: fieldsOf<Body<V1ConfigMap>>({ data: 'string map', binaryData: 'string map', immutable: 'boolean' }),
}) {}
