import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync, readFileSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf, RunbookError } from '../data/errors.ts';
import type { Environment } from '../data/files.ts';
import { FOLDERS_HINT } from './files.ts';

export interface Program {
  /** Resolves with the exit status, the signal's name, or why the program did not start. */
  readonly ended: Promise<number | string>;
  /** The last lines that it printed. */
  output(): string;
  kill(): Promise<unknown>;
}

/** Cleans up after a supervisor that was killed: when its pipe closes, this kills its group and removes the folder. */
const REAPER = 'read -r _; kill -s KILL -- "-$1"; rm -rf "$2" || { sleep 1; rm -rf "$2"; }';

/** The programs and folders of a supervisor, which leads its process group. None of them outlasts it. */
export class Workspace {
  readonly #programs: Program[] = [];
  readonly #reapers = new Map<string, ChildProcess>();
  #cleared = false;

  /** A new folder that only this user can enter. */
  folder(folder: string): string {
    this.#assertOpen();
    try {
      mkdirSync(dirname(folder), { recursive: true });
      mkdirSync(folder, { mode: 0o700 });
      const args = ['-c', REAPER, 'runbook-sandbox', String(process.pid), folder];
      this.#reapers.set(folder, spawn('/bin/sh', args, { detached: true, stdio: ['pipe', 'ignore', 'ignore'] }));
      return folder;
    } catch (cause) {
      throw new RunbookError('sandbox', `cannot make a folder for the sandbox: ${messageOf(cause)}`, {
        hint: FOLDERS_HINT,
        cause,
      });
    }
  }

  remove(folder: string): void {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    this.#reapers.get(folder)?.kill('SIGKILL');
    this.#reapers.delete(folder);
  }

  /** Runs a program in one of the folders, with its log there. */
  run(command: string, args: readonly string[], { cwd, env }: { cwd: string; env: Environment }): Program {
    this.#assertOpen();
    const logPath = join(cwd, `${basename(command)}.log`);
    const log = openSync(logPath, 'w');
    const child = spawn(command, args, { cwd, env, stdio: ['ignore', log, log] });
    closeSync(log);
    const ended = new Promise<number | string>((resolve) => {
      child.on('exit', (status, signal) => resolve(status ?? String(signal)));
      child.on('error', (error) => resolve(error.message));
    });
    const program: Program = {
      ended,
      output: () => readFileSync(logPath, 'utf8').trimEnd().split('\n').slice(-8).join('\n'),
      kill() {
        child.kill('SIGKILL');
        return ended;
      },
    };
    this.#programs.push(program);
    return program;
  }

  async clear(): Promise<void> {
    this.#cleared = true;
    await Promise.all(this.#programs.map((program) => program.kill()));
    for (const folder of this.#reapers.keys()) this.remove(folder);
  }

  #assertOpen(): void {
    if (this.#cleared) throw new RunbookError('sandbox', 'the sandbox has stopped');
  }
}

export function endedEarly(name: string, program: Program, status: number | string, hint?: string): RunbookError {
  const cause = typeof status === 'number' ? `exit status ${status}` : status;
  return new RunbookError('sandbox', `${name} stopped (${cause})\n${program.output()}`.trimEnd(), { hint });
}
