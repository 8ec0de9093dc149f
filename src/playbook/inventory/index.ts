// Loads the inventory that the `-i` arguments name, and gives the hosts of a pattern and the variables of a host.

import { existsSync } from 'node:fs';
import { dirname, extname, join, resolve } from 'node:path';
import type { Problem } from '../../data/errors.ts';
import { problemError, RunbookError, type Warn } from '../../data/errors.ts';
import { type Environment, expandPath, isDirectory, isFile, listDirectory } from '../../data/files.ts';
import type { MaybePromise } from '../../data/maybe.ts';
import { chain, mapInOrder } from '../../data/maybe.ts';
import { ScalarNode } from '../../data/node.ts';
import { Origin, type Source, significantLines } from '../../data/origin.ts';
import { compareText } from '../../data/python.ts';
import { readYaml } from '../../data/yaml/read.ts';
import { isProgram } from '../../system/process.ts';
import type { Binding } from '../../template/api.ts';
import { compilePattern } from '../../template/python/regex.ts';
import type { Config } from '../config.ts';
import { duplicateKeyHandler } from '../config.ts';
import type { Layer } from './graph.ts';
import { Graph, splitPort } from './graph.ts';
import { readIniInventory } from './ini.ts';
import { matchPattern } from './patterns.ts';
import { readScriptInventory, readYamlInventory, variablesOf } from './yaml.ts';

interface InventoryOptions {
  readonly cwd: string;
  readonly env: Environment;
  readonly config?: Config;
  /** Decrypts the file if it is a vault. */
  readonly readFile: (path: string) => Source;
  readonly warn: Warn;
  readonly readPlugin?: PluginReader;
}

export interface PluginGroup {
  readonly name: string;
  readonly variables: Layer;
  readonly hosts: readonly string[];
  readonly children: readonly string[];
  readonly priority: number;
}

/**
 * Gives what the last of `sources` adds to the inventory. The others are those since the last call, on which a plugin
 * may build. `refusal` is what to say if there is no way to run the plugin.
 */
export type PluginReader = (
  sources: readonly string[],
  refusal: Problem,
) => Promise<{ readonly hosts: ReadonlyMap<string, Layer>; readonly groups: readonly PluginGroup[] }>;

const IGNORED_EXTENSIONS = '~ .pyc .pyo .swp .bak .rpm .md .txt .rst .orig .cfg .retry'.split(' ');

/** It waits only if a source needs a plugin. */
export function loadInventory(given: readonly string[], options: InventoryOptions): MaybePromise<Inventory> {
  const { config } = options;
  const graph = new Graph(config);
  const sources = given.filter(Boolean).map((source) => {
    const path = resolve(options.cwd, expandPath(source, options.env));
    return source.includes(',') && !existsSync(path) ? { source, isList: true } : { source: path, isList: false };
  });
  const files = sources.flatMap((each) =>
    each.isList ? each : filesOfSource(each.source, config).map((source) => ({ source, isList: false })),
  );
  if (config?.unparsedIsFailed && !files.some(({ source, isList }) => isList || existsSync(source))) {
    throw new RunbookError('not-found', 'there is no inventory', { hint: '`unparsed_is_failed` is set' });
  }
  const unseenByPlugins: string[] = [];
  const read = mapInOrder(files, ({ source, isList }) => {
    unseenByPlugins.push(source);
    if (isList) return readHostList(source, graph);
    const refusal = readInventoryFile(source, graph, options);
    return refusal && readPluginSource(unseenByPlugins.splice(0), refusal, graph, options);
  });
  return chain(read, () => {
    graph.reconcile();
    const directories = sources
      .filter(({ isList }) => !isList)
      .map(({ source }) => (isDirectory(source) ? source : dirname(source)));
    const variableFiles = new VariableFiles(options.readFile, yamlWarner(options));
    return new Inventory(graph, { sources: sources.map(({ source }) => source), directories, files: variableFiles });
  });
}

const yamlWarner = ({ config, warn }: InventoryOptions): Warn => (config ? duplicateKeyHandler(config, warn) : warn);

function isIgnored(name: string, config: Config | undefined): boolean {
  return (
    /^\.|^(?:host_vars|group_vars|vars_plugins)$/.test(name) ||
    (config?.inventoryIgnoreExtensions ?? IGNORED_EXTENSIONS).some((ending) => name.endsWith(ending)) ||
    (config?.inventoryIgnorePatterns ?? []).some((pattern) => compilePattern(pattern).regex.test(name))
  );
}

const filesOfSource = (path: string, config: Config | undefined): string[] =>
  isDirectory(path)
    ? listDirectory(path).flatMap((name) => (isIgnored(name, config) ? [] : filesOfSource(join(path, name), config)))
    : [path];

function readHostList(list: string, graph: Graph): void {
  for (const item of list.split(',')) {
    const [name, port] = splitPort(item.trim());
    if (name !== '' && !graph.hosts.has(name)) graph.addHost(name, 'ungrouped', port);
  }
}

/** Gives a problem, and reads nothing, if the file needs one of Ansible's plugins. */
function readInventoryFile(path: string, graph: Graph, options: InventoryOptions): Problem | undefined {
  if (!existsSync(path)) {
    if (options.config?.anyUnparsedIsFailed) {
      const hint = '`any_unparsed_is_failed` is set';
      throw new RunbookError('not-found', `the inventory ${path} does not exist`, { hint });
    }
    options.warn({ code: 'not-found', message: `the inventory ${path} does not exist, and is ignored` });
  } else if (isProgram(path)) readScriptInventory(path, graph, options.env, options.cwd);
  else if (extname(path) === '.toml') {
    return { code: 'unsupported', message: `${path}: TOML inventories are not supported`, hint: 'use YAML or INI' };
  } else {
    const source = options.readFile(path);
    if (isYaml(source, extname(path).toLowerCase()))
      return readYamlInventory(readYaml(source, yamlWarner(options)), graph, options.warn);
    readIniInventory(source, graph);
  }
  return undefined;
}

function readPluginSource(sources: string[], refusal: Problem, graph: Graph, { readPlugin }: InventoryOptions) {
  if (!readPlugin) throw problemError(refusal);
  return readPlugin(sources, refusal).then((found) => addFromPlugin(found, sources.at(-1), graph));
}

function addFromPlugin({ hosts, groups }: Awaited<ReturnType<PluginReader>>, source: string | undefined, graph: Graph) {
  for (const [name, variables] of hosts) graph.addHost(name, 'ungrouped', variables, source);
  for (const { name, variables, priority, ...members } of groups) {
    const group = Object.assign(graph.group(name), { priority });
    graph.assign(group.variables, variables);
    for (const host of members.hosts) graph.addHost(host, name, []);
    for (const child of members.children) graph.addChild(name, child);
  }
}

/** Ansible tries each format in turn. We choose one first, so that an error is about the intended format. */
function isYaml(source: Source, extension: string): boolean {
  const [[firstLine] = ['']] = significantLines(source);
  if (extension === '') return /^(?:---|\{|[^\s=[]+\s*:(?:\s|$))/.test(firstLine);
  return ['.yml', '.yaml', '.json'].includes(extension) && !/^\[[\w.:-]+\]|^\S+\s+\w+=/.test(firstLine);
}

const LOCAL_NAMES = new Set(['localhost', '127.0.0.1', '::1']);
export const IMPLICIT_VARIABLES: readonly (readonly [string, Binding])[] = [
  ['ansible_connection', 'local'],
  [
    'ansible_python_interpreter',
    new ScalarNode('{{ ansible_playbook_python }}', new Origin({ name: '<localhost>', text: '' })),
  ],
];

/** What every copy of an inventory shares. */
interface Shared {
  readonly sources: readonly string[];
  /** The folders that may hold `group_vars` and `host_vars`. */
  readonly directories: readonly string[];
  readonly files: VariableFiles;
}

export class Inventory {
  readonly #graph: Graph;
  readonly #shared: Shared;
  readonly #layers = new Map<string, readonly Layer[]>();
  /** All the names of this machine mean one host: the listed one, or else the first that is asked for. */
  #localhost: string | undefined;

  constructor(graph: Graph, shared: Shared) {
    this.#graph = graph;
    this.#shared = shared;
    this.#localhost = [...graph.hosts.keys()].find((name) => LOCAL_NAMES.has(name));
  }

  /** Absolute paths, and comma lists as they were given. */
  get sources(): readonly string[] {
    return this.#shared.sources;
  }

  match(pattern: string, warn?: (message: string) => void): string[] {
    const localhost = (name: string): string | undefined => {
      if (!LOCAL_NAMES.has(name)) return undefined;
      this.#localhost ??= name;
      return this.#localhost;
    };
    return matchPattern(pattern, { graph: this.#graph, localhost, warn });
  }

  /** True also for the implicit localhost. */
  has(host: string): boolean {
    return this.#graph.hosts.has(host) || LOCAL_NAMES.has(host);
  }

  /** Whether this is localhost, and no inventory lists it. It is then in no group, not even `all`. */
  isImplicit(host: string): boolean {
    return LOCAL_NAMES.has(host) && !this.#graph.hosts.has(host);
  }

  groups(): Map<string, string[]> {
    return new Map(Array.from(this.#graph.groups.keys(), (name) => [name, this.#graph.hostsIn(name)]));
  }

  /** Sorted, and without `all`. */
  groupNames(host: string): string[] {
    return this.#graph.groupsOf(host).sort(compareText);
  }

  /** The file that first named the host, if a file did. */
  sourceOf(host: string): string | undefined {
    return this.#graph.hosts.get(host)?.source;
  }

  addHost(name: string, groups: readonly string[], variables: Layer): void {
    if (!this.#graph.hosts.has(name)) this.#graph.addHost(name, 'all', []);
    for (const group of groups) this.#graph.addHost(name, group, []);
    this.#graph.assign(this.#graph.hosts.get(name)?.variables ?? new Map(), variables);
    this.#graph.reconcile();
    this.#layers.clear();
  }

  /** The implicit localhost stays local when it joins. A host that has left the inventory stays out. */
  joinGroup(host: string, group: string, parents: readonly string[]): void {
    if (!this.has(host)) return;
    for (const parent of parents) this.#graph.addChild(parent, group);
    this.addHost(host, [group], new Map(this.isImplicit(host) ? IMPLICIT_VARIABLES : []));
  }

  /** A copy that `addHost` can change without touching this one. */
  clone(): Inventory {
    return new Inventory(this.#graph.clone(), this.#shared);
  }

  /** The host's variables, from the weakest layer to the strongest. */
  layers(host: string, playbookDirectory: string): readonly Layer[] {
    const key = `${host}\0${playbookDirectory}`;
    const layers = this.#layers.get(key) ?? this.#collectLayers(host, playbookDirectory);
    this.#layers.set(key, layers);
    return layers;
  }

  #collectLayers(host: string, playbookDirectory: string): Layer[] {
    const { directories, files } = this.#shared;
    const groups = this.#graph.groupsOf(host);
    const fromFiles = (folder: 'group_vars' | 'host_vars', names: readonly string[]): Layer[] =>
      [...directories, playbookDirectory].flatMap((place) =>
        names.flatMap((name) => files.layers(place, folder, name)),
      );
    const own = this.isImplicit(host) ? IMPLICIT_VARIABLES : this.#graph.hosts.get(host)?.variables;
    return [
      ...['all', ...groups].map((name) => this.#graph.group(name).variables),
      ...fromFiles('group_vars', ['all']),
      ...fromFiles('group_vars', groups),
      new Map(own),
      ...fromFiles('host_vars', [host]),
    ].filter((layer) => layer.size > 0);
  }
}

const EXTENSIONS = ['', '.yml', '.yaml', '.json'];

/** Reads a file when a host first needs it, so a vault for other hosts needs no password. */
class VariableFiles {
  readonly #readFile: (path: string) => Source;
  readonly #warn: Warn;
  readonly #layers = new Map<string, readonly Layer[]>();

  constructor(readFile: (path: string) => Source, warn: Warn) {
    this.#readFile = readFile;
    this.#warn = warn;
  }

  /** A layer for each file. Of `name`, `name.yml`, `name.yaml` and `name.json`, only the first that exists counts. */
  layers(directory: string, folder: 'group_vars' | 'host_vars', name: string): readonly Layer[] {
    // A name can come from data, through `add_host`, and must not lead out of the folder.
    if (name.startsWith('/') || name.split('/').some((part) => part === '..' || part === '.')) return [];
    const stem = join(directory, folder, name);
    const known = this.#layers.get(stem);
    if (known) return known;
    const found = EXTENSIONS.map((extension) => stem + extension).find(existsSync);
    const layers = (found ? filesAt(found) : []).map((path) => this.#read(path));
    this.#layers.set(stem, layers);
    return layers;
  }

  #read(path: string): Layer {
    const root = readYaml(this.#readFile(path), this.#warn);
    return new Map(variablesOf(root, 'a file of variables'));
  }
}

function filesAt(path: string): string[] {
  if (!isDirectory(path)) return [path];
  return listDirectory(path)
    .filter((name) => !name.startsWith('.') && !name.endsWith('~'))
    .map((name) => join(path, name))
    .filter((member) =>
      isFile(member) ? EXTENSIONS.includes(extname(member)) : isDirectory(member) && !extname(member),
    )
    .flatMap(filesAt);
}
