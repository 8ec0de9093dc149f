// Where the sandbox keeps its files.
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import type { Environment } from '../data/files.ts';

export const FOLDERS_HINT = 'the sandbox needs to write in XDG_CACHE_HOME (by default ~/.cache) and in TMPDIR';

export function cacheFolder(env: Environment): string {
  try {
    return resolve(env.XDG_CACHE_HOME || resolve(env.HOME || homedir(), '.cache'), 'runbook');
  } catch (cause) {
    throw new RunbookError('sandbox', 'this user has no home folder', { hint: FOLDERS_HINT, cause });
  }
}

/** In each sandbox's own folder. */
export const FILES = {
  kubeconfig: 'kubeconfig',
  /** The `Admin` as JSON, since kubectl may rewrite the kubeconfig. A kept sandbox stops when this file goes. */
  admin: 'admin.json',
  certificate: 'certs/apiserver.crt',
  egress: 'egress.json',
  signingKey: 'service-account.key',
  tokens: 'tokens.csv',
};
