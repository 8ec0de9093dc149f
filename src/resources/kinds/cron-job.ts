import type { V1CronJob, V1JobTemplateSpec } from '@kubernetes/client-node';
import { modelOf } from '../declaring/models.ts';
import { param } from '../declaring/parameters.ts';
import { defineKind } from '../resource.ts';
import { count, text } from './shared/parameters.ts';

export class CronJob extends defineKind({
  apiVersion: 'batch/v1',
  kind: 'CronJob',
  namespaced: true,
  model: modelOf<V1CronJob>(),
  parameters: {
    schedule: text.required(),
    jobTemplate: modelOf<V1JobTemplateSpec>().required(),
    timeZone: text,
    concurrencyPolicy: param.oneOf('Allow', 'Forbid', 'Replace'),
    startingDeadlineSeconds: count,
    suspend: param.boolean(),
    /** The server's default is 3. */
    successfulJobsHistoryLimit: count,
    /** The server's default is 1. */
    failedJobsHistoryLimit: count,
  },
}) {}
