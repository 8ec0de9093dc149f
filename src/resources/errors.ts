import { type ErrorCode, messageOf, RunbookError } from '../data/errors.ts';
import type { KubeObject } from '../kube/types.ts';

abstract class WaitError extends RunbookError {
  // Private, so that printing the error never prints a Secret.
  readonly #objects: readonly KubeObject[];

  constructor(code: ErrorCode, message: string, objects: readonly KubeObject[]) {
    super(code, message);
    this.#objects = objects;
  }

  /** The objects as they were last seen. */
  get objects(): readonly KubeObject[] {
    return this.#objects;
  }
}

/** A wait ran out of time. The message says what was last seen, and why. */
export class WaitTimeoutError extends WaitError {
  override readonly name = 'WaitTimeoutError';

  constructor(message: string, objects: readonly KubeObject[]) {
    super('timeout', message, objects);
  }
}

/** An object reached a state from which waiting longer is pointless. The message gives the cause. */
export class ResourceFailedError extends WaitError {
  override readonly name = 'ResourceFailedError';

  constructor(message: string, objects: readonly KubeObject[]) {
    super('failed', message, objects);
  }
}

/** More than one thing went wrong, at least one of them while cleaning up. */
export class TeardownError extends RunbookError {
  override readonly name = 'TeardownError';
  /** In the order in which they happened. */
  readonly errors: readonly unknown[];

  constructor(errors: readonly unknown[]) {
    super('failed', withDetails(`There were ${errors.length} errors`, errors.map(messageOf)), { cause: errors[0] });
    this.errors = errors;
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
  details.length === 0 ? headline : [`${headline}:`, ...details].join('\n  ');
