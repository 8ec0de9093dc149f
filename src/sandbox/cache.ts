import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { Environment } from '../data/files.ts';

export const cacheFolder = (env: Environment): string =>
  resolve(env.XDG_CACHE_HOME || resolve(env.HOME || homedir(), '.cache'), 'runbook');
