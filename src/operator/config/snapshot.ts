// The project's files as they were when the operator loaded it. Templates, includes and variables are read when a
// task needs them, and would otherwise bring half of an edit into a playbook that was parsed before it.
import { lstatSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { unlessBug } from '../../data/errors.ts';
import { DISK, type FileSystem } from '../../data/files.ts';
import { str } from '../../data/python.ts';
import { type Dict, isList } from '../../data/value.ts';

/** Hidden folders, other people's code, and tests. */
const FOREIGN = /^(\..*|node_modules|vendor|venv|ansible_collections|__pycache__|molecule)$/;
const SOURCE_FILE = /\.(ya?ml|json|j2|jinja2?|cfg|ini|py|[cm]?js)$/;
/** In these, every file is part of the project. */
const SOURCE_FOLDER = /^(tasks|handlers|defaults|vars|(group|host)_vars|templates|files)$/;
const EDITORS_FILE = /^[.#]|~$/;

const MOST_ENTRIES = 10_000;
const MOST_BYTES = 32 * 2 ** 20;

/** The options by which a module is told what to write, and those that hold a program's command line. */
const TARGET_OPTIONS = ['dest', 'path', 'local_path', 'output_dir'];
const COMMAND_OPTIONS = ['cmd', 'argv'];
/** What only authors write. A program is taken to leave these alone, unless its command line names them. */
const CODE =
  /(^|\/)(tasks|handlers|defaults|meta|templates|playbooks)\/|(^|\/)watches\.ya?ml$|\.(j2|jinja2?|cfg|py|[cm]?js)$/;

/** A file's content, or the names in a folder. */
interface Entry {
  readonly stamp: string;
  readonly isCode: boolean;
  readonly bytes?: Buffer;
  readonly names?: string[];
}

/** Breadth first, so that a limit leaves out what is farthest from the roots. */
function* walk(roots: Iterable<string>): Generator<{ readonly path: string; readonly names?: string[] }> {
  const queue = Array.from(roots, (path) => ({ path, isSource: false, isLinked: false }));
  const seen = new Set<string>();
  let examined = 0;
  for (const { path, isSource, isLinked } of queue) {
    if (seen.has(path)) continue;
    seen.add(path);
    if (DISK.isFile(path)) yield { path };
    const names = DISK.isDirectory(path) && orUndefined(() => DISK.listDirectory(path));
    // Kubernetes updates a mounted ConfigMap or Secret, and a role that reads one expects that.
    if (!names || names.includes('..data') || examined + names.length > MOST_ENTRIES) continue;
    examined += names.length;
    yield { path, names };
    for (const name of names) {
      const inner = join(path, name);
      const isFolder = DISK.isDirectory(inner);
      // A link may lead in a circle, so none is followed behind another.
      const isLink = isFolder && lstatSync(inner, { throwIfNoEntry: false })?.isSymbolicLink() === true;
      const isWanted = isFolder
        ? !FOREIGN.test(name) && !(isLink && isLinked) && path !== sep
        : !EDITORS_FILE.test(name) && (isSource || SOURCE_FILE.test(name));
      if (isWanted)
        queue.push({ path: inner, isSource: isSource || SOURCE_FOLDER.test(name), isLinked: isLinked || isLink });
    }
  }
}

function orUndefined<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    return unlessBug(error);
  }
}

/** What it does not hold, such as a file that a task creates, it reads from the disk. */
export class Snapshot implements FileSystem {
  /** Called with a path that was read, and is no longer on the disk as it is here. */
  onOutdated: ((path: string) => void) | undefined;
  /** What the operator and its tasks write, which is no edit. A folder here has only its list of names read from the disk. */
  readonly #outputs: Set<string>;
  readonly #roots = new Set<string>();
  readonly #entries = new Map<string, Entry>();
  #bytes = 0;

  constructor(outputs = new Set<string>()) {
    this.#outputs = outputs;
  }

  /** Each is a file, or a folder with all that is below it. */
  add(paths: Iterable<string>): void {
    const roots = [...paths].filter((path) => !this.#roots.has(path));
    for (const root of roots) this.#roots.add(root);
    for (const { path, names } of walk(roots)) {
      if (this.#entries.has(path)) continue;
      const stamp = DISK.stampOf(path);
      const isCode = CODE.test(join(basename(dirname(path)), basename(path), names ? '/' : ''));
      this.#entries.set(path, names ? { stamp, isCode, names } : { stamp, isCode, ...this.#contentOf(path) });
    }
  }

  /** The files that have been edited, added or removed since, each with its present stamp. */
  edits(): Map<string, string> {
    const present = [...walk(this.#roots)].flatMap(({ path, names }) => (names ? [] : path));
    const held = [...this.#entries].flatMap(([path, { names }]) => (names ? [] : path));
    const isOutput = (path: string) =>
      this.#outputs.has(path) || (!this.#entries.has(path) && this.#outputs.has(dirname(path)));
    const stamps = [...new Set([...held, ...present])].map((path) => [path, DISK.stampOf(path)] as const);
    return new Map(stamps.filter(([path, stamp]) => stamp !== this.#entries.get(path)?.stamp && !isOutput(path)));
  }

  holds(path: string): boolean {
    return this.#find(path) !== undefined;
  }

  isFile(path: string): boolean {
    const entry = this.#find(path);
    return entry ? !entry.names : DISK.isFile(path);
  }

  isDirectory(path: string): boolean {
    const entry = this.#find(path);
    return entry ? Boolean(entry.names) : DISK.isDirectory(path);
  }

  exists(path: string): boolean {
    return this.holds(path) || DISK.exists(path);
  }

  listDirectory(path: string): string[] {
    return this.#read(path)?.names?.slice() ?? DISK.listDirectory(path);
  }

  readBytes(path: string): Buffer {
    return this.#read(path)?.bytes ?? DISK.readBytes(path);
  }

  stampOf(path: string): string {
    return this.#read(path)?.stamp ?? DISK.stampOf(path);
  }

  /** A role may write into its own folders. What a task could write, and what changes while it runs, is its output. */
  beforeModule(args: Dict, directory: string): () => void {
    const textsOf = (option: string) => {
      const value = args.get(option) ?? [];
      return (isList(value) ? value : [value]).map(str);
    };
    const words = COMMAND_OPTIONS.flatMap(textsOf).flatMap((command) => command.split(/[\s"'=<>;|&()]+/));
    const base = resolve(directory, ...textsOf('chdir'));
    const named = [...TARGET_OPTIONS.flatMap(textsOf), ...words].filter(Boolean).map((name) => resolve(base, name));
    const reachable = words.length > 0 ? [...this.#entries].flatMap(([path, { isCode }]) => (isCode ? [] : path)) : [];
    const paths = new Set([...reachable, ...named.flatMap((path) => [dirname(path), ...this.#within(path)])]);
    const stamps = [...paths].filter((path) => this.holds(path)).map((path) => [path, DISK.stampOf(path)] as const);
    return () => {
      for (const [path, stamp] of stamps) if (DISK.stampOf(path) !== stamp) this.#outputs.add(path);
    };
  }

  #within(path: string): string[] {
    return [path, ...(this.#entries.get(path)?.names ?? []).flatMap((name) => this.#within(join(path, name)))];
  }

  #contentOf(path: string): Pick<Entry, 'bytes'> {
    const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    const bytes = this.#bytes + size <= MOST_BYTES && orUndefined(() => DISK.readBytes(path));
    if (!bytes) return {};
    this.#bytes += size;
    return { bytes };
  }

  #find(written: string): Entry | undefined {
    const path = resolve(written);
    const entry = this.#entries.get(path);
    return (entry?.bytes || entry?.names) && !this.#outputs.has(path) ? entry : undefined;
  }

  #read(path: string): Entry | undefined {
    const entry = this.#find(path);
    if (entry && this.onOutdated && entry.stamp !== DISK.stampOf(path)) this.onOutdated(path);
    return entry;
  }
}
