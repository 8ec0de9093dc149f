import type { DiscoveryV1EndpointPort, V1Endpoint, V1EndpointSlice } from '@kubernetes/client-node';
import { modelOf } from '../declaring/models.ts';
import { param } from '../declaring/parameters.ts';
import { defineKind } from '../resource.ts';

export class EndpointSlice extends defineKind({
  apiVersion: 'discovery.k8s.io/v1',
  kind: 'EndpointSlice',
  namespaced: true,
  model: modelOf<V1EndpointSlice>(),
  parametersAt: 'root',
  parameters: {
    addressType: param.oneOf('IPv4', 'IPv6', 'FQDN').required(),
    endpoints: param.list(modelOf<V1Endpoint>()),
    ports: param.list(modelOf<DiscoveryV1EndpointPort>()),
  },
}) {}
