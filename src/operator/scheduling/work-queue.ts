// One queue for all kinds. A job waits at most once, and runs at most once at a time.

/** Most urgent first. */
const PRIORITIES = ['edit', 'repair', 'resync'] as const;
export type Priority = (typeof PRIORITIES)[number];

export const isAhead = (one: Priority, other: Priority): boolean => PRIORITIES.indexOf(one) < PRIORITIES.indexOf(other);

/** How many jobs of one kind may run at once. */
export interface ConcurrencyLimit {
  readonly limit: number;
}

export interface Job {
  readonly kindContext: ConcurrencyLimit;
  /** Must not reject. */
  run(): Promise<void>;
}

export class WorkQueue {
  readonly #limit: number;
  readonly #waiting: Readonly<Record<Priority, Set<Job>>> = { edit: new Set(), repair: new Set(), resync: new Set() };
  readonly #running = new Map<Job, Promise<void>>();
  #isOpen = false;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** A job that is waiting keeps its place, unless this priority is higher. One that is running will run again. */
  add(job: Job, priority: Priority): void {
    const current = PRIORITIES.find((level) => this.#waiting[level].has(job));
    if (current && !isAhead(priority, current)) return;
    this.remove(job);
    this.#waiting[priority].add(job);
    this.#dispatch();
  }

  remove(job: Job): void {
    for (const level of PRIORITIES) this.#waiting[level].delete(job);
  }

  /** Until this is called, jobs are queued and none starts. */
  open(): void {
    this.#isOpen = true;
    this.#dispatch();
  }

  /** Starts no more jobs, and resolves when those that are running have ended. */
  async close(): Promise<void> {
    this.#isOpen = false;
    await Promise.all(this.#running.values());
  }

  #dispatch(): void {
    while (this.#isOpen && this.#running.size < this.#limit) {
      const job = this.#next();
      if (!job) return;
      this.remove(job);
      // The job begins only once it counts as running, since it may add itself again.
      const work = Promise.resolve().then(() => job.run());
      this.#running.set(
        job,
        work.finally(() => {
          this.#running.delete(job);
          this.#dispatch();
        }),
      );
    }
  }

  #next(): Job | undefined {
    const load = new Map<ConcurrencyLimit, number>();
    for (const { kindContext } of this.#running.keys()) load.set(kindContext, (load.get(kindContext) ?? 0) + 1);
    for (const level of PRIORITIES) {
      for (const job of this.#waiting[level]) {
        if (!this.#running.has(job) && (load.get(job.kindContext) ?? 0) < job.kindContext.limit) return job;
      }
    }
    return undefined;
  }
}
