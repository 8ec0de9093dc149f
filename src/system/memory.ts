// Keeps a process under a memory limit by failing the run that grows, before the kernel ends all of them.
import { RunbookError } from '../data/errors.ts';
import { fitLimitsTo } from '../data/limits.ts';

// Shares of the limit.
/** The whole process is nearly full here. The rest is for what one more slice allocates. */
const PROCESS_SHARE = 0.75;
/** The most that live values may take. Node itself and garbage take about twice as much again, and a plugin needs room too. */
const LIVE_SHARE = 0.25;
/** Higher, so that a heap which is just under that share is not collected again after every slice. */
const COLLECTING_SHARE = 0.3;
/** A run that has seen the heap grow by less is not the cause. */
const GROWTH_SHARE = 0.1;

let limit: { readonly bytes: number; collectGarbage(): void } | undefined;

const v8 = () => process.getBuiltinModule('node:v8');

/** This is for the whole process, so only a command may call it. */
export function limitMemory(bytes: number): void {
  fitLimitsTo(bytes);
  v8().setFlagsFromString('--expose-gc');
  limit = { bytes, collectGarbage: process.getBuiltinModule('node:vm').runInNewContext('gc') };
}

export const isMemoryNearlyFull = (): boolean =>
  limit !== undefined && process.memoryUsage.rss() > PROCESS_SHARE * limit.bytes;

export const tookTooMuchMemory = (subject: string): RunbookError =>
  new RunbookError('limit', `${subject} takes too much of the operator's memory`, {
    hint: '--memory-limit sets how much there is',
  });

function heapBytes(): number {
  const { used_heap_size, external_memory } = v8().getHeapStatistics();
  return used_heap_size + external_memory;
}

/** Watches the heap on behalf of one run. The run that fills it is looked at most often, and so is the first to fail. */
export class MemoryGuard {
  #least = Infinity;

  /** Throws if memory is running out, and the heap has grown much since this run began. */
  check(): void {
    if (!limit) return;
    const { bytes } = limit;
    const used = heapBytes();
    this.#least = Math.min(this.#least, used);
    if (used - this.#least < GROWTH_SHARE * bytes || used < COLLECTING_SHARE * bytes || !isMemoryNearlyFull()) return;
    limit.collectGarbage();
    const live = heapBytes();
    this.#least = Math.min(this.#least, live);
    if (live > LIVE_SHARE * bytes) throw tookTooMuchMemory('this run');
  }
}
