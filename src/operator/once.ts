// One reconcile of one object, with no watch and no queue.
import { didYouMean, RunbookError } from '../data/errors.ts';
import type { Listener } from '../engine/events.ts';
import type { KubeClient } from '../kube/types.ts';
import { label } from '../resources/status.ts';
import { loadKinds, requireRunnableKind, type WatchedKind } from './config/kinds.ts';
import { requireResource } from './config/watches.ts';
import { Log } from './log.ts';
import type { OperatorSetup } from './operator.ts';
import { ChildProxy } from './ownership/proxy.ts';
import { Reconcile, type ReconcileResult } from './reconcile/reconcile.ts';

interface OnceOptions {
  /** As kubectl takes it: the kind, its plural or its short name, with or without `.group`. */
  readonly kind: string;
  readonly name: string;
  readonly namespace: string | undefined;
  readonly signal: AbortSignal;
  /** Gets the findings of start-up. */
  readonly onFinding: Listener;
}

export async function reconcileOnce(setup: OperatorSetup, options: OnceOptions): Promise<ReconcileResult> {
  const { runner, settings, runOptions, logger } = setup;
  const kinds = await loadKinds(runner, settings, runOptions, options.onFinding);
  requireRunnableKind(kinds);
  const { connections } = runner.cluster;
  const client = await connections.client();
  const log = new Log(logger);
  const proxy = new ChildProxy(client, runner.project.env, log);
  try {
    const kind = await findKind(options.kind, kinds, client);
    requireRunnableKind([kind]);
    const resource = await requireResource(client, kind);
    const namespace = resource.namespaced ? (options.namespace ?? client.defaultNamespace ?? 'default') : undefined;
    const target = { resource, namespace, name: options.name };
    if (!(await client.get(target))) {
      throw new RunbookError('not-found', `there is no ${label(kind.kind, options.name, namespace)}`);
    }
    return await new Reconcile(
      { ...setup, connections, client, proxy, signal: options.signal },
      kind,
      target,
      log,
    ).run();
  } finally {
    await proxy.close();
  }
}

async function findKind(written: string, kinds: readonly WatchedKind[], client: KubeClient): Promise<WatchedKind> {
  const [name = '', ...groupParts] = written.toLowerCase().split('.');
  for (const kind of kinds.filter(({ group }) => groupParts.length === 0 || group === groupParts.join('.'))) {
    const isNamed = kind.kind.toLowerCase() === name;
    if (isNamed || (await client.findResource(kind.apiVersion, name))?.kind === kind.kind) return kind;
  }
  const known = kinds.map(({ kind }) => kind);
  const hint = didYouMean(written, known) ?? `the watched kinds are ${known.join(', ')}`;
  throw new RunbookError('usage', `no watch is for the kind \`${written}\``, { hint });
}
