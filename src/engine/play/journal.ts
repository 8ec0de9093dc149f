// What each host did within a block, kept for as long as the block's `rescue` may take it back.

import type { Problem } from '../../data/errors.ts';
import { str } from '../../data/python.ts';
import { isLiteral } from '../../playbook/load-context.ts';
import type { Block, Task } from '../../playbook/tree.ts';
import type { Catalog } from '../catalog.ts';
import type { TaskInfo } from '../events.ts';
import type { HostTask } from '../task/host-task.ts';
import type { Scope } from '../variables/scope.ts';
import { runnablesIn } from './walk.ts';

export interface JournalEntry {
  readonly task: TaskInfo;
  /** The module's own account of one object. Without it, the task changed something and did not say what. */
  readonly record: object | undefined;
  /**
   * Who did it, as a host in the `rescue` sees it. A survivor is a host that did not fail in the block.
   * `shared`: this host did it under `run_once`, and so for survivors too.
   */
  readonly by: 'this-host' | 'shared' | 'failed-host' | 'survivor';
}

interface StoredEntry extends Omit<JournalEntry, 'by'> {
  readonly host: string;
  readonly runsOnce: boolean;
}

export class Journal {
  readonly #outer: Journal | undefined;
  readonly #entries: StoredEntry[] = [];
  readonly #lastTasks = new Map<string, TaskInfo>();
  #survivors: ReadonlySet<string> = new Set();

  constructor(outer: Journal | undefined) {
    this.#outer = outer;
  }

  add(hostTask: HostTask, record?: object): void {
    const { task, host, place } = hostTask;
    // The items of a loop are named once.
    if (record || this.#lastTasks.get(host.name) !== task)
      this.#entries.push({ task, record, host: host.name, runsOnce: place.scope.runsOnce });
    this.#lastTasks.set(host.name, task);
    this.#outer?.add(hostTask, record);
  }

  close(survivors: readonly string[]): void {
    this.#survivors = new Set(survivors);
  }

  of(reader: string): readonly JournalEntry[] {
    const madeBy = ({ host, runsOnce }: StoredEntry): JournalEntry['by'] => {
      const isShared = runsOnce && this.#survivors.size > 0;
      if (host === reader) return isShared ? 'shared' : 'this-host';
      return isShared || this.#survivors.has(host) ? 'survivor' : 'failed-host';
    };
    return this.#entries.map((entry) => ({ task: entry.task, record: entry.record, by: madeBy(entry) }));
  }
}

/** A journal holds whole objects, so a block has one only if its `rescue` may have a task that reads it. */
export function journalFor({ rescue }: Block, scope: Scope, catalog: Catalog): Journal | undefined {
  const mayUndo = runnablesIn(rescue, scope).some(
    ({ step, scope: { collections } }) =>
      step.kind === 'include' || !isLiteral(step.action) || catalog.module(str(step.action.value), collections)?.undoes,
  );
  return mayUndo ? new Journal(scope.journal) : undefined;
}

export const outsideRescue = (module: string, { origin }: Task): Problem => ({
  code: 'structure',
  message: `\`${module}\` rolls back what a block did, so it must be in that block's \`rescue\``,
  origin,
});
