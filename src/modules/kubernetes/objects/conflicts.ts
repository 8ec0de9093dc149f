import { setTimeout as sleep } from 'node:timers/promises';
import { type ApiError, isApiError } from '../../../kube/api-error.ts';
import { objectsAt } from '../../../resources/status.ts';
import { ObjectFailure } from './failure.ts';

/** In milliseconds. Each is shortened at random, so that two rivals do not keep step. */
const PAUSES = [0, 20, 50, 100, 200, 400, 800];

/** Someone wrote between our read and our write. A dispute over who owns a field is not settled by trying again. */
const lostRace = (error: unknown): error is ApiError =>
  isApiError(error, 409) &&
  !objectsAt(error.status, 'details.causes').some(({ reason }) => reason === 'FieldManagerConflict');

/** Repeats a step that reads, decides and writes, for as long as it loses races. */
export async function retryingConflicts<Answer>(signal: AbortSignal, step: () => Promise<Answer>): Promise<Answer> {
  for (const pause of PAUSES) {
    try {
      return await step();
    } catch (error) {
      if (!lostRace(error) && !(error instanceof ObjectFailure && lostRace(error.cause))) throw error;
      await sleep(pause * (0.5 + Math.random() / 2), undefined, { signal });
    }
  }
  return step();
}
