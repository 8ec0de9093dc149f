// What the items of a loop ask for, which happens only when the loop has ended.

import type { Dict, Key, Value } from '../../data/value.ts';
import { isLiteral } from '../../playbook/load-context.ts';
import type { Effect } from '../module.ts';
import type { HostTask } from './host-task.ts';
import type { Outcome } from './outcome.ts';

export interface Part {
  readonly hostTask: HostTask;
  readonly outcome: Outcome;
}

const setsFacts = (effect: Effect) => effect.type === 'set-facts' || effect.type === 'gather-facts';

/** The facts that consecutive items have set for the same hosts. */
interface MergedFacts {
  readonly hostTask: HostTask;
  readonly variables: Map<Key, Value>;
  readonly trusted: Set<Key>;
  /** Those that were gathered, or set as `cacheable`. */
  readonly facts: Map<string, () => Value>;
}

/** Only the last value of a fact is kept, since one that grows with each item would fill the heap. */
export class LoopEffects {
  /** In the order in which they are to be applied. */
  readonly all: Part[] = [];
  /** For later items to read. Facts are left out, since those items see them as variables. */
  readonly earlier: Effect[] = [];
  #merged: MergedFacts | undefined;

  add(hostTask: HostTask, outcome: Outcome): void {
    const effects = outcome.effects.filter(({ type }) => type !== 'show-result' && type !== 'show-reads');
    if (effects.length === 0) return;
    if (!effects.every(setsFacts)) {
      this.all.push({ hostTask, outcome });
      this.earlier.push(...effects.filter((effect) => !setsFacts(effect)));
      this.#merged = undefined;
      return;
    }
    const merged = this.#factsFor(hostTask);
    for (const effect of effects) {
      if (effect.type === 'set-facts') assign(merged, effect.variables, outcome);
      else for (const [name, read] of effect.facts) merged.facts.set(name, read);
    }
  }

  #factsFor(hostTask: HostTask): MergedFacts {
    if (this.#merged && haveSameReceivers(this.#merged.hostTask, hostTask)) return this.#merged;
    const variables = new Map<Key, Value>();
    const trusted = new Set<Key>();
    const facts = new Map<string, () => Value>();
    const effects: Effect[] = [
      { type: 'set-facts', variables },
      { type: 'gather-facts', facts },
    ];
    this.all.push({ hostTask, outcome: { result: new Map(), effects, trusted } });
    this.#merged = { hostTask, variables, trusted, facts };
    return this.#merged;
  }
}

function assign({ variables, trusted }: MergedFacts, given: Dict, outcome: Outcome): void {
  for (const [name, value] of given) {
    variables.set(name, value);
    if (outcome.trusted?.has(name)) trusted.add(name);
    else trusted.delete(name);
  }
}

/** A template in `delegate_facts` may give each item another answer. */
function haveSameReceivers(one: HostTask, other: HostTask): boolean {
  const keyword = one.place.scope.settings.get('delegate_facts');
  return !keyword || (one.delegate === other.delegate && (one.delegate === undefined || isLiteral(keyword)));
}
