// Finds variables that are probably mistyped: nothing in the project defines them, and it defines a name that is close.

import { basename } from 'node:path';
import { distance } from 'fastest-levenshtein';
import { globSync } from 'tinyglobby';
import { type Problem, unlessBug } from '../data/errors.ts';
import { readSource } from '../data/files.ts';
import { DictNode } from '../data/node.ts';
import type { Origin } from '../data/origin.ts';
import { str } from '../data/python.ts';
import type { CheckedStep } from '../engine/preflight/preflight.ts';
import type { InspectedTemplate } from '../engine/preflight/templates.ts';
import { MAGIC_NAMES } from '../engine/variables/magic.ts';
import { snakeCase } from '../operator/reconcile/variables.ts';
import { GLOBAL_NAMES } from '../template/inspect.ts';
import type { Options } from './options.ts';

/** Facts, connection settings, and what a template file or an operator's run is given. */
const GIVEN = /^(ansible_|facter_|ohai_|template_(path|fullpath|destpath|host|uid|mtime|run_date)$|meta$|_)/;

export class VariableNames {
  readonly #defined = new Set(MAGIC_NAMES);
  /** Not suggested, since each means something only in its own template, or in those which that one includes. */
  readonly #optional = new Set(GLOBAL_NAMES);
  readonly #templates = new Set<InspectedTemplate>();

  define(names: Iterable<string>): void {
    for (const name of names) this.#defined.add(name);
  }

  /** Those that a task declares for other tasks, without giving them to its own host. */
  defineDeclared({ module }: CheckedStep, options: Options): void {
    const specification = options.get('argument_spec');
    if (module?.names[0] === 'ansible.builtin.add_host') this.define(options.keys());
    else if (specification instanceof DictNode) this.define(Array.from(specification.entries.keys(), str));
  }

  read(template: InspectedTemplate): void {
    if (this.#templates.has(template)) return;
    this.#templates.add(template);
    for (const name of template.optionalNames) this.#optional.add(name);
    if (!template.text.includes('template_vars')) return;
    for (const [name] of template.text.matchAll(/\w+(?=['"]?\s*[:=])/g)) this.#optional.add(name);
  }

  /** `folders` are searched for variables files that the check did not reach, such as another inventory's. */
  mistyped(folders: readonly string[]): Problem[] {
    const defined = [...this.#defined];
    const byPlainName = new Map(defined.filter((name) => !name.startsWith('_')).map((name) => [plain(name), name]));
    const suspects = [...this.#undefined()].flatMap(([name, origins]) => {
      const meant = byPlainName.get(plain(name)) ?? defined.find((other) => isSlip(name, other));
      return meant ? [{ name, origins, meant }] : [];
    });
    const elsewhere = suspects.length > 0 ? namesDefinedIn(folders) : new Set();
    return suspects
      .filter(({ name }) => !elsewhere.has(name))
      .flatMap(({ name, origins, meant }) => {
        const [message, hint] = [`nothing defines the variable \`${name}\``, `did you mean \`${meant}\`?`];
        return origins.map((origin): Problem => ({ code: 'undefined', message, origin: origin(), hint }));
      });
  }

  #undefined(): Map<string, (() => Origin)[]> {
    const places = new Map<string, (() => Origin)[]>();
    for (const { names, originOf } of this.#templates) {
      for (const { name, at } of names) {
        if (this.#defined.has(name) || this.#optional.has(name) || GIVEN.test(name)) continue;
        const origins = places.get(name) ?? [];
        origins.push(() => originOf(at));
        places.set(name, origins);
      }
    }
    return places;
  }
}

const plain = (name: string): string => name.toLowerCase().replaceAll('_', '');
const letters = (name: string): string => [...name].sort().join('');

/** Stricter than a hint's rule: `app_host` and `app_port`, or `node1` and `node2`, are different variables. */
function isSlip(name: string, other: string): boolean {
  if (Math.abs(name.length - other.length) > 1 || Math.max(name.length, other.length) < 4) return false;
  const edits = distance(name, other);
  const isClose = edits === 1 || (edits === 2 && letters(name) === letters(other));
  return isClose && name.replace(/\d/g, '') !== other.replace(/\d/g, '');
}

const VARIABLES_FILES = ['**/*.{yml,yaml,ini}', '**/{group_vars,host_vars,inventory,inventories}/**', '**/hosts'];
const OTHERS_CODE = ['**/node_modules', '**/venv', '**/vendor'];
/** A default that is commented out shows that the name is meant. */
const TOP_KEY = /^(?:# ?)?(\w+)(?=:)/gm;
const ANY_KEY = /\w+(?=["']?[ \t]*[:=])/g;

/** By the look of the files, since it is not known what they are for. */
function namesDefinedIn(folders: readonly string[]): Set<string> {
  const paths = folders.flatMap((cwd) =>
    globSync(VARIABLES_FILES, { cwd, ignore: OTHERS_CODE, deep: 8, absolute: true, followSymbolicLinks: false }),
  );
  return new Set([...new Set(paths)].flatMap(namesIn));
}

function namesIn(path: string): string[] {
  try {
    const { text } = readSource(path);
    // An operator gets the fields of a resource's spec as variables, in snake case.
    const isDefinition = /^kind: CustomResourceDefinition/m.test(text);
    if (isDefinition) return (text.match(ANY_KEY) ?? []).flatMap((key) => [key, snakeCase(key)]);
    const isInventory = /^(hosts|inventory)|\.ini$/.test(basename(path)) || /^(all:|\[\S+\]\s*$)/m.test(text);
    return isInventory ? (text.match(ANY_KEY) ?? []) : Array.from(text.matchAll(TOP_KEY), ([, name = '']) => name);
  } catch (error) {
    return unlessBug(error) ?? [];
  }
}
