import { param } from '../declaring/parameters.ts';
import type * as models from '../models/forklift.ts';
import { defineKind } from '../resource.ts';
import { reference, text } from './shared/parameters.ts';
import { condition, FORKLIFT_TIMEOUT, forkliftBlocker } from './shared/states.ts';

export class Host extends defineKind({
  apiVersion: 'forklift.konveyor.io/v1beta1',
  kind: 'Host',
  namespaced: true,
  model: param.model<models.Host>(),
  parameters: {
    hostId: text.at('spec.id'),
    /** The host's name in the provider's inventory. */
    hostName: text.at('spec.name'),
    ipAddress: text.required(),
    provider: reference.required(),
    /** The default is `<name>-secret`. */
    secret: reference.default(({ name }) => ({ name: `${name}-secret` })),
    type: text,
  },
  readiness: { timeout: FORKLIFT_TIMEOUT, ready: condition('Ready'), failed: forkliftBlocker },
}) {}
