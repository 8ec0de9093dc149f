// One `ansible-playbook` that runs python/helper.yml, and the workers that it forks for us.
// Everything goes over Unix sockets in a private folder, so no argument or secret is on a command line or in a file.

import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setImmediate } from 'node:timers/promises';
import { RunbookError } from '../../data/errors.ts';
import type { Environment } from '../../data/files.ts';
import type { Config } from '../../playbook/config.ts';
import { sleep, startTimer } from '../../system/cancellation.ts';
import { explained } from '../../system/errors.ts';
import { packageFile, temporaryRoot } from '../../system/files.ts';
import { killGroup, startProcess } from '../../system/process.ts';
import { pythonTimeout, tookTooLong } from '../python/process.ts';

/** A socket's path may be this long on every system. */
const LONGEST_SOCKET_PATH = 100;
/** Ansible may take this long to start, however low the limit for a call is. */
const LEAST_START_SECONDS = 15;
/** How long programs get after SIGTERM, in which `sudo` passes it on. */
const GRACE_MS = 200;
const CLOSE_MS = 5000;
const LAST_OUTPUT_LENGTH = 2000;

/** Most of these would apply to the helper's own play. Calls get the user's environment back. */
const OVERRIDES = {
  ANSIBLE_ASK_PASS: 'false',
  ANSIBLE_ASK_VAULT_PASS: 'false',
  ANSIBLE_BECOME_ASK_PASS: 'false',
  ANSIBLE_CACHE_PLUGIN: 'memory',
  ANSIBLE_CALLBACKS_ENABLED: 'ansible.builtin.default',
  ANSIBLE_FORCE_COLOR: 'false',
  ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED: 'false',
  ANSIBLE_INVENTORY_UNPARSED_FAILED: 'false',
  // Before 2.19, a variable that calls back to runbook would otherwise become text.
  ANSIBLE_JINJA2_NATIVE: 'true',
  ANSIBLE_LOG_PATH: '/dev/null',
  ANSIBLE_SKIP_TAGS: 'runbook-none',
  ANSIBLE_STDOUT_CALLBACK: 'ansible.builtin.default',
  ANSIBLE_VERBOSITY: '0',
  // `ansible-playbook` may be runbook under another name, as in the operator's image.
  RUNBOOK_ANSIBLE: 'false',
};

interface HelperOptions {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: Environment;
  /** The helper's first message. */
  readonly passwords: object;
  readonly checkouts: Config['checkouts'];
}

/** runbook has read the passwords, and sends them. Ansible must not run their scripts again, or ask for them. */
function placeholderPasswords(folder: string): Environment {
  const file = join(folder, 'placeholder');
  writeFileSync(file, 'none');
  return {
    ANSIBLE_BECOME_PASSWORD_FILE: file,
    ANSIBLE_CONNECTION_PASSWORD_FILE: file,
    ANSIBLE_VAULT_IDENTITY_LIST: `placeholder@${file}`,
    ANSIBLE_VAULT_PASSWORD_FILE: file,
  };
}

/** Ansible finds a collection only in the layout of an installed one. */
function linkCheckouts({ checkouts, env }: HelperOptions, folder: string): Environment {
  for (const [name, path] of checkouts) {
    const link = join(folder, 'ansible_collections', ...name.split('.'));
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(path, link);
  }
  return checkouts.size > 0 ? { ANSIBLE_COLLECTIONS_PATH: `${folder}${delimiter}${env.ANSIBLE_COLLECTIONS_PATH}` } : {};
}

/** Lines of JSON, in both directions. */
class Connection {
  readonly #socket: Socket;
  readonly #lines: AsyncIterator<string>;

  constructor(socket: Socket) {
    this.#socket = socket;
    const lines = createInterface({ input: socket }).on('error', () => socket.destroy());
    socket.on('close', () => lines.close());
    this.#lines = lines[Symbol.asyncIterator]();
  }

  send(message: object): void {
    this.#socket.write(`${JSON.stringify(message)}\n`);
  }

  /** Undefined once the other end has gone. */
  async receive<Message>(): Promise<Message | undefined> {
    const { done, value } = await this.#lines.next().catch(() => ({ done: true, value: '' }));
    // A process that dies may leave half a line.
    return done || !value.endsWith('}') ? undefined : JSON.parse(value);
  }

  close(): void {
    this.#socket.destroy();
  }
}

/** The first message on every connection. */
interface Greeting {
  readonly pid: number;
  readonly python: string;
}

/** It serves one call at a time, and leads a process group, so that ending it ends what it has started. */
export class Worker {
  readonly connection: Connection;
  /** Resolves to how it ended, such as `exit status 1`. */
  readonly ended: Promise<string>;
  /** How many of the project's plugin folders it has been told of. */
  knownFolders = 0;
  isAlive = true;
  readonly #pid: number;
  #onEnd: (ending: string) => void = () => {};

  constructor(connection: Connection, pid: number) {
    this.connection = connection;
    this.#pid = pid;
    this.ended = new Promise((resolve) => {
      this.#onEnd = resolve;
    });
  }

  end(ending: string): void {
    this.isAlive = false;
    this.connection.close();
    this.#onEnd(ending);
  }

  async kill(): Promise<void> {
    killGroup({ pid: this.#pid }, 'SIGTERM');
    await sleep(GRACE_MS);
    killGroup({ pid: this.#pid }, 'SIGKILL');
  }
}

export class Helper {
  /** The interpreter that Ansible runs on. */
  python: string | undefined;
  /** False once it has died, or may have been damaged. It is closed when its last worker has ended. */
  isUsable = true;
  /** Resolves when `ansible-playbook` has exited. */
  readonly exited: Promise<string>;
  readonly #options: HelperOptions;
  readonly #child: ChildProcess;
  readonly #workers = new Map<number, Worker>();
  /** Those who wait for a connection, in the order in which they asked. */
  readonly #waiting: ((connection: Connection, greeting: Greeting) => void)[] = [];
  readonly #ready: Promise<void>;
  #control: Connection | undefined;
  #serverPid: number | undefined;

  static async start(options: HelperOptions): Promise<Helper> {
    const { program, args, cwd, env } = options;
    const root = temporaryRoot(env);
    const folder = mkdtempSync(join(root.length > LONGEST_SOCKET_PATH - 30 ? '/tmp' : root, 'runbook-ansible-'));
    const server = createServer();
    const cleanUp = () => {
      server.close();
      rmSync(folder, { recursive: true, force: true });
    };
    let helper: Helper;
    try {
      const socket = join(folder, 'socket');
      await once(server.listen(socket), 'listening');
      const argv = [program, '--inventory', 'localhost,', ...args, packageFile('python', 'helper.yml')];
      // Detached, so that Ctrl-C reaches runbook alone, which then ends the workers in good order.
      const own = {
        ...OVERRIDES,
        ...placeholderPasswords(folder),
        ...linkCheckouts(options, folder),
        RUNBOOK_SOCKET: socket,
      };
      const spawning = { cwd, env: { ...env, ...own }, detached: true };
      helper = new Helper(
        options,
        await startProcess(argv, { ...spawning, stdio: ['ignore', 'pipe', 'pipe'] }),
        server,
      );
    } catch (error) {
      cleanUp();
      throw explained(error);
    }
    void helper.exited.then(cleanUp);
    return helper;
  }

  private constructor(options: HelperOptions, child: ChildProcess, server: Server) {
    this.#options = options;
    // Any number of calls may wait for a worker, and each listens for the exit.
    this.#child = child.setMaxListeners(0);
    let lastOutput = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream?.setEncoding('utf8').on('data', (text: string) => {
        lastOutput = (lastOutput + text).slice(-LAST_OUTPUT_LENGTH);
      });
    }
    this.exited = once(child, 'exit').then(async ([status, signal]) => {
      // What it printed last may still be in the pipes, which a worker can hold open.
      await setImmediate();
      child.stdout?.destroy();
      child.stderr?.destroy();
      this.isUsable = false;
      this.#control?.close();
      return `${signal ?? `exit status ${status}`}${lastOutput.trim() && `: ${lastOutput.trim()}`}`;
    });
    server.on('connection', async (socket) => {
      const connection = new Connection(socket);
      const greeting = await connection.receive<Greeting>();
      const accept = greeting && this.#waiting.shift();
      if (accept) accept(connection, greeting);
      else connection.close();
    });
    this.#ready = this.#nextConnection((connection, greeting) => void this.#supervise(connection, greeting));
    // Whoever wants a worker is told of a failure.
    this.#ready.catch(() => undefined);
  }

  async fork(): Promise<Worker> {
    await this.#ready;
    this.#control?.send({ fork: true });
    return this.#nextConnection((connection, { pid }) => {
      const worker = new Worker(connection, pid);
      this.#workers.set(pid, worker);
      return worker;
    });
  }

  /** For after a worker was killed, since it may have held a lock that the others share. */
  retire(): void {
    this.isUsable = false;
    if (this.#workers.size + this.#waiting.length === 0) void this.close();
  }

  async close(): Promise<void> {
    this.isUsable = false;
    for (const worker of this.#workers.values()) worker.connection.close();
    if (this.#control) this.#control.close();
    else killGroup(this.#child, 'SIGTERM');
    const timer = startTimer(CLOSE_MS, () => this.#kill());
    await this.exited;
    clearTimeout(timer);
  }

  #kill(): void {
    this.isUsable = false;
    // From 2.19, the process that serves us leaves the group of ansible-playbook.
    for (const pid of [this.#serverPid, this.#child.pid]) killGroup({ pid }, 'SIGKILL');
  }

  #nextConnection<Result>(accept: (connection: Connection, greeting: Greeting) => Result): Promise<Result> {
    const { program, env } = this.#options;
    const seconds = Math.max(pythonTimeout(env), LEAST_START_SECONDS);
    return new Promise((resolve, reject) => {
      const timer = startTimer(seconds * 1000, () => {
        reject(tookTooLong(program, seconds));
        this.#kill();
      });
      const onExit = async () => {
        clearTimeout(timer);
        reject(new RunbookError('failed', `${program} could not serve runbook (${await this.exited})`));
      };
      if (this.#child.exitCode !== null || this.#child.signalCode !== null) return void onExit();
      this.#child.once('exit', onExit);
      this.#waiting.push((connection, greeting) => {
        clearTimeout(timer);
        this.#child.off('exit', onExit);
        resolve(accept(connection, greeting));
      });
    });
  }

  async #supervise(control: Connection, { pid, python }: Greeting): Promise<void> {
    this.#control = control;
    this.#serverPid = pid;
    this.python = python;
    control.send(this.#options.passwords);
    for (;;) {
      const report = await control.receive<{ pid: number; ending: string }>();
      if (!report) break;
      this.#workers.get(report.pid)?.end(report.ending);
      this.#workers.delete(report.pid);
      if (!this.isUsable) this.retire();
    }
    this.isUsable = false;
    for (const worker of this.#workers.values()) worker.end('its parent has ended');
  }
}
