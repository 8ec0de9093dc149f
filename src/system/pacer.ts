// All runs share one thread with each other, with signal handlers, and with an operator's probes and Lease. A run that
// computes for long therefore does so in slices, and lets everything else go first.
import { setImmediate } from 'node:timers';
import { setImmediate as nextTurn, setTimeout as rest } from 'node:timers/promises';
import type { MaybePromise } from '../data/maybe.ts';
import { unlessAborted } from './cancellation.ts';
import { MemoryGuard } from './memory.ts';

const SLICE_MS = 10;
/** Once a turn of the event loop has taken this long, no run goes on in it. */
const LONGEST_TURN_MS = 100;
/** A run that has used more slices than this is a heavy one. */
const HEAVY_AFTER_SLICES = 20;
/** While light runs are at work, all heavy ones rest for this many times the length of each slice that they take. */
const REST_PER_SLICE = 6;
/** A light run that is waiting for the API server still counts as at work. */
const LIGHT_WORK_MS = 100;
const LONGEST_DELAY_MS = 1000;

/** Counts the turns of the event loop in which anything asked. */
let turn = 0;
let turnBegan: number | undefined;

function currentTurn(): number {
  if (turnBegan === undefined) {
    turnBegan = performance.now();
    setImmediate(() => {
      turnBegan = undefined;
      turn += 1;
    });
  }
  return turn;
}

interface Paused {
  readonly isHeavy: boolean;
  /** Its place in the queue. */
  readonly due: number;
  resume(): void;
}

const paused = new Set<Paused>();
let isResuming = false;
let lightWorkAt = Number.NEGATIVE_INFINITY;
let heavyRestsUntil = 0;

/** Resumes one run in each turn of the event loop. */
async function resumeAll(): Promise<void> {
  isResuming = true;
  for (await nextTurn(); paused.size > 0; await nextTurn()) {
    const now = performance.now();
    const isResting = now < heavyRestsUntil && now - lightWorkAt < LIGHT_WORK_MS;
    const [next] = [...paused].filter(({ isHeavy }) => !(isHeavy && isResting)).sort((a, b) => a.due - b.due);
    if (!next) await rest(1);
    else if (paused.delete(next)) next.resume();
  }
  isResuming = false;
}

/** Paces one run. */
export class Pacer {
  readonly #memory = new MemoryGuard();
  #turn = -1;
  #sliceBegan = 0;
  #slices = 0;

  /** Waits if the run has used up its slice. It throws if the signal has fired, or the run takes too much memory. */
  checkpoint(signal: AbortSignal | undefined): MaybePromise<void> {
    if (this.#turn !== currentTurn()) {
      this.#beginSlice();
      this.#memory.check();
    }
    const now = performance.now();
    const isUsedUp = now - this.#sliceBegan >= SLICE_MS;
    if (!isUsedUp && now - (turnBegan ?? now) < LONGEST_TURN_MS) return;
    signal?.throwIfAborted();
    if (isUsedUp) this.#endSlice(now);
    // A run that has had less goes first, but none waits for ever.
    const due = now + Math.min(this.#slices * SLICE_MS, LONGEST_DELAY_MS);
    const resumed = new Promise<void>((resume) => paused.add({ isHeavy: this.#isHeavy, due, resume }));
    if (!isResuming) void resumeAll();
    return unlessAborted(resumed, signal).then(() => this.#beginSlice());
  }

  get #isHeavy(): boolean {
    return this.#slices > HEAVY_AFTER_SLICES;
  }

  #endSlice(now: number): void {
    this.#memory.check();
    this.#slices += 1;
    if (this.#isHeavy) heavyRestsUntil = now + REST_PER_SLICE * (now - this.#sliceBegan);
  }

  #beginSlice(): void {
    this.#turn = currentTurn();
    this.#sliceBegan = performance.now();
    if (!this.#isHeavy) lightWorkAt = this.#sliceBegan;
  }
}
