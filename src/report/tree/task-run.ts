// The contexts of the tree's listr2 tasks.
import type { ItemEvent, ResultEvent, RunEvent, TaskInfo } from '../../engine/events.ts';

export type HostEvent = Extract<RunEvent, { host: string }>;

/** One task on one host. */
export interface HostRun {
  readonly run: TaskRun;
  readonly items: ItemEvent[];
  latest: HostEvent;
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

  record(event: HostEvent): void {
    const host: HostRun = this.hosts.get(event.host) ?? { run: this, items: [], latest: event };
    this.hosts.set(event.host, host);
    host.latest = event;
    if (event.type === 'item') host.items.push(event);
    if (event.type === 'result') host.result = event;
  }
}
