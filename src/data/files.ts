import { closeSync, fstatSync, openSync, readdirSync, readSync, type Stats, statSync } from 'node:fs';
import { userInfo } from 'node:os';
import { basename, dirname, resolve } from 'node:path';
import { didYouMean, messageOf, RunbookError, systemCodeOf } from './errors.ts';
import { LIMITS } from './limits.ts';
import type { Source } from './origin.ts';
import { compareText } from './python.ts';
import type { Dict } from './value.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EISDIR: 'it is a folder, not a file',
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  ELOOP: 'its symbolic links form a loop',
};

/** Says in plain words why the system would not read `path`. */
function unreadable(path: string, cause: unknown): RunbookError {
  const code = systemCodeOf(cause) ?? '';
  const hint = code === 'ENOENT' ? similarFileHint(path) : undefined;
  return new RunbookError('not-found', `cannot read ${path}: ${REASONS[code] ?? messageOf(cause)}`, { hint, cause });
}

export function similarFileHint(path: string): string | undefined {
  const name = basename(path);
  try {
    // A broken link is listed under the very name that is missing.
    return didYouMean(
      name,
      readdirSync(dirname(path)).filter((other) => other !== name),
    );
  } catch {
    return undefined;
  }
}

export function readBytes(path: string): Buffer {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, 'r');
    return readWithinLimit(descriptor, path);
  } catch (error) {
    throw error instanceof RunbookError ? error : unreadable(path, error);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** A pipe or a device reports no size, so the bytes are counted as they come. */
function readWithinLimit(descriptor: number, path: string): Buffer {
  const { size } = fstatSync(descriptor);
  const chunks: Buffer[] = [];
  for (let total = 0; Math.max(total, size) <= LIMITS.fileBytes; ) {
    const chunk = Buffer.allocUnsafe(Math.max(size - total, 4000));
    const count = readSync(descriptor, chunk);
    if (count === 0) return Buffer.concat(chunks);
    chunks.push(chunk.subarray(0, count));
    total += count;
  }
  throw new RunbookError('limit', `cannot read ${path}: it is larger than the limit of ${LIMITS.fileBytes >> 20} MiB`);
}

export function decodeSource(name: string, bytes: Uint8Array): Source {
  try {
    return { name, text: new TextDecoder('utf-8', { fatal: true }).decode(bytes) };
  } catch (cause) {
    throw new RunbookError('syntax', `cannot read ${name}: it is not UTF-8 text`, { hint: 'save it as UTF-8', cause });
  }
}

export const readSource = (path: string): Source => decodeSource(resolve(path), readBytes(path));

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export const isFile = (path: string): boolean => statOf(path)?.isFile() ?? false;
export const isDirectory = (path: string): boolean => statOf(path)?.isDirectory() ?? false;

/** Expands `$NAME`, `${NAME}` and a leading `~`. What is not known stays as written. */
export function expandPath(text: string, env: Environment): string {
  const expanded = text.replace(/\$(?:(\w+)|\{([^}]*)\})/g, (whole, bare?: string, braced?: string) => {
    const name = bare ?? braced ?? '';
    return (Object.hasOwn(env, name) ? env[name] : undefined) ?? whole;
  });
  const [prefix, user = ''] = /^~([^/]*)/.exec(expanded) ?? [];
  const home = prefix === undefined ? undefined : homeOf(user, env);
  if (home === undefined) return expanded;
  return home.replace(/\/+$/, '') + expanded.slice(user.length + 1) || '/';
}

function homeOf(user: string, env: Environment): string | undefined {
  try {
    if (user === '') return env.HOME ?? userInfo().homedir;
    const accounts = readSource('/etc/passwd').text.split('\n');
    return accounts.find((line) => line.startsWith(`${user}:`))?.split(':')[5];
  } catch {
    // A container may run under an id that has no account.
    return undefined;
  }
}

/** The names in a folder, in Python's sorted order. */
export function listDirectory(path: string): string[] {
  try {
    return readdirSync(path).sort(compareText);
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** Where a project's files are read from. An operator has its own, so that no edit reaches a reconcile by halves. */
export interface FileSystem {
  isFile(path: string): boolean;
  isDirectory(path: string): boolean;
  exists(path: string): boolean;
  listDirectory(path: string): string[];
  readBytes(path: string): Buffer;
  /** Differs whenever the content may. */
  stampOf(path: string): string;
  /** A module is about to run with these arguments, and may write files. Gives what to call when it has ended. */
  beforeModule?(args: Dict, directory: string): () => void;
}

export const DISK: FileSystem = {
  isFile,
  isDirectory,
  exists: (path) => statOf(path) !== undefined,
  listDirectory,
  readBytes,
  stampOf(path) {
    const status = statOf(path);
    return `${status?.ino} ${status?.mtimeMs} ${status?.size}`;
  },
};
