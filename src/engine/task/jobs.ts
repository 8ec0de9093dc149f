// Tasks with `async`, which run on while the play goes on.
import { randomInt } from 'node:crypto';
import type { Dict } from '../../data/value.ts';
import type { ServiceKey } from '../module.ts';

export interface Job {
  readonly id: string;
  readonly done: Promise<void>;
  /** Undefined while it runs. */
  result: Dict | undefined;
}

export class Jobs {
  readonly all = new Map<string, Job>();

  /** `work` reports a failure in its result; it rejects only on a cancellation or a bug. */
  start(work: Promise<Dict>, onError: (error: unknown) => void): Job {
    const id = `j${randomInt(1e11, 1e12)}.${process.pid}`;
    const finish = (result: Dict): void => {
      job.result = result;
    };
    const job: Job = { id, done: work.then(finish, onError), result: undefined };
    this.all.set(id, job);
    return job;
  }
}

export const jobs: ServiceKey<Jobs> = { create: () => new Jobs() };
