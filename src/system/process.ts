// Finding and running programs, with one way to cancel them and a limit on what they may print.
import { type ChildProcess, type SpawnOptions, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { RunbookError, systemCodeOf } from '../data/errors.ts';
import { decodeSource, type Environment, isFile } from '../data/files.ts';
import { LIMITS } from '../data/limits.ts';
import type { Source } from '../data/origin.ts';
import { onAbort, startTimer } from './cancellation.ts';
import { explained, isSystemError, reasonOf } from './errors.ts';
import { isAllowed, MEMORY_LIMIT_MIB } from './files.ts';
import { openPipes } from './pipes.ts';

/** How long a child may take to clean up after SIGTERM. */
const GRACE_MS = 2000;
/** A process that the child left in the background may hold its output open, so we stop reading after this silence. */
const QUIET_MS = 1000;

interface ProcessOptions {
  readonly cwd: string;
  readonly env: Environment;
  /** Stops the program. The call then throws the signal's reason. */
  readonly signal: AbortSignal;
  /** Stops the program after this long. The call then returns what it had printed, with `timedOut`. */
  readonly timeoutMs?: number;
  readonly input?: Buffer | undefined;
  /** For users' commands, which may open `/dev/stderr` and its like. It costs one more process. */
  readonly realPipes?: boolean | undefined;
  /** Lets the program prompt on `/dev/tty`. It then shares our process group, so its own children are not stopped. */
  readonly keepsTerminal?: boolean;
  /** Gets its standard error as it comes. */
  readonly onStderr?: (text: string) => void;
  /** Does not wait for what it left in the background, such as a browser, to stop printing. */
  readonly endsAtExit?: boolean;
}

interface CompletedProcess {
  /** Null if a signal ended it. */
  readonly status: number | null;
  readonly signal: NodeJS.Signals | null;
  readonly timedOut: boolean;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
}

/** The system would not start a program. */
export class StartError extends RunbookError {
  /** Positive, as in C: 2 for `ENOENT`. */
  readonly errno: number;

  constructor(program: string, cause: { readonly errno: number }) {
    super('failed', `${reasonOf(cause)}: '${program}'`, { cause });
    this.errno = -cause.errno;
  }

  get isNotFound(): boolean {
    return systemCodeOf(this.cause) === 'ENOENT';
  }
}

/** Runs a program to its end, and collects what it prints. */
export async function runProcess(argv: readonly string[], options: ProcessOptions): Promise<CompletedProcess> {
  const { cwd, env, signal, input } = options;
  const pipes = options.realPipes ? await openPipes(input, env) : undefined;
  try {
    signal.throwIfAborted();
    // A detached child leads a process group, so one signal reaches its descendants too.
    const detached = !options.keepsTerminal;
    const child = await startProcess(argv, { cwd, env, detached, stdio: pipes?.childEnds ?? 'pipe' });
    pipes?.closeChildEnds();
    // A child need not read its input.
    child.stdin?.on('error', () => {}).end(input);
    return await waitForExit(child, pipes ?? child, options);
  } finally {
    pipes?.close();
  }
}

export async function startProcess(
  [program = '', ...args]: readonly string[],
  options: SpawnOptions,
): Promise<ChildProcess> {
  if (program === '') throw new RunbookError('argument', 'the name of the program to run is empty');
  try {
    const child = spawn(program, args, options);
    await once(child, 'spawn');
    return child;
  } catch (error) {
    throw isSystemError(error) ? new StartError(program, error) : explained(error);
  }
}

async function waitForExit(
  child: ChildProcess,
  streams: Pick<ChildProcess, 'stdout' | 'stderr'>,
  { signal, timeoutMs, keepsTerminal, onStderr, endsAtExit }: ProcessOptions,
): Promise<CompletedProcess> {
  const kill = (name: NodeJS.Signals) => (keepsTerminal ? child.kill(name) : killGroup(child, name));
  let graceTimer: NodeJS.Timeout | undefined;
  const stop = () => {
    kill('SIGTERM');
    graceTimer ??= startTimer(GRACE_MS, () => kill('SIGKILL'));
  };
  const [stdout, stderr] = [new CapturedStream(streams.stdout, stop), new CapturedStream(streams.stderr, stop)];
  const decoder = new StringDecoder();
  if (onStderr) streams.stderr?.on('data', (chunk: Buffer) => onStderr(decoder.write(chunk)));
  const timeout = timeoutMs === undefined ? undefined : startTimer(timeoutMs, stop);
  const stopListening = onAbort(signal, stop);
  if (signal.aborted) stop();
  try {
    await once(child, 'exit');
    if (!graceTimer) await Promise.all([stdout.drained(endsAtExit), stderr.drained(endsAtExit)]);
    if (graceTimer) kill('SIGKILL');
    signal.throwIfAborted();
    if (stdout.isOverLimit || stderr.isOverLimit) {
      throw tooMuchOutput(child.spawnfile, MEMORY_LIMIT_MIB, 'send its output to a file');
    }
    // The other two reasons to stop it have thrown by now.
    const timedOut = graceTimer !== undefined;
    return { status: child.exitCode, signal: child.signalCode, timedOut, stdout: stdout.bytes, stderr: stderr.bytes };
  } finally {
    clearTimeout(graceTimer);
    clearTimeout(timeout);
    stopListening();
    streams.stdout?.destroy();
    streams.stderr?.destroy();
  }
}

export function killGroup({ pid }: Pick<ChildProcess, 'pid'>, signal: NodeJS.Signals): void {
  try {
    if (pid !== undefined) process.kill(-pid, signal);
  } catch {
    // The group is gone already.
  }
}

const tooMuchOutput = (program: string, mebibytes: number, hint?: string): RunbookError =>
  new RunbookError('limit', `${program} was stopped after printing more than ${mebibytes} MiB`, { hint });

class CapturedStream {
  readonly #stream: Readable | null;
  readonly #chunks: Buffer[] = [];
  #size = 0;

  constructor(stream: Readable | null, onOverLimit: () => void) {
    this.#stream = stream;
    stream?.on('data', (chunk: Buffer) => {
      this.#size += chunk.length;
      if (this.isOverLimit) onOverLimit();
      else this.#chunks.push(chunk);
    });
  }

  get isOverLimit(): boolean {
    return this.#size > MEMORY_LIMIT_MIB * 2 ** 20;
  }

  get bytes(): Buffer {
    return Buffer.concat(this.#chunks);
  }

  drained(ignoresLaterOutput = false): Promise<void> {
    const stream = this.#stream;
    if (!stream || stream.destroyed) return Promise.resolve();
    return new Promise((done) => {
      // When the event loop has been busy, timers fire before waiting data is read. `setImmediate` lets it in first.
      const quiet = startTimer(QUIET_MS, () => setImmediate(done));
      if (!ignoresLaterOutput) stream.on('data', () => quiet.refresh());
      stream.once('close', () => done(clearTimeout(quiet)));
    });
  }
}

/**
 * What an inventory script or a vault password script prints. These run once, while the project loads, so this blocks.
 * The script keeps our terminal and standard input: it can ask for a passphrase, and Ctrl-C reaches it.
 */
export function outputOf(path: string, args: readonly string[], env: Environment, cwd?: string): Source {
  const { status, signal, stdout, stderr } = runBlocking(path, args, env, cwd);
  if (status === 0) return decodeSource(`<output of ${path}>`, stdout);
  const ending = signal ? `was stopped by ${signal}` : `exited with status ${status}`;
  const said = stderr.toString().trim();
  throw new RunbookError('failed', `${path} ${ending}${said && `: ${said}`}`);
}

function runBlocking(path: string, args: readonly string[], env: Environment, cwd: string | undefined) {
  try {
    const result = spawnSync(path, args, { env, cwd, maxBuffer: LIMITS.fileBytes, stdio: ['inherit', 'pipe', 'pipe'] });
    if (result.error) throw result.error;
    return result;
  } catch (cause) {
    if (!isSystemError(cause)) throw explained(cause);
    if (cause.code === 'ENOBUFS') throw tooMuchOutput(path, LIMITS.fileBytes / 2 ** 20);
    // The script itself was there a moment ago.
    const reason = cause.code === 'ENOENT' ? 'the interpreter on its first line was not found' : reasonOf(cause);
    throw new RunbookError('failed', `cannot run ${path}: ${reason}`, { cause });
  }
}

/** Looks in the folders of `PATH`, and then in `moreFolders`. Those that are relative start at `cwd`. */
export function which(name: string, env: Environment, cwd: string, moreFolders: readonly string[] = []) {
  const folders = (env.PATH ?? '/usr/bin:/bin').split(delimiter).filter(Boolean);
  return [...folders, ...moreFolders].map((folder) => resolve(cwd, folder, name)).find(isExecutable);
}

export const isExecutable = (path: string): boolean => isFile(path) && isAllowed(path, 'execute');

/** `#!`, or the first bytes of a Linux or macOS binary. */
const PROGRAM_START = /^(?:2321|7f454c46|cffaedfe|cafebabe)/;

/** Tells a script from a data file. The mode alone cannot: on a Windows share every file is executable. */
export function isProgram(path: string): boolean {
  if (!isFile(path) || (statSync(path).mode & 0o111) === 0 || !isAllowed(path, 'read')) return false;
  const start = Buffer.alloc(4);
  const descriptor = openSync(path, 'r');
  readSync(descriptor, start);
  closeSync(descriptor);
  return PROGRAM_START.test(start.toString('hex'));
}
