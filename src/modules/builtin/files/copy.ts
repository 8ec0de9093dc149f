// The `copy` module. `template` renders its file and then copies the text, as in Ansible.
import { statSync } from 'node:fs';
import { readdir, readlink } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import { dumpJson } from '../../../data/json.ts';
import type { LooseObject } from '../../../data/plain.ts';
import { str } from '../../../data/python.ts';
import { isDict, isList } from '../../../data/value.ts';
import { defineModule, type ModuleContext, ModuleFailure, type ModuleResult } from '../../../engine/module.ts';
import { beneath, lstatOf, realPath, statOf } from '../../../system/files.ts';
import { bytesToText, textToBytes } from '../../../template/python/bytes.ts';
import { type Args, schema } from '../../generated/copy.ts';
import { locate, requireFile } from '../../local.ts';
import { type AttributeArgs, describeFile, makeFolders, setAttributes, wantedAttributes } from './attributes.ts';
import { type Content, decrypted, digest, head } from './content.ts';
import { type Mode, modeProblems, PERMISSION_BITS } from './mode.ts';
import { checkWriteOptions, replaceFile, replaceWithLink, type WriteOptions } from './write.ts';

export const copy = defineModule({
  names: ['ansible.builtin.copy'],
  schema,
  supportsCheckMode: true,
  check: (args) => [...checkCopyOptions(args), ...modeProblems(args.directory_mode, 'directory_mode')],
  run(args, context) {
    const { src, content = '' } = args;
    if (!args.dest) throw new ModuleFailure('dest is required');
    if (src === undefined) {
      const text = isDict(content) || isList(content) ? dumpJson(content) : str(content);
      return copyContent(textToBytes(text), undefined, args, context);
    }
    const path = args.remote_src ? locate(src, context) : requireFile('files', src, context);
    const stats = statOf(path);
    if (!stats) throw new ModuleFailure(`Source ${src} not found`);
    return stats.isDirectory() ? copyTree(path, src, args, context) : copyFile(path, args, context);
  },
  /** Ansible shows a vault's plain text in a diff. Reading it here first has it masked. */
  async handOver({ src, remote_src, decrypt, local_follow = true }, given, context, run) {
    const path = src && decrypt && !remote_src && context.diffMode ? context.findFile('files', src) : undefined;
    for (const { kind, from } of path ? await listTree(path, '', local_follow, []) : []) {
      if (kind === 'file') await decrypted(from, context);
    }
    return run('ansible.builtin.copy', given);
  },
});

async function copyFile(path: string, args: Args, context: ModuleContext): Promise<ModuleResult> {
  if (!statOf(path)?.isFile()) throw new ModuleFailure(`Source ${path} is not a regular file`);
  const content = args.decrypt && !args.remote_src ? await decrypted(path, context) : { path };
  return copyContent(content, path, args, context);
}

async function copyTree(path: string, src: string, args: Args, context: ModuleContext): Promise<ModuleResult> {
  const target = src.endsWith('/') ? args.dest : beneath(args.dest, basename(path));
  // The whole tree is listed first, so that a copy into the source does not copy itself.
  const entries = await listTree(path, target, args.local_follow ?? !args.remote_src, []);
  const results: ModuleResult[] = [];
  for (const entry of entries) {
    context.signal.throwIfAborted();
    results.push(await copyEntry(entry, args, context));
  }
  const changed = results.some((result) => result.changed);
  if (args.remote_src) {
    const dest = locate(args.dest, context);
    const adjusted =
      statOf(dest) &&
      setAttributes(realPath(dest), { mode: args.mode === 'preserve' ? undefined : args.mode }, context.checkMode);
    return {
      dest: args.dest,
      src,
      md5sum: null,
      checksum: null,
      changed: changed || !!adjusted,
      ...describeFile(dest),
    };
  }
  const files = results.filter((result) => 'dest' in result);
  if (files.length === 1) return { ...files[0], changed };
  const diff = context.diffMode ? files.flatMap((result) => result.diff ?? []) : undefined;
  return { dest: beneath(args.dest, ''), src: src.endsWith('/') ? beneath(path, '') : path, changed, diff };
}

interface TreeEntry {
  readonly kind: 'folder' | 'file' | 'link';
  readonly from: string;
  readonly to: string;
}

async function listTree(from: string, to: string, follow: boolean, above: readonly string[]): Promise<TreeEntry[]> {
  const stats = statOf(from);
  const real = realPath(from);
  const isLink = above.length > 0 && lstatOf(from)?.isSymbolicLink();
  // A link that is broken, or points to a folder above it, is copied as a link.
  if (isLink && (!follow || !stats || above.includes(real))) return [{ kind: 'link', from, to }];
  if (!stats?.isDirectory()) return [{ kind: 'file', from, to }];
  const entries: TreeEntry[][] = [[{ kind: 'folder', from, to }]];
  for (const name of (await readdir(from)).sort()) {
    entries.push(await listTree(resolve(from, name), beneath(to, name), follow, [...above, real]));
  }
  return entries.flat();
}

/** With `remote_src`, what is in a folder keeps its permissions. */
async function copyEntry({ kind, from, to }: TreeEntry, args: Args, context: ModuleContext): Promise<ModuleResult> {
  const path = locate(to, context);
  if (kind === 'file')
    return copyFile(from, { ...args, dest: to, mode: args.remote_src ? 'preserve' : args.mode }, context);
  if (kind === 'folder') {
    const own = args.remote_src ? (statOf(from)?.mode ?? 0) & PERMISSION_BITS : undefined;
    const wanted = { ...wantedAttributes(args, context), mode: args.directory_mode ?? own };
    return { changed: makeFolders(path, wanted, context.checkMode) };
  }
  const target = await readlink(from);
  const existing = lstatOf(path);
  const changed = !existing || (args.force && (!existing.isSymbolicLink() || (await readlink(path)) !== target));
  if (changed && !context.checkMode) replaceWithLink(path, target, 'link');
  return { changed };
}

const DIFF_LIMIT = 102 * 1024;

interface CopyOptions extends AttributeArgs, WriteOptions {
  readonly dest: string;
  readonly force: boolean;
  readonly follow: boolean;
  readonly directory_mode?: Mode;
  readonly checksum?: string;
}

export const checkCopyOptions = (args: Partial<CopyOptions>) =>
  checkWriteOptions({ ...args, mode: args.mode === 'preserve' ? undefined : args.mode });

/** `src` is the path of the file that the content came from, if there is one. */
export async function copyContent(
  content: Content,
  src: string | undefined,
  args: CopyOptions,
  context: ModuleContext,
): Promise<ModuleResult> {
  const dest = destinationOf(args, src, context);
  const path = locate(dest, context);
  const existing = lstatOf(path);
  if (!args.force && statOf(path)) return { dest, src, changed: false };
  const wanted = { ...wantedAttributes(args, context), mode: args.mode === 'preserve' ? modeOf(src) : args.mode };
  const checksum = await digest(content);
  if (args.checksum && args.checksum !== checksum) {
    throw new ModuleFailure('Copied file does not match the expected checksum. Transfer failed.', {
      checksum,
      expected_checksum: args.checksum,
    });
  }
  if (existing?.isFile() && checksum === (await digest({ path }))) {
    const change = setAttributes(path, wanted, context.checkMode);
    const diff = change &&
      context.diffMode && { before: { path: dest, ...change.before }, after: { path: dest, ...change.after } };
    return { diff: diff || [], path: dest, changed: change !== undefined, ...describeFile(path), checksum, dest };
  }
  const diff = context.diffMode ? [await contentDiff(dest, content, src, context)] : [];
  if (context.checkMode) return { diff, dest, checksum, changed: true };
  if (args.dest.endsWith('/')) makeFolders(dirname(path), { ...wanted, mode: args.directory_mode }, false);
  if (!statOf(dirname(path)))
    throw new ModuleFailure(`Destination directory ${dirname(dest)} does not exist`, { checksum });
  const backup_file = await replaceFile(dest, content, wanted, args, context);
  const md5sum = await digest(content, 'md5');
  return { diff, dest, src, md5sum, checksum, changed: true, backup_file, ...describeFile(path) };
}

function destinationOf({ dest, follow }: CopyOptions, src: string | undefined, context: ModuleContext): string {
  const isFolder = dest.endsWith('/') || statOf(locate(dest, context))?.isDirectory();
  if (isFolder && src === undefined) throw new ModuleFailure('can not use content with a dir as dest');
  const name = isFolder && src !== undefined ? beneath(dest, basename(src)) : dest;
  const path = locate(name, context);
  return follow && lstatOf(path)?.isSymbolicLink() ? realPath(path) : name;
}

function modeOf(src: string | undefined): number {
  // Ansible passes `content` through a private temporary file, whose mode is then the one to preserve.
  return src === undefined ? 0o600 : statSync(src).mode & PERMISSION_BITS;
}

async function contentDiff(
  dest: string,
  content: Content,
  src: string | undefined,
  context: ModuleContext,
): Promise<LooseObject> {
  const path = locate(dest, context);
  const exists = statOf(path)?.isFile();
  const before = exists ? await head({ path }, DIFF_LIMIT + 1) : Buffer.alloc(0);
  const after = await head(content, DIFF_LIMIT + 1);
  if ([before, after].some((bytes) => bytes.includes(0) || bytes.length > DIFF_LIMIT)) {
    return { prepared: `diff skipped: ${dest} is binary, or larger than ${DIFF_LIMIT} bytes` };
  }
  return {
    before_header: exists ? dest : undefined,
    before: bytesToText(before),
    after_header: src ?? dest,
    after: bytesToText(after),
  };
}
