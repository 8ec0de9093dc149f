// Reads a project's files: vaults are opened, and YAML is parsed once for as long as the file stays the same.
import { readdirSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { didYouMean, type Problem } from '../data/errors.ts';
import { decodeSource, isDirectory, readBytes } from '../data/files.ts';
import type { SourceNode } from '../data/node.ts';
import { Origin, type Source } from '../data/origin.ts';
import { readYaml } from '../data/yaml/read.ts';
import { mergeNodes } from './merge.ts';
import { asVariables } from './shapes.ts';
import type { VariableNodes } from './tree.ts';
import { isVault, type Vault } from './vault.ts';
import { valuesIn } from './vault-values.ts';

interface FileListeners {
  /** Gets all that came out of a vault. */
  onSecret(secret: string): void;
  onWarning(problem: Problem): void;
}

export class ProjectFiles {
  readonly #vault: Vault;
  readonly #listeners: FileListeners;
  readonly #mergesMappings: boolean;
  readonly #parsed = new Map<string, { readonly stamp: string; readonly node: SourceNode | undefined }>();
  readonly #plaintexts = new Set<string>();
  readonly #vaults = new Set<string>();
  readonly #searched = new Set<string>();

  constructor(vault: Vault, listeners: FileListeners, mergesMappings = false) {
    this.#vault = vault;
    this.#listeners = listeners;
    this.#mergesMappings = mergesMappings;
  }

  /** Several sets of variables as one. The last is the strongest. */
  combine(sets: readonly VariableNodes[]): VariableNodes {
    const all = new Map<string, SourceNode>();
    for (const [name, node] of sets.flatMap((set) => [...set])) {
      all.set(name, this.#mergesMappings ? mergeNodes(all.get(name), node) : node);
    }
    return all;
  }

  /** True of a file that was decrypted, and whose lines must therefore not be quoted. */
  isSealed(path: string): boolean {
    return this.#vaults.has(path);
  }

  cameFromVault(text: string): boolean {
    return this.#plaintexts.has(text);
  }

  decrypt(ciphertext: string, origin: Origin): Buffer {
    const plaintext = this.#vault.decrypt(ciphertext, origin);
    this.#plaintexts.add(plaintext.toString());
    this.#listeners.onSecret(plaintext.toString());
    return plaintext;
  }

  readBytes(path: string): Buffer {
    const bytes = readBytes(path);
    if (!isVault(bytes)) return bytes;
    const text = new TextDecoder().decode(bytes);
    this.#vaults.add(path);
    const plaintext = this.decrypt(text, new Origin({ name: path, text }));
    this.#noteValuesOf({ name: path, text: new TextDecoder().decode(plaintext) });
    return plaintext;
  }

  readSource(path: string): Source {
    return decodeSource(path, this.readBytes(path));
  }

  readYaml(path: string): SourceNode | undefined {
    const status = statSync(path, { throwIfNoEntry: false });
    const stamp = `${status?.mtimeMs} ${status?.size}`;
    const known = this.#parsed.get(path);
    if (known?.stamp === stamp) return known.node;
    const node = readYaml(this.readSource(path), this.#listeners.onWarning);
    this.#parsed.set(path, { stamp, node });
    return node;
  }

  readVariables(path: string): VariableNodes {
    return asVariables(this.readYaml(path), 'a variables file');
  }

  #noteValuesOf(source: Source): void {
    if (this.#searched.has(source.text)) return;
    this.#searched.add(source.text);
    for (const value of valuesIn(source)) this.#listeners.onSecret(value);
  }
}

export function similarFileHint(path: string): string | undefined {
  return isDirectory(dirname(path)) ? didYouMean(basename(path), readdirSync(dirname(path))) : undefined;
}
