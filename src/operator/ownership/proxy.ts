// A loopback proxy through which programs that tasks start, such as kubectl and helm, reach the cluster.
import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../../data/files.ts';
import { kubeconfigText } from '../../kube/config/kubeconfig.ts';
import type { KubeClient } from '../../kube/types.ts';
import { selfSignedCertificate } from '../../system/certificate.ts';
import { listen, type OpenServer } from '../../system/listen.ts';
import type { Log } from '../log.ts';
import { type ParentRun, Relay, refuse } from './relay.ts';

interface ChildAccess {
  /** Points a child at the proxy. */
  childEnvironment(own: Environment): Promise<Environment>;
  revoke(): Promise<void>;
}

interface Endpoint {
  readonly listener: OpenServer;
  readonly certificate: string;
}

const CREDENTIAL_VARIABLE = /^(KUBECONFIG$|K8S_AUTH_|HELM_KUBE)/;

/** It listens only once a task has started a child. Each run has a token of its own, which names the owner. */
export class ChildProxy {
  readonly #client: KubeClient;
  readonly #env: Environment;
  readonly #log: Log;
  readonly #relays = new Map<string | undefined, Relay>();
  #endpoint: Promise<Endpoint> | undefined;

  constructor(client: KubeClient, env: Environment, log: Log) {
    this.#client = client;
    this.#env = env;
    this.#log = log;
  }

  admit(run: ParentRun): ChildAccess {
    let issued: Promise<{ folder: string; authorization: string }> | undefined;
    return {
      childEnvironment: async (own) => {
        run.signal.throwIfAborted();
        issued ??= this.#issue(run);
        return this.#environment(own, (await issued).folder);
      },
      revoke: async () => {
        const access = await issued?.catch(() => undefined);
        if (!access) return;
        this.#relays.delete(access.authorization);
        await rm(access.folder, { recursive: true, force: true, maxRetries: 3 });
      },
    };
  }

  async close(): Promise<void> {
    const endpoint = await this.#endpoint?.catch(() => undefined);
    await endpoint?.listener.close();
  }

  /** The operator's own credentials give way to the proxy's. Those that the task set itself stay. */
  #environment(own: Environment, folder: string): Environment {
    const kept = Object.entries(own).filter(
      ([name, value]) => !CREDENTIAL_VARIABLE.test(name) || value !== this.#env[name],
    );
    const chosen = Object.fromEntries(kept);
    const kubeconfig = chosen.KUBECONFIG ?? join(folder, 'kubeconfig');
    return { KUBECONFIG: kubeconfig, K8S_AUTH_KUBECONFIG: kubeconfig, KUBECACHEDIR: join(folder, 'cache'), ...chosen };
  }

  async #issue(run: ParentRun) {
    this.#endpoint ??= this.#start();
    const { listener, certificate } = await this.#endpoint;
    const token = randomBytes(32).toString('hex');
    const server = `https://127.0.0.1:${listener.port}`;
    const namespace = this.#client.defaultNamespace;
    const kubeconfig = kubeconfigText('operator', { server, certificate, token, namespace });
    const folder = await mkdtemp(join(this.#env.TMPDIR || tmpdir(), 'runbook-reconcile-'));
    await writeFile(join(folder, 'kubeconfig'), kubeconfig, { mode: 0o600 });
    const authorization = `Bearer ${token}`;
    this.#relays.set(authorization, new Relay(this.#client, run, this.#log));
    return { folder, authorization };
  }

  /** Kubernetes' clients send a token only over TLS. */
  async #start(): Promise<Endpoint> {
    const { key, cert } = selfSignedCertificate();
    const relayFor = ({ headers }: IncomingMessage) => this.#relays.get(headers.authorization);
    const server = createServer({ key, cert }, (request, response) => {
      const relay = relayFor(request);
      if (relay) void relay.forward(request, response);
      else refuse(response, 401, 'this kubeconfig belongs to no reconcile that is running');
    });
    server.on('upgrade', (request, socket, head) => {
      const relay = relayFor(request);
      socket.on('error', () => socket.destroy());
      if (relay) void relay.tunnel(request, socket, head);
      else socket.end('HTTP/1.1 401 Unauthorized\r\n\r\n');
    });
    return { listener: await listen(server, { host: '127.0.0.1', port: 0 }), certificate: cert };
  }
}
