import type { V1CustomResourceDefinition, V1CustomResourceDefinitionSpec } from '@kubernetes/client-node';
import { fieldsOf, modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';
import { condition, failedUnless } from './shared/states.ts';

export class CustomResourceDefinition extends defineKind({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  namespaced: false,
  model: modelOf<V1CustomResourceDefinition>(),
  parameters: fieldsOf<V1CustomResourceDefinitionSpec>({
    group: 'required string',
    names: 'required mapping',
    scope: 'required string',
    versions: 'required mappings',
    conversion: 'mapping',
    preserveUnknownFields: 'boolean',
  }),
  readiness: { ready: condition('Established'), failed: failedUnless('NamesAccepted') },
}) {}
