// Reads a project's files: vaults are opened, and YAML is parsed once for as long as the file stays the same.
import { join, resolve } from 'node:path';
import { type Problem, RunbookError } from '../data/errors.ts';
import { DISK, decodeSource, type FileSystem, similarFileHint } from '../data/files.ts';
import type { SourceNode } from '../data/node.ts';
import { DictNode, ListNode, mergeNodes, ScalarNode } from '../data/node.ts';
import { Origin, type Source } from '../data/origin.ts';
import { str } from '../data/python.ts';
import type { Key } from '../data/value.ts';
import { readYaml, readYamlDocuments } from '../data/yaml/read.ts';
import type { Config } from './config.ts';
import { asVariables } from './shapes.ts';
import type { VariableNodes } from './tree.ts';
import { isVault, type Vault } from './vault.ts';

interface FileListeners {
  /** Called with everything that was decrypted, so that it can be masked. `key` is the way to it, joined by `/`. */
  onSecret(secret: string, key?: string): void;
  onWarning(problem: Problem): void;
}

type FileSettings = Partial<Pick<Config, 'mergesMappings' | 'skipsLockedFiles'>>;

export class ProjectFiles {
  /** The vault files that were read as empty, for want of their password. */
  readonly locked = new Set<string>();
  fileSystem: FileSystem = DISK;
  readonly #vault: Vault;
  readonly #listeners: FileListeners;
  readonly #settings: FileSettings;
  readonly #parsed = new Map<string, { readonly stamp: string; readonly node: SourceNode | undefined }>();
  readonly #variables = new WeakMap<SourceNode, VariableNodes>();
  readonly #plaintexts = new Set<string>();
  readonly #vaults = new Set<string>();
  readonly #searched = new Set<string>();

  constructor(vault: Vault, listeners: FileListeners, settings: FileSettings = {}) {
    this.#vault = vault;
    this.#listeners = listeners;
    this.#settings = settings;
  }

  /** Several sets of variables as one. The last is the strongest. */
  combine(sets: readonly VariableNodes[]): VariableNodes {
    const all = new Map<string, SourceNode>();
    for (const [name, node] of sets.flatMap((set) => [...set])) {
      all.set(name, this.#settings.mergesMappings ? mergeNodes(all.get(name), node) : node);
    }
    return all;
  }

  /** True of a file that was decrypted, and whose lines must therefore not be quoted. */
  isEncrypted(path: string): boolean {
    return this.#vaults.has(path);
  }

  cameFromVault(text: string): boolean {
    return this.#plaintexts.has(text);
  }

  decrypt(ciphertext: string, origin: Origin): Buffer {
    const plaintext = this.#vault.decrypt(ciphertext, origin);
    this.#plaintexts.add(plaintext.toString());
    this.#listeners.onSecret(plaintext.toString(), INLINE_KEY.exec(origin.lineText)?.[1]);
    return plaintext;
  }

  readBytes(path: string): Buffer {
    const bytes = this.fileSystem.readBytes(path);
    if (!isVault(bytes)) return bytes;
    const text = new TextDecoder().decode(bytes);
    const origin = new Origin({ name: path, text });
    if (this.#settings.skipsLockedFiles && (this.locked.has(path) || this.#vault.lacksPasswordFor(text, origin))) {
      this.locked.add(path);
      return Buffer.alloc(0);
    }
    this.#vaults.add(path);
    const plaintext = this.decrypt(text, origin);
    this.#noteValuesOf({ name: path, text: new TextDecoder().decode(plaintext) });
    return plaintext;
  }

  readSource(path: string): Source {
    return decodeSource(path, this.readBytes(path));
  }

  readYaml(path: string): SourceNode | undefined {
    const stamp = this.fileSystem.stampOf(path);
    const known = this.#parsed.get(path);
    if (known?.stamp === stamp) return known.node;
    const node = readYaml(this.readSource(path), this.#listeners.onWarning);
    this.#parsed.set(path, { stamp, node });
    return node;
  }

  readVariables(path: string): VariableNodes {
    const node = this.readYaml(path);
    const variables = (node && this.#variables.get(node)) ?? asVariables(node, 'a variables file');
    if (node) this.#variables.set(node, variables);
    return variables;
  }

  #noteValuesOf(source: Source): void {
    if (this.#searched.has(source.text)) return;
    this.#searched.add(source.text);
    for (const [value, key] of valuesIn(source)) this.#listeners.onSecret(value, key);
  }
}

/** The keys that identify a manifest. Masking their values would make the log unreadable. */
const IDENTITY: readonly Key[] = ['apiVersion', 'kind', 'metadata'];
/** Only a variable at the top is known by its line alone. */
const INLINE_KEY = /^([\w-]+): +!vault [|>]/;
const ASSIGNED = /([\w.-]{0,99})["' ]?(?:=|: )[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|["'*&!]?(\S+))/g;

const ASSIGNED_LINE = /^([\w.-]+)[ \t]*=[ \t]*([^"'\s].*\S)/gm;

/** The values in a decrypted file. Each is masked on its own, since a task may print just one. */
function valuesIn(source: Source): [value: string, key: string][] {
  try {
    const documents = readYamlDocuments(source);
    if (!documents.some((node) => node instanceof ScalarNode)) return documents.flatMap((node) => valuesOf(node, ''));
  } catch (error) {
    if (!(error instanceof RunbookError)) throw error;
  }
  // INI, an environment file, or YAML with a mistake that a message is about to quote.
  return [ASSIGNED, ASSIGNED_LINE].flatMap((pattern) =>
    Array.from(source.text.matchAll(pattern), ([, key = '', ...values]): [string, string] => [values.join(''), key]),
  );
}

function valuesOf(node: SourceNode | undefined, path: string): [value: string, key: string][] {
  if (node instanceof ListNode) return node.items.flatMap((item) => valuesOf(item, path));
  if (!(node instanceof DictNode)) return node ? [[str(node.value), path]] : [];
  const isManifest = IDENTITY.every((key) => node.entries.has(key));
  return [...node.entries].flatMap(([key, { value }]) =>
    isManifest && IDENTITY.includes(key) ? [] : valuesOf(value, `${path}/${str(key)}`),
  );
}

/** The first alternative of a `vars_files` entry that exists. */
export function findVarsFile(
  names: readonly string[],
  directory: string,
  { fileSystem }: ProjectFiles,
): string | undefined {
  return names
    .flatMap((name) => [resolve(join(directory, 'vars'), name), resolve(directory, name)])
    .find((path) => fileSystem.isFile(path));
}

export function missingVarsFile(names: readonly string[], directory: string, origin: Origin | undefined): RunbookError {
  const hint = similarFileHint(resolve(directory, names[0] ?? ''));
  return new RunbookError('not-found', `the variables file ${names.join(' or ')} does not exist`, { origin, hint });
}
