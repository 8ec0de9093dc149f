// The user's own Ansible: finding it, starting it on first need, and calling it. runbook ships none of it.

import { readFileSync, statSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { RunbookError, unlessBug } from '../../data/errors.ts';
import type { Environment } from '../../data/files.ts';
import { isDirectory } from '../../data/files.ts';
import { parseBoolean } from '../../data/python.ts';
import type { Key } from '../../data/value.ts';
import type { Config } from '../../playbook/config.ts';
import { onAbort, unlessAborted, withTimeout } from '../../system/cancellation.ts';
import type { VaultSecret } from '../../system/cipher.ts';
import { isAllowed } from '../../system/files.ts';
import { isExecutable, outputOf, which } from '../../system/process.ts';
import { tookTooLong } from '../python/process.ts';
import { Helper, type Worker } from './helper.ts';

export interface AnsibleOptions {
  /** Forbids the hand-off. */
  readonly isForbidden?: boolean | undefined;
  /** Flags of ansible-playbook's that say how to connect, such as `--user`. None holds a secret. */
  readonly args?: readonly string[] | undefined;
  readonly connectionPassword?: string | undefined;
  readonly becomePassword?: string | undefined;
}

interface ProjectSettings {
  readonly cwd: string;
  readonly env: Environment;
  readonly config: Config;
  readonly vaultSecrets: readonly VaultSecret[];
  /** Of roles and playbooks. It only grows. */
  readonly pluginFolders: ReadonlySet<string>;
}

/** Who makes a call, and from where. */
export interface Caller {
  /** Names the call in errors, as in "the module `git`". */
  readonly subject: string;
  /** The playbook's folder, and before it those of the playbooks that import it. */
  readonly directories: readonly string[];
  /** Calls share workers only if they have the same session, such as a run. Its workers end when it aborts. */
  readonly session: AbortSignal;
  readonly signal: AbortSignal;
  readonly environment: Environment;
  /** In seconds. 0 is no limit. */
  readonly timeout: number;
  warn(message: string): void;
  /** Answers what Python asks during the call. */
  answer?(question: Question): Promise<unknown>;
}

/** What python/runbook_bridge/variables.py asks. */
export type Question =
  | { readonly ask: 'variables'; readonly owner: 'host' | 'delegate'; readonly connectionOnly: boolean }
  | { readonly ask: 'member' | 'keys'; readonly path: readonly Key[] };

type Reply<Result> = { readonly warnings: readonly string[] } & (
  | { readonly result: Result }
  | { readonly error: string; readonly isUndefined: boolean }
);

interface IdleWorker {
  readonly helper: Helper;
  readonly worker: Worker;
}

const INSTALL = 'install ansible-core 2.16 or later, or name its ansible-playbook in RUNBOOK_ANSIBLE';

export class Ansible {
  readonly #project: ProjectSettings;
  readonly #options: AnsibleOptions;
  /** By their collections path, which Ansible reads once. Most projects have one. */
  readonly #helpers = new Map<string, Promise<Helper>>();
  readonly #started = new Set<Helper>();
  readonly #idle = new Map<AbortSignal, IdleWorker[]>();
  readonly #collectionPaths = new Map<string, string>();
  #found: { readonly program: string } | { readonly absence: string } | undefined;
  #pipPaths: readonly string[] | undefined;
  #isClosed = false;

  constructor(project: ProjectSettings, options: AnsibleOptions = {}) {
    this.#project = project;
    this.#options = options;
  }

  /** It looks at PATH, and starts nothing. */
  get isAvailable(): boolean {
    return 'program' in this.#find();
  }

  /** Why nothing can be handed over, and what to do about it. */
  get absence(): string | undefined {
    const found = this.#find();
    return 'absence' in found ? found.absence : undefined;
  }

  /** The interpreter that Ansible runs on. Until it has started, that is the one that its script names. */
  get python(): string {
    const found = this.#find();
    const reported = [...this.#started].find(({ python }) => python)?.python;
    return (
      reported ??
      ('program' in found ? /\/[^\s'"]*\/python[\d.]*\b/.exec(headOf(found.program))?.[0] : undefined) ??
      'python3'
    );
  }

  /** Where pip installs collections. This runs Python, so it is only for a name that was found nowhere else. */
  pipCollectionPaths(): readonly string[] {
    const { env, cwd } = this.#project;
    const read = () =>
      outputOf(this.python, ['-c', 'import sys; print(*sys.path, sep="\\n")'], env, cwd).text.split('\n');
    try {
      this.#pipPaths ??= this.isAvailable ? read().filter(Boolean) : [];
    } catch (error) {
      this.#pipPaths = unlessBug(error) ?? [];
    }
    return this.#pipPaths;
  }

  /** `request` names one of the operations of python/runbook_bridge/server.py. */
  async call<Result>(request: { readonly op: string } & Record<string, unknown>, caller: Caller): Promise<Result> {
    const { subject, timeout, session } = caller;
    const idle = await this.#takeWorker(caller);
    const { helper, worker } = idle;
    const { signal, cancel } = withTimeout(caller.signal, timeout * 1000, () => tookTooLong(subject, timeout));
    let reply: Reply<Result>;
    try {
      reply = await unlessAborted(this.#exchange<Result>(worker, request, caller), signal);
    } catch (error) {
      helper.retire();
      await worker.kill();
      throw error;
    } finally {
      cancel();
    }
    this.#release(idle, session);
    for (const warning of reply.warnings) caller.warn(warning);
    if ('result' in reply) return reply.result;
    throw new RunbookError(reply.isUndefined ? 'undefined' : 'failed', reply.error);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#helpers.values());
    await Promise.all(Array.from(this.#started, (helper) => helper.close()));
  }

  #find() {
    this.#found ??= findProgram(this.#project, this.#options);
    return this.#found;
  }

  async #exchange<Result>(worker: Worker, request: object, caller: Caller): Promise<Reply<Result>> {
    const { connection } = worker;
    const { pluginFolders } = this.#project;
    const newFolders = worker.knownFolders < pluginFolders.size ? [...pluginFolders].slice(worker.knownFolders) : [];
    worker.knownFolders = pluginFolders.size;
    const { environment, directories } = caller;
    connection.send({ ...request, environment, directory: directories.at(-1), pluginFolders: newFolders });
    for (;;) {
      const message = await connection.receive<Reply<Result> | Question>();
      if (!message)
        throw new RunbookError('failed', `${caller.subject} ended Ansible's worker (${await worker.ended})`);
      if (!('ask' in message)) return message;
      try {
        connection.send({ result: await caller.answer?.(message) });
      } catch (error) {
        if (!(error instanceof RunbookError)) throw error;
        connection.send({ error: error.message, isUndefined: error.code === 'undefined' });
      }
    }
  }

  /** A call that arrives during another, as for a filter in a variable that a plugin reads, gets a worker of its own. */
  async #takeWorker({ session, signal, directories }: Caller): Promise<IdleWorker> {
    signal.throwIfAborted();
    const helper = await this.#helperFor(directories);
    const idle = this.#idle.get(session) ?? [];
    const at = idle.findIndex((each) => each.helper === helper && each.worker.isAlive);
    const [found] = at < 0 ? [] : idle.splice(at, 1);
    if (found) return found;
    const forking = helper.fork().then((worker) => ({ helper, worker }));
    return unlessAborted(forking, signal).catch((error: unknown) => {
      forking.then(({ worker }) => worker.connection.close(), unlessBug);
      throw error;
    });
  }

  #release(idle: IdleWorker, session: AbortSignal): void {
    if (session.aborted || !idle.helper.isUsable) {
      idle.worker.connection.close();
      return;
    }
    if (!this.#idle.has(session)) {
      this.#idle.set(session, []);
      onAbort(session, () => {
        for (const { worker } of this.#idle.get(session) ?? []) worker.connection.close();
        this.#idle.delete(session);
      });
    }
    this.#idle.get(session)?.push(idle);
  }

  async #helperFor(directories: readonly string[]): Promise<Helper> {
    const path = this.#collectionPathOf(directories);
    const known = this.#helpers.get(path);
    const helper = await known?.catch(unlessBug);
    if (helper?.isUsable) return helper;
    if (this.#isClosed) throw new RunbookError('failed', 'Ansible was called after the run had ended');
    // Another call may have replaced it meanwhile.
    if (this.#helpers.get(path) !== known) return this.#helperFor(directories);
    this.#closeIdleWorkersOf(helper);
    const starting = this.#start(path);
    this.#helpers.set(path, starting);
    return starting;
  }

  #closeIdleWorkersOf(helper: Helper | undefined): void {
    for (const [session, idle] of this.#idle) {
      for (const each of idle) if (each.helper === helper) each.worker.connection.close();
      this.#idle.set(
        session,
        idle.filter((each) => each.helper !== helper),
      );
    }
  }

  #collectionPathOf(directories: readonly string[]): string {
    const key = directories.join(delimiter);
    const beside = () => directories.map((folder) => join(folder, 'collections')).filter(isDirectory);
    const path =
      this.#collectionPaths.get(key) ?? [...beside(), ...this.#project.config.collectionsPath].join(delimiter);
    this.#collectionPaths.set(key, path);
    return path;
  }

  async #start(collectionPath: string): Promise<Helper> {
    const found = this.#find();
    if ('absence' in found) throw new RunbookError('unsupported', 'this needs Ansible', { hint: found.absence });
    const { cwd, env, config, vaultSecrets } = this.#project;
    const { args = [], connectionPassword, becomePassword } = this.#options;
    const settings = {
      ...(config.file && { ANSIBLE_CONFIG: config.file }),
      ANSIBLE_COLLECTIONS_PATH: collectionPath,
      ANSIBLE_LIBRARY: config.libraryPath.join(delimiter),
    };
    const passwords = { vault: vaultSecrets, connection: connectionPassword, become: becomePassword };
    const { checkouts } = config;
    const helper = await Helper.start({ ...found, args, cwd, env: { ...env, ...settings }, passwords, checkouts });
    this.#started.add(helper);
    void helper.exited.then(() => this.#started.delete(helper));
    return helper;
  }
}

function findProgram({ env, cwd }: ProjectSettings, { isForbidden }: AnsibleOptions) {
  const named = env.RUNBOOK_ANSIBLE;
  if (isForbidden || parseBoolean(named || true) === false) {
    return {
      absence: `Ansible could be asked for it, but ${isForbidden ? '--no-ansible' : 'RUNBOOK_ANSIBLE'} forbids that`,
    };
  }
  if (named) {
    const program = named.includes('/') ? resolve(cwd, named) : which(named, env, cwd);
    return program && isExecutable(program)
      ? { program }
      : { absence: `RUNBOOK_ANSIBLE names ${named}, which is not a program` };
  }
  // The slim image has runbook itself under this name.
  const program = (env.PATH ?? '')
    .split(delimiter)
    .map((folder) => which('ansible-playbook', { PATH: folder }, cwd))
    .find((path) => path && !/\/runbook\S* play /.test(headOf(path)));
  return program
    ? { program }
    : { absence: `runbook hands what it lacks to Ansible, which is not on PATH: ${INSTALL}` };
}

function headOf(path: string): string {
  return isAllowed(path, 'read') && statSync(path).size < 100_000 ? readFileSync(path, 'latin1').slice(0, 500) : '';
}
