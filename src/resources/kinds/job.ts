import type { V1Job, V1JobSpec } from '@kubernetes/client-node';
import { fieldsOf, modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';
import { condition, failedOn } from './shared/states.ts';

export class Job extends defineKind({
  apiVersion: 'batch/v1',
  kind: 'Job',
  namespaced: true,
  model: modelOf<V1Job>(),
  parameters: fieldsOf<V1JobSpec>({
    template: 'required mapping',
    activeDeadlineSeconds: 'integer',
    backoffLimit: 'integer',
    backoffLimitPerIndex: 'integer',
    completionMode: 'string',
    completions: 'integer',
    managedBy: 'string',
    manualSelector: 'boolean',
    maxFailedIndexes: 'integer',
    parallelism: 'integer',
    podFailurePolicy: 'mapping',
    podReplacementPolicy: 'string',
    selector: 'mapping',
    successPolicy: 'mapping',
    suspend: 'boolean',
    ttlSecondsAfterFinished: 'integer',
  }),
  readiness: { ready: condition('Complete'), failed: { ...failedOn('Failed'), final: true } },
}) {}
