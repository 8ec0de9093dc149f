// The cluster that the user chose. Tasks, lookups and the programs that they start all reach it through here.

import { delimiter, resolve } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import type { Environment } from '../data/files.ts';
import { isTruthy } from '../data/python.ts';
import type { Dict } from '../data/value.ts';
import type { ClusterAccess } from '../engine/run.ts';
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

export interface ChosenCluster extends Pick<ClusterAccess, 'clusterVariables' | 'checkHandOff' | 'isSandboxed'> {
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

/** kubernetes.core prefers a pod's service account to `KUBECONFIG`, and `sudo` drops both variables unless told. */
export const kubeconfigVariables = ({ KUBECONFIG, K8S_AUTH_KUBECONFIG = KUBECONFIG }: Environment): Environment => ({
  KUBECONFIG,
  K8S_AUTH_KUBECONFIG,
});

const contextVariables = (
  context: string,
  { K8S_AUTH_CONTEXT = context, HELM_KUBECONTEXT = context }: Environment,
) => ({
  K8S_AUTH_CONTEXT,
  HELM_KUBECONTEXT,
});

const KUBERNETES_MODULE = /k8s|kube|helm|openshift|okd/;

/** runbook's own modules are held to the sandbox by its client. Ansible's can only be kept from being told of another. */
function checkForSandbox(module: string, args: Dict, kubeconfig: string): void {
  const options = ['kubeconfig', 'kubeconfig_path', ...(KUBERNETES_MODULE.test(module) ? ['host', 'proxy'] : [])];
  const option = options.find((name) => isTruthy(args.get(name) ?? null) && args.get(name) !== kubeconfig);
  if (option)
    throw new RunbookError(
      'sandbox',
      `--sandbox reaches no other cluster, so \`${module}\` may not have \`${option}\``,
    );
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
    isSandboxed: sandbox !== undefined,
    connections: connect(),
    separateConnections: connect,
    whenReady,
    async childEnvironment(own) {
      await whenReady();
      return sandbox ? confinedTo(sandbox.kubeconfig, own) : own;
    },
    clusterVariables: (own) => ({
      ...((sandbox || kubeconfig) && kubeconfigVariables(own)),
      ...(context && contextVariables(context, own)),
    }),
    checkHandOff: (module, args) => sandbox && checkForSandbox(module, args, sandbox.kubeconfig),
    async close() {
      for (const connections of opened) connections.close();
      // A start that failed has cleaned up, and whoever needed it has had the error.
      await (await started?.catch(() => undefined))?.stop();
    },
  };
}
