// The server that the flags choose, for a command that only asks it questions.
import { Connections } from '../kube/connections.ts';
import type { KubeClient } from '../kube/types.ts';
import type { Sandbox } from '../sandbox/index.ts';
import type { Values } from './flags.ts';
import type { CLUSTER_FLAGS } from './project-flags.ts';

/** Nothing is started or reached until `connect` is called. */
export async function withServer<Result>(
  { kubeconfig, context, sandbox: wantsSandbox }: Values<typeof CLUSTER_FLAGS>,
  signal: AbortSignal,
  use: (connect: () => Promise<KubeClient>) => Promise<Result>,
): Promise<Result> {
  let sandbox: Sandbox | undefined;
  let connections: Connections | undefined;
  async function connect(): Promise<KubeClient> {
    if (wantsSandbox) {
      const { startSandbox } = await import('../sandbox/index.ts');
      sandbox ??= await startSandbox({ signal, onProgress: (message) => process.stderr.write(`${message}\n`) });
    }
    const choice = sandbox
      ? { env: { KUBECONFIG: sandbox.kubeconfig }, only: sandbox.kubeconfig }
      : { env: process.env, kubeconfig, context };
    connections ??= new Connections({ ...choice, cwd: process.cwd(), scope: { signal, dryRun: true } });
    return connections.client();
  }
  try {
    return await use(connect);
  } finally {
    connections?.close();
    await sandbox?.stop();
  }
}
