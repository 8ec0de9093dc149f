import { param } from '../declaring/parameters.ts';
import type * as models from '../models/medik8s.ts';
import { defineKind } from '../resource.ts';
import { countOrPercentage, exactlyOne, labelSelector, objectName, text, texts } from './shared/parameters.ts';
import { failedInPhase, phase } from './shared/states.ts';

const SECONDS: Readonly<Record<string, number>> = { h: 3600, m: 60, s: 1, ms: 1e-3, us: 1e-6, µs: 1e-6, ns: 1e-9 };

const duration = text.matching(/^(\d+(\.\d+)?(ns|us|µs|ms|s|m|h))+$/, 'a duration, such as 300s or 5m');
const secondsOf = (goDuration: string): number =>
  [...goDuration.matchAll(/([\d.]+)([^\d.]+)/g)].reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * (SECONDS[unit] ?? 0),
    0,
  );

const remediationTemplate = param.openObject({ apiVersion: text, kind: text, name: objectName, namespace: text });

export class NodeHealthCheck extends defineKind({
  apiVersion: 'remediation.medik8s.io/v1alpha1',
  kind: 'NodeHealthCheck',
  namespaced: false,
  model: param.model<models.NodeHealthCheck>(),
  parameters: {
    selector: labelSelector.required(),
    minHealthy: countOrPercentage,
    maxUnhealthy: countOrPercentage,
    unhealthyConditions: param.list(
      param.object({
        type: text.required(),
        status: param.oneOf('True', 'False', 'Unknown').required(),
        duration: duration.required(),
      }),
    ),
    remediationTemplate,
    escalatingRemediations: param.list(
      param.object({
        remediationTemplate: remediationTemplate.required(),
        order: param.integer().required(),
        timeout: duration.required(),
      }),
    ),
    pauseRequests: texts,
    healthyDelay: text,
    stormCooldownDuration: duration,
  },
  rules: {
    ...exactlyOne('minHealthy', 'maxUnhealthy'),
    ...exactlyOne('remediationTemplate', 'escalatingRemediations'),
    'each of `escalatingRemediations` needs an order of its own': ({ escalatingRemediations: steps = [] }) =>
      new Set(steps.map(({ order }) => order)).size === steps.length,
    'each of `escalatingRemediations` needs a timeout of at least 60s': ({ escalatingRemediations: steps = [] }) =>
      steps.every(({ timeout }) => secondsOf(timeout) >= 60),
  },
  readiness: { ready: phase('Enabled', 'Remediating'), failed: failedInPhase('Disabled') },
}) {}
