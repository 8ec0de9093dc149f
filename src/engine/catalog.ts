// Finds modules, lookups, filters and tests by any of their names, among ours and a project's plugins.
import { didYouMean, type Problem } from '../data/errors.ts';
import type { Origin } from '../data/origin.ts';
import { findCollection, splitQualified, withoutLegacy } from '../playbook/role-paths.ts';
import { builtinNames, hasBuiltin } from '../template/inspect.ts';
import type { MaskingRules } from './masking/secrets.ts';
import type { Lookup, Module } from './module.ts';
import type { PluginKind, Plugins } from './plugins/plugins.ts';
import type { Place } from './variables/place.ts';

export interface Library {
  readonly modules: readonly Module[];
  readonly lookups: readonly Lookup[];
  readonly secretsIn: MaskingRules['secretsIn'];
}

/** Gives an installed collection's folder. */
export const collectionAt = (name: string, { run, directory, play }: Place): string | undefined =>
  findCollection(name, { config: run.project.config, directory, importers: play?.definition.importers ?? [] });

const lastPart = (name: string): string => name.slice(name.lastIndexOf('.') + 1);

const byName = <Entry extends { names: readonly string[] }>(entries: readonly Entry[]): Map<string, Entry> =>
  new Map(
    entries.flatMap((entry) => entry.names.flatMap((name) => [name, lastPart(name)]).map((name) => [name, entry])),
  );

export class Catalog {
  readonly plugins: Plugins;
  readonly #modules: ReadonlyMap<string, Module>;
  readonly #lookups: ReadonlyMap<string, Lookup>;

  constructor({ modules, lookups }: Library, plugins: Plugins) {
    this.#modules = byName(modules);
    this.#lookups = byName(lookups);
    this.plugins = plugins;
  }

  /** Among those loaded so far. */
  module(written: string, collections: readonly string[]): Module | undefined {
    const name = withoutLegacy(written);
    if (name.includes('.')) return this.#modules.get(name) ?? this.plugins.findModule(name);
    for (const collection of collections) {
      const module = this.module(`${collection}.${name}`, []);
      if (module) return module;
    }
    return this.plugins.findModule(name) ?? this.#modules.get(name);
  }

  lookup(written: string): Lookup | undefined {
    const name = withoutLegacy(written);
    return this.plugins.findLookup(name) ?? this.#lookups.get(name);
  }

  has(kind: PluginKind, name: string, collections: readonly string[] = []): boolean {
    if (kind === 'module') return this.module(name, collections) !== undefined;
    if (kind === 'lookup') return this.lookup(name) !== undefined;
    const plugin = kind === 'filter' ? this.plugins.findFilter(name) : this.plugins.findTest(name);
    return plugin !== undefined || hasBuiltin(kind, name);
  }

  /** A collection's plugins are read only once a name in it is wanted that we do not have ourselves. */
  async loadCollectionsFor(name: string, collections: readonly string[], place: Place): Promise<void> {
    const qualified = splitQualified(name);
    for (const collection of qualified ? [qualified.collection] : collections) {
      const path = collectionAt(collection, place);
      if (path) await this.plugins.load(path, collection);
    }
  }

  missing(kind: PluginKind, name: string, origin?: Origin): Problem {
    const known =
      kind === 'module' ? this.#modules.keys() : kind === 'lookup' ? this.#lookups.keys() : builtinNames(kind);
    // A long collection name must not make any two of its modules look alike.
    const similar = [...known].filter((other) => didYouMean(lastPart(name), [lastPart(other)]));
    const hint = this.plugins.explainMissing(kind, name) ?? didYouMean(name, similar);
    return { code: 'unsupported', message: `runbook does not have the ${kind} \`${name}\``, origin, hint };
  }
}
