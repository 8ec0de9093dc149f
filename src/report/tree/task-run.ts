import type { ItemEvent, ResultEvent, TaskInfo } from '../../engine/events.ts';

export interface HostRun {
  readonly items: ItemEvent[];
  /** What it is doing or waiting for just now. */
  activity?: string | undefined;
  result?: ResultEvent;
}

/** What has been heard of one task. */
export class TaskRun {
  readonly task: TaskInfo;
  readonly hosts = new Map<string, HostRun>();
  readonly included = new Set<string>();
  readonly #startedAt = performance.now();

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
    const host = this.hosts.get(name) ?? { items: [] };
    this.hosts.set(name, host);
    return host;
  }
}
