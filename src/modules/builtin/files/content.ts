// Reading and hashing content that may be too large to hold in memory.
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { RunbookError } from '../../../data/errors.ts';
import { DISK } from '../../../data/files.ts';
import type { TaskContext } from '../../../engine/module.ts';
import { isVault } from '../../../playbook/vault.ts';
import { MEMORY_LIMIT_MIB } from '../../../system/files.ts';

export type Chunks = Iterable<Buffer> | AsyncIterable<Buffer>;

/** Bytes in memory, or a file that may be too large to hold there. */
export type Content = Buffer | { readonly path: string };

export const chunksOf = (content: Content): Chunks =>
  Buffer.isBuffer(content) ? [content] : createReadStream(content.path);

export async function readWhole(chunks: Chunks, name: string): Promise<Buffer> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MEMORY_LIMIT_MIB * 2 ** 20) {
      throw new RunbookError(
        'limit',
        `${name} is larger than ${MEMORY_LIMIT_MIB} MiB, the most that is read into memory`,
      );
    }
    parts.push(chunk);
  }
  return Buffer.concat(parts);
}

export const digest = (content: Content, algorithm?: string): Promise<string> =>
  digestChunks(chunksOf(content), algorithm);

export async function digestChunks(chunks: Chunks, algorithm = 'sha1'): Promise<string> {
  const hash = createHash(algorithm);
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest('hex');
}

/** At most the first `length` bytes. */
export async function head(content: Content, length: number): Promise<Buffer> {
  if (Buffer.isBuffer(content)) return content.subarray(0, length);
  const file = await open(content.path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, 0);
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

/** A vault's plain text, or any other file as it is. An operator may hold an earlier version than the disk. */
export async function decrypted(path: string, context: TaskContext): Promise<Content> {
  const isOnDisk = context.fileSystem.stampOf(path) === DISK.stampOf(path);
  return !isOnDisk || isVault(await head({ path }, 32)) ? context.readFile(path) : { path };
}
