// The contexts of the tree's listr2 tasks.
import type { ItemEvent, ResultEvent, TaskInfo } from '../../engine/events.ts';

/** One task on one host. */
export interface HostRun {
  readonly run: TaskRun;
  readonly items: ItemEvent[];
  result?: ResultEvent;
}

/** The results of one task so far. */
export class TaskRun {
  readonly task: TaskInfo;
  readonly hosts = new Map<string, HostRun>();
  readonly included = new Set<string>();
  readonly #startedAt = performance.now();
  /** listr2 has a state for failed and for skipped, but none for changed. */
  changed = false;

  constructor(task: TaskInfo) {
    this.task = task;
  }

  get elapsed(): number {
    return performance.now() - this.#startedAt;
  }

  /** Includes indent their tasks, but never so far that names have no room. */
  get level(): number {
    return 1 + Math.min(this.task.depth, 6);
  }

  /** False while it runs, and for ever if the run was interrupted in it. */
  get isComplete(): boolean {
    return this.hosts.size > 0 && [...this.hosts.values()].every(({ result }) => result);
  }

  host(name: string): HostRun {
    const host = this.hosts.get(name) ?? { run: this, items: [] };
    this.hosts.set(name, host);
    return host;
  }
}
