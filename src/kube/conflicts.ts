// Retrying a write that lost a race. Modules, wrappers and the operator all use this.

import { sleep } from '../system/cancellation.ts';
import { hasCause, isApiError } from './api-error.ts';

/** In milliseconds. Each is shortened at random, so that two rivals do not keep step. */
const PAUSES = [0, 0, 20, 20, 50, 100, 200, 400, 800];

/** Someone wrote between our read and our write. A dispute over who owns a field is not settled by trying again. */
const isConflict = (error: unknown): boolean =>
  isApiError(error, 409) && !hasCause(error.status, 'FieldManagerConflict');

/** Repeats a step that reads, decides and writes, while the write gets a 409, up to nine times. */
export async function retryOnConflict<Result>(step: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
  for (const pause of PAUSES) {
    try {
      return await step();
    } catch (error) {
      if (!isConflict(error)) throw error;
      await sleep(pause * (0.5 + Math.random() / 2), signal);
    }
  }
  return step();
}
