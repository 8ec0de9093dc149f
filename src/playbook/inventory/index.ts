// From `-i` arguments to an inventory.
import { existsSync } from 'node:fs';
import { dirname, extname, join, resolve } from 'node:path';
import { RunbookError, type Warn } from '../../data/errors.ts';
import { type Environment, expandPath, isDirectory, listDirectory } from '../../data/files.ts';
import { type Source, significantLines } from '../../data/origin.ts';
import { isProgram } from '../../system/process.ts';
import { Graph, splitPort } from './graph.ts';
import { readIniInventory } from './ini.ts';
import { Inventory, VariableFiles } from './inventory.ts';
import { readScriptInventory, readYamlInventory } from './yaml.ts';

export type { Inventory };

interface InventoryOptions {
  readonly cwd: string;
  readonly env: Environment;
  /** Decrypts the file if it is a vault. */
  readonly readFile: (path: string) => Source;
  readonly warn: Warn;
}

const IGNORED =
  /^\.|^(?:host_vars|group_vars|vars_plugins)$|(?:~|\.(?:pyc|pyo|swp|bak|rpm|md|txt|rst|orig|cfg|retry))$/;

export function loadInventory(given: readonly string[], options: InventoryOptions): Inventory {
  const graph = new Graph();
  const sources: string[] = [];
  const directories: string[] = [];
  for (const source of given.filter(Boolean)) {
    const path = resolve(options.cwd, expandPath(source, options.env));
    const isList = source.includes(',') && !existsSync(path);
    sources.push(isList ? source : path);
    if (isList) readHostList(source, graph);
    else {
      readPath(path, graph, options);
      directories.push(isDirectory(path) ? path : dirname(path));
    }
  }
  graph.reconcile();
  return new Inventory(graph, { sources, directories, files: new VariableFiles(options.readFile, options.warn) });
}

function readHostList(list: string, graph: Graph): void {
  for (const item of list.split(',')) {
    const [name, port] = splitPort(item.trim());
    if (name !== '' && !graph.hosts.has(name)) graph.addHost(name, 'ungrouped', port);
  }
}

function readPath(path: string, graph: Graph, options: InventoryOptions): void {
  if (isDirectory(path)) {
    for (const name of listDirectory(path)) if (!IGNORED.test(name)) readPath(join(path, name), graph, options);
  } else if (!existsSync(path)) {
    options.warn({ code: 'not-found', message: `the inventory ${path} does not exist, and is ignored` });
  } else if (isProgram(path)) readScriptInventory(path, graph, options.env, options.cwd);
  else if (extname(path) === '.toml') {
    throw new RunbookError('unsupported', `${path}: TOML inventories are not supported`, { hint: 'use YAML or INI' });
  } else {
    const source = options.readFile(path);
    if (isYaml(source, extname(path).toLowerCase())) readYamlInventory(source, graph, options.warn);
    else readIniInventory(source, graph);
  }
}

/** Ansible tries each format in turn. Deciding first lets an error be that of the format that was meant. */
function isYaml(source: Source, extension: string): boolean {
  const [[firstLine] = ['']] = significantLines(source);
  if (extension === '') return /^(?:---|\{|[^\s=[]+\s*:(?:\s|$))/.test(firstLine);
  return ['.yml', '.yaml', '.json'].includes(extension) && !/^\[[\w.:-]+\]|^\S+\s+\w+=/.test(firstLine);
}
