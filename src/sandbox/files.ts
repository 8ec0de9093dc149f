// Where the sandbox keeps its files.
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { Environment } from '../data/files.ts';

export const cacheFolder = (env: Environment): string =>
  resolve(env.XDG_CACHE_HOME || resolve(env.HOME || homedir(), '.cache'), 'runbook');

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
