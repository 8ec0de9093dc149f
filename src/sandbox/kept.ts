// The sandbox that `runbook sandbox up` keeps between runs. A link in the cache leads to its folder.
import { randomUUID } from 'node:crypto';
import { existsSync, lstatSync, readFileSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, RunbookError } from '../data/errors.ts';
import type { Environment } from '../data/files.ts';
import { NO_ANSWER } from '../system/http.ts';
import { type Admin, probe } from './admin.ts';
import { cacheFolder, FILES } from './files.ts';
import { launch, type SandboxOptions } from './launch.ts';

const STOP_SECONDS = 30;

const linkOf = (env: Environment) => join(cacheFolder(env), 'sandbox');

/** Starts it unless it is running, and gives its kubeconfig's path, which is the same every time. */
export async function keepSandbox(options: SandboxOptions & { readonly env: Environment }): Promise<string> {
  const link = linkOf(options.env);
  if (!(await runningBehind(link))) {
    const sandbox = await launch(`${link}-${randomUUID()}`, options);
    try {
      symlinkSync(basename(dirname(sandbox.kubeconfig)), link);
      await sandbox.outliveOwner();
    } catch (cause) {
      await sandbox.stop();
      // Of two that start at once, the one that made the link serves both.
      if (!(await runningBehind(link))) {
        throw new RunbookError('sandbox', `cannot keep the sandbox at ${link}: ${messageOf(cause)}`, { cause });
      }
    }
  }
  return join(link, FILES.kubeconfig);
}

/** False if none was running. The supervisor is asked, not signalled, so a reused process id is in no danger. */
export async function dropSandbox(env: Environment): Promise<boolean> {
  const link = linkOf(env);
  const folder = await runningBehind(link);
  if (!folder) return false;
  rmSync(join(folder, FILES.admin), { force: true });
  const deadline = performance.now() + STOP_SECONDS * 1000;
  while (existsSync(folder)) {
    if (performance.now() > deadline) {
      throw new RunbookError('sandbox', `the sandbox in ${folder} did not stop in ${STOP_SECONDS} seconds`);
    }
    await sleep(25);
  }
  forget(link, folder);
  return true;
}

/** The running sandbox's folder. What a dead one left, as after a power cut, is removed. */
async function runningBehind(link: string): Promise<string | undefined> {
  const folder = folderBehind(link);
  if (!folder) return undefined;
  const admin = readAdmin(folder);
  const answer = admin && (await probe(admin, '/version'));
  // A server that is slow to answer is still there.
  if (answer === 200 || answer === NO_ANSWER) return folder;
  forget(link, folder);
  return undefined;
}

function folderBehind(link: string): string | undefined {
  const isLink = lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink();
  const target = isLink ? readlinkSync(link) : '';
  // The folder gets deleted, so a link that somebody has pointed elsewhere is not followed.
  return /^sandbox-[\w-]+$/.test(target) ? join(dirname(link), target) : undefined;
}

function readAdmin(folder: string): Admin | undefined {
  try {
    return JSON.parse(readFileSync(join(folder, FILES.admin), 'utf8'));
  } catch {
    return undefined;
  }
}

function forget(link: string, folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  if (folderBehind(link) === folder) rmSync(link, { force: true });
}
