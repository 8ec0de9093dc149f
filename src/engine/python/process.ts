// The Python that runs a project's filters without Ansible: python/standalone.py.
// It answers one line of JSON with another, on a descriptor of its own, so plugins may print.

import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { messageOf, RunbookError, systemCodeOf } from '../../data/errors.ts';
import type { Environment } from '../../data/files.ts';
import { onAbort, startTimer, unlessAborted } from '../../system/cancellation.ts';
import { packageFile } from '../../system/files.ts';
import type { Wire } from './wire.ts';

export interface PythonOptions {
  readonly cwd: string;
  readonly env: Environment;
  /** Awaited before Python is asked, since a plugin may use a sandbox that has not started yet. */
  readonly whenReady?: (() => Promise<void>) | undefined;
}

/** With neither a result nor an error, no file has the name. */
type Reply = { readonly warnings: readonly string[] } & ({ result: Wire } | { error: string } | object);

/** A filter that never returns would otherwise hold up the run, and here every other run too. */
export const pythonTimeout = (env: Environment): number => Number(env.RUNBOOK_PYTHON_TIMEOUT) || 120;

export const tookTooLong = (subject: string, seconds: number): RunbookError =>
  new RunbookError('timeout', `${subject} did not return within ${seconds} seconds`, {
    hint: 'RUNBOOK_PYTHON_TIMEOUT sets the limit',
  });

/** Python could not be started, so nothing has run. */
export class NoPythonError extends RunbookError {}

const LAST_OUTPUT_LENGTH = 1000;

class Child {
  readonly #process: ChildProcess;
  readonly #channel: Socket;
  #onReply: (line: string) => void = () => {};
  #onEnd: (ending: string) => void = () => {};
  /** Resolves to how it ended, in words that follow the name of the filter. */
  readonly ended: Promise<string>;
  isAlive = true;

  get hasStarted(): boolean {
    return this.#process.pid !== undefined;
  }

  constructor({ env, cwd }: PythonOptions) {
    const command = env.RUNBOOK_PYTHON || 'python3';
    this.#process = spawn(command, ['-B', packageFile('python', 'standalone.py')], {
      env,
      cwd,
      stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    });
    const [, , errors, channel] = this.#process.stdio as unknown as [null, null, Socket, Socket];
    this.#channel = channel;
    let lastOutput = '';
    errors.setEncoding('utf8').on('data', (text) => {
      lastOutput = (lastOutput + text).slice(-LAST_OUTPUT_LENGTH);
    });
    const lines = createInterface({ input: channel }).on('line', (line) => this.#onReply(line));
    // A broken pipe means that the child has gone, which `ended` reports.
    for (const stream of [errors, channel, lines]) stream.on('error', () => {});
    for (const handle of [errors, channel, this.#process]) handle.unref();

    this.ended = new Promise<string>((resolve) => {
      this.#process.on('error', (error) => {
        const reason = systemCodeOf(error) === 'ENOENT' ? 'was not found' : `cannot be started (${messageOf(error)})`;
        resolve(`needs Python 3, but \`${command}\` ${reason}; install it, or name it in RUNBOOK_PYTHON`);
      });
      // Not `close`, which a process that a plugin left behind could put off for ever.
      this.#process.on('exit', (status, signal) => {
        setImmediate(() =>
          resolve(`ended Python (${signal ?? `exit status ${status}`})${lastOutput && `: ${lastOutput.trim()}`}`),
        );
      });
    }).finally(() => {
      this.isAlive = false;
      for (const stream of [errors, channel]) stream.destroy();
    });
    void this.ended.then((ending) => this.#onEnd(ending));
  }

  /** Rejects with what `ended` gives, if the child ends first. */
  exchange(line: string): Promise<string> {
    return new Promise((resolve, reject) => {
      this.#onReply = resolve;
      this.#onEnd = reject;
      this.#channel.write(`${line}\n`);
    });
  }

  async kill(): Promise<void> {
    this.#process.ref();
    if (this.hasStarted) this.#process.kill('SIGKILL');
    await this.ended;
  }
}

export class PythonProcess {
  readonly #options: PythonOptions;
  #child: Child | undefined;
  #latestCall: Promise<unknown> = Promise.resolve();
  #isStopped = false;

  constructor(options: PythonOptions) {
    this.#options = options;
  }

  /** Calls go one at a time, so that a crash fails only the one that caused it. `subject` names the caller in errors. */
  ask(request: object, subject: string, signal: AbortSignal | undefined): Promise<Reply> {
    const reply = this.#latestCall.then(() => this.#exchange(JSON.stringify(request), subject, signal));
    this.#latestCall = reply.catch(() => undefined);
    return unlessAborted(reply, signal);
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#child?.kill();
  }

  async #exchange(line: string, subject: string, signal: AbortSignal | undefined): Promise<Reply> {
    await this.#options.whenReady?.();
    signal?.throwIfAborted();
    if (this.#isStopped) throw new RunbookError('failed', `${subject} was called after the run had ended`);
    const child = this.#child?.isAlive ? this.#child : new Child(this.#options);
    this.#child = child;
    const seconds = pythonTimeout(this.#options.env);
    const stopListening = onAbort(signal, () => void child.kill());
    let isLate = false;
    // This timer is also what keeps Node alive, for as long as a call is waiting and no longer.
    const timer = startTimer(seconds * 1000, () => {
      isLate = true;
      void child.kill();
    });
    try {
      return JSON.parse(await child.exchange(line));
    } catch (ending) {
      if (isLate) throw tookTooLong(subject, seconds);
      throw new (child.hasStarted ? RunbookError : NoPythonError)('failed', `${subject} ${messageOf(ending)}`);
    } finally {
      clearTimeout(timer);
      stopListening();
    }
  }
}
