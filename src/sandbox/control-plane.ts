import { generateKeyPairSync, randomBytes, randomInt } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RunbookError } from '../data/errors.ts';
import { type Admin, probe, writeKubeconfig } from './admin.ts';
import type { Binary } from './binaries.ts';
import { FILES, flagsOf } from './flags.ts';
import { startNode } from './node.ts';
import { endedEarly, type Program, type Workspace } from './workspace.ts';

interface Settings {
  /** The folder that holds the programs. */
  readonly binaries: string;
  readonly workspace: Workspace;
  readonly folder: string;
  /** Gets the reason when a part ends by itself. */
  readonly onCrash: (error: unknown) => void;
}

const READY_SECONDS = 120;
const PORT_ATTEMPTS = 10;

/** Below the ports that systems hand out, so no outgoing connection takes this one during a restart. */
const randomPort = () => randomInt(20_000, 30_000);

export class ControlPlane {
  readonly #settings: Settings;
  readonly #token = randomBytes(24).toString('hex');
  #port = randomPort();
  #apiServer: Program | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  get kubeconfig(): string {
    return this.#path(FILES.kubeconfig);
  }

  get server(): string {
    return `https://127.0.0.1:${this.#port}`;
  }

  async start(): Promise<void> {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(this.#path(FILES.signingKey), privateKey.export({ type: 'sec1', format: 'pem' }));
    writeFileSync(this.#path(FILES.tokens), `${this.#token},admin,admin,system:masters\n`);
    this.#keepRunning('etcd');
    await this.#startApiServer(PORT_ATTEMPTS);
    writeFileSync(this.#path(FILES.admin), JSON.stringify(this.#admin()));
    writeKubeconfig(this.kubeconfig, this.#admin());
    const controllers = this.#keepRunning('kube-controller-manager');
    this.#keepRunning('kube-scheduler');
    await Promise.all([
      startNode(this.kubeconfig),
      // No pod is admitted before this account exists.
      this.#served('/api/v1/namespaces/default/serviceaccounts/default', 'kube-controller-manager', controllers),
    ]);
  }

  async restartApiServer(): Promise<void> {
    const old = this.#apiServer;
    this.#apiServer = undefined;
    await old?.kill();
    await this.#startApiServer(1);
  }

  /** Only the server's own attempt to listen shows that a port is free: a check beforehand could lose a race. */
  async #startApiServer(attempts: number): Promise<void> {
    const program = this.#run('kube-apiserver', `--secure-port=${this.#port}`);
    try {
      await this.#served('/readyz', 'kube-apiserver', program);
    } catch (error) {
      if (attempts === 1 || !program.output().includes('address already in use')) throw error;
      this.#port = randomPort();
      return this.#startApiServer(attempts - 1);
    }
    this.#apiServer = program;
    this.#reportCrash('kube-apiserver', program, () => this.#apiServer === program);
  }

  #keepRunning(binary: Binary): Program {
    const program = this.#run(binary);
    this.#reportCrash(binary, program, () => true);
    return program;
  }

  #reportCrash(binary: Binary, program: Program, isWanted: () => boolean): void {
    program.ended
      .then((status) => {
        if (isWanted()) throw endedEarly(binary, program, status);
      })
      .catch(this.#settings.onCrash);
  }

  #run(binary: Binary, ...extra: string[]): Program {
    const { workspace, binaries, folder } = this.#settings;
    // The user's ETCD_*, proxy and Kubernetes variables would all change what these servers do.
    const env = { HOME: folder, TMPDIR: folder, ETCD_UNSUPPORTED_ARCH: process.arch };
    return workspace.run(join(binaries, binary), [...flagsOf(binary), ...extra], { cwd: folder, env });
  }

  /** Waits until `program` has made `path` available. */
  async #served(path: string, binary: Binary, program: Program): Promise<void> {
    const deadline = performance.now() + READY_SECONDS * 1000;
    while (!existsSync(this.#path(FILES.certificate)) || (await probe(this.#admin(), path)) !== 200) {
      const status = await Promise.race([program.ended, sleep(50)]);
      if (status !== undefined) throw endedEarly(binary, program, status);
      if (performance.now() > deadline) {
        throw new RunbookError('sandbox', `${binary} was not ready in ${READY_SECONDS} seconds\n${program.output()}`);
      }
    }
  }

  #admin(): Admin {
    return {
      server: this.server,
      token: this.#token,
      certificate: readFileSync(this.#path(FILES.certificate), 'utf8'),
    };
  }

  #path(name: string): string {
    return join(this.#settings.folder, name);
  }
}
