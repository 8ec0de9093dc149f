import { Connections } from '../kube/connections.ts';
import type { KubeClient } from '../kube/types.ts';

export interface ConnectOptions {
  /** One path, or several joined as in `KUBECONFIG`. */
  readonly kubeconfig?: string;
  readonly context?: string;
  /** Where `KUBECONFIG`, `K8S_AUTH_*` and the proxies are read. The default is the process's environment. */
  readonly env?: Readonly<Record<string, string | undefined>>;
}

export type Connection = KubeClient & Disposable & { close(): void };

/** A client for resource wrappers. It sends nothing until it is used, and its idle sockets keep no process alive. */
export async function connect({ kubeconfig, context, env = process.env }: ConnectOptions = {}): Promise<Connection> {
  const connections = new Connections({ env, cwd: process.cwd() });
  const close = (): void => connections.close();
  return Object.assign(await connections.client({ kubeconfig, context }), { close, [Symbol.dispose]: close });
}
