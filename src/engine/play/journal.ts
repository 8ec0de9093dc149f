// What each host did within a block, kept for as long as the block's `rescue` may take it back.

import type { Problem } from '../../data/errors.ts';
import { str } from '../../data/python.ts';
import { isLiteral } from '../../playbook/load-context.ts';
import type { Block, Task } from '../../playbook/tree.ts';
import type { Catalog } from '../catalog.ts';
import type { TaskInfo } from '../events.ts';
import type { Scope } from '../variables/scope.ts';
import { runnablesIn } from './walk.ts';

export interface JournalEntry {
  readonly task: TaskInfo;
  /** The module's own account of one write. Without it, the task changed something and did not say what. */
  readonly record?: object;
}

export class Journal {
  readonly #outer: Journal | undefined;
  readonly #byHost = new Map<string, JournalEntry[]>();

  constructor(outer: Journal | undefined) {
    this.#outer = outer;
  }

  add(host: string, entry: JournalEntry): void {
    const entries = this.#byHost.get(host) ?? [];
    // The items of a loop are named once.
    if (entry.record || entries.at(-1)?.task !== entry.task) entries.push(entry);
    this.#byHost.set(host, entries);
    this.#outer?.add(host, entry);
  }

  of(host: string): readonly JournalEntry[] {
    return this.#byHost.get(host) ?? [];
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
  message: `\`${module}\` takes back what a block did, so it must be in that block's \`rescue\``,
  origin,
});
