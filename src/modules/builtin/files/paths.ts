import { accessSync, constants, lstatSync, readlinkSync, realpathSync, type Stats, statSync } from 'node:fs';
import { dirname, isAbsolute, resolve } from 'node:path';
import { RunbookError } from '../../../data/errors.ts';
import type { TaskContext } from '../../../engine/module.ts';

/** Joins without tidying, since `link/..` and a final slash mean something to the system. */
export const beneath = (folder: string, path: string): string =>
  isAbsolute(path) ? path : `${folder}${folder.endsWith('/') ? '' : '/'}${path}`;

/** Where a task's path is. An empty one, as from an empty variable, is nowhere, and never the playbook's folder. */
export const locate = (path: string, { directory }: TaskContext): string => path && beneath(directory, path);

function tolerantly<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

/** Undefined if there is nothing there that we can see. */
export const statOf = (path: string): Stats | undefined => tolerantly(() => statSync(path, { throwIfNoEntry: false }));

/** The same, without following a link. */
export const lstatOf = (path: string): Stats | undefined =>
  tolerantly(() => lstatSync(path, { throwIfNoEntry: false }));

/** Follows links, even to a target that is missing. */
export function realPath(path: string): string {
  const real = tolerantly(() => realpathSync.native(path));
  return real ?? (lstatOf(path)?.isSymbolicLink() ? resolve(dirname(path), readlinkSync(path)) : path);
}

const ACCESS = { read: constants.R_OK, write: constants.W_OK, execute: constants.X_OK };

export const isAllowed = (path: string, access: keyof typeof ACCESS): boolean =>
  tolerantly(() => accessSync(path, ACCESS[access]) ?? true) ?? false;

/** Finds a file that the playbook brings with it, or says where it looked. */
export function requireFile(subfolder: string, name: string, context: TaskContext): string {
  const path = name && context.findFile(subfolder, name);
  if (path) return path;
  const hint = `looked in ${subfolder}/ of these folders, and in the folders themselves: ${context.searchPath.join(', ')}`;
  throw new RunbookError('not-found', `Could not find or access '${name}'`, isAbsolute(name) ? {} : { hint });
}

export type FileState = 'absent' | 'link' | 'directory' | 'hard' | 'file';

export function stateOf(stats: Stats | undefined): FileState {
  if (!stats) return 'absent';
  if (stats.isSymbolicLink()) return 'link';
  if (stats.isDirectory()) return 'directory';
  return stats.nlink > 1 ? 'hard' : 'file';
}
