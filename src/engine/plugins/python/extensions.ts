// Python filters or tests. Their names are read off the source, so that Python starts only when one is called.
import { RunbookError } from '../../../data/errors.ts';
import { readBytes } from '../../../data/files.ts';
import type { Value } from '../../../data/value.ts';
import type { Call, Filter } from '../../../template/contracts.ts';
import type { PythonProcess } from './process.ts';
import { decode, encode } from './wire.ts';

/** Collections whose filters we have ourselves, and run without the libraries that theirs need. */
const BUILT_IN_COLLECTIONS = ['community.general', 'community.kubernetes', 'kubernetes.core'];

/** Quoted words, and the names of functions and keyword arguments, from which tables are built too. */
const CANDIDATES = /(?<=["'])\w+(?=["'])|(?<=\bdef )\w+|\b\w+(?==\w)/g;
/** Words that are given a bare name as their value, as in `'stripnone': self.stripnone,`. */
const TABLE_KEYS = /\b\w+(?=(?:["']\s*:|["']\]\s*=|=)\s*(?:lambda\b|[\w.]+\s*(?:[,})]|$)))/gm;
/** The body of the method that returns the table. */
const TABLE_METHOD = /^([ \t]+)def (?:filters|tests)\b.*(?:\r?\n(?:\1[ \t].*|[ \t]*(?=\r?\n)))*/m;

interface Plugin {
  readonly path: string;
  readonly collection: string | undefined;
}

export class PythonExtensions {
  readonly #kind: 'filter' | 'test';
  readonly #process: PythonProcess;
  readonly #builtIn: ReadonlyMap<string, unknown>;
  /** For each full name, the files that may define it. */
  readonly #candidates = new Map<string, readonly Plugin[]>();

  constructor(kind: 'filter' | 'test', process: PythonProcess, builtIn: ReadonlyMap<string, unknown>) {
    this.#kind = kind;
    this.#process = process;
    this.#builtIn = builtIn;
  }

  add(path: string, collection: string | undefined): void {
    const source = readBytes(path).toString();
    // A stray 'default' in a file must not take that filter's place: only an entry in the table does.
    const overrides: readonly string[] = collection ? [] : (TABLE_METHOD.exec(source)?.[0].match(TABLE_KEYS) ?? []);
    const mayClash = collection === undefined || BUILT_IN_COLLECTIONS.includes(collection);
    for (const word of new Set(source.match(CANDIDATES))) {
      if (mayClash && this.#builtIn.has(word) && !overrides.includes(word)) continue;
      const name = collection ? `${collection}.${word}` : word;
      this.#candidates.set(name, [...(this.#candidates.get(name) ?? []), { path, collection }]);
    }
  }

  find(name: string): Filter | undefined {
    return this.#candidates.has(name) ? { run: (input, call) => this.#call(name, input, call) } : undefined;
  }

  async #call(name: string, input: Value, { args, keywords, templar }: Call): Promise<Value> {
    const plugins = this.#candidates.get(name) ?? [];
    const subject = `the Python ${this.#kind} \`${name}\``;
    const request = {
      kind: this.#kind,
      name: name.slice(name.lastIndexOf('.') + 1),
      plugins,
      args: encode([input, ...args]),
      keywords: encode(keywords),
    };
    const reply = await this.#process.ask(request, `${subject} (${plugins[0]?.path})`);
    for (const warning of reply.warnings) templar.host.warn(warning);
    if ('result' in reply) return decode(reply.result);
    if ('error' in reply) throw new RunbookError('template', `${subject} failed: ${reply.error}`);
    throw new RunbookError('unsupported', `no ${this.#kind} is named \`${name}\``);
  }
}
