// Choosing an archive's members, comparing them with the destination, and writing them into it.
import { lutimesSync, mkdirSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf, RunbookError } from '../../../data/errors.ts';
import { type ModuleContext, ModuleFailure } from '../../../engine/module.ts';
import { lstatOf, statOf } from '../../../system/files.ts';
import { wildcard } from '../../../system/wildcards.ts';
import type { Args } from '../../generated/unarchive.ts';
import { type Attributes, makeFolders, setAttributes, systemAccounts, wantedAttributes } from '../files/attributes.ts';
import { digest, digestChunks } from '../files/content.ts';
import { applyMode, PERMISSION_BITS } from '../files/mode.ts';
import { replaceWithLink, writeAtomically } from '../files/write.ts';
import type { Archive, Member } from './read.ts';

const EXTRA_OPTIONS = {
  'strip-components': { type: 'string' },
  strip: { type: 'string' },
  exclude: { type: 'string', multiple: true },
  wildcards: { type: 'boolean' },
  'no-same-owner': { type: 'boolean' },
  'junk-paths': { type: 'boolean', short: 'j' },
} as const;

export function readExtraOptions(words: readonly string[]) {
  const refuse = (problem: string): never => {
    const hint = 'the supported ones are --strip-components, --exclude, --wildcards, --no-same-owner and -j';
    throw new RunbookError('unsupported', `extra_opts: ${problem}`, { hint });
  };
  const parse = () => {
    try {
      return parseArgs({ args: [...words], options: EXTRA_OPTIONS, allowPositionals: true });
    } catch (error) {
      return refuse(messageOf(error).replace(/\. .*/s, ''));
    }
  };
  const { values, positionals } = parse();
  const strip = values['strip-components'] ?? values.strip ?? '0';
  if (!/^\d+$/.test(strip)) refuse(`\`${strip}\` is not a number of components`);
  return {
    strip: Number(strip),
    exclude: values.exclude ?? [],
    include: positionals.filter(Boolean),
    keepsOwner: !values['no-same-owner'],
    flattens: values['junk-paths'] ?? false,
  };
}

const partsOf = (name: string): string[] => name.split('/').filter((part) => part !== '' && part !== '.');
const patternOf = (name: string): RegExp => wildcard(partsOf(name).join('/'));

export class MemberFilter {
  readonly #extra: ReturnType<typeof readExtraOptions>;
  readonly #included: ReadonlyMap<string, RegExp>;
  readonly #excluded: readonly RegExp[];
  readonly #matched = new Set<string>();
  /** To tar, `run` also excludes `bin/run`. To unzip, it does not. */
  readonly #excludesAnywhere: boolean;

  constructor({ include = [], exclude = [], extra_opts }: Args, { handler }: Archive) {
    this.#extra = readExtraOptions(extra_opts);
    this.#included = new Map([...include, ...this.#extra.include].map((name) => [name, patternOf(name)]));
    this.#excluded = [...exclude, ...this.#extra.exclude].map(patternOf);
    this.#excludesAnywhere = handler !== 'ZipArchive';
  }

  get keepsOwner(): boolean {
    return this.#extra.keepsOwner;
  }

  /** The `include` patterns that have matched no member so far. */
  get missing(): string[] {
    return [...this.#included.keys()].filter((name) => !this.#matched.has(name));
  }

  has({ name, kind }: Member): boolean {
    const parts = partsOf(name);
    const startingAt = (start: number) =>
      parts.slice(start).map((_, end) => parts.slice(start, start + end + 1).join('/'));
    const fromTop = startingAt(0);
    const candidates = this.#excludesAnywhere ? parts.flatMap((_, start) => startingAt(start)) : fromTop;
    const including = [...this.#included].filter(([, regex]) => fromTop.some((path) => regex.test(path)));
    for (const [pattern] of including) this.#matched.add(pattern);
    if (this.#excluded.some((regex) => candidates.some((path) => regex.test(path)))) return false;
    return (this.#included.size === 0 || including.length > 0) && !(this.#extra.flattens && kind === 'directory');
  }

  /** The path below the destination; empty if nothing is left of the name. As for tar, a leading `/` is dropped. */
  relativePathOf(name: string): string {
    const parts = name.split('/').filter(Boolean);
    if (parts.includes('..')) throw new ModuleFailure(`the archive's member '${name}' leads outside the destination`);
    return partsOf(parts.slice(this.#extra.flattens ? -1 : this.#extra.strip).join('/')).join('/');
  }
}

export class Extraction {
  readonly #root: string;
  readonly #filter: MemberFilter;
  readonly #keepsNewer: boolean;
  readonly #wanted: Attributes;
  readonly #accounts = systemAccounts();
  /** As with tar, root gets the archive's owners and modes. Other users own what they unpack, and their umask applies. */
  readonly #isRoot = process.getuid?.() === 0;
  readonly #umask = process.umask();
  readonly #folders = new Map<string, Member>();

  constructor(root: string, filter: MemberFilter, args: Args, context: ModuleContext) {
    this.#root = realpathSync(root);
    this.#filter = filter;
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
    if (!(await this.#hasContent(path, stats, member))) return true;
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
      this.#setAttributesAndTime(path, member);
    }
  }

  /** Folders get their modes last, since a read-only one could not be filled. */
  finish(): void {
    for (const [path, member] of [...this.#folders].reverse()) this.#setAttributesAndTime(path, member);
  }

  #setAttributesAndTime(path: string, member: Member): void {
    setAttributes(path, this.#attributesOf(member), false);
    lutimesSync(path, new Date(), member.mtime);
  }

  async #hasContent(path: string, stats: Stats, { kind, target, size, mtime, body }: Member): Promise<boolean> {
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
    const archived = this.#isRoot && this.#filter.keepsOwner ? owner : undefined;
    return {
      mode: applyMode(this.#wanted.mode ?? own, own, isFolder),
      uid: this.#wanted.uid ?? (archived && (users.idOf(archived.uname ?? '') ?? archived.uid)),
      gid: this.#wanted.gid ?? (archived && (groups.idOf(archived.gname ?? '') ?? archived.gid)),
    };
  }

  /** Links in the path are resolved now, so that a later member cannot redirect it by replacing one. */
  #pathOf(name: string): string {
    const path = join(this.#root, this.#filter.relativePathOf(name));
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
