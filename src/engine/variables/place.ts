// Where a template is rendered, and so which variables and files it sees.

import { existsSync } from 'node:fs';
import { dirname, isAbsolute, resolve } from 'node:path';
import { problemError } from '../../data/errors.ts';
import { expandPath } from '../../data/files.ts';
import { attempt, chain, type MaybePromise } from '../../data/maybe.ts';
import type { Origin } from '../../data/origin.ts';
import { toValue } from '../../data/plain.ts';
import type { List } from '../../data/value.ts';
import { findCollection } from '../../playbook/role-paths.ts';
import { explained } from '../../system/errors.ts';
import type { Templar, TemplateHost, Variables } from '../../template/api.ts';
import { createTemplar } from '../../template/templar.ts';
import type { CollectionFinder } from '../catalog.ts';
import type { Lookup, TaskContext } from '../module.ts';
import type { PlayState } from '../play/state.ts';
import type { Host, Run } from '../run.ts';
import { layered, merging } from './layers.ts';
import { connectionDefaults, magicVariables } from './magic.ts';
import { framesOf, type Scope } from './scope.ts';

/** A position in a run: which play, which task's scope and which host. Variables and files are looked up from it. */
export interface Place {
  readonly run: Run;
  /** The playbook's folder. */
  readonly directory: string;
  readonly scope: Scope;
  readonly play?: PlayState | undefined;
  readonly host?: Host | undefined;
  /** The task or play at hand. */
  readonly origin?: Origin | undefined;
  readonly loopAction?: string | undefined;
  /** A loop's item, and what the task has produced so far. */
  readonly locals?: Variables | undefined;
}

/** Ansible's precedence, strongest first. */
function variablesAt(place: Place): Variables {
  const { run, scope, play, host } = place;
  const combine = run.project.config.mergesMappings ? merging : layered;
  const defined = combine(
    run.options.extraVars,
    scope.parameters,
    host?.assigned,
    host?.included,
    scope.vars,
    scope.roleVars,
    play?.publicRoleVars,
    play?.varsFilesOf(host),
    play?.vars,
    host && run.project.config.injectFactsAsVars ? factsOf(host) : undefined,
    ...(host ? run.inventory.layers(host.name, place.directory).toReversed() : []),
    scope.roleDefaults,
    play?.publicRoleDefaults,
    connectionDefaults(place),
  );
  return layered(place.locals, magicVariables(place), defined);
}

const factsOf = ({ facts }: Host): Variables => ({ get: (name) => facts.get(name)?.(), keys: () => facts.keys() });

export const collectionFinder =
  ({ run, directory, play }: Place): CollectionFinder =>
  (name) =>
    findCollection(name, { config: run.project.config, directory, importers: play?.definition.importers });

export function templarAt(place: Place): Templar {
  const { run } = place;
  const { catalog, config, files } = run.project;
  const { plugins } = catalog;
  const host: TemplateHost = {
    variables: variablesAt(place),
    native: config.native,
    keptAsText: run.keptAsText,
    directory: place.directory,
    environment: run.env,
    findFilter: (name) => catalog.extension('filter', name, (at) => plugins.findFilter(at), collectionFinder(place)),
    findTest: (name) => catalog.extension('test', name, (at) => plugins.findTest(at), collectionFinder(place)),
    lookup: (name, terms, keywords, templar) =>
      chain(findLookup(name, place), (lookup) => runLookup(lookup, terms, keywords, taskContext(place, templar))),
    decrypt: (ciphertext, origin) => files.decrypt(ciphertext, origin).toString(),
    cameFromVault: (text) => files.cameFromVault(text),
    addSecret: run.secrets.add,
    warn: (message, origin) => run.warn({ code: 'template', message, origin: origin ?? place.origin }),
  };
  return createTemplar(host);
}

function findLookup(name: string, place: Place): MaybePromise<Lookup> {
  const { catalog } = place.run.project;
  return (
    catalog.lookup(name) ??
    catalog.loadCollectionsFor(name, [], collectionFinder(place)).then(() => {
      const lookup = catalog.lookup(name);
      if (lookup) return lookup;
      throw problemError(catalog.missing('lookup', name));
    })
  );
}

function runLookup(lookup: Lookup, ...call: Parameters<Lookup['run']>): MaybePromise<List> {
  const found = attempt(
    () => lookup.run(...call),
    (error) => {
      throw explained(error);
    },
  );
  return chain(found, (items) => items.map((item) => toValue(item)));
}

export function searchPathAt({ scope, origin, directory }: Place): string[] {
  const ownFolder = origin && isAbsolute(origin.file) ? [dirname(origin.file)] : [];
  return [...new Set([...framesOf(scope).map(({ role }) => role.path), ...ownFolder, directory])];
}

export function findFileAt(place: Place, subfolder: string, written: string): string | undefined {
  const name = written.startsWith('~') ? expandPath(written, place.run.env) : written;
  return searchPathAt(place)
    .flatMap((folder) => [resolve(folder, subfolder, name), resolve(folder, name)])
    .find((path) => existsSync(path));
}

export function taskContext(place: Place, templar: Templar, environment = place.run.env): TaskContext {
  const { run } = place;
  return {
    signal: run.signal,
    templar,
    directory: place.directory,
    environment,
    childEnvironment: () => run.childEnvironment(environment),
    searchPath: searchPathAt(place),
    findFile: (subfolder, name) => findFileAt(place, subfolder, name),
    readFile: (path) => run.project.files.readBytes(resolve(place.directory, path)),
    managedNotice: run.project.config.ansibleManaged,
    loopAction: place.loopAction,
    service: (key) => run.services.get(key),
    addSecret: run.secrets.add,
    warn: (message) => run.warn({ code: 'failed', message, origin: place.origin }),
  };
}
