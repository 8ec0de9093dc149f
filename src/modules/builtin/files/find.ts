import type { Dirent, Stats } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { mapInOrder } from '../../../data/maybe.ts';
import type { LooseObject } from '../../../data/plain.ts';
import { defineModule, type ModuleContext, ModuleFailure } from '../../../engine/module.ts';
import { reasonOf } from '../../../system/errors.ts';
import { isAllowed, lstatOf, realPath, statOf } from '../../../system/files.ts';
import { wildcard } from '../../../system/wildcards.ts';
import { compilePattern } from '../../../template/python/regex.ts';
import { type Args, schema } from '../../generated/find.ts';
import { locate } from '../../local.ts';
import { systemAccounts } from './attributes.ts';
import { chunksOf, digest, readWhole } from './content.ts';
import { encodingNamed, encodingProblems } from './encoding.ts';
import { applyMode, modeProblems, PERMISSION_BITS } from './mode.ts';
import { statFields } from './stat.ts';

const KIND_TESTS = { file: 'isFile', directory: 'isDirectory', link: 'isSymbolicLink' } as const;
const SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const BYTES = { b: 1, k: 2 ** 10, m: 2 ** 20, g: 2 ** 30, t: 2 ** 40 };

/** How many entries a search has seen, and the folders that it could not read. */
interface WalkCounts {
  examined: number;
  readonly skipped: Map<string, string>;
}

export const find = defineModule({
  names: ['ansible.builtin.find'],
  schema,
  supportsCheckMode: true,
  check: (args) => [...modeProblems(args.mode), ...encodingProblems(args)],
  async run(args, context) {
    const [hasName, hasStats, hasContent] = [nameTest(args, context), statsTest(args), contentTest(args, context)];
    const accounts = systemAccounts();
    const counts: WalkCounts = { examined: 0, skipped: new Map() };
    const files: LooseObject[] = [];
    for await (const { top, folder, name } of walk(args, counts, context)) {
      const path = locate(join(folder, name), context);
      const stats = (await hasName(name)) ? lstatOf(path) : undefined;
      if (!stats || !hasStats(stats)) continue;
      const isMatch = await hasContent(path);
      if (isMatch === undefined) counts.skipped.set(top, `${join(folder, name)} is not ${args.encoding} text`);
      if (!isMatch) continue;
      const checksum =
        args.get_checksum && stats.isFile() ? await digest({ path }, args.checksum_algorithm) : undefined;
      files.push({ path: join(folder, name), ...statFields(stats, accounts), checksum });
      if (files.length === args.limit) break;
    }
    for (const [path, reason] of counts.skipped) context.warn(`Skipped '${path}': ${reason}`);
    const ending = files.length === args.limit ? 'Limit of matches reached' : 'All paths examined';
    return {
      files,
      changed: false,
      msg: counts.skipped.size > 0 ? 'Not all paths examined, check warnings for details' : ending,
      matched: files.length,
      examined: counts.examined,
      skipped_paths: counts.skipped,
    };
  },
});

/** Yields the files of each folder, then its subfolders, and then what is in those. */
async function* walk(args: Args, counts: WalkCounts, context: ModuleContext) {
  async function* visit(folder: string, above: readonly string[]): AsyncGenerator<{ folder: string; name: string }> {
    context.signal.throwIfAborted();
    const path = locate(folder, context);
    const real = realPath(path);
    if (above.includes(real)) return;
    const entries = await readdir(path, { withFileTypes: true }).catch((error): Dirent[] => {
      counts.skipped.set(folder, statOf(path)?.isDirectory() ? reasonOf(error) : `'${folder}' is not a directory`);
      return [];
    });
    counts.examined += entries.length;
    entries.sort((a, b) => Number(a.isDirectory()) - Number(b.isDirectory()) || (a.name < b.name ? -1 : 1));
    for (const { name } of entries) yield { folder, name };
    if (!args.recurse || above.length + 1 === args.depth) return;
    for (const entry of entries) {
      const target = args.follow && entry.isSymbolicLink() ? statOf(join(real, entry.name)) : entry;
      if (target?.isDirectory()) yield* visit(join(folder, entry.name), [...above, real]);
    }
  }
  for (const top of args.paths) for await (const entry of visit(top, [])) yield { top, ...entry };
}

function nameTest({ patterns, excludes, use_regex, hidden }: Args, { signal }: ModuleContext) {
  const compile = (pattern: string) => (use_regex ? compilePattern(pattern, { anchor: 'start' }) : wildcard(pattern));
  const [wanted, unwanted] = [patterns.map(compile), excludes.map(compile)];
  const matchesAny = async (name: string, some: typeof wanted) =>
    (await mapInOrder(some, (pattern) => pattern.test(name, signal))).includes(true);
  return async (name: string) =>
    (hidden || !name.startsWith('.')) &&
    (wanted.length === 0 || (await matchesAny(name, wanted))) &&
    !(await matchesAny(name, unwanted));
}

function statsTest(args: Args): (stats: Stats) => boolean {
  const [hasAge, hasSize] = [boundTest('age', args.age, SECONDS), boundTest('size', args.size, BYTES)];
  const mode = args.mode === undefined ? undefined : applyMode(args.mode, 0, false);
  const now = Date.now();
  return (stats) =>
    (args.file_type === 'any' || stats[KIND_TESTS[args.file_type]]()) &&
    hasAge(Math.max(0, now - stats[`${args.age_stamp}Ms`]) / 1000) &&
    (!stats.isFile() || hasSize(stats.size)) &&
    (mode === undefined || (args.exact_mode ? (stats.mode & PERMISSION_BITS) === mode : (stats.mode & mode) !== 0));
}

/** `2d` means at least that much, and `-2d` at most. */
function boundTest(option: string, text: string | undefined, units: Readonly<Record<string, number>>) {
  if (text === undefined) return () => true;
  const [, count, unit] = /^(-?\d+)([a-z]?)$/.exec(text.toLowerCase()) ?? [];
  const bound = Number(count) * (unit ? (units[unit] ?? Number.NaN) : 1);
  if (Number.isNaN(bound)) {
    const expected = `a whole number, and perhaps one of ${Object.keys(units).join(', ')}`;
    throw new ModuleFailure(`failed to process ${option}: expected ${expected}`, { [option]: text });
  }
  return (amount: number) => (bound >= 0 ? amount >= bound : amount <= -bound);
}

/** The test gives undefined for a file that is not in the encoding. */
function contentTest(
  { contains, read_whole_file, encoding, file_type }: Args,
  { signal }: ModuleContext,
): (path: string) => Promise<boolean | undefined> {
  if (contains === undefined || file_type !== 'file') return async () => true;
  const regex = compilePattern(contains, { anchor: read_whole_file ? undefined : 'start' });
  const { decode, isValid } = encodingNamed(encoding);
  return async (path) => {
    if (!isAllowed(path, 'read')) return false;
    const bytes = await readWhole(chunksOf({ path }), path);
    if (isValid?.(bytes) === false) return undefined;
    const text = decode(bytes).replace(/^\ufeff|\r(?=\n)/g, '');
    return (await regex.filter(read_whole_file ? [text] : text.split(/(?<=\n)/), signal)).length > 0;
  };
}
