// The `mode`, `owner` and `group` options, the system's accounts, and the keys that describe a file in a result.
import { chmodSync, lchownSync, lstatSync, mkdirSync, readFileSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { systemCodeOf } from '../../../data/errors.ts';
import type { LooseObject } from '../../../data/plain.ts';
import { type ModuleContext, ModuleFailure } from '../../../engine/module.ts';
import { lstatOf, statOf } from '../../../system/files.ts';
import { applyMode, type Mode, modeText, PERMISSION_BITS } from './mode.ts';

export interface AttributeArgs {
  readonly mode?: Mode;
  readonly owner?: string;
  readonly group?: string;
}

/** An attribute that is undefined is left as it is. */
export interface Attributes {
  readonly mode?: Mode | undefined;
  readonly uid?: number | undefined;
  readonly gid?: number | undefined;
}

/** The attributes that differ, for a diff. */
export interface AttributeDiff {
  readonly before: LooseObject;
  readonly after: LooseObject;
}

/** In check mode, the id of an account that an earlier task would have created. */
const FUTURE_ACCOUNT = -1;
const LARGEST_ID = 2 ** 32 - 2;

export function wantedAttributes({ mode, owner, group }: AttributeArgs, context: ModuleContext): Attributes {
  const { users, groups } = systemAccounts();
  const unknown = (message: string): number => {
    if (!context.checkMode) throw new ModuleFailure(message);
    context.warn(message);
    return FUTURE_ACCOUNT;
  };
  return {
    mode,
    uid: owner ? (users.idOf(owner) ?? unknown(`chown failed: failed to look up user ${owner}`)) : undefined,
    gid: group ? (groups.idOf(group) ?? unknown(`chgrp failed: failed to look up group ${group}`)) : undefined,
  };
}

/** Acts on a link itself, which has an owner but no mode. Undefined if nothing differs. */
export function setAttributes(path: string, wanted: Attributes, dryRun: boolean): AttributeDiff | undefined {
  const stats = lstatSync(path);
  const isLink = stats.isSymbolicLink();
  const current = stats.mode & PERMISSION_BITS;
  const { uid = stats.uid, gid = stats.gid } = wanted;
  const mode = wanted.mode === undefined || isLink ? current : applyMode(wanted.mode, current, stats.isDirectory());
  const differences = [
    { key: 'owner', before: stats.uid, after: uid },
    { key: 'group', before: stats.gid, after: gid },
    { key: 'mode', before: modeText(current), after: modeText(mode) },
  ].filter(({ before, after }) => before !== after);
  if (differences.length === 0) return undefined;
  if (!dryRun) {
    if (uid !== stats.uid || gid !== stats.gid) lchownSync(path, checkedId(uid), checkedId(gid));
    // The mode comes second, because a change of owner clears setuid.
    if (!isLink && wanted.mode !== undefined) chmodSync(path, mode);
  }
  const side = (name: keyof AttributeDiff) => Object.fromEntries(differences.map((each) => [each.key, each[name]]));
  return { before: side('before'), after: side('after') };
}

/** An id comes from an option or an archive. To the system, the one after the largest means "no change". */
function checkedId(id: number): number {
  if (Number.isInteger(id) && id >= 0 && id <= LARGEST_ID) return id;
  throw new ModuleFailure(`chown failed: a user or group id must be from 0 to ${LARGEST_ID}, not ${id}`);
}

/** Creates a folder and its missing parents, each with the attributes. False if it was there. */
export function makeFolders(path: string, wanted: Attributes, dryRun: boolean): boolean {
  if (statOf(path)?.isDirectory()) return false;
  if (dryRun) return true;
  if (!lstatOf(dirname(path))) makeFolders(dirname(path), wanted, false);
  try {
    mkdirSync(path);
  } catch (error) {
    if (systemCodeOf(error) !== 'EEXIST' || !statOf(path)?.isDirectory()) throw error;
  }
  setAttributes(path, wanted, false);
  return true;
}

/** Empty if there is no such file. Unlike in `stat`, the mode always starts with a zero. */
export function describeFile(path: string): LooseObject {
  const stats = statOf(path) && lstatOf(path);
  if (!stats) return {};
  const { uid, gid, mode, size } = stats;
  const { users, groups } = systemAccounts();
  const [owner, group] = [users.nameOf(uid) ?? String(uid), groups.nameOf(gid) ?? String(gid)];
  return { uid, gid, owner, group, mode: modeText(mode).replace(/^[^0]/, '0$&'), state: stateOf(stats), size };
}

export type FileState = 'absent' | 'link' | 'directory' | 'hard' | 'file';

export function stateOf(stats: Stats | undefined): FileState {
  if (!stats) return 'absent';
  if (stats.isSymbolicLink()) return 'link';
  if (stats.isDirectory()) return 'directory';
  return stats.nlink > 1 ? 'hard' : 'file';
}

/** The users or the groups of this machine, read when first asked for. */
class Accounts {
  readonly #file: string;
  #entries: readonly { readonly name: string; readonly id: number }[] | undefined;

  constructor(file: string) {
    this.#file = file;
  }

  nameOf(id: number): string | undefined {
    return this.#all.find((entry) => entry.id === id)?.name;
  }

  idOf(nameOrNumber: string): number | undefined {
    if (/^\d+$/.test(nameOrNumber)) return Number(nameOrNumber);
    return this.#all.find((entry) => entry.name === nameOrNumber)?.id;
  }

  get #all() {
    this.#entries ??= Array.from(
      (statOf(this.#file) ? readFileSync(this.#file, 'utf8') : '').matchAll(/^([^#:\n]+):[^:\n]*:(\d+):/gm),
      ([, name = '', id]) => ({ name, id: Number(id) }),
    );
    return this.#entries;
  }
}

export const systemAccounts = () => ({ users: new Accounts('/etc/passwd'), groups: new Accounts('/etc/group') });

export type SystemAccounts = ReturnType<typeof systemAccounts>;
