// What `copy` and `template` share: making one file hold some content.
import { basename, dirname } from 'node:path';
import type { LooseObject } from '../../../data/plain.ts';
import { type ModuleContext, ModuleFailure, type ModuleResult } from '../../../engine/module.ts';
import { beneath, lstatOf, realPath, statOf } from '../../../system/files.ts';
import { bytesToText } from '../../../template/python/bytes.ts';
import { locate } from '../../local.ts';
import { type AttributeArgs, describeFile, makeFolders, setAttributes, wantedAttributes } from './attributes.ts';
import { type Content, digest, head } from './content.ts';
import { type Mode, PERMISSION_BITS } from './mode.ts';
import { checkWriteOptions, replaceFile, type WriteOptions } from './write.ts';

const DIFF_LIMIT = 102 * 1024;

interface PlaceArgs extends AttributeArgs, WriteOptions {
  readonly dest: string;
  readonly force: boolean;
  readonly follow: boolean;
  readonly directory_mode?: Mode;
  readonly checksum?: string;
}

export const checkPlaceArgs = (args: Partial<PlaceArgs>) =>
  checkWriteOptions({ ...args, mode: args.mode === 'preserve' ? undefined : args.mode });

/** `src` is the path of the file that the content came from, if there is one. */
export async function placeFile(
  content: Content,
  src: string | undefined,
  args: PlaceArgs,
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

function destinationOf({ dest, follow }: PlaceArgs, src: string | undefined, context: ModuleContext): string {
  const isFolder = dest.endsWith('/') || statOf(locate(dest, context))?.isDirectory();
  if (isFolder && src === undefined) throw new ModuleFailure('can not use content with a dir as dest');
  const name = isFolder && src !== undefined ? beneath(dest, basename(src)) : dest;
  const path = locate(name, context);
  return follow && lstatOf(path)?.isSymbolicLink() ? realPath(path) : name;
}

function modeOf(src: string | undefined): number {
  const stats = src === undefined ? undefined : statOf(src);
  if (!stats) throw new ModuleFailure('`mode: preserve` needs a `src` to take the mode from');
  return stats.mode & PERMISSION_BITS;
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
