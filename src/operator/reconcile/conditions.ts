// `status.conditions` as ansible-operator writes them. Others read these, so every word is fixed.
import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';
import type { HostRecap } from '../../engine/events.ts';

type Conditions = readonly Json[];

interface Condition extends JsonObject {
  type: 'Running' | 'Successful' | 'Failure';
  status: 'True' | 'False';
}

const NO_TEXT = { reason: '', message: '' };

const find = (conditions: Conditions, type: string): JsonObject | undefined =>
  conditions.filter(isJsonObject).find((condition) => condition.type === type);

function withCondition(conditions: Conditions, condition: Condition): Conditions {
  const old = find(conditions, condition.type);
  const holds = old?.status === condition.status;
  if (holds && old.reason === condition.reason && condition.type !== 'Failure') return conditions;
  const lastTransitionTime = (holds && old.lastTransitionTime) || new Date().toISOString().replace(/\.\d+/, '');
  return [...conditions.filter((other) => other !== old), { ...condition, lastTransitionTime }];
}

function withdrawn(conditions: Conditions, type: Condition['type']): Conditions {
  const old = find(conditions, type);
  return old ? withCondition(conditions, { ...old, type, status: 'False' }) : conditions;
}

function resultOf(recap: Readonly<HostRecap> | undefined): JsonObject {
  const { ok = 0, changed = 0, skipped = 0, failed = 0 } = recap ?? {};
  return { ok, changed, skipped, failures: failed, completion: new Date().toISOString().replace('Z', '000+00:00') };
}

export const started = (conditions: Conditions): Conditions =>
  withCondition(withdrawn(conditions, 'Successful'), {
    type: 'Running',
    status: 'True',
    reason: 'Running',
    message: 'Running reconciliation',
  });

export function succeeded(conditions: Conditions, recap: Readonly<HostRecap> | undefined): Conditions {
  const success = { status: 'True', reason: 'Successful' } as const;
  const updates: Condition[] = [
    { type: 'Running', ...success, message: 'Awaiting next reconciliation', ansibleResult: resultOf(recap) },
    { type: 'Successful', ...success, message: 'Last reconciliation succeeded' },
    { type: 'Failure', status: 'False', ...NO_TEXT },
  ];
  return updates.reduce(withCondition, conditions);
}

export function failed(conditions: Conditions, message: string, recap?: Readonly<HostRecap>): Conditions {
  const updates: Condition[] = [
    { type: 'Failure', status: 'True', reason: 'Failed', message, ansibleResult: resultOf(recap) },
    { type: 'Successful', status: 'False', ...NO_TEXT },
  ];
  return updates.reduce(withCondition, withdrawn(conditions, 'Running'));
}
