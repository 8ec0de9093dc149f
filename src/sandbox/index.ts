// The public `runbook/sandbox` entry.
import { prepareSandbox, type SandboxOptions } from './launch.ts';

export type { SandboxOptions };

/** A real control plane on loopback. It ends with the process that started it, if not before. */
export interface Sandbox extends AsyncDisposable {
  /** The path of a kubeconfig with full rights. */
  readonly kubeconfig: string;
  /** The API server's URL. */
  readonly server: string;
  /** Resolves when its processes and files are gone. */
  stop(): Promise<void>;
  /** Kills the API server, and resolves when a new one is ready, with the same address and data. */
  restartApiServer(): Promise<void>;
}

export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const { kubeconfig, server, stop, restartApiServer } = await prepareSandbox(options).start();
  return { kubeconfig, server, stop, restartApiServer, [Symbol.asyncDispose]: stop };
}
