// What a task that succeeded leaves behind.
import { str } from '../../data/python.ts';
import type { Dict } from '../../data/value.ts';
import { type Binding, Trusted } from '../../template/api.ts';
import type { Effect } from '../module.ts';
import type { Host, Run } from '../run.ts';
import type { Outcome } from './outcome.ts';

const NONE: ReadonlyMap<string, Binding> = new Map();

function bindingsOf(variables: Dict, { trusted }: Outcome): Map<string, Binding> {
  return new Map(
    Array.from(variables, ([name, value]) => [str(name), trusted?.has(name) ? new Trusted(value) : value]),
  );
}

export function variablesSetBy(effect: Effect, outcome: Outcome): ReadonlyMap<string, Binding> {
  if (effect.type === 'set-facts') return bindingsOf(effect.variables, outcome);
  if (effect.type === 'gather-facts') return new Map(Array.from(effect.facts, ([name, read]) => [name, read()]));
  return effect.type === 'include-vars' ? effect.variables : NONE;
}

function copyInto<Item>(target: Map<string, Item>, source: ReadonlyMap<string, Item>): void {
  for (const [name, item] of source) target.set(name, item);
}

export function applyEffects(outcome: Outcome, hosts: readonly Host[], run: Run): void {
  for (const effect of outcome.effects) {
    switch (effect.type) {
      case 'set-facts':
        for (const host of hosts) copyInto(host.assigned, variablesSetBy(effect, outcome));
        break;
      case 'include-vars':
        for (const host of hosts) copyInto(host.included, run.project.files.combine([host.included, effect.variables]));
        break;
      case 'gather-facts':
        for (const host of hosts) copyInto(host.facts, effect.facts);
        break;
      case 'add-host':
        run.changeInventory((inventory) =>
          inventory.addHost(effect.name, effect.groups, bindingsOf(effect.variables, outcome)),
        );
        break;
      case 'join-group':
        for (const { name } of hosts)
          run.changeInventory((inventory) => inventory.joinGroup(name, effect.group, effect.parents));
        break;
      case 'end-run':
        run.ended = true;
        break;
      case 'show-result':
      case 'show-reads':
      case 'unreachable':
        break;
    }
  }
}
