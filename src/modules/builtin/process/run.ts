import type { ChildProcess } from 'node:child_process';
import { closeSync } from 'node:fs';
import { constants } from 'node:os';
import { delimiter, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { RunbookError } from '../../../data/errors.ts';
import type { Environment } from '../../../data/files.ts';
import type { TaskContext } from '../../../engine/module.ts';
import { bytesToText, textToBytes } from '../../../template/python/bytes.ts';
import { MEMORY_LIMIT_MIB } from '../files/content.ts';
import { isAllowed, statOf } from '../files/paths.ts';

/** How long a child may take to tidy up after SIGTERM. */
const GRACE_MS = 2000;
/** Something that the child left in the background may hold its output open. We listen until it is this quiet. */
const QUIET_MS = 1000;

interface ProcessOptions {
  /** The default is the playbook's folder. */
  readonly cwd?: string | undefined;
  /** The default is the task's `childEnvironment()`. */
  readonly env?: Environment | undefined;
  readonly input?: string | undefined;
  /** For users' commands, which may open `/dev/stderr` and its like. It costs one more process. */
  readonly realPipes?: boolean;
}

interface Finished {
  /** The exit status, or minus the number of the signal that ended it. */
  readonly rc: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a program to its end. An abort ends it and its descendants. If it cannot start, the system's error is thrown. */
export async function runProcess(
  [program = '', ...args]: readonly string[],
  context: TaskContext,
  { cwd = context.directory, env, input, realPipes }: ProcessOptions = {},
): Promise<Finished> {
  const { spawn } = await import('node:child_process');
  const environment = env ?? (await context.childEnvironment());
  const bytes = input === undefined ? undefined : textToBytes(input);
  const pipes = realPipes ? await (await import('./pipes.ts')).openPipes(bytes, environment) : undefined;
  try {
    let child: ChildProcess;
    try {
      context.signal.throwIfAborted();
      const stdio = pipes ? [...pipes.descriptors] : 'pipe';
      // Detached, it leads a process group, which one signal can end.
      child = spawn(program, args, { cwd, env: environment, stdio, detached: true });
    } finally {
      for (const descriptor of pipes?.descriptors ?? []) closeSync(descriptor);
    }
    // A child need not read its input.
    child.stdin?.on('error', () => {}).end(bytes);
    return await supervise(child, [pipes?.stdout ?? child.stdout, pipes?.stderr ?? child.stderr], context.signal);
  } finally {
    pipes?.stdout.destroy();
    pipes?.stderr.destroy();
  }
}

async function supervise(child: ChildProcess, streams: (Readable | null)[], signal: AbortSignal): Promise<Finished> {
  const flooded = new AbortController();
  const outputs = streams.map((stream) => new Output(stream, () => flooded.abort(tooMuchOutput(child))));
  let killer: NodeJS.Timeout | undefined;
  const stop = () => {
    signalGroup(child, 'SIGTERM');
    killer ??= setTimeout(() => signalGroup(child, 'SIGKILL'), GRACE_MS);
  };
  for (const cause of [signal, flooded.signal]) cause.addEventListener('abort', stop);
  try {
    const rc = await new Promise<number>((done, fail) => {
      child.once('error', fail).once('exit', (code, name) => done(name ? -constants.signals[name] : (code ?? 0)));
    });
    if (!killer) await Promise.all(outputs.map((output) => output.drained()));
    if (killer) signalGroup(child, 'SIGKILL');
    for (const cause of [signal, flooded.signal]) cause.throwIfAborted();
    const [stdout = '', stderr = ''] = outputs.map((output) => output.text());
    return { rc, stdout, stderr };
  } finally {
    clearTimeout(killer);
    signal.removeEventListener('abort', stop);
    for (const stream of streams) stream?.destroy();
  }
}

class Output {
  readonly #stream: Readable | null;
  readonly #chunks: Buffer[] = [];

  constructor(stream: Readable | null, onFlood: () => void) {
    this.#stream = stream;
    let size = 0;
    stream?.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size > MEMORY_LIMIT_MIB * 2 ** 20) onFlood();
      else this.#chunks.push(chunk);
    });
  }

  drained(): Promise<void> {
    const stream = this.#stream;
    if (!stream || stream.destroyed) return Promise.resolve();
    return new Promise((done) => {
      // After a busy spell timers run before reads, so reads get one more turn.
      const quiet = setTimeout(() => setImmediate(done), QUIET_MS);
      stream.on('data', () => quiet.refresh());
      stream.once('close', () => done(clearTimeout(quiet)));
    });
  }

  text(): string {
    return bytesToText(Buffer.concat(this.#chunks));
  }
}

const tooMuchOutput = ({ spawnfile }: ChildProcess): RunbookError =>
  new RunbookError('limit', `${spawnfile} was stopped after printing more than ${MEMORY_LIMIT_MIB} MiB`, {
    hint: 'send its output to a file',
  });

function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (pid !== undefined) process.kill(-pid, signal);
  } catch {
    // The group is gone already.
  }
}

/** Looks on the task's `PATH`, and then in `moreFolders`. */
export function findProgram(name: string, context: TaskContext, moreFolders: readonly string[] = []) {
  const folders = (context.environment.PATH ?? '/usr/bin:/bin').split(delimiter).filter(Boolean);
  return [...folders, ...moreFolders]
    .map((folder) => resolve(context.directory, folder, name))
    .find((path) => statOf(path)?.isFile() && isAllowed(path, 'execute'));
}
