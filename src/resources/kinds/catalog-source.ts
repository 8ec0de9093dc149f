import { param } from '../declaring/parameters.ts';
import type * as models from '../models/olm.ts';
import { defineKind } from '../resource.ts';
import { textAt, withCause } from '../status.ts';
import { text, texts } from './shared/parameters.ts';

export class CatalogSource extends defineKind({
  apiVersion: 'operators.coreos.com/v1alpha1',
  kind: 'CatalogSource',
  namespaced: true,
  model: param.model<models.CatalogSource>(),
  parameters: {
    sourceType: param.oneOf('grpc', 'configmap', 'internal').required(),
    /** Wins over `address`. */
    image: text,
    address: text,
    configMap: text,
    displayName: text,
    publisher: text,
    /** A duration, such as `30m`. */
    pollInterval: text.at('spec.updateStrategy.registryPoll.interval'),
    description: text,
    grpcPodConfig: param.model(),
    icon: param.object({ base64data: text.required(), mediatype: text.required() }),
    priority: param.integer(),
    secrets: texts,
    updateStrategy: param.model(),
  },
  rules: {
    'a grpc source needs `image` or `address`': (given) =>
      given.sourceType !== 'grpc' || Boolean(given.image || given.address),
    'a configmap or internal source needs `configMap`': (given) =>
      given.sourceType === 'grpc' || Boolean(given.configMap),
  },
  readiness: {
    ready: { when: 'its connection is READY', test: (source) => connectionOf(source) === 'READY' },
    failed: {
      when: '`status.reason` is SpecInvalidError',
      cause: ({ status }) =>
        textAt(status, 'reason') === 'SpecInvalidError'
          ? withCause('SpecInvalidError', textAt(status, 'message'))
          : undefined,
    },
    explain: (source) => [`The state of its connection is ${connectionOf(source) ?? 'not known yet'}.`],
  },
}) {}

const connectionOf = (source: unknown) => textAt(source, 'status.connectionState.lastObservedState');
