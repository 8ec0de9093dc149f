// Where a template is rendered, and so which variables and files it sees.

import { dirname, isAbsolute, resolve } from 'node:path';
import { expandPath } from '../../data/files.ts';
import { attempt, chain, isPending, type MaybePromise } from '../../data/maybe.ts';
import type { Origin } from '../../data/origin.ts';
import { toValue } from '../../data/plain.ts';
import type { List } from '../../data/value.ts';
import { explained } from '../../system/errors.ts';
import type { Filter, IsAuthored, Keywords, Templar, TemplateHost, Test, Variables } from '../../template/api.ts';
import { createTemplar } from '../../template/templar.ts';
import { ansibleExtension, ansibleLookup, findPluginExtension } from '../handoff/templates.ts';
import { warnAt } from '../masking/no-log.ts';
import type { Lookup, TaskContext } from '../module.ts';
import type { PlayState } from '../play/state.ts';
import type { Host, Run } from '../run.ts';
import { isLocalLookup, type OrderedItem } from '../task/overlap.ts';
import { connectionDefaults } from './connection.ts';
import { layered, merging } from './layers.ts';
import { hostVariables, magicVariables } from './magic.ts';
import { framesOf, type Scope } from './scope.ts';

/** A position in a run: which play, which task's scope and which host. Variables and files are looked up from it. */
export interface Place {
  readonly run: Run;
  /** The playbook's folder. */
  readonly directory: string;
  readonly scope: Scope;
  readonly play?: PlayState | undefined;
  readonly host?: Host | undefined;
  /** What `delegate_to` gave. */
  readonly delegate?: string | undefined;
  /** The name of a `vars_files` entry sees nothing that is stronger than those files, apart from extra variables. */
  readonly namesVarsFile?: boolean | undefined;
  /** The task or play at hand. */
  readonly origin?: Origin | undefined;
  readonly loopAction?: string | undefined;
  /** A loop's item, and what the task has produced so far. */
  readonly locals?: Variables | undefined;
  /** Stops the templates here. The default is the run's. */
  readonly signal?: AbortSignal | undefined;
  /** In a loop whose items may overlap. */
  readonly loopItem?: OrderedItem | undefined;
}

/** Ansible's precedence, strongest first. */
const variablesAt = (place: Place): Variables =>
  layered(place.locals, magicVariables(place), definedVariables(place), connectionDefaults(place, definedVariables));

export function definedVariables(place: Place): Variables {
  const { run, scope, play, host, namesVarsFile } = place;
  const combine = run.project.config.mergesMappings ? merging : layered;
  return combine(
    run.options.extraVars,
    scope.parameters,
    namesVarsFile ? undefined : host?.assigned,
    namesVarsFile ? undefined : host?.included,
    scope.vars,
    scope.roleVars,
    namesVarsFile ? undefined : play?.publicRoleVars,
    play?.varsFilesOf(host),
    play?.vars,
    host && run.project.config.injectFactsAsVars ? factsOf(host) : undefined,
    host && hostVariables(place),
    ...(host ? run.inventory.layers(host.name, place.directory).toReversed() : []),
    scope.roleDefaults,
    play?.publicRoleDefaults,
  );
}

const factsOf = ({ facts }: Host): Variables => ({ get: (name) => facts.get(name)?.(), keys: () => facts.keys() });

export function templarAt(place: Place): Templar {
  const { run } = place;
  const { config, files, ansible, ansibleNames } = run.project;
  // A plugin may do anything.
  const inOrder = (plugin: Filter | undefined) => {
    if (plugin) place.loopItem?.requireEarlierEnded();
    return plugin;
  };
  const host: TemplateHost = {
    variables: variablesAt(place),
    native: config.native,
    keptAsText: run.keptAsText,
    isRegistered: (name) => place.host?.registered.get(name) === (place.host?.assigned.get(name) ?? null),
    directory: place.directory,
    fileSystem: files.fileSystem,
    environment: run.env,
    signal: place.signal ?? run.signal,
    pacer: run.pacer,
    findFilter: (name) => inOrder(findPluginExtension('filter', name, place)),
    findTest: (name) => inOrder(findPluginExtension('test', name, place)) as Test | undefined,
    hasAnsible: () => ansible.isAvailable,
    findInAnsible: (kind, name) => (ansible.isAvailable ? inOrder(ansibleExtension(kind, name, place)) : undefined),
    existsInAnsible: async (kind, name) => (await ansibleNames.resolve(kind, name, place)).name !== undefined,
    lookup: (name, terms, keywords, templar, isAuthored) =>
      chain(findLookup(name, terms, keywords, place, isAuthored), (lookup) => {
        const result = runLookup(lookup, terms, keywords, taskContext(place, templar));
        const waits =
          isPending(result) && !isLocalLookup(lookup) && lookup !== run.project.catalog.plugins.findLookup(name);
        return chain(waits ? run.clock.holdDuring(result) : result, (found) => {
          run.secrets.addFoundIn(found, 1);
          return found;
        });
      }),
    decrypt: (ciphertext, origin) => files.decrypt(ciphertext, origin).toString(),
    cameFromVault: (text) => files.cameFromVault(text),
    onRendered: ({ text, origin }, value) => files.isEncrypted(origin.file) && run.secrets.addRendered(text, value),
    addSecret: run.secrets.add,
    warn(message, origin) {
      place.loopItem?.requireEarlierEnded();
      warnAt(place, { code: 'template', message, origin: origin ?? place.origin });
    },
  };
  return createTemplar(host);
}

function findLookup(
  name: string,
  terms: List,
  keywords: Keywords,
  place: Place,
  isAuthored: IsAuthored | undefined,
): MaybePromise<Lookup> {
  const { catalog, ansible } = place.run.project;
  const known = catalog.lookup(name);
  const prefersAnsible = catalog.plugins.isForeign('lookup', name) || known?.needsAnsible?.(terms, keywords);
  if (!known || prefersAnsible || !isLocalLookup(known)) place.loopItem?.requireEarlierEnded();
  if (known && !(prefersAnsible && ansible.isAvailable)) return known;
  return catalog
    .loadCollectionsFor(name, [], place)
    .then(() => (!known && catalog.lookup(name)) || ansibleLookup(name, place, isAuthored));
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
    .find((path) => place.run.project.files.fileSystem.exists(path));
}

export function taskContext(place: Place, templar: Templar, environment = place.run.env): TaskContext {
  const { run } = place;
  return {
    signal: templar.host.signal ?? run.signal,
    templar,
    directory: place.directory,
    environment,
    childEnvironment: () => run.childEnvironment(environment),
    searchPath: searchPathAt(place),
    findFile: (subfolder, name) => findFileAt(place, subfolder, name),
    fileSystem: run.project.files.fileSystem,
    readFile: (path) => run.project.files.readBytes(resolve(place.directory, path)),
    config: run.project.config,
    managedNotice: run.project.config.ansibleManaged,
    loopAction: place.loopAction,
    service: (key) => run.services.get(key),
    addSecret: run.secrets.add,
    warn: (message) => warnAt(place, { code: 'failed', message, origin: place.origin }),
  };
}
