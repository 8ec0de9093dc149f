// What a project hands to Ansible, what it lacks, and what that means for each of its roles.
import { dirname } from 'node:path';
import type { HandOff } from '../engine/handoff/names.ts';
import type { Place } from '../engine/variables/place.ts';
import type { Diagnostic } from './diagnostics.ts';

export interface Usage {
  /** Such as `module`, `filter`, `lookup`, `option` or `connection`. */
  readonly kind: string;
  readonly name: string;
  readonly uses: number;
}

/** From the best to the worst. `missing` is for errors that are mended by installing something. */
export const VERDICTS = ['native', 'handed-over', 'missing', 'faulty'] as const;

export interface RoleVerdict {
  readonly path: string;
  readonly verdict: (typeof VERDICTS)[number];
}

/** How every refusal by name is worded. */
const REFUSAL = /^runbook does not have the (\w+) `([^`]+)`(?: of `([^`]+)`$)?/;

/** The most used first. */
function tally(used: Iterable<Omit<Usage, 'uses'>>): Usage[] {
  const counted = new Map<string, Usage>();
  for (const { kind, name } of used) {
    const key = `${kind} ${name}`;
    counted.set(key, { kind, name, uses: (counted.get(key)?.uses ?? 0) + 1 });
  }
  return [...counted.values()].sort((a, b) => b.uses - a.uses);
}

export function missingIn(diagnostics: readonly Diagnostic[]): Usage[] {
  return tally(
    diagnostics.flatMap(({ problem }) => {
      const [, kind, name, owner] = REFUSAL.exec(problem.message) ?? [];
      return kind && name ? { kind, name: owner ? `${name} of ${owner}` : name } : [];
    }),
  );
}

export class Verdicts {
  /** By their place, since many hosts and includes can lead to one task. */
  readonly #handOffs = new Map<string, HandOff>();
  readonly #rolesThatHandOver = new Set<string>();
  /** For each role, those that include it or depend on it. */
  readonly #users = new Map<string, Set<string>>();

  readonly noteHandOff = (handOff: HandOff, { origin, scope }: Place): void => {
    this.#handOffs.set(`${origin} ${handOff.kind} ${handOff.name}`, handOff);
    if (scope.frame) this.#rolesThatHandOver.add(scope.frame.role.path);
  };

  noteUse(user: string, role: string): void {
    this.#users.set(role, (this.#users.get(role) ?? new Set()).add(user));
  }

  get handedOver(): Usage[] {
    return tally(this.#handOffs.values());
  }

  /** A role is no better than the worst of those that it uses. */
  of(roles: ReadonlySet<string>, diagnostics: readonly Diagnostic[]): RoleVerdict[] {
    const verdicts = new Map<string, RoleVerdict['verdict']>();
    const lower = (role: string | undefined, verdict: RoleVerdict['verdict']): void => {
      if (!role || VERDICTS.indexOf(verdicts.get(role) ?? 'native') >= VERDICTS.indexOf(verdict)) return;
      verdicts.set(role, verdict);
      for (const user of this.#users.get(role) ?? []) lower(user, verdict);
    };
    for (const role of this.#rolesThatHandOver) lower(role, 'handed-over');
    for (const { severity, problem } of diagnostics) {
      if (severity !== 'error' || !problem.origin) continue;
      const isMissing = problem.code === 'unsupported' || /^the role `.*` was not found/.test(problem.message);
      lower(roleAround(problem.origin.file, roles), isMissing ? 'missing' : 'faulty');
    }
    return [...roles].sort().map((path) => ({ path, verdict: verdicts.get(path) ?? 'native' }));
  }
}

function roleAround(path: string, roles: ReadonlySet<string>): string | undefined {
  if (roles.has(path)) return path;
  return dirname(path) === path ? undefined : roleAround(dirname(path), roles);
}
