// Paths, file status and temporary files on this machine.

import { randomBytes } from 'node:crypto';
import { accessSync, constants, lstatSync, readlinkSync, realpathSync, type Stats, statSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import type { Environment } from '../data/files.ts';

/** The most that is held in memory of one file, response or program's output. */
export const MEMORY_LIMIT_MIB = 64;

/** Joins without normalizing, since `link/..` and a final slash mean something to the system. */
export const beneath = (folder: string, path: string): string =>
  isAbsolute(path) ? path : `${folder}${folder.endsWith('/') ? '' : '/'}${path}`;

function orUndefined<T>(systemCall: () => T): T | undefined {
  try {
    return systemCall();
  } catch {
    return undefined;
  }
}

/** Undefined if the file is missing, or we may not look at it. */
export const statOf = (path: string): Stats | undefined => orUndefined(() => statSync(path, { throwIfNoEntry: false }));

/** The same, without following a link. */
export const lstatOf = (path: string): Stats | undefined =>
  orUndefined(() => lstatSync(path, { throwIfNoEntry: false }));

/** Follows links, even to a target that is missing. */
export function realPath(path: string): string {
  const real = orUndefined(() => realpathSync.native(path));
  return real ?? (lstatOf(path)?.isSymbolicLink() ? resolve(dirname(path), readlinkSync(path)) : path);
}

const ACCESS = { read: constants.R_OK, write: constants.W_OK, execute: constants.X_OK };

export const isAllowed = (path: string, access: keyof typeof ACCESS): boolean =>
  orUndefined(() => accessSync(path, ACCESS[access]) ?? true) ?? false;

export const temporaryRoot = (env: Environment): string => env.TMPDIR || '/tmp';

export const randomName = (): string => randomBytes(6).toString('hex');

/** An unused name on the same file system as `path`, from which a rename is atomic. */
export const siblingOf = (path: string): string => `${dirname(path)}/.runbook-${randomName()}`;

/** Calls `use` with a new folder that only this user can read, and removes the folder afterwards. */
export async function withTemporaryFolder<T>(parent: string, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(parent, 'runbook-'));
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** A file that is installed with runbook. */
export const packageFile = (...parts: string[]): string =>
  join(dirname(createRequire(import.meta.url).resolve('runbook/package.json')), ...parts);
