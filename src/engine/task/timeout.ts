// The `timeout` keyword. Ansible gives that time to the module alone. Here a task's conditions and arguments get it too.
import { RunbookError, unlessBug } from '../../data/errors.ts';
import { startTimer } from '../../system/cancellation.ts';
import type { Templar } from '../../template/api.ts';
import { amountOf, settingOf } from '../variables/keywords.ts';
import type { Place } from '../variables/place.ts';

export class TaskTimeout extends RunbookError {
  readonly period: number;

  constructor(period: number) {
    super('timeout', `Timed out after ${period} second(s).`);
    this.period = period;
  }
}

/** In seconds. 0 is no limit. */
export const timeoutAt = async ({ run, scope }: Place, templar: Templar): Promise<number> =>
  (await settingOf(scope, 'timeout', amountOf, templar)) ?? run.project.config.taskTimeout;

/** Stops templates that compute for longer than the task's timeout. What lookups spend waiting does not count. */
export function computeInTime<T>(
  place: Place,
  templar: Templar,
  compute: (limited: Templar) => Promise<T>,
): Promise<T> {
  const hasLimit = place.scope.settings.has('timeout') || place.run.project.config.taskTimeout > 0;
  return hasLimit ? computeWithLimit(place, templar, compute) : compute(templar);
}

async function computeWithLimit<T>(place: Place, templar: Templar, compute: (limited: Templar) => Promise<T>) {
  // A task that is skipped need not have a valid timeout.
  const seconds = (await timeoutAt(place, templar).catch(unlessBug)) ?? 0;
  if (seconds <= 0) return compute(templar);
  const { signal, clock } = place.run;
  const limit = new AbortController();
  const deadline = clock.now() + seconds * 1000;
  let timer: NodeJS.Timeout | undefined;
  const look = (): void => {
    if (clock.now() >= deadline) limit.abort();
    else timer = startTimer(deadline - clock.now(), look);
  };
  look();
  try {
    return await compute(templar.until(AbortSignal.any([signal, limit.signal])));
  } catch (error) {
    throw limit.signal.aborted ? new TaskTimeout(seconds) : error;
  } finally {
    clearTimeout(timer);
  }
}
