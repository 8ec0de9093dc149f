import type { V1Service, V1ServiceSpec } from '@kubernetes/client-node';
import { fieldsOf, modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';

export class Service extends defineKind({
  apiVersion: 'v1',
  kind: 'Service',
  namespaced: true,
  model: modelOf<V1Service>(),
  parameters: fieldsOf<V1ServiceSpec>({
    type: 'string',
    selector: 'string map',
    ports: 'mappings',
    allocateLoadBalancerNodePorts: 'boolean',
    clusterIP: 'string',
    clusterIPs: 'strings',
    externalIPs: 'strings',
    externalName: 'string',
    externalTrafficPolicy: 'string',
    healthCheckNodePort: 'integer',
    internalTrafficPolicy: 'string',
    ipFamilies: 'strings',
    ipFamilyPolicy: 'string',
    loadBalancerClass: 'string',
    loadBalancerIP: 'string',
    loadBalancerSourceRanges: 'strings',
    publishNotReadyAddresses: 'boolean',
    sessionAffinity: 'string',
    sessionAffinityConfig: 'mapping',
    trafficDistribution: 'string',
  }),
  readiness: {
    ready: {
      when: 'it has an address, if it is a LoadBalancer',
      test: ({ spec, status }) => spec?.type !== 'LoadBalancer' || Boolean(status?.loadBalancer?.ingress?.length),
    },
    explain: () => ['No load balancer has given it an address.'],
  },
}) {}
