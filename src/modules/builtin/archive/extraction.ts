// Comparing members with a folder, and writing them into it.
import { lutimesSync, mkdirSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type ModuleContext, ModuleFailure } from '../../../engine/module.ts';
import { lstatOf, statOf } from '../../../system/files.ts';
import type { Args } from '../../generated/unarchive.ts';
import { systemAccounts } from '../files/accounts.ts';
import { type Attributes, makeFolders, setAttributes, wantedAttributes } from '../files/attributes.ts';
import { digest, digestChunks } from '../files/content.ts';
import { replaceWithLink } from '../files/links.ts';
import { applyMode, PERMISSION_BITS } from '../files/mode.ts';
import { writeAtomically } from '../files/write.ts';
import type { Member } from './read.ts';
import type { Selection } from './selection.ts';

export class Extraction {
  readonly #root: string;
  readonly #selection: Selection;
  readonly #keepsNewer: boolean;
  readonly #wanted: Attributes;
  readonly #accounts = systemAccounts();
  /** As for tar, root gets the archive's owners and modes, and others their own under the umask. */
  readonly #isRoot = process.getuid?.() === 0;
  readonly #umask = process.umask();
  readonly #folders = new Map<string, Member>();

  constructor(root: string, selection: Selection, args: Args, context: ModuleContext) {
    this.#root = realpathSync(root);
    this.#selection = selection;
    this.#keepsNewer = args.keep_newer;
    this.#wanted = wantedAttributes(args, context);
  }

  async differs(member: Member): Promise<boolean> {
    if (member.kind === 'special')
      throw new ModuleFailure(`the archive's member '${member.name}' is not a file, a folder or a link`);
    const path = this.#pathOf(member.name);
    const stats = lstatOf(path);
    if (!stats) return true;
    if (this.#keepsNewer && member.kind !== 'directory' && stats.mtime > member.mtime) return false;
    if (!(await this.#holds(path, stats, member))) return true;
    return member.kind !== 'hard' && setAttributes(path, this.#attributesOf(member), true) !== undefined;
  }

  async write(member: Member): Promise<void> {
    const path = this.#pathOf(member.name);
    const { uid, gid } = this.#wanted;
    makeFolders(dirname(path), { uid, gid }, false);
    if (member.kind === 'directory') {
      if (!statOf(path)?.isDirectory()) mkdirSync(path);
      this.#folders.set(path, member);
    } else if (member.kind === 'hard') {
      const source = this.#pathOf(member.target);
      if (!lstatOf(source)?.isFile())
        throw new ModuleFailure(`the archive's member '${member.name}' is a link to no file in it`);
      replaceWithLink(path, source, 'hard');
    } else {
      if (member.kind === 'link') replaceWithLink(path, member.target, 'link');
      else await writeAtomically(path, member.body, this.#attributesOf(member), undefined);
      this.#stamp(path, member);
    }
  }

  /** Folders get their modes last, since a read-only one could not be filled. */
  finish(): void {
    for (const [path, member] of [...this.#folders].reverse()) this.#stamp(path, member);
  }

  #stamp(path: string, member: Member): void {
    setAttributes(path, this.#attributesOf(member), false);
    lutimesSync(path, new Date(), member.mtime);
  }

  async #holds(path: string, stats: Stats, { kind, target, size, mtime, body }: Member): Promise<boolean> {
    if (kind === 'directory') return statOf(path)?.isDirectory() ?? false;
    if (kind === 'link') return stats.isSymbolicLink() && readlinkSync(path) === target;
    if (kind === 'hard') return stats.ino === lstatOf(this.#pathOf(target))?.ino;
    const looksAlike = stats.isFile() && stats.size === size && Math.abs(stats.mtimeMs - mtime.getTime()) < 1000;
    return looksAlike && (await digest({ path })) === (await digestChunks(body));
  }

  #attributesOf({ kind, mode, owner }: Member): Attributes {
    const isFolder = kind === 'directory';
    const usual = (mode ?? (isFolder ? 0o777 : 0o666)) & ~this.#umask & 0o777;
    const own = this.#isRoot && mode !== undefined ? mode & PERMISSION_BITS : usual;
    const { users, groups } = this.#accounts;
    const archived = this.#isRoot && this.#selection.keepsOwner ? owner : undefined;
    return {
      mode: applyMode(this.#wanted.mode ?? own, own, isFolder),
      uid: this.#wanted.uid ?? (archived && (users.idOf(archived.uname ?? '') ?? archived.uid)),
      gid: this.#wanted.gid ?? (archived && (groups.idOf(archived.gname ?? '') ?? archived.gid)),
    };
  }

  /** Has no link on the way to it, so it cannot come to mean another place when a later member replaces one. */
  #pathOf(name: string): string {
    const path = join(this.#root, this.#selection.placeOf(name));
    const real = join(resolved(dirname(path)), basename(path));
    if (!real.startsWith(join(this.#root, '/'))) {
      throw new ModuleFailure(`the archive's member '${name}' leads outside the destination`);
    }
    return real;
  }
}

/** Follows the links in as much of the path as exists. */
const resolved = (path: string): string =>
  lstatOf(path) ? realpathSync.native(path) : join(resolved(dirname(path)), basename(path));
