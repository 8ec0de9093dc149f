import type { CoreV1EndpointPort, V1EndpointAddress, V1Endpoints } from '@kubernetes/client-node';
import { modelOf } from '../declaring/models.ts';
import { param, type ValuesOf } from '../declaring/parameters.ts';
import { defineKind } from '../resource.ts';
import { countGiven } from './shared/parameters.ts';

const addresses = param.list(modelOf<V1EndpointAddress>()).at(null);
const subset = { addresses, notReadyAddresses: addresses, ports: param.list(modelOf<CoreV1EndpointPort>()).at(null) };

function ownSubset({ addresses, notReadyAddresses, ports }: ValuesOf<typeof subset>) {
  return countGiven(addresses, notReadyAddresses, ports) > 0 ? [{ addresses, notReadyAddresses, ports }] : undefined;
}

export class Endpoints extends defineKind({
  apiVersion: 'v1',
  kind: 'Endpoints',
  namespaced: true,
  model: modelOf<V1Endpoints>(),
  parametersAt: 'root',
  parameters: { ...subset, subsets: param.list(param.object(subset)) },
  rules: {
    '`subsets` excludes `addresses`, `notReadyAddresses` and `ports`': (given) => !given.subsets || !ownSubset(given),
    'a subset needs `addresses` or `notReadyAddresses`': (given) =>
      (given.subsets ?? ownSubset(given) ?? []).every((one) => one.addresses?.length || one.notReadyAddresses?.length),
  },
  derive: (given) => ({ subsets: ownSubset(given) }),
}) {}
