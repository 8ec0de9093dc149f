// The owner's side of a sandbox. The work is in a supervisor process, which can clean up after an owner that was killed.
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import type { Environment } from '../data/files.ts';
import { FILES } from './files.ts';

export interface SandboxOptions {
  /** Where `RUNBOOK_SANDBOX_BIN`, `XDG_CACHE_HOME`, `PATH` and the proxies are read. The default is `process.env`. */
  readonly env?: Environment | undefined;
  /** Cancels the start. It has no effect afterwards. */
  readonly signal?: AbortSignal | undefined;
  /** Gets a short line for each step that takes time, and the cause if the sandbox breaks later. */
  readonly onProgress?: ((message: string) => void) | undefined;
}

export type SupervisorRequest =
  /** The folder must not exist yet. */
  | { readonly type: 'start'; readonly folder: string; readonly env: Environment }
  | { readonly type: 'restart' }
  /** Go on when the owner has gone. */
  | { readonly type: 'outlive' };

interface Ready {
  readonly type: 'ready';
  readonly kubeconfig: string;
  readonly server: string;
}

export type SupervisorReply =
  | Ready
  | { readonly type: 'progress'; readonly message: string }
  /** The supervisor cleans up and exits after this. */
  | { readonly type: 'failed'; readonly message: string; readonly hint?: string | undefined };

/** A sandbox in a temporary folder, not yet started. Its kubeconfig's path can be handed out before it is. */
export function prepareSandbox(options: SandboxOptions) {
  const folder = resolve(tmpdir(), `runbook-sandbox-${randomUUID()}`);
  return { kubeconfig: join(folder, FILES.kubeconfig), start: () => launch(folder, options) };
}

export async function launch(folder: string, { env = process.env, signal, onProgress }: SandboxOptions) {
  signal?.throwIfAborted();
  const supervisor = new Supervisor(onProgress);
  const stop = () => supervisor.stop();
  signal?.addEventListener('abort', stop);
  try {
    const { kubeconfig, server } = await supervisor.ask({ type: 'start', folder, env: { ...env } });
    signal?.throwIfAborted();
    const restartApiServer = async () => void (await supervisor.ask({ type: 'restart' }));
    const outliveOwner = async () => void (await supervisor.ask({ type: 'outlive' }));
    return { kubeconfig, server, stop, restartApiServer, outliveOwner };
  } catch (error) {
    await stop();
    throw signal?.aborted ? signal.reason : error;
  } finally {
    signal?.removeEventListener('abort', stop);
  }
}

class Supervisor {
  /** In a session of its own, so that Ctrl-C reaches the owner alone, which may still need the cluster. */
  readonly #child = fork(new URL('./supervisor.js', import.meta.url), {
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    execArgv: [],
  });
  /** Requests are answered in order. */
  readonly #waiting: ((ready: Ready) => void)[] = [];
  readonly #exited: Promise<void>;
  #failure = new RunbookError('sandbox', 'the sandbox has stopped');
  #calls = 0;

  constructor(onProgress: SandboxOptions['onProgress']) {
    this.#child.on('message', (reply: SupervisorReply) => {
      if (reply.type === 'ready') return this.#waiting.shift()?.(reply);
      if (reply.type === 'failed') this.#failure = new RunbookError('sandbox', reply.message, { hint: reply.hint });
      if (reply.type === 'progress' || this.#waiting.length === 0) onProgress?.(reply.message);
    });
    this.#exited = new Promise((resolve) => {
      this.#child.on('exit', (status) => {
        if (status)
          this.#failure = new RunbookError('sandbox', `the sandbox's supervisor exited with status ${status}`);
        resolve();
      });
      this.#child.on('error', (cause) => {
        this.#failure = new RunbookError('sandbox', `the sandbox cannot start: ${cause.message}`, { cause });
        resolve();
      });
    });
  }

  async ask(request: SupervisorRequest): Promise<Ready> {
    const answer = new Promise<Ready>((resolve) => this.#waiting.push(resolve));
    // If it cannot be sent, the supervisor is on its way out, and the race below says why.
    this.#child.send(request, () => {});
    const ready = await this.#holding(Promise.race([answer, this.#exited]));
    if (!ready) throw this.#failure;
    return ready;
  }

  stop(): Promise<void> {
    if (this.#child.connected) this.#child.disconnect();
    return this.#holding(this.#exited);
  }

  /** Only a pending call keeps the owner alive, so a script that forgets `stop` still ends. */
  async #holding<T>(work: Promise<T>): Promise<T> {
    this.#calls += 1;
    this.#child.ref();
    try {
      return await work;
    } finally {
      this.#calls -= 1;
      if (this.#calls === 0) {
        this.#child.unref();
        this.#child.channel?.unref();
      }
    }
  }
}
