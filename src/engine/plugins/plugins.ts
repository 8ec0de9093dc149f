import { readdirSync } from 'node:fs';
import { join, parse, resolve } from 'node:path';
import { messageOf, RunbookError } from '../../data/errors.ts';
import { isDirectory, isFile, readBytes } from '../../data/files.ts';
import { chain } from '../../data/maybe.ts';
import { isTruthy } from '../../data/python.ts';
import { withoutLegacy } from '../../playbook/role-paths.ts';
import type { Filter, Test } from '../../template/api.ts';
import type { Lookup, Module } from '../module.ts';
import { PythonExtensions } from '../python/extensions.ts';
import { type PythonOptions, PythonProcess } from '../python/process.ts';
import { importExtensions, importLookup, importModule } from './javascript.ts';
import { PluginThreads } from './threads.ts';

export type PluginKind = 'filter' | 'test' | 'lookup' | 'module';
type Kind = PluginKind | 'action';

type PluginPaths = { readonly [Name in `${PluginKind}s`]?: readonly string[] };

/** Each kind's folder in a role, and in a collection. */
const FOLDERS: readonly (readonly [Kind, string, string])[] = [
  ['filter', 'filter_plugins', 'plugins/filter'],
  ['test', 'test_plugins', 'plugins/test'],
  ['lookup', 'lookup_plugins', 'plugins/lookup'],
  ['action', 'action_plugins', 'plugins/action'],
  ['module', 'library', 'plugins/modules'],
];

/** The plugins of roles, collections and playbooks. Of two with one name, the first that was loaded wins. */
export class Plugins {
  /** The folders of roles and playbooks, in which Ansible finds plugins of more kinds. */
  readonly folders = new Set<string>();
  /** The Python filters and tests that have turned out to work only in Ansible. */
  readonly needsAnsible = new Set<`${PluginKind} ${string}`>();
  readonly #cwd: string;
  readonly #process: PythonProcess;
  readonly #threads = new PluginThreads();
  readonly #python: Readonly<Record<'filter' | 'test', PythonExtensions>>;
  readonly #extensions = { filter: new Map<string, Filter>(), test: new Map<string, Filter>() };
  readonly #lookups = new Map<string, Lookup>();
  readonly #modules = new Map<string, Module>();
  readonly #loadErrors = new Map<`${PluginKind} ${string}`, string>();
  /** The modules and lookups that only Ansible can run. */
  readonly #foreign = new Set<`${PluginKind} ${string}`>();
  readonly #loads = new Map<string, Promise<void>>();
  #latestLoad: Promise<unknown> = Promise.resolve();

  constructor(options: PythonOptions) {
    this.#cwd = options.cwd;
    this.#process = new PythonProcess(options);
    this.#python = {
      filter: new PythonExtensions('filter', this.#process),
      test: new PythonExtensions('test', this.#process),
    };
  }

  /** Reads the folder of a role or a playbook; or, given its name, of a collection. */
  async load(folder: string, collection?: string): Promise<void> {
    if (!collection) this.folders.add(resolve(this.#cwd, folder));
    await Promise.all(
      FOLDERS.map(([kind, inRole, inCollection]) =>
        this.#loadOnce(kind, join(folder, collection ? inCollection : inRole), collection),
      ),
    );
  }

  /** Reads folders that hold plugins of one kind, as ansible.cfg lists them. */
  async loadPaths(paths: PluginPaths): Promise<void> {
    const kinds = ['filter', 'test', 'lookup', 'module'] as const;
    await Promise.all(kinds.flatMap((kind) => paths[`${kind}s`]?.map((folder) => this.#loadOnce(kind, folder)) ?? []));
  }

  findFilter(name: string): Filter | undefined {
    return this.#findExtension('filter', withoutLegacy(name));
  }

  findTest(name: string): Test | undefined {
    const found = this.#findExtension('test', withoutLegacy(name));
    return found && { ...found, run: (input, call) => chain(found.run(input, call), isTruthy) };
  }

  findLookup(name: string): Lookup | undefined {
    return this.#lookups.get(withoutLegacy(name));
  }

  findModule(name: string): Module | undefined {
    return this.#modules.get(withoutLegacy(name));
  }

  /** True if the project's own plugin of that name is not written in JavaScript. */
  isForeign(kind: PluginKind, written: string): boolean {
    const name = withoutLegacy(written);
    if (kind === 'filter' || kind === 'test') return !this.#extensions[kind].has(name) && this.#python[kind].has(name);
    return this.#foreign.has(`${kind} ${name}`) && !(kind === 'module' ? this.#modules : this.#lookups).has(name);
  }

  /** Why a plugin that exists cannot be used. Undefined if no file has that name. */
  explainMissing(kind: PluginKind, name: string): string | undefined {
    return this.#loadErrors.get(`${kind} ${withoutLegacy(name)}`);
  }

  dispose(): Promise<void> {
    this.#threads.stop();
    return this.#process.stop();
  }

  /** JavaScript comes first, so that a role can keep its Python for Ansible. */
  #findExtension(kind: 'filter' | 'test', name: string): Filter | undefined {
    return this.#extensions[kind].get(name) ?? this.#python[kind].find(name);
  }

  /** Folders are read one at a time, so that precedence follows the order of the calls. */
  #loadOnce(kind: Kind, folder: string, collection?: string): Promise<void> {
    const path = resolve(this.#cwd, folder);
    const key = `${kind} ${collection} ${path}`;
    let load = this.#loads.get(key);
    if (!load) {
      load = this.#latestLoad.then(async () => {
        for (const file of pluginFilesIn(path)) await this.#add(kind, file, collection);
      });
      this.#loads.set(key, load);
      this.#latestLoad = load.catch(() => undefined);
    }
    return load;
  }

  async #add(kind: Kind, file: PluginFile, collection: string | undefined): Promise<void> {
    const prefix = collection ? `${collection}.` : '';
    if (kind !== 'filter' && kind !== 'test') return this.#addNamed(kind, file, prefix + file.name);
    if (file.language === 'Python') return this.#python[kind].add(file.path, collection);
    if (file.language !== 'JavaScript') return;
    for (const [name, extension] of await importExtensions(file.path, this.#threads)) {
      if (!this.#extensions[kind].has(prefix + name)) this.#extensions[kind].set(prefix + name, extension);
    }
  }

  /** These are named after their files, so one that cannot run need fail only the tasks that use it. */
  async #addNamed(kind: 'lookup' | 'module' | 'action', { path, language }: PluginFile, name: string): Promise<void> {
    const usedAs = kind === 'lookup' ? kind : 'module';
    const cannotLoad = (text: string) => this.#loadErrors.set(`${usedAs} ${name}`, text);
    if (language !== 'JavaScript' || kind === 'action') {
      this.#foreign.add(`${usedAs} ${name}`);
      const what = `${language === 'Python' ? 'a Python' : 'a standalone'} ${kind === 'action' ? 'action plugin' : kind}`;
      if (!this.explainMissing(usedAs, name)) cannotLoad(`${path} is ${what}, which only Ansible can run`);
      return;
    }
    try {
      if (kind === 'lookup' && !this.#lookups.has(name))
        this.#lookups.set(name, await importLookup(path, name, this.#threads));
      if (kind === 'module' && !this.#modules.has(name))
        this.#modules.set(name, await importModule(path, name, this.#threads));
    } catch (error) {
      cannotLoad(messageOf(error));
    }
  }
}

interface PluginFile {
  readonly path: string;
  /** Without its extension. */
  readonly name: string;
  readonly language: 'JavaScript' | 'Python' | undefined;
}

const DOCUMENTS = ['.md', '.rst', '.txt', '.yml', '.yaml', '.json', '.pyc'];

function languageOf(path: string, extension: string): PluginFile['language'] {
  if (extension === '.py') return 'Python';
  // A script with `#!` is a program for Ansible to start, and importing it would run it.
  return /^\.[cm]?js$/.test(extension) && readBytes(path).toString('latin1', 0, 2) !== '#!' ? 'JavaScript' : undefined;
}

function entriesOf(folder: string): string[] {
  try {
    return isDirectory(folder) ? readdirSync(folder).sort() : [];
  } catch (cause) {
    throw new RunbookError('not-found', `cannot read the plugins in ${folder}: ${messageOf(cause)}`, { cause });
  }
}

/** Names that start with `_` or `.` are left to helpers and editors. */
function pluginFilesIn(folder: string): PluginFile[] {
  return entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry);
    const { name, ext } = parse(entry);
    const isPlugin = !/^[._]/.test(entry) && !DOCUMENTS.includes(ext) && isFile(path);
    return isPlugin ? [{ path, name, language: languageOf(path, ext) }] : [];
  });
}
