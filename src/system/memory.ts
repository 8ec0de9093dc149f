// Keeps a process under a memory limit by failing the run that grows, before the kernel ends all of them.
import { RunbookError } from '../data/errors.ts';
import { fitLimitsTo } from '../data/limits.ts';

/** Shares of the limit. The rest is for what one more slice allocates. */
const NEARLY_FULL = 0.7;
/** Node itself, its young generation and garbage take about twice what is in use. */
const MOST_IN_USE = 0.25;
/** So that a heap which is just under that share is not collected again after every slice. */
const WORTH_COLLECTING = 0.3;
/** A run that has added less than this is not the cause. */
const BLAMELESS = 0.01;

let limit: { readonly bytes: number; collectGarbage(): void } | undefined;

const v8 = () => process.getBuiltinModule('node:v8');

/** This is for the whole process, so only a command may call it. */
export function limitMemory(bytes: number): void {
  fitLimitsTo(bytes);
  v8().setFlagsFromString('--expose-gc');
  limit = { bytes, collectGarbage: process.getBuiltinModule('node:vm').runInNewContext('gc') };
}

export const isMemoryNearlyFull = (): boolean =>
  limit !== undefined && process.memoryUsage.rss() > NEARLY_FULL * limit.bytes;

export const tookTooMuchMemory = (subject: string): RunbookError =>
  new RunbookError('limit', `${subject} takes too much of the operator's memory`, {
    hint: '--memory-limit sets how much there is',
  });

/** The heap without its young generation, most of which is garbage. */
const heapBytes = (): number =>
  v8()
    .getHeapSpaceStatistics()
    .reduce((total, space) => total + (space.space_name === 'new_space' ? 0 : space.space_used_size), 0);

/** What one run has added to the heap while it had the thread to itself. */
export class MemoryAccount {
  #before = 0;
  #added = 0;

  beginSlice(): void {
    if (limit) this.#before = heapBytes();
  }

  /** Throws if memory is running out, and this run is a cause. */
  endSlice(): void {
    if (!limit) return;
    const { bytes } = limit;
    const after = heapBytes();
    this.#added += Math.max(0, after - this.#before);
    this.#before = after;
    if (this.#added < BLAMELESS * bytes || after < WORTH_COLLECTING * bytes || !isMemoryNearlyFull()) return;
    limit.collectGarbage();
    if (heapBytes() > MOST_IN_USE * bytes) throw tookTooMuchMemory('this run');
  }
}
