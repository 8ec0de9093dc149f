// What a container sends is not trusted: nothing is written outside the destination.
import { createWriteStream } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { ReadEntry, Unpack } from 'tar';
import { isDirectory } from '../../../data/files.ts';
import { siblingOf } from '../../../system/files.ts';
import { asOperand, type Container, ownName } from './container.ts';

interface Copied {
  files: number;
  /** Symbolic links, devices and pipes. */
  readonly leftOut: string[];
}

const COPIED_TYPES = new Set(['File', 'OldFile', 'ContiguousFile', 'Link', 'Directory']);

export async function unpackInto(folder: string, archive: Readable): Promise<Copied> {
  const copied: Copied = { files: 0, leftOut: [] };
  const filter = (path: string, entry: unknown) => {
    const isCopied = entry instanceof ReadEntry && COPIED_TYPES.has(entry.type);
    if (!isCopied) copied.leftOut.push(path);
    else if (entry.type !== 'Directory') copied.files += 1;
    // As in Ansible, the umask decides modes, and the container does not.
    if (isCopied) entry.mode = entry.type === 'Directory' ? 0o777 : 0o666;
    return isCopied;
  };
  await mkdir(folder, { recursive: true });
  // With `strict`, a path that is absolute, has `..` or leads through a symbolic link is an error.
  const unpack = new Unpack({ cwd: folder, strict: true, preserveOwner: false, noMtime: true, filter });
  await new Promise((resolve, reject) =>
    archive.on('error', reject).pipe(unpack.on('error', reject).on('close', resolve)),
  );
  return copied;
}

async function copyFile(container: Container, source: string, destination: string): Promise<Copied> {
  const draft = siblingOf(destination);
  try {
    await container.run(['cat', source], { stdout: (output) => pipeline(output, createWriteStream(draft)) });
    await rename(draft, destination);
    return { files: 1, leftOut: [] };
  } finally {
    await rm(draft, { force: true });
  }
}

export async function copyFromPod(container: Container, remotePath: string, localPath: string): Promise<Copied> {
  const source = asOperand(remotePath);
  const destination = isDirectory(localPath) ? join(localPath, ownName(remotePath)) : localPath;
  if (!(await container.isFolder(source))) return copyFile(container, source, destination);
  let copied: Copied = { files: 0, leftOut: [] };
  const stdout = async (archive: Readable) => {
    copied = await unpackInto(destination, archive);
  };
  await container.run(['tar', '-cf', '-', '-C', source, '.'], { stdout });
  return copied;
}
