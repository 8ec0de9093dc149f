// Finds plays that would be skipped, since their `hosts` match nothing.

import { didYouMean, type Problem, unlessBug } from '../data/errors.ts';
import { literalValue } from '../data/node.ts';
import { str } from '../data/python.ts';
import { patternOf } from '../engine/play/selection.ts';
import type { PlayState } from '../engine/play/state.ts';
import type { CheckedStep } from '../engine/preflight/preflight.ts';
import { templarAt } from '../engine/variables/place.ts';
import { oneOrMany } from '../playbook/shapes.ts';
import type { Options } from './options.ts';

/** For each module that adds to the inventory, the options that name hosts or groups. */
const NAMING_OPTIONS = new Map([
  ['ansible.builtin.add_host', ['name', 'host', 'hostname', 'groups', 'group', 'groupname']],
  ['ansible.builtin.group_by', ['key', 'parents']],
]);

export class HostsCheck {
  readonly #unmatched: { readonly pattern: string; readonly play: PlayState }[] = [];
  /** The names that tasks add, each up to its first template. */
  readonly #added: { readonly start: string; readonly isWhole: boolean }[] = [];

  async play(play: PlayState): Promise<void> {
    const { inventory, project } = play.run;
    if (play.hosts.length > 0 || project.config.hostPatternMismatch === 'ignore') return;
    try {
      const pattern = await patternOf(play, templarAt(play.place()));
      if (inventory.match(pattern).length === 0) this.#unmatched.push({ pattern, play });
    } catch (error) {
      // A variable that only the run has may name the hosts.
      unlessBug(error);
    }
  }

  step({ module }: CheckedStep, options: Options): void {
    const nodes = (NAMING_OPTIONS.get(module?.names[0] ?? '') ?? []).flatMap((name) => oneOrMany(options.get(name)));
    for (const text of nodes.map((node) => str(literalValue(node)))) {
      const [written = '', template] = text.split(/\{[{%]/, 2);
      const names = written.split(',').map((name) => name.trim());
      this.#added.push(...names.map((start, at) => ({ start, isWhole: at < names.length - 1 || !template })));
    }
  }

  /** Comes last, since a playbook may be meant to follow one that adds its hosts. */
  get problems(): Problem[] {
    return this.#unmatched.filter(({ pattern }) => !this.#mayBeAdded(pattern)).map(problemOf);
  }

  #mayBeAdded(pattern: string): boolean {
    const terms = pattern.split(/[\s,:&!]+/).map((term) => term.replace(/\[.*/, ''));
    const isBroad = terms.includes('all') || /[*?~]/.test(pattern);
    return this.#added.some(
      ({ start, isWhole }) => isBroad || terms.some((term) => (isWhole ? term === start : term.startsWith(start))),
    );
  }
}

function problemOf({ pattern, play }: { readonly pattern: string; readonly play: PlayState }): Problem {
  const groups = play.run.inventory.groups();
  const hosts = groups.get('all') ?? [];
  const others = [...groups.keys(), ...hosts, 'localhost'].filter((name) => name !== pattern);
  const advice = 'the inventory is empty: give one with -i, or write `hosts: localhost`';
  return {
    code: 'not-found',
    message: `no host matches \`${pattern}\`, so this play would be skipped`,
    origin: play.definition.hosts.origin,
    hint: didYouMean(pattern, others) ?? (hosts.length === 0 ? advice : undefined),
  };
}
