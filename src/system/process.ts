// Programs that stand in for a file: inventory scripts and vault password scripts. They run once, at start-up.
import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { messageOf, RunbookError, systemCodeOf } from '../data/errors.ts';
import { decodeSource, type Environment, isFile } from '../data/files.ts';
import { LIMITS } from '../data/limits.ts';
import type { Source } from '../data/origin.ts';

/** `#!`, or the first bytes of a Linux or macOS binary. */
const PROGRAM_START = /^(?:2321|7f454c46|cffaedfe|cafebabe)/;

/** The mode alone does not tell: on a Windows share every file is executable. */
export function isProgram(path: string): boolean {
  if (!isFile(path) || (statSync(path).mode & 0o111) === 0) return false;
  const start = Buffer.alloc(4);
  let descriptor: number;
  try {
    descriptor = openSync(path, 'r');
  } catch {
    return false;
  }
  readSync(descriptor, start);
  closeSync(descriptor);
  return PROGRAM_START.test(start.toString('hex'));
}

/** What the program prints. It keeps our standard input, so that it can ask for a passphrase. */
export function outputOf(path: string, args: readonly string[], env: Environment, cwd?: string): Source {
  const result = spawnSync(path, args, { env, cwd, maxBuffer: LIMITS.fileBytes, stdio: ['inherit', 'pipe', 'pipe'] });
  if (result.error) {
    const missing = systemCodeOf(result.error) === 'ENOENT';
    const reason = missing ? 'the interpreter on its first line was not found' : messageOf(result.error);
    throw new RunbookError('failed', `cannot run ${path}: ${reason}`, { cause: result.error });
  }
  if (result.status === 0) return decodeSource(`<output of ${path}>`, result.stdout);
  const ending = result.signal ? `was stopped by ${result.signal}` : `exited with status ${result.status}`;
  const said = result.stderr.toString().trim();
  throw new RunbookError('failed', `${path} ${ending}${said && `: ${said}`}`);
}
