import { type Problem, RunbookError, type Severity } from '../data/errors.ts';

export interface Diagnostic {
  readonly severity: Severity;
  readonly problem: Problem;
}

/** Each problem once, however many playbooks lead to it. */
export class Diagnostics {
  readonly #byKey = new Map<string, Diagnostic>();

  add(severity: Severity, problem: Problem): void {
    const key = `${problem.origin?.file} ${problem.origin?.offset} ${problem.message}`;
    if (this.#byKey.get(key)?.severity !== 'error') this.#byKey.set(key, { severity, problem });
  }

  /** What stops `read` is an error. */
  attempt<Result>(read: () => Result, origin?: Problem['origin']): Result | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof RunbookError)) throw error;
      error.origin ??= origin;
      this.add('error', error);
      return undefined;
    }
  }

  /** By file and line. */
  get all(): Diagnostic[] {
    return [...this.#byKey.values()].sort(
      ({ problem: { origin: a } }, { problem: { origin: b } }) =>
        (a?.file ?? '').localeCompare(b?.file ?? '', 'en') || (a?.offset ?? 0) - (b?.offset ?? 0),
    );
  }
}
