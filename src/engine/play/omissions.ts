// The tasks that a run has passed over, or has left to Ansible.

import type { SourceNode } from '../../data/node.ts';
import type { Origin } from '../../data/origin.ts';
import { str } from '../../data/python.ts';
import type { Step } from '../../playbook/tree.ts';
import { TOP } from '../variables/scope.ts';
import { runnablesIn } from './walk.ts';

/** A task whose work runbook's own module did not see. */
export interface Omission {
  /**
   * `not-reached`: an earlier task of its block failed, and a `rescue` catches that. `no-hosts`: its play names hosts
   * that are not there. `gave-up`: it is a `meta` task that ended the work of a host which had been rescued.
   */
  readonly cause: 'not-started' | 'not-reached' | 'no-hosts' | 'gave-up' | 'handed-over';
  /** The module, or the kind of include. It may be a template. */
  readonly action: string;
  readonly origin: Origin;
  /** What else the task would have rendered: its arguments, conditions and loop. */
  readonly templates?: readonly SourceNode[];
}

/** Each once, however many hosts and items meet it. */
export class Omissions {
  readonly #byPlace = new Map<string, Omission>();

  add(omission: Omission): void {
    const { cause, action, origin } = omission;
    this.#byPlace.set(`${cause} ${action} ${origin.file} ${origin.offset}`, omission);
  }

  addSteps(cause: Omission['cause'], steps: readonly Step[]): void {
    for (const { step, scope, isInRescue } of runnablesIn(steps, TOP)) {
      if (isInRescue) continue;
      const args = step.kind === 'task' ? step.args : [];
      const templates = [...args, ...step.inherited.vars.values(), ...scope.when, step.loop?.source ?? []].flat();
      this.add({ cause, action: str(step.action.value), origin: step.origin, templates });
    }
  }

  get all(): Omission[] {
    return [...this.#byPlace.values()];
  }
}
