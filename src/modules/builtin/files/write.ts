// Replacing a file atomically, with the `backup`, `validate` and `unsafe_writes` options.
import { chmodSync, constants, lchownSync, linkSync, renameSync, rmSync, type Stats, symlinkSync } from 'node:fs';
import { copyFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DateTime } from '../../../data/datetime.ts';
import { systemCodeOf } from '../../../data/errors.ts';
import { splitWords } from '../../../data/words.ts';
import { type ArgumentProblem, ModuleFailure, type TaskContext } from '../../../engine/module.ts';
import { isSystemError, reasonOf } from '../../../system/errors.ts';
import { lstatOf, siblingOf, statOf, temporaryRoot, withTemporaryFolder } from '../../../system/files.ts';
import { locate, runCommand } from '../../local.ts';
import { type Attributes, setAttributes } from './attributes.ts';
import { type Chunks, type Content, chunksOf } from './content.ts';
import { applyMode, type Mode, modeProblems, PERMISSION_BITS } from './mode.ts';

export interface WriteOptions {
  readonly backup?: boolean;
  readonly validate?: string;
  readonly unsafe_writes?: boolean;
}

export function checkWriteOptions({ mode, validate }: { mode?: Mode | undefined } & WriteOptions): ArgumentProblem[] {
  const problems = modeProblems(mode);
  if (!validate || validate.includes('%s')) return problems;
  return [...problems, { code: 'argument', path: ['validate'], message: `validate must contain %s: ${validate}` }];
}

/** Keeps the mode and owner of an existing file, unless others are wanted. Gives the name of the backup, if any. */
export async function replaceFile(
  name: string,
  content: Content,
  wanted: Attributes,
  options: WriteOptions,
  context: TaskContext,
): Promise<string | undefined> {
  const path = locate(name, context);
  const old = statOf(path);
  if (!name || (old && !old.isFile())) throw new ModuleFailure(`Destination '${name}' is not a regular file`);
  if (options.validate) await validate(options.validate, content, context);
  const backup = options.backup && old ? await backUp(name, old, context) : undefined;
  try {
    await writeAtomically(path, chunksOf(content), wanted, old);
  } catch (error) {
    if (!isSystemError(error)) throw error;
    if (!options.unsafe_writes) throw new ModuleFailure(`Could not write ${name}: ${reasonOf(error)}`);
    await writeFile(path, chunksOf(content));
    setAttributes(path, wanted, false);
  }
  return backup;
}

/** `old` describes the file whose mode and owner are to be kept. */
export async function writeAtomically(
  path: string,
  chunks: Chunks,
  wanted: Attributes,
  old: Stats | undefined,
): Promise<void> {
  const temporary = siblingOf(path);
  const mode = finalMode(wanted.mode, old);
  try {
    // Nobody else can open the temporary file until it has its final permissions.
    await writeFile(temporary, chunks, { flag: 'wx', mode: mode === undefined ? 0o666 : 0o600 });
    if (old) inheritOwner(temporary, old);
    setAttributes(temporary, { ...wanted, mode }, false);
    await rename(temporary, path);
  } catch (error) {
    if (lstatOf(temporary)) await rm(temporary);
    throw error;
  }
}

/** Undefined if the umask is to decide. */
function finalMode(wanted: Mode | undefined, old: Stats | undefined): number | undefined {
  if (wanted === undefined) return old && old.mode & PERMISSION_BITS;
  return applyMode(wanted, old?.mode ?? 0o666 & ~process.umask(), false);
}

function inheritOwner(path: string, { uid, gid }: Stats): void {
  try {
    lchownSync(path, uid, gid);
  } catch (error) {
    // Only root can give a file away.
    if (systemCodeOf(error) !== 'EPERM') throw error;
  }
}

async function backUp(name: string, old: Stats, context: TaskContext): Promise<string> {
  const stamp = DateTime.now().strftime('%Y-%m-%d@%H:%M:%S');
  // Ansible puts a pid in the name, and has a new one for each task. We have one pid, so we count up from it.
  for (let id = process.pid; ; id += 1) {
    const backup = `${name}.${id}.${stamp}~`;
    const path = locate(backup, context);
    if (lstatOf(path)) continue;
    await copyFile(locate(name, context), path, constants.COPYFILE_EXCL);
    inheritOwner(path, old);
    chmodSync(path, old.mode & PERMISSION_BITS);
    return backup;
  }
}

function validate(command: string, content: Content, context: TaskContext): Promise<void> {
  return withTemporaryFolder(temporaryRoot(context.environment), async (folder) => {
    const candidate = join(folder, 'candidate');
    await writeFile(candidate, chunksOf(content));
    const argv = splitWords(command).map((word) => word.replace(/%[s%]/g, (mark) => (mark === '%s' ? candidate : '%')));
    const { rc, stdout, stderr } = await runCommand(argv, context, { realPipes: true });
    if (rc !== 0) throw new ModuleFailure('failed to validate', { exit_status: rc, stdout, stderr });
  });
}

/** Replaces `path` with a link, atomically. */
export function replaceWithLink(path: string, target: string, kind: 'link' | 'hard'): void {
  const temporary = siblingOf(path);
  try {
    (kind === 'link' ? symlinkSync : linkSync)(target, temporary);
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}
