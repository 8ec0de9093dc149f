// Runs a regular expression. V8's engine backtracks, can take years, and cannot be paused. So a search that may be slow
// gets a few milliseconds on this thread, and then starts again on another.
import { hash } from 'node:crypto';
import { type Context, createContext, Script } from 'node:vm';
import pLimit from 'p-limit';
import { RunbookError, systemCodeOf } from '../../data/errors.ts';
import { LIMITS } from '../../data/limits.ts';
import type { MaybePromise } from '../../data/maybe.ts';
import { unlessAborted, withTimeout } from '../../system/cancellation.ts';
import { answerOfThread } from '../../system/threads.ts';
import { type Search, spansOf } from './spans.ts';

const MAIN_THREAD_MS = 30;

/** One thread each, so that endless searches neither take every core nor hold up those that are merely long. */
const LANES = [
  { limitMs: 300, queue: pLimit(1) },
  { limitMs: LIMITS.regexSeconds * 1000, queue: pLimit(1) },
];

/** An operator retries a failed reconcile at once, and would spend the limit on the same search each time. */
const timedOutSearches = new Set<string>();
const REMEMBERED_MS = 300_000;

let timed: { readonly script: Script; readonly context: Context } | undefined;

/** Gives what `spansOf` gives. */
export function runSearch(search: Search, signal: AbortSignal | undefined): MaybePromise<number[]> {
  timed ??= { script: new Script('run()'), context: createContext() };
  timed.context.run = () => spansOf(search);
  try {
    return timed.script.runInContext(timed.context, { timeout: MAIN_THREAD_MS });
  } catch (error) {
    if (systemCodeOf(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    return unlessAborted(runInLanes(search, signal), signal);
  } finally {
    timed.context.run = undefined;
  }
}

async function runInLanes(search: Search, signal: AbortSignal | undefined): Promise<number[]> {
  const key = hash('sha256', JSON.stringify([String(search.regex), search.most, search.texts]));
  for (const lane of LANES) {
    if (timedOutSearches.has(key)) break;
    const spans = await lane.queue(async () => {
      if (timedOutSearches.has(key)) return undefined;
      const found = await runOnThread(search, lane.limitMs, signal);
      if (!found && lane === LANES.at(-1)) {
        timedOutSearches.add(key);
        setTimeout(() => timedOutSearches.delete(key), REMEMBERED_MS).unref();
      }
      return found;
    });
    if (spans) return spans;
  }
  throw tookTooLong();
}

/** Undefined if the time ran out. */
async function runOnThread(search: Search, limitMs: number, outer: AbortSignal | undefined) {
  const { signal, cancel } = withTimeout(outer, limitMs, tookTooLong);
  try {
    return await answerOfThread<number[]>('search', search, signal);
  } catch (error) {
    if (signal.aborted && !outer?.aborted) return undefined;
    throw error;
  } finally {
    cancel();
  }
}

const tookTooLong = (): RunbookError =>
  new RunbookError('limit', `a regular expression ran past the limit of ${LIMITS.regexSeconds} seconds`, {
    hint: 'a repeat inside a repeat, as in `(a+)+`, can try every way to split the text',
  });
