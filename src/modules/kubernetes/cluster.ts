// A task's way to its cluster, with what the run's earlier tasks did there, or pretended to.
import { setTimeout as sleep } from 'node:timers/promises';
import { RunbookError } from '../../data/errors.ts';
import type { ModuleContext, TaskContext } from '../../engine/module.ts';
import type { ServiceKey } from '../../engine/services.ts';
import type { KubeClient } from '../../kube/types.ts';
import { resolveKind, type ServedKind } from '../../resources/registry.ts';
import { type AuthArgs, clientFor } from './connection.ts';
import { CustomKinds } from './objects/custom-kinds.ts';
import { PreviewClient } from './preview/client.ts';
import { Preview } from './preview/memory.ts';

interface Memory {
  /** Really written, but a server takes a moment to serve them. */
  readonly newKinds: CustomKinds;
  readonly preview: Preview;
}

export interface Cluster<Context extends TaskContext = ModuleContext> extends Memory {
  readonly client: KubeClient;
  readonly context: Context;
}

const memoryByServer: ServiceKey<Map<string, Memory>> = { create: () => new Map() };

/** Pauses in milliseconds. A control plane of several servers takes five seconds to serve a new kind. */
const DISCOVERY_PAUSES = [10, 20, 40, 80, 150, 300, 600, 1000, 1000, 2000, 2000, 3000, 5000, 5000];

export async function connect<Context extends TaskContext>(
  args: AuthArgs,
  context: Context,
): Promise<Cluster<Context>> {
  const client = await clientFor(args, context);
  const memories = context.service(memoryByServer);
  const memory = memories.get(client.server) ?? { newKinds: new CustomKinds(), preview: new Preview() };
  memories.set(client.server, memory);
  return { context, client: client.scope.dryRun ? new PreviewClient(client, memory.preview) : client, ...memory };
}

/** Undefined if the server does not serve the kind. One that this run has just defined is waited for. */
export async function findKind(
  cluster: Cluster<TaskContext>,
  apiVersion: string,
  kind: string,
): Promise<ServedKind | undefined> {
  for (let tries = 0; ; tries += 1) {
    const served = await resolveKind(cluster.client, apiVersion, kind);
    const pause = DISCOVERY_PAUSES[tries];
    if (served || !pause || !cluster.newKinds.find(apiVersion, kind)) return served;
    await sleep(pause, undefined, { signal: cluster.context.signal });
  }
}

export async function requireKind(cluster: Cluster, apiVersion: string, kind: string): Promise<ServedKind> {
  if (!kind) throw new RunbookError('argument', 'The object has no kind: give `kind`, in the definition or beside it.');
  const served = await findKind(cluster, apiVersion, kind);
  if (!served) throw unknownKind(apiVersion, kind);
  return served;
}

export const unknownKind = (apiVersion: string, kind: string): RunbookError =>
  new RunbookError('api', `Failed to find exact match for ${apiVersion}.${kind}: the server serves no such kind.`);
