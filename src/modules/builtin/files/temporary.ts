import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Environment } from '../../../data/files.ts';

export const temporaryRoot = (env: Environment): string => env.TMPDIR || '/tmp';

export const randomName = (): string => randomBytes(6).toString('hex');

/** An unused name on the same file system as `path`, from which a rename is atomic. */
export const siblingOf = (path: string): string => `${dirname(path)}/.runbook-${randomName()}`;

/** Lends a folder that only this user can read, and removes it afterwards. */
export async function withTemporaryFolder<T>(parent: string, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(parent, 'runbook-'));
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
