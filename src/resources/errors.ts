import { RunbookError } from '../data/errors.ts';
import type { KubeObject } from '../kube/types.ts';

/** A wait ran out of time. The message says what was last seen, and why. */
export class WaitTimeoutError extends RunbookError {
  override readonly name = 'WaitTimeoutError';
  /** The objects as they were last seen. */
  readonly objects: readonly KubeObject[];

  constructor(message: string, objects: readonly KubeObject[]) {
    super('timeout', message);
    this.objects = objects;
  }
}

/** An object reached a state from which waiting longer is pointless. The message gives the cause. */
export class ResourceFailedError extends RunbookError {
  override readonly name = 'ResourceFailedError';
  /** The objects as they were last seen. */
  readonly objects: readonly KubeObject[];

  constructor(message: string, objects: readonly KubeObject[]) {
    super('failed', message);
    this.objects = objects;
  }
}

/** A wrapper's parameters break its kind's rules. Nothing was sent. */
export class InvalidResourceError extends RunbookError {
  override readonly name = 'InvalidResourceError';
  /** Every broken rule, a sentence each. */
  readonly problems: readonly string[];

  constructor(subject: string, problems: readonly string[]) {
    super('argument', withDetails(`${subject} is not valid`, problems));
    this.problems = problems;
  }
}

export const withDetails = (headline: string, details: readonly string[]): string =>
  details.length === 0 ? `${headline}.` : [`${headline}:`, ...details].join('\n  ');
