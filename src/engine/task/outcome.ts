import { messageWithHint, type Problem, RunbookError } from '../../data/errors.ts';
import { literalValue, type SourceNode } from '../../data/node.ts';
import { type LooseObject, toValue } from '../../data/plain.ts';
import { isTruthy } from '../../data/python.ts';
import type { Dict, Key } from '../../data/value.ts';
import { explained } from '../../system/errors.ts';
import type { Status } from '../events.ts';
import type { Effect } from '../module.ts';
import { TaskTimeout } from './timeout.ts';

/** The result of one task, or of one item of its loop, on one host, and what the engine is to do with it. */
export interface Outcome {
  readonly result: Dict;
  readonly effects: readonly Effect[];
  /** The keys of a `set-facts` effect that were made from authors' text alone. */
  readonly trusted?: ReadonlySet<Key> | undefined;
  readonly problem?: Problem | undefined;
  /** What may be said of a failure under `no_log`. */
  readonly summary?: string | undefined;
  /** `failed_when` and `until` do not apply to it. */
  readonly isFinal?: boolean | undefined;
  readonly isUnreachable?: boolean | undefined;
}

export const outcomeOf = (result: LooseObject): Outcome => ({ result: toValue(result), effects: [] });

export const has = (result: Dict, flag: string): boolean => isTruthy(result.get(flag) ?? null);

/** `failed_when` decides, even for a result that ran out of retries and says `failed`. */
export const isFailure = (result: Dict): boolean =>
  has(result, result.has('failed_when_result') ? 'failed_when_result' : 'failed');

export function statusOf({ result, isUnreachable }: Outcome): Status {
  if (isUnreachable || isFailure(result)) return 'failed';
  if (has(result, 'skipped')) return 'skipped';
  return has(result, 'changed') ? 'changed' : 'ok';
}

export const amend = (outcome: Outcome, changes: LooseObject): Outcome => ({
  ...outcome,
  result: new Map([...outcome.result, ...toValue(changes)]),
});

export const skippedBy = (condition: SourceNode): Outcome =>
  outcomeOf({
    changed: false,
    skipped: true,
    skip_reason: 'Conditional result was False',
    false_condition: literalValue(condition),
  });

export function failureOf(problem: Problem, ...others: readonly Problem[]): Outcome {
  const msg = [problem, ...others].map(messageWithHint).join('; ');
  const whole = others.length === 0 ? problem : { code: problem.code, origin: problem.origin, message: msg };
  return { ...outcomeOf({ failed: true, msg, changed: false }), problem: whole };
}

export const timedOut = (error: TaskTimeout): Outcome => ({
  ...amend(failureOf(error), { timedout: { period: error.period } }),
  isFinal: true,
});

/** What is wrong with the playbook or the world fails its task. A cancellation or a bug passes on, and ends the run. */
export function failureFrom(thrown: unknown, signal: AbortSignal): Outcome {
  signal.throwIfAborted();
  const error = explained(thrown);
  if (error instanceof TaskTimeout) return timedOut(error);
  if (error instanceof RunbookError) return failureOf(error);
  throw error;
}
