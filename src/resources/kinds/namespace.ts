import type { V1Namespace } from '@kubernetes/client-node';
import { modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';
import { texts } from './shared/parameters.ts';
import { phase } from './shared/states.ts';

export class Namespace extends defineKind({
  apiVersion: 'v1',
  kind: 'Namespace',
  namespaced: false,
  model: modelOf<V1Namespace>(),
  parametersAt: 'root',
  parameters: { finalizers: texts.at('spec.finalizers') },
  readiness: { ready: phase('Active') },
}) {}
