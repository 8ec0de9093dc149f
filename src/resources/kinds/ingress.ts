import type { V1Ingress, V1IngressSpec } from '@kubernetes/client-node';
import { fieldsOf, modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';

export class Ingress extends defineKind({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  namespaced: true,
  model: modelOf<V1Ingress>(),
  parameters: fieldsOf<V1IngressSpec>({
    rules: 'mappings',
    tls: 'mappings',
    ingressClassName: 'string',
    defaultBackend: 'mapping',
  }),
  readiness: {
    ready: { when: 'it has an address', test: ({ status }) => Boolean(status?.loadBalancer?.ingress?.length) },
    explain: () => ['No ingress controller has given it an address.'],
  },
}) {}
