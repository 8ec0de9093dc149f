// Holds a loop's failures until its result says whether they were ignored or rescued.

import type { Problem } from '../data/errors.ts';
import type { ResultEvent, RunEvent } from '../engine/events.ts';
import { failureOf, labelOf } from './result.ts';

/** A loop in which everything fails would otherwise fill the memory, and the page. */
const MOST_FAILURES = 10;

export interface TaskOutcome {
  readonly event: ResultEvent;
  /** One for each failed item, up to a limit. Empty unless the task failed. */
  readonly failures: readonly Problem[];
}

export class FailureCollector {
  readonly #ofItems = new Map<string, Problem[]>();

  /** Undefined unless the event ends a task on a host. */
  add(event: RunEvent): TaskOutcome | undefined {
    if (event.type !== 'item' && event.type !== 'result') return undefined;
    if (event.status !== 'failed') return event.type === 'result' ? { event, failures: [] } : undefined;
    const key = `${event.task.id} ${event.host}`;
    const ofItems = this.#ofItems.get(key) ?? [];
    const failure = failureOf(event);
    if (event.type === 'result') {
      this.#ofItems.delete(key);
      return { event, failures: ofItems.length > 0 ? ofItems : [failure] };
    }
    if (ofItems.length < MOST_FAILURES)
      ofItems.push({ ...failure, message: `(item=${labelOf(event)}) ${failure.message}` });
    this.#ofItems.set(key, ofItems);
    return undefined;
  }
}
