import { closeSync, openSync, readdirSync, readlinkSync, rmdirSync, statSync, utimesSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { basename, dirname, relative } from 'node:path';
import { DateTime } from '../../../data/datetime.ts';
import { isDirectory } from '../../../data/files.ts';
import { float } from '../../../data/value.ts';
import { defineModule, type ModuleContext, ModuleFailure, type ModuleResult } from '../../../engine/module.ts';
import { beneath, lstatOf, realPath, statOf } from '../../../system/files.ts';
import { type Args, schema } from '../../generated/file.ts';
import { locate } from '../../local.ts';
import {
  type AttributeDiff,
  type Attributes,
  describeFile,
  type FileState,
  makeFolders,
  setAttributes,
  stateOf,
  wantedAttributes,
} from './attributes.ts';
import { modeProblems } from './mode.ts';
import { replaceWithLink } from './write.ts';

type State = NonNullable<Args['state']>;

/** The file that a task is about. */
interface Target {
  /** As the task wrote it. */
  readonly name: string;
  readonly path: string;
  readonly current: FileState;
  readonly args: Args;
  readonly dryRun: boolean;
  readonly context: ModuleContext;
}

export const file = defineModule({
  names: ['ansible.builtin.file'],
  schema,
  supportsCheckMode: true,
  check: ({ mode }) => modeProblems(mode),
  async run(args, context) {
    const target = targetOf(args, context);
    const { name, path, current } = target;
    const state = args.state ?? (current === 'absent' ? (args.recurse ? 'directory' : 'file') : current);
    if (args.recurse && state !== 'directory') failOn(target, "recurse option requires state to be 'directory'");
    const isLink = state === 'link' || state === 'hard';
    if (args.src && !isLink) failOn(target, "src option requires state to be 'link' or 'hard'");
    const changes = (await ensureState(target, state)).filter((change) => change !== undefined);
    const side = (which: keyof AttributeDiff) =>
      Object.assign({ path: name }, ...changes.map((change) => change[which]));
    const identity = isLink || state === 'touch' ? { dest: name } : { path: name };
    return {
      ...identity,
      src: isLink ? (args.src ?? (current === 'link' ? readlinkSync(path) : null)) : undefined,
      changed: changes.length > 0,
      diff: context.diffMode ? { before: side('before'), after: side('after') } : undefined,
      ...(state === 'absent' && { state }),
      ...describeFile(path),
    } satisfies ModuleResult;
  },
});

function targetOf(args: Args, context: ModuleContext): Target {
  const { state, src, follow } = args;
  const intoFolder = state === 'hard' && src && statOf(locate(args.path, context))?.isDirectory();
  let name = intoFolder ? beneath(args.path, basename(src)) : args.path;
  const followed = follow && (state === 'file' || state === 'directory');
  if (followed && lstatOf(locate(name, context))?.isSymbolicLink()) name = realPath(locate(name, context));
  const path = locate(name, context);
  return { name, path, current: stateOf(lstatOf(path)), args, dryRun: context.checkMode, context };
}

function failOn({ name, path }: Target, message: string): never {
  throw new ModuleFailure(message, { path: name, state: 'absent', ...describeFile(path) });
}

async function ensureState(target: Target, state: State): Promise<(AttributeDiff | undefined)[]> {
  const { path, current, args, dryRun, context } = target;
  const transition = { before: { state: current }, after: { state } };
  if (state === 'absent') {
    if (current === 'absent') return [];
    const path_content = current === 'directory' && context.diffMode ? await contentOf(target) : undefined;
    if (!dryRun) await rm(path, { recursive: true, force: true });
    return [{ ...transition, before: { ...transition.before, path_content } }];
  }
  if (!path) failOn(target, 'path is empty');
  const wanted = wantedAttributes(args, context);
  const times = wantedTimes(args, state);
  const adjust = (each: string) => [setAttributes(each, wanted, dryRun), setTimes(each, times, dryRun)];
  const made = ensureType(target, state, wanted);
  const changes = [made === true ? transition : made || undefined];
  const followed = args.follow ? realPath(path) : path;
  if (lstatOf(followed)) changes.push(...adjust(followed));
  if (args.recurse && current !== 'absent') {
    for await (const inner of descendants(path, args.follow, new Set())) {
      context.signal.throwIfAborted();
      if (adjust(inner).some(Boolean) && !changes.includes(CHANGED_INSIDE)) changes.push(CHANGED_INSIDE);
    }
  }
  return changes;
}

/** What removing a folder takes with it. A link to a folder counts as one. */
async function contentOf({ name, path }: Target): Promise<{ directories: string[]; files: string[] }> {
  const content = { directories: [] as string[], files: [] as string[] };
  for await (const inner of descendants(path, false, new Set()))
    content[isDirectory(inner) ? 'directories' : 'files'].push(beneath(name, relative(path, inner)));
  return content;
}

/** Marks the task as changed by `recurse`, and adds nothing to its diff. */
const CHANGED_INSIDE: AttributeDiff = { before: {}, after: {} };

/** Creates the file, folder or link. Gives false if it was there, and a diff if a link now points elsewhere. */
function ensureType(target: Target, state: Exclude<State, 'absent'>, wanted: Attributes): boolean | AttributeDiff {
  const { name, path, current, dryRun } = target;
  switch (state) {
    case 'file':
      return (
        current !== 'file' && current !== 'hard' && failOn(target, `file (${name}) is ${current}, cannot continue`)
      );
    case 'touch':
      if (current === 'absent' && !dryRun) closeSync(openSync(path, 'a'));
      return current === 'absent';
    case 'directory':
      if (current !== 'absent' && current !== 'directory') failOn(target, `${name} already exists as a ${current}`);
      return makeFolders(path, wanted, dryRun);
    case 'link':
      return makeSymbolicLink(target);
    case 'hard':
      return makeHardLink(target);
  }
}

function makeSymbolicLink(target: Target): boolean | AttributeDiff {
  const { name, path, current, dryRun } = target;
  const { src, force } = target.args;
  if (src === undefined) return current !== 'link' && failOn(target, 'src is required for creating new symlinks');
  if (!force && !statOf(beneath(dirname(path), src))) {
    failOn(target, `src file does not exist, use 'force=yes' if you really want to create the link: ${src}`);
  }
  if (!force && current !== 'absent' && current !== 'link') {
    failOn(target, `refusing to convert from ${current} to symlink for ${name}`);
  }
  if (current === 'directory') {
    if (readdirSync(path).length > 0) failOn(target, `the directory ${name} is not empty, refusing to convert it`);
    if (!dryRun) rmdirSync(path);
  }
  const old = current === 'link' ? readlinkSync(path) : undefined;
  if (old === src) return false;
  if (!dryRun) replaceWithLink(path, src, 'link');
  return old === undefined || { before: { src: old }, after: { src } };
}

function makeHardLink(target: Target): boolean {
  const { path, current, args, dryRun, context } = target;
  if (args.src === undefined) return current !== 'hard' && failOn(target, 'src is required for creating new hardlinks');
  const source = locate(args.src, context);
  const { ino, dev } = statOf(source) ?? failOn(target, 'src does not exist');
  const existing = lstatOf(path);
  if (existing?.ino === ino && existing.dev === dev) return false;
  if (!args.force && current !== 'absent' && current !== 'link') {
    failOn(target, `Cannot link, ${current === 'hard' ? 'different hard link' : current} exists at destination`);
  }
  if (!dryRun) replaceWithLink(path, args.follow ? realPath(source) : source, 'hard');
  return true;
}

async function* descendants(folder: string, follow: boolean, seen: Set<string>): AsyncGenerator<string> {
  const real = realPath(folder);
  if (seen.has(real)) return;
  seen.add(real);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = beneath(folder, entry.name);
    yield path;
    const target = follow && entry.isSymbolicLink() ? statOf(path) : undefined;
    if (target) yield realPath(path);
    if ((target ?? entry).isDirectory()) yield* descendants(path, follow, seen);
  }
}

/** In seconds since 1970. What is undefined stays as it is. */
interface Times {
  readonly atime: number | undefined;
  readonly mtime: number | undefined;
}

function wantedTimes(args: Args, state: State): Times {
  const read = (format: string, text = state === 'touch' ? 'now' : 'preserve') => {
    if (text === 'preserve') return undefined;
    return text === 'now' ? Date.now() / 1000 : DateTime.strptime(text, format).timestamp();
  };
  return {
    atime: read(args.access_time_format, args.access_time),
    mtime: read(args.modification_time_format, args.modification_time),
  };
}

function setTimes(path: string, wanted: Times, dryRun: boolean): AttributeDiff | undefined {
  if ((wanted.atime ?? wanted.mtime) === undefined || !statOf(path)) return undefined;
  const stats = statSync(path);
  const old = { atime: stats.atimeMs / 1000, mtime: stats.mtimeMs / 1000 };
  const { atime = old.atime, mtime = old.mtime } = wanted;
  if (atime === old.atime && mtime === old.mtime) return undefined;
  // Node takes a negative number to mean now, but not a negative numeric string.
  if (!dryRun) utimesSync(path, String(atime), String(mtime));
  return {
    before: { atime: float(old.atime), mtime: float(old.mtime) },
    after: { atime: float(atime), mtime: float(mtime) },
  };
}
