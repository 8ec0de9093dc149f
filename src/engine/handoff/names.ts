// Which names Ansible has. It is asked only about those that runbook lacks, and once for each.

import type { Problem } from '../../data/errors.ts';
import { RunbookError } from '../../data/errors.ts';
import type { Environment } from '../../data/files.ts';
import type { Origin } from '../../data/origin.ts';
import { splitQualified } from '../../playbook/role-paths.ts';
import { unlessAborted } from '../../system/cancellation.ts';
import { collectionAt } from '../catalog.ts';
import type { Module } from '../module.ts';
import type { PluginKind } from '../plugins/plugins.ts';
import { pythonTimeout } from '../python/process.ts';
import type { Place } from '../variables/place.ts';
import type { Ansible, Caller } from './ansible.ts';

/** Something that Ansible does in runbook's place. */
export interface HandOff {
  readonly kind: PluginKind | 'option' | 'connection' | 'become';
  readonly name: string;
}

interface Resolution {
  /** The name after redirects. Undefined if Ansible does not have it. */
  readonly name?: string;
  readonly takesBareText?: boolean;
  /** Where a redirect led, if nothing is there. */
  readonly redirect?: string;
  readonly reason?: string;
}

interface DocumentedOptions {
  readonly names: readonly string[];
  /** The words in the module's source that may be options too. */
  readonly mentioned: readonly string[];
  /** False if an action plugin comes first, which may take anything. */
  readonly isCertain: boolean;
}

/** It only describes the module. `tasks.ts` runs it. */
interface AnsibleModule extends Module {
  /** The resolved name, and each spelling that has led to it. */
  readonly names: [string, ...string[]];
  readonly groups: string[];
}

/** What may stand among the bare text of `script` or `raw`. */
const INLINE_OPTIONS = ['chdir', 'creates', 'executable', 'removes', 'stdin', 'stdin_add_newline', 'strip_empty_ends'];

/** Those of ansible-core that runbook lacks. Some are near a name of ours, as `apt` is near `stat`, and yet no typo. */
const ANSIBLE_MODULES = new Set(
  `apt apt_key apt_repository assemble cron deb822_repository debconf dnf dnf5 dpkg_selections expect fetch getent git
  group hostname iptables known_hosts mount_facts package package_facts pip raw reboot rpm_key script service
  service_facts set_stats subversion systemd systemd_service sysvinit user wait_for_connection yum yum_repository`.split(
    /\s+/,
  ),
);

export const directoriesAt = ({ play, directory }: Place): string[] => [
  ...(play?.definition.importers ?? []),
  directory,
];

export class AnsibleNames {
  readonly #ansible: Ansible;
  readonly #env: Environment;
  readonly #answers = new Map<string, Promise<unknown>>();
  readonly #modules = new Map<string, AnsibleModule>();
  /** These calls hold nothing of any run, so all runs share their workers. */
  readonly #session = new AbortController().signal;

  constructor(ansible: Ansible, env: Environment) {
    this.#ansible = ansible;
    this.#env = env;
  }

  async resolve(kind: PluginKind, name: string, place: Place): Promise<Resolution> {
    if (!this.#ansible.isAvailable) return {};
    const collections = kind === 'module' && !name.includes('.') ? place.scope.collections : [];
    // A role that is loaded later may bring the plugin, or one that hides it.
    const folders = name.includes('.') ? 0 : place.run.project.catalog.plugins.folders.size;
    try {
      return await this.#ask<Resolution>({ op: 'resolve', kind, name, collections, folders }, place);
    } catch (error) {
      if (!(error instanceof RunbookError) || place.run.signal.aborted) throw error;
      return { reason: error.message };
    }
  }

  /** A redirect may lead to one of runbook's own modules, which `native` then gives. */
  async module(
    written: string,
    place: Place,
    native: (name: string) => Module | undefined,
  ): Promise<Module | undefined> {
    const { name, redirect, takesBareText = false } = await this.resolve('module', written, place);
    const own = native(name ?? redirect ?? written);
    if (own || name === undefined) return own;
    const module = this.#modules.get(name) ?? describeModule(name, takesBareText);
    this.#modules.set(name, module);
    for (const key of place.scope.moduleDefaults.keys()) await this.#noteDefaults(key, module, place);
    return module;
  }

  isAnsibles(module: Module): boolean {
    return this.#modules.get(module.names[0]) === module;
  }

  /** Null if the module does not document them, or takes any. */
  options({ names: [name] }: Module, place: Place): Promise<DocumentedOptions | null> {
    return this.#ask({ op: 'options', name }, place);
  }

  /** Tells the module of a key of `module_defaults` that applies to it. */
  async #noteDefaults(key: string, module: AnsibleModule, place: Place): Promise<void> {
    const [name] = module.names;
    const group = /^group\/(.+)/.exec(key)?.[1];
    if (module.names.includes(key) || (group && module.groups.includes(group))) return;
    if (group) {
      if ((await this.#ask<string[]>({ op: 'group', name: group }, place)).includes(name)) module.groups.push(group);
    } else if ((await this.resolve('module', key, place)).name === name) module.names.push(key);
  }

  #ask<Answer>(request: { readonly op: string; readonly name: string } & Record<string, unknown>, place: Place) {
    const directories = directoriesAt(place);
    const key = JSON.stringify([request, directories]);
    const known = this.#answers.get(key) ?? this.#call(request, directories);
    this.#answers.set(key, known);
    // A failure is not remembered, so that a helper that has crashed is tried again.
    known.catch(() => this.#answers.delete(key));
    return unlessAborted(known as Promise<Answer>, place.run.signal);
  }

  async #call(request: { readonly op: string; readonly name: string }, directories: string[]): Promise<unknown> {
    const warnings: string[] = [];
    const caller: Caller = {
      subject: `the search for \`${request.name}\``,
      directories,
      session: this.#session,
      signal: this.#session,
      environment: this.#env,
      timeout: Math.max(pythonTimeout(this.#env), 60),
      warn: (message) => warnings.push(message),
    };
    const answer = await this.#ansible.call<Resolution>(request, caller);
    // Ansible only warns of a file of filters that does not load.
    return request.op === 'resolve' && warnings.length > 0 ? { reason: warnings.join('; '), ...answer } : answer;
  }
}

/** Ansible checks the options itself, so any will do here. */
function describeModule(name: string, takesBareText: boolean): AnsibleModule {
  const properties = Object.fromEntries((takesBareText ? INLINE_OPTIONS : []).map((option) => [option, {}]));
  return {
    names: [name],
    groups: [],
    schema: { definition: { type: 'object', properties, additionalProperties: true }, validate: () => true },
    ...(takesBareText && { freeForm: 'cmd' }),
    run() {
      throw new Error(`${name} is Ansible's to run`);
    },
  };
}

/** The finding for a name that neither runbook nor Ansible has. */
export async function missing(kind: PluginKind, name: string, place: Place, origin?: Origin): Promise<Problem> {
  const { catalog, ansible, ansibleNames } = place.run.project;
  const problem = catalog.missing(kind, name, origin);
  const { reason, redirect } = await ansibleNames.resolve(kind, name, place);
  const collection = splitQualified(redirect ?? name)?.collection;
  const isInstallable = collection !== undefined && !/^(ansible\.(builtin|legacy)|runbook\..*)$/.test(collection);
  const install =
    isInstallable && !collectionAt(collection, place)
      ? `; \`ansible-galaxy collection install ${collection}\` may bring it`
      : '';
  const aboutAnsible =
    ansible.absence ?? (reason ? `Ansible says: ${reason}` : `Ansible does not have it either${install}`);
  const mayBeAnsibles =
    isInstallable || (kind === 'module' && ANSIBLE_MODULES.has(name.replace(/^ansible\.\w+\./, '')));
  const isSuggestion = problem.hint !== undefined && !catalog.plugins.explainMissing(kind, name);
  const isTypo = isSuggestion && !reason && !mayBeAnsibles;
  const own = ansible.isAvailable && catalog.plugins.isForeign(kind, name) ? undefined : problem.hint;
  if (isTypo) return problem;
  return { ...problem, hint: own ? `${own}${own.endsWith('?') ? '' : ';'} ${aboutAnsible}` : aboutAnsible };
}
