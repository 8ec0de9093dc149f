import type { Problem } from '../../data/errors.ts';

export interface Finding {
  readonly problem: Problem;
  /** The run is certain to meet it, and to fail there. */
  readonly isFatal: boolean;
  /** `load`: Ansible too would stop before its first task. `unwritten`: an earlier task may yet write the file. */
  readonly stage: 'load' | 'task' | 'unwritten';
}

/** Each problem once, however many ways lead to it, in the order of the files and their lines. */
export class Findings {
  readonly #byFile = new Map<string | undefined, Map<string, Finding>>();

  add(problem: Problem, isFatal: boolean, stage: Finding['stage'] = 'task'): void {
    const inFile = this.#byFile.get(problem.origin?.file) ?? new Map<string, Finding>();
    const key = `${problem.origin} ${problem.message}`;
    if (!inFile.get(key)?.isFatal) inFile.set(key, { problem, isFatal, stage });
    this.#byFile.set(problem.origin?.file, inFile);
  }

  get all(): Finding[] {
    const byPlace = ({ problem: { origin: a } }: Finding, { problem: { origin: b } }: Finding): number =>
      a && b ? a.line - b.line || a.column - b.column : 0;
    return [...this.#byFile.values()].flatMap((inFile) => [...inFile.values()].sort(byPlace));
  }
}
