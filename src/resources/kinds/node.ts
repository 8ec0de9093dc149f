import type { V1Node, V1NodeSpec } from '@kubernetes/client-node';
import { fieldsOf, modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';
import { condition } from './shared/states.ts';

export class Node extends defineKind({
  apiVersion: 'v1',
  kind: 'Node',
  namespaced: false,
  model: modelOf<V1Node>(),
  parameters: fieldsOf<V1NodeSpec>({
    taints: 'mappings',
    unschedulable: 'boolean',
    configSource: 'mapping',
    externalID: 'string',
    podCIDR: 'string',
    podCIDRs: 'strings',
    providerID: 'string',
  }),
  readiness: { ready: condition('Ready') },
}) {}
