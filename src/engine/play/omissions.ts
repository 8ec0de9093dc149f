// Where a run has done less than its playbooks say. A module that deletes what no task declared must know of it.

import type { Origin } from '../../data/origin.ts';
import type { Run } from '../run.ts';

/** A task whose work runbook's own module did not see. */
export interface Omission {
  /** `not-reached`: an earlier task of its block failed, and the failure was rescued. */
  readonly cause: 'not-started' | 'not-reached' | 'handed-over';
  /** The module, or the kind of include. It may be a template. */
  readonly action: string;
  readonly origin: Origin;
}

export interface Gaps {
  /** The flag that has selected a part of the playbooks or of the hosts. */
  readonly flag: string | undefined;
  readonly failedHost: string | undefined;
  readonly omissions: readonly Omission[];
}

/** Each once, however many hosts and items meet it. */
export class Omissions {
  readonly #byPlace = new Map<string, Omission>();

  add(cause: Omission['cause'], action: string, origin: Origin): void {
    this.#byPlace.set(`${cause} ${action} ${origin.file} ${origin.offset}`, { cause, action, origin });
  }

  get all(): Omission[] {
    return [...this.#byPlace.values()];
  }
}

export function gapsOf({ tags, skipTags, options, hosts, omissions }: Run): Gaps {
  const selections = {
    '--tags': !tags.includes('all'),
    '--skip-tags': skipTags.length > 0,
    '--start-at-task': options.startAtTask,
    '--limit': options.limit,
  };
  return {
    flag: Object.entries(selections).find(([, isGiven]) => isGiven)?.[0],
    failedHost: [...hosts.values()].find(({ failed }) => failed)?.name,
    omissions: omissions.all,
  };
}
