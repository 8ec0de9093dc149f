// Starts etcd and the Kubernetes servers, and reports one that crashes.
import { generateKeyPairSync, randomBytes, randomInt } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RunbookError } from '../data/errors.ts';
import { kubeconfigText } from '../kube/config/kubeconfig.ts';
import { type Admin, probe } from './admin.ts';
import type { Binary } from './binaries.ts';
import { FILES } from './files.ts';
import { startNode } from './node.ts';
import { endedEarly, type Program, type Workspace } from './workspace.ts';

/** Socket files in the private folder, so no other user can reach etcd. It insists on names with a port. */
const ETCD_CLIENTS = 'unix://etcd:2379';
const ETCD_PEERS = 'unix://etcd:2380';

/**
 * The API server would dial nodes, pods and Services, whose addresses may be real ones on the user's network.
 * This sends it to a socket that is not there, so it fails at once, with the socket's name.
 */
const EGRESS = {
  apiVersion: 'apiserver.k8s.io/v1beta1',
  kind: 'EgressSelectorConfiguration',
  egressSelections: [
    {
      name: 'cluster',
      connection: { proxyProtocol: 'HTTPConnect', transport: { uds: { udsName: 'no-container-runs-in-the-sandbox' } } },
    },
  ],
};

const CLIENT = {
  kubeconfig: FILES.kubeconfig,
  'secure-port': 0,
  'leader-elect': false,
  'kube-api-qps': 500,
  'kube-api-burst': 1000,
};

/** Paths are relative to the sandbox's folder, which keeps socket paths short. */
const FLAGS: Readonly<Record<Binary, Readonly<Record<string, string | number | boolean>>>> = {
  etcd: {
    'data-dir': 'etcd',
    'listen-client-urls': ETCD_CLIENTS,
    'advertise-client-urls': ETCD_CLIENTS,
    'listen-peer-urls': ETCD_PEERS,
    'initial-advertise-peer-urls': ETCD_PEERS,
    'initial-cluster': `default=${ETCD_PEERS}`,
    'unsafe-no-fsync': true,
    // A lone member elects itself after one timeout, which is a second by default.
    'heartbeat-interval': 20,
    'election-timeout': 100,
  },
  'kube-apiserver': {
    'etcd-servers': ETCD_CLIENTS,
    'cert-dir': 'certs',
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    // The reconciler refuses a loopback address.
    'endpoint-reconciler-type': 'none',
    'egress-selector-config-file': FILES.egress,
    'token-auth-file': FILES.tokens,
    'authorization-mode': 'RBAC',
    'allow-privileged': true,
    'service-cluster-ip-range': '10.96.0.0/16',
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': FILES.signingKey,
    'service-account-signing-key-file': FILES.signingKey,
  },
  'kube-controller-manager': {
    ...CLIENT,
    'service-account-private-key-file': FILES.signingKey,
    'root-ca-file': FILES.certificate,
    // The simulated node sends no heartbeats.
    controllers: '*,-node-lifecycle-controller',
    // Otherwise it makes this folder under /usr/libexec.
    'flex-volume-plugin-dir': 'volume-plugins',
  },
  'kube-scheduler': CLIENT,
};

const flagsOf = (binary: Binary): string[] =>
  Object.entries(FLAGS[binary]).map(([name, value]) => `--${name}=${value}`);

interface ControlPlaneOptions {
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
  readonly #options: ControlPlaneOptions;
  readonly #token = randomBytes(24).toString('hex');
  #port = randomPort();
  #apiServer: Program | undefined;

  constructor(options: ControlPlaneOptions) {
    this.#options = options;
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
    writeFileSync(this.#path(FILES.egress), JSON.stringify(EGRESS));
    this.#keepRunning('etcd');
    await this.#startApiServer(PORT_ATTEMPTS);
    writeFileSync(this.#path(FILES.admin), JSON.stringify(this.#admin()));
    writeFileSync(this.kubeconfig, kubeconfigText('runbook-sandbox', this.#admin()), { mode: 0o600 });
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
      .catch(this.#options.onCrash);
  }

  #run(binary: Binary, ...extra: string[]): Program {
    const { workspace, binaries, folder } = this.#options;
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
    return join(this.#options.folder, name);
  }
}
