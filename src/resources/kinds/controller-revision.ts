import type { V1ControllerRevision } from '@kubernetes/client-node';
import { modelOf } from '../declaring/models.ts';
import { param } from '../declaring/parameters.ts';
import { defineKind, Resource } from '../resource.ts';
import { count } from './shared/parameters.ts';

export class ControllerRevision extends defineKind({
  apiVersion: 'apps/v1',
  kind: 'ControllerRevision',
  namespaced: true,
  model: modelOf<V1ControllerRevision>(),
  parametersAt: 'root',
  parameters: {
    revision: count.required(),
    /** The state to keep: an object, or a wrapper for its manifest. */
    data: param
      .model<object>()
      .required()
      .encoded((data) => (data instanceof Resource ? data.toManifest() : data)),
  },
}) {}
