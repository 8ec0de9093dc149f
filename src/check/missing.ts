// What a project uses and runbook lacks, counted.
import type { Diagnostic } from './diagnostics.ts';

export interface Missing {
  /** Such as `module`, `filter`, `lookup` or `option`. */
  readonly kind: string;
  readonly name: string;
  readonly uses: number;
}

/** How every refusal by name is worded. */
const REFUSAL = /^runbook does not have the (\w+) `([^`]+)`(?: of `([^`]+)`$)?/;

/** The most used first. */
export function missingIn(diagnostics: readonly Diagnostic[]): Missing[] {
  const counted = new Map<string, Missing>();
  for (const { problem } of diagnostics) {
    const [refusal, kind, name, owner] = REFUSAL.exec(problem.message) ?? [];
    if (!refusal || !kind || !name) continue;
    const uses = (counted.get(refusal)?.uses ?? 0) + 1;
    counted.set(refusal, { kind, name: owner ? `${name} of ${owner}` : name, uses });
  }
  return [...counted.values()].sort((a, b) => b.uses - a.uses);
}
