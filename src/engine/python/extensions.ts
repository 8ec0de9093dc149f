// Python filters or tests. Their names are read off the source, so that Python starts only when one is called.

import { RunbookError } from '../../data/errors.ts';
import { readBytes } from '../../data/files.ts';
import type { Value } from '../../data/value.ts';
import type { Call, Filter } from '../../template/api.ts';
import { type ExtensionKind, findBuiltin } from '../../template/builtins.ts';
import type { PythonProcess } from './process.ts';
import { NoPythonError } from './process.ts';
import { decode, encode } from './wire.ts';

/** Quoted words, and the names of functions and keyword arguments, from which tables are built too. */
const CANDIDATES = /(?<=["'])\w+(?=["'])|(?<=\bdef )\w+|\b\w+(?==\w)/g;
/** Keys, as in `'name': ...`, `table['name'] = ...` and `dict(name=self.name)`. */
const KEYS = /\b\w+(?=["']\s*:|["']\]\s*=|=self\.)|\b(\w+)(?==\1\b)/g;
/** The body of the method that returns the table. */
const TABLE_METHOD = /^([ \t]+)def (?:filters|tests)\b.*(?:\r?\n(?:\1[ \t].*|[ \t]*(?=\r?\n)))*/m;

/** The names that a file very likely registers: keys in its table's method, and keys that name one of its functions. */
function registeredNames(source: string): string[] {
  const functions = source.match(KEYS)?.filter((key) => source.includes(`def ${key}(`)) ?? [];
  return [...functions, ...(TABLE_METHOD.exec(source)?.[0].match(KEYS) ?? [])];
}

interface Plugin {
  readonly path: string;
  readonly collection: string | undefined;
}

/** A Python plugin failed here, where only a few parts of Ansible exist. It may well work in Ansible itself. */
export class StandaloneError extends RunbookError {}

export class PythonExtensions {
  readonly #kind: ExtensionKind;
  readonly #process: PythonProcess;
  /** For each full name, the files that may define it. */
  readonly #candidates = new Map<string, readonly Plugin[]>();

  constructor(kind: ExtensionKind, process: PythonProcess) {
    this.#kind = kind;
    this.#process = process;
  }

  add(path: string, collection: string | undefined): void {
    const source = readBytes(path).toString();
    // A stray 'default' in a file must not take that filter's place. Nor does a collection replace our copy of its filter.
    const overrides = collection ? [] : registeredNames(source);
    for (const word of new Set(source.match(CANDIDATES))) {
      const name = collection ? `${collection}.${word}` : word;
      if (findBuiltin(this.#kind, name) && !overrides.includes(word)) continue;
      this.#candidates.set(name, [...(this.#candidates.get(name) ?? []), { path, collection }]);
    }
  }

  has(name: string): boolean {
    return this.#candidates.has(name);
  }

  find(name: string): Filter | undefined {
    return this.#candidates.has(name) ? { run: (input, call) => this.#call(name, input, call) } : undefined;
  }

  async #call(name: string, input: Value, call: Call): Promise<Value> {
    const { args, keywords, templar } = call;
    const plugins = this.#candidates.get(name) ?? [];
    const request = {
      kind: this.#kind,
      name: name.slice(name.lastIndexOf('.') + 1),
      plugins,
      hasAnsible: templar.host.hasAnsible?.() ?? false,
      args: encode([input, ...args]),
      keywords: encode(keywords),
    };
    const subject = `\`${name}\` (${plugins[0]?.path})`;
    const reply = await this.#process.ask(request, subject, templar.host.signal).catch((error: unknown) => {
      throw error instanceof NoPythonError ? new StandaloneError(error.code, error.message) : error;
    });
    for (const warning of reply.warnings) templar.host.warn(warning);
    if ('result' in reply) return decode(reply.result);
    if ('error' in reply) throw new StandaloneError('template', reply.error);
    const builtIn = findBuiltin(this.#kind, name);
    if (builtIn) return builtIn.run(input, call);
    throw new StandaloneError('unsupported', `no ${this.#kind} is named \`${name}\``);
  }
}
