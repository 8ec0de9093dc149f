// A task's cluster: a client that obeys the task's options, signal and check mode, and the kinds that it serves.
import { delimiter, isAbsolute } from 'node:path';
import { RunbookError } from '../../data/errors.ts';
import { expandPath } from '../../data/files.ts';
import { isJsonObject, type Json, toJson } from '../../data/plain.ts';
import { type Dict, isDict } from '../../data/value.ts';
import type { ModuleContext, ServiceKey, TaskContext } from '../../engine/module.ts';
import type { Connections, CredentialOptions } from '../../kube/connections.ts';
import { credentialsIn, secretObserver, secretsIn } from '../../kube/secrets.ts';
import type { KubeClient } from '../../kube/types.ts';
import { groupOf } from '../../resources/declaring/kind.ts';
import { type Address, resolveKind, type ServedKind } from '../../resources/registry.ts';
import { sleep } from '../../system/cancellation.ts';
import { CustomKinds, isSpelledAs } from './custom-kinds.ts';
import { type Ledger, ledger } from './ledger.ts';
import { Preview, seesPreview } from './preview.ts';
import { PreviewClient } from './preview-client.ts';
import { isBlank } from './selectors.ts';

/** The options of `schemas/shared/auth.json`. */
export type AuthArgs = Omit<CredentialOptions, 'kubeconfig'> & { readonly kubeconfig?: string | Dict | undefined };

/** It has no default: the runner provides the connections to the cluster that the user chose. */
export const connections: ServiceKey<Connections> = {};

/** A relative path is searched for in `files/` too. */
function locateKubeconfig(paths: string | undefined, context: TaskContext): string | undefined {
  const locate = (path: string) => (path && !isAbsolute(path) && context.findFile('files', path)) || path;
  return paths
    ?.split(delimiter)
    .map((path) => locate(expandPath(path, context.environment)))
    .join(delimiter);
}

export const clientFor = async (args: AuthArgs, context: TaskContext): Promise<KubeClient> =>
  scoped(await unscopedClient(args, context), context);

/** It has the task's credentials, and nothing else of the task. */
export function unscopedClient(args: AuthArgs, context: TaskContext): Promise<KubeClient> {
  const kubeconfig = isDict(args.kubeconfig) ? toJson(args.kubeconfig) : locateKubeconfig(args.kubeconfig, context);
  if (isJsonObject(kubeconfig)) for (const secret of credentialsIn(kubeconfig)) context.addSecret(secret);
  return context
    .service(connections)
    .client(Object.assign({}, args, { kubeconfig }), context.environment, context.directory);
}

function scoped(client: KubeClient, context: TaskContext | ModuleContext): KubeClient {
  return client.with({
    signal: context.signal,
    dryRun: 'checkMode' in context && context.checkMode,
    onWarning: (message) => context.warn(message),
    observers: [secretObserver((secret, key) => context.addSecret(secret, key))],
  });
}

/** Masks the values of a Secret that may be shown without ever being sent. Other kinds are left alone. */
export function noteSecrets(object: Json | undefined, context: Pick<TaskContext, 'addSecret'>): void {
  for (const [secret, key] of secretsIn(object)) context.addSecret(secret, key);
}

interface ServerState {
  /** The kinds of CRDs that this run created, which the server may not serve yet. */
  readonly newKinds: CustomKinds;
  readonly preview: Preview;
}

export interface TaskCluster<Context extends TaskContext = ModuleContext> extends ServerState {
  readonly client: KubeClient;
  readonly unscoped: KubeClient;
  readonly context: Context;
  readonly ledger: Ledger;
  /** Told when the executor has sent a plan's write or found none to send, before it waits. */
  readonly onWritten?: ((wasSent: boolean) => void) | undefined;
  /** Told when a wait has ended that was not met at once. */
  readonly onWaited?: (() => void) | undefined;
}

const stateByServer: ServiceKey<Map<string, ServerState>> = { create: () => new Map() };

/** Pauses in milliseconds. A control plane of several servers takes five seconds to serve a new kind. */
const DISCOVERY_PAUSES = [10, 20, 40, 80, 150, 300, 600, 1000, 1000, 2000, 2000, 3000, 5000, 5000];

/** For a module that only reads. */
export const connect = async <Context extends TaskContext>(
  args: AuthArgs,
  context: Context,
): Promise<TaskCluster<Context>> => clusterOf(await unscopedClient(args, context), context, false);

export const connectToWrite = async (args: AuthArgs, context: ModuleContext): Promise<TaskCluster> =>
  clusterToWrite(await unscopedClient(args, context), context);

/** In check mode, it sees what earlier tasks pretended to write. */
export function clusterToWrite(unscoped: KubeClient, context: ModuleContext): TaskCluster {
  const cluster = clusterOf(unscoped, context, seesPreview(context));
  cluster.ledger.noteServer(context, unscoped.server);
  return cluster;
}

function clusterOf<Context extends TaskContext>(
  unscoped: KubeClient,
  context: Context,
  seesWrites: boolean,
): TaskCluster<Context> {
  const states = context.service(stateByServer);
  const state = states.get(unscoped.server) ?? { newKinds: new CustomKinds(), preview: new Preview() };
  states.set(unscoped.server, state);
  const real = scoped(unscoped, context);
  const client = real.scope.dryRun ? new PreviewClient(real, state.preview, seesWrites) : real;
  return { context, client, unscoped, ledger: context.service(ledger), ...state };
}

/** Undefined if the server does not serve the kind. One that this run has just defined is waited for. */
export async function findKind(
  cluster: TaskCluster<TaskContext>,
  apiVersion: string,
  kind: string,
): Promise<ServedKind | undefined> {
  for (let tries = 0; ; tries += 1) {
    const served = await resolveKind(cluster.client, apiVersion, kind);
    const pause = DISCOVERY_PAUSES[tries];
    if (served || !pause || !cluster.newKinds.find(apiVersion, kind)) return served;
    await sleep(pause, cluster.context.signal);
  }
}

export async function requireKind(cluster: TaskCluster, apiVersion: string, kind: string): Promise<ServedKind> {
  if (!kind) throw new RunbookError('argument', 'The object has no kind: give `kind`, in the definition or beside it.');
  const served = await findKind(cluster, apiVersion, kind);
  if (!served) throw unknownKind(apiVersion, kind);
  return served;
}

/**
 * For `state: absent`. Undefined, with a warning, if the cluster lacks the kind and so has no such object.
 * It fails where the objects may be there all the same: at another version, or in a group that does not answer.
 */
export async function findKindToRemove(
  cluster: TaskCluster,
  apiVersion: string,
  kind: string,
): Promise<ServedKind | undefined> {
  if (isBlank(kind)) return requireKind(cluster, apiVersion, '');
  const served = await findKind(cluster, apiVersion, kind);
  if (served) return served;

  const unavailable: string[] = [];
  const resources = await cluster.client.allResources((group) => unavailable.push(group));
  const wanted = groupOf(apiVersion);
  // A bare version stands for any group, and kinds have moved out of groups without a domain, such as `extensions`.
  const couldBeMeant = (group: string) => group === wanted || !wanted.includes('.');
  const other = resources.find((api) => couldBeMeant(api.group) && isSpelledAs(api, kind));
  if (other) throw unknownKind(apiVersion, kind, `it serves ${other.kind} as ${other.apiVersion}`);
  const silent = unavailable.find(couldBeMeant);
  if (silent) throw unknownKind(apiVersion, kind, `the API group ${silent} does not answer, and may have it`);
  cluster.context.warn(`The server does not serve ${kind} of ${apiVersion}, so no such object exists.`);
  return undefined;
}

const KIND_HINT = 'check the kind and its apiVersion, or install its CustomResourceDefinition';

export function unknownKind(apiVersion: string, kind: string, hint = KIND_HINT): RunbookError {
  const message = `Failed to find exact match for ${apiVersion}.${kind}: the server serves no such kind.`;
  return new RunbookError('api', message, { hint });
}

/**
 * Tells the run of requests that it would need on a cluster in another state, such as `patch` or `patch scale`.
 * The Role that a run prints is then enough for the next run too.
 */
export function declareRights(
  { client }: TaskCluster,
  { api }: ServedKind,
  address: Address,
  requests: readonly string[],
) {
  const namespace = (api.namespaced && address.namespace) || undefined;
  for (const [verb = '', subresource] of requests.map((request) => request.split(' '))) {
    const isByName = subresource || !['create', 'list', 'watch'].includes(verb);
    const name = (isByName && address.name) || undefined;
    client.skipped({ verb, target: { resource: api, namespace, name, subresource } });
  }
}
