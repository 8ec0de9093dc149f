// Runs the built command, as a user does.

import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { testEnvironment } from './play.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const COMMAND = process.env.RUNBOOK_TEST_COMMAND ?? join(ROOT, 'bin/runbook.js');

/** `started` gets the child process, for tests that send it a signal. */
export function runbook(args: string[], { cwd, env = {}, kubeconfig = undefined, started = (_child) => {} }) {
  const options = { cwd, env: { ...testEnvironment(cwd, kubeconfig), ...env }, maxBuffer: 2 ** 28 };
  return new Promise<{ status: number | null; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(process.execPath, [COMMAND, ...args], options, (_error, stdout, stderr) =>
      resolve({ status: child.exitCode, stdout, stderr }),
    );
    child.stdin?.end();
    started(child);
  });
}

export const isOnPath = (program: string) =>
  (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, program)));

/** Lets a command whose HOME is a scratch folder find the servers that are fetched already. */
export const SANDBOX_ENVIRONMENT = {
  XDG_CACHE_HOME: process.env.XDG_CACHE_HOME || join(homedir(), '.cache'),
  RUNBOOK_SANDBOX_BIN: process.env.RUNBOOK_SANDBOX_BIN,
};
