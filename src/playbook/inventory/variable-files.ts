// The `group_vars` and `host_vars` folders.
import { existsSync } from 'node:fs';
import { extname, join } from 'node:path';
import type { Warn } from '../../data/errors.ts';
import { isDirectory, isFile, listDirectory } from '../../data/files.ts';
import type { Source } from '../../data/origin.ts';
import { readYaml } from '../../data/yaml/read.ts';
import type { Layer } from './graph.ts';
import { variablesOf } from './mapping.ts';

const EXTENSIONS = ['', '.yml', '.yaml', '.json'];

/** Reads a file when a host first needs it, so a vault for other hosts needs no password. */
export class VariableFiles {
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
