// How long an object waits after a failure, or after reconciles that keep changing the same field.
import type { Edit } from '../ownership/write-log.ts';

const FIRST_RETRY_MS = 5;
const LONGEST_RETRY_MS = 1_000_000;
/** Ten retries a second, after a burst of a hundred. */
const RETRY_SPACING_MS = 100;
const RETRY_BURST = 100;

/** As in controller-runtime: the longer of the object's own backoff and a token bucket that its kind shares. */
export class RateLimiter {
  /** When all retries so far would have been made, had they been evenly spaced. */
  #bookedUntil = Number.NEGATIVE_INFINITY;

  /** `failures` counts those in a row, from 1. */
  delayMs(failures: number, now = performance.now()): number {
    this.#bookedUntil = Math.max(this.#bookedUntil, now) + RETRY_SPACING_MS;
    const bucketMs = this.#bookedUntil - now - RETRY_BURST * RETRY_SPACING_MS;
    return Math.max(bucketMs, Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), LONGEST_RETRY_MS));
  }
}

/** Twice may be chance: a creation and a repair. */
const TOLERATED_PASSES = 2;
const FIRST_HOLD_MS = 1000;
const LONGEST_HOLD_MS = 300_000;

interface HotLoop extends Edit {
  readonly passes: number;
  readonly holdMs: number;
}

/** Notices a field that one object's runs change every time. */
export class HotLoopDetector {
  #streaks: ReadonlyMap<string, number> | undefined;

  reset(): void {
    this.#streaks = undefined;
  }

  record(edits: readonly Edit[]): HotLoop | undefined {
    const streaks = new Map<string, number>();
    let worst: HotLoop | undefined;
    for (const edit of edits) {
      const key = `${edit.object} ${edit.field}`;
      const passes = (this.#streaks?.get(key) ?? 0) + 1;
      streaks.set(key, passes);
      if (passes <= (worst?.passes ?? TOLERATED_PASSES)) continue;
      const holdMs = Math.min(FIRST_HOLD_MS * 2 ** (passes - TOLERATED_PASSES - 1), LONGEST_HOLD_MS);
      worst = { ...edit, passes, holdMs };
    }
    this.#streaks = streaks.size > 0 ? streaks : undefined;
    return worst;
  }
}
