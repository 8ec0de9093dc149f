// The cluster that the user chose. Tasks, lookups and the programs that they start all reach it through here.

import { delimiter, resolve } from 'node:path';
import type { Environment } from '../data/files.ts';
import { Connections } from '../kube/connections.ts';
import type { ClientScope } from '../kube/types.ts';
import type { Sandbox } from '../sandbox/index.ts';
import type { SandboxOptions } from '../sandbox/launch.ts';

export interface ClusterOptions {
  readonly kubeconfig?: string | undefined;
  readonly context?: string | undefined;
  /** A throwaway control plane is used, and no other server is reached. */
  readonly sandbox?: SandboxOptions | undefined;
  /** Applies to every request. */
  readonly scope?: ClientScope | undefined;
}

export interface ChosenCluster {
  /** The caller's environment, with `KUBECONFIG` naming this cluster. */
  readonly env: Environment;
  readonly connections: Connections;
  /** Connections that share no socket with the others. */
  separateConnections(): Connections;
  /** Starts the sandbox, unless there is none or it is running. */
  whenReady(): Promise<void>;
  /** What a program gets in place of a task's own environment. */
  childEnvironment(own: Environment): Promise<Environment>;
  close(): Promise<void>;
}

const CREDENTIAL_VARIABLE = /^(K8S_AUTH_|HELM_KUBE|KUBERNETES_(SERVICE_|MASTER$))/;

function confinedTo(kubeconfig: string, env: Environment): Environment {
  const others = Object.entries(env).filter(([name]) => !CREDENTIAL_VARIABLE.test(name));
  return { ...Object.fromEntries(others), KUBECONFIG: kubeconfig };
}

/** Nothing is started or reached until a client or a program needs it. */
export async function chooseCluster(
  cwd: string,
  inherited: Environment,
  options: ClusterOptions,
): Promise<ChosenCluster> {
  const { kubeconfig, context, scope } = options;
  const sandbox = options.sandbox && (await import('../sandbox/launch.ts')).prepareSandbox(options.sandbox);
  const paths = kubeconfig?.split(delimiter).map((path) => resolve(cwd, path));
  const named = paths ? { ...inherited, KUBECONFIG: paths.join(delimiter) } : inherited;
  const env = sandbox ? confinedTo(sandbox.kubeconfig, inherited) : named;

  let started: Promise<Pick<Sandbox, 'stop'>> | undefined;
  async function whenReady(): Promise<void> {
    started ??= sandbox?.start();
    await started;
  }
  const opened: Connections[] = [];
  function connect(): Connections {
    const connections = new Connections({ env, cwd, kubeconfig, context, scope, only: sandbox?.kubeconfig, whenReady });
    opened.push(connections);
    return connections;
  }
  return {
    env,
    connections: connect(),
    separateConnections: connect,
    whenReady,
    async childEnvironment(own) {
      await whenReady();
      return sandbox ? confinedTo(sandbox.kubeconfig, own) : own;
    },
    async close() {
      for (const connections of opened) connections.close();
      // A start that failed has cleaned up, and whoever needed it has had the error.
      await (await started?.catch(() => undefined))?.stop();
    },
  };
}
