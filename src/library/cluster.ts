// Points a run, and the programs that it starts, at a cluster.
import { delimiter, resolve } from 'node:path';
import type { Environment } from '../data/files.ts';
import type { RunOptions } from '../engine/run.ts';
import { Services } from '../engine/services.ts';
import { Connections } from '../kube/connections.ts';
import type { ClientScope } from '../kube/types.ts';
import { connections } from '../modules/kubernetes/connection.ts';

interface ClusterChoice {
  readonly cwd: string;
  readonly env: Environment;
  readonly kubeconfig?: string | undefined;
  readonly context?: string | undefined;
  /** The sandbox's kubeconfig. Nothing else is reached. */
  readonly sandbox?: string | undefined;
  readonly scope?: ClientScope | undefined;
}

export interface Cluster {
  readonly runOptions: Pick<RunOptions, 'env' | 'services' | 'childEnvironment'>;
  close(): void;
}

const CREDENTIAL_VARIABLE = /^(K8S_AUTH_|HELM_KUBE|KUBERNETES_(SERVICE_|MASTER$))/;

function confinedTo(kubeconfig: string, env: Environment): Environment {
  const others = Object.entries(env).filter(([name]) => !CREDENTIAL_VARIABLE.test(name));
  return { ...Object.fromEntries(others), KUBECONFIG: kubeconfig };
}

export function chooseCluster({ cwd, env: inherited, kubeconfig, context, sandbox, scope }: ClusterChoice): Cluster {
  const paths = kubeconfig?.split(delimiter).map((path) => resolve(cwd, path));
  const chosen = paths ? { ...inherited, KUBECONFIG: paths.join(delimiter) } : inherited;
  const env = sandbox === undefined ? chosen : confinedTo(sandbox, inherited);
  const pool = new Connections({ env, cwd, kubeconfig, context, only: sandbox, scope });
  const services = new Services({ cwd, env }).provide(connections, pool);
  const childEnvironment = sandbox === undefined ? undefined : (own: Environment) => confinedTo(sandbox, own);
  return { runOptions: { env, services, childEnvironment }, close: () => pool.close() };
}
