// A running operator: its controllers, its queue and its Lease, from start to stop.

import { resolve } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import type { RunOptions } from '../engine/run.ts';
import type { KubeClient, Target } from '../kube/types.ts';
import type { Config } from '../playbook/config.ts';
import type { Runner } from '../runner/runner.ts';
import { startTimer } from '../system/cancellation.ts';
import { loadKinds, requireRunnableKind, type WatchedKind } from './config/kinds.ts';
import { checkSettings, DEFAULTS, type OperatorSettings, watchedNamespaces } from './config/settings.ts';
import { Snapshot } from './config/snapshot.ts';
import { Log, type Logger } from './log.ts';
import { Dependents } from './ownership/dependents.ts';
import { typeOf } from './ownership/owners.ts';
import { ChildProxy } from './ownership/proxy.ts';
import { EventRecorder } from './reconcile/events.ts';
import { Reconcile, type ReconcileContext, type Transcripts } from './reconcile/reconcile.ts';
import { RunLog } from './reconcile/run-log.ts';
import type { OperatorRights } from './rights.ts';
import { Controller } from './scheduling/controller.ts';
import { Lease } from './scheduling/lease.ts';
import { RateLimiter } from './scheduling/rate-limits.ts';
import { WorkQueue } from './scheduling/work-queue.ts';
import { Metrics } from './serving/metrics.ts';

/** How long a cancelled run has to end its children. */
const CANCELLATION_MS = 5000;

export interface OperatorSetup {
  readonly runner: Runner;
  readonly settings: OperatorSettings;
  readonly runOptions: RunOptions;
  readonly logger?: Logger | undefined;
  readonly transcripts?: Transcripts | undefined;
  /** Is told of every right that the operator needs. */
  readonly rights?: OperatorRights | undefined;
  /** For a caller that looks for edits itself. Without it, an edit only gets a warning. */
  readonly snapshot?: Snapshot | undefined;
}

export class Operator {
  #becomeReady: (() => void) | undefined;
  readonly metrics = new Metrics();
  readonly kinds: readonly WatchedKind[];
  readonly log: Log;
  readonly client: KubeClient;
  /** Resolves the first time that `whyNotReady` has nothing to say. */
  readonly ready = new Promise<void>((resolve) => {
    this.#becomeReady = resolve;
  });
  readonly #context: ReconcileContext;
  readonly #queue: WorkQueue;
  readonly #controllers: readonly Controller[];
  readonly #lease: Lease | undefined;
  readonly #stopping = new AbortController();
  readonly #cancelling = new AbortController();
  #isWatching = false;

  /** Reads and checks everything, and reaches the cluster once. Nothing runs yet. */
  static async load(setup: OperatorSetup): Promise<Operator> {
    const { runner, settings, runOptions, logger, snapshot = new Snapshot() } = setup;
    const { project, cluster } = runner;
    checkSettings(settings);
    const log = new Log(logger);
    const findings = new RunLog(log);
    project.files.fileSystem = snapshot;
    snapshot.add([resolve(project.cwd, settings.watchesFile ?? DEFAULTS.watchesFile), project.cwd]);
    const kinds = await loadKinds(runner, settings, runOptions, (event) => findings.onEvent(event));
    // The roles and playbooks that were found may be anywhere, and so may those that a task names later.
    snapshot.add([...project.catalog.plugins.folders, ...project.config.rolesPath]);
    if (!setup.snapshot) snapshot.onOutdated = (path) => log.once('warn', outdated(path));
    requireRunnableKind(kinds);
    const client = await cluster.connections.client();
    // The Lease has sockets of its own, so that no amount of work can hold up a renewal.
    const leaseClient = settings.leaderElection ? await cluster.separateConnections().client() : client;
    await client.findResource('v1', 'Namespace');
    logTemplateMode(project.config, log);
    return new Operator(setup, kinds, client, leaseClient);
  }

  private constructor(
    setup: OperatorSetup,
    kinds: readonly WatchedKind[],
    client: KubeClient,
    leaseClient: KubeClient,
  ) {
    const { runner, settings, rights } = setup;
    const { project, cluster } = runner;
    const { leaderElection, shard, maxConcurrentReconciles = DEFAULTS.maxConcurrentReconciles } = settings;
    const counted = { observers: [this.metrics.requestsTo(client.server)] };
    this.kinds = kinds;
    this.log = new Log(setup.logger);
    this.client = client.with(counted);
    const leasing = leaseClient.with(counted).with({ observers: rights && [rights.ofLease] });
    this.#lease = leaderElection && new Lease(leasing, leaderElection, shard, this.log);
    this.#queue = new WorkQueue(
      Math.max(maxConcurrentReconciles, ...kinds.map((kind) => kind.maxConcurrentReconciles ?? 0)),
    );

    const onWarning = (message: string) => this.log.write('warn', message);
    const watching = {
      client: this.client.with({ signal: this.#stopping.signal, onWarning, observers: rights && [rights.ofWatches] }),
      namespaces: watchedNamespaces(settings, project.env),
    };
    const dependents = new Dependents({
      ...watching,
      log: this.log,
      ownerTypes: new Set(kinds.map(typeOf)),
      onChange: (change) => {
        for (const controller of this.#controllers) controller.onDependent(change);
      },
    });
    const events = new EventRecorder(
      this.client.with({ signal: this.#cancelling.signal, dryRun: setup.runOptions.checkMode }),
      this.log,
    );
    this.#context = {
      ...setup,
      connections: cluster.connections.on(client.server, counted),
      client: this.client,
      proxy: new ChildProxy(this.client, project.env, this.log),
      signal: this.#cancelling.signal,
      dependents,
      events,
      metrics: this.metrics,
    };
    this.#controllers = kinds.map((kind) => {
      const kindContext = this.#contextOf(kind, kind.maxConcurrentReconciles ?? maxConcurrentReconciles);
      const onGone = (target: Target) => {
        kindContext.metrics.vanished(target);
        events.forget(target);
        void setup.transcripts?.discard(target);
      };
      return new Controller(kind, { ...watching, kindContext, shard, onGone });
    });
  }

  /** Resolves after `stop`, once everything has ended. Rejects if the Lease is lost. */
  async run(): Promise<void> {
    const { signal } = this.#stopping;
    const stopped = new Promise((resolve) => (signal.aborted ? resolve(0) : signal.addEventListener('abort', resolve)));
    // It rejects only when the operator is stopped.
    this.#watch().catch(() => undefined);
    const renewing = new AbortController();
    try {
      // The Lease is held until the last run has ended.
      await Promise.race([this.#lead(renewing.signal), stopped.then(() => this.#drain())]);
    } finally {
      this.stop();
      this.#cancelling.abort(new RunbookError('failed', 'the operator is stopping'));
      await this.#waitForReconciles(CANCELLATION_MS);
      renewing.abort();
      await this.#close();
    }
  }

  stop(): void {
    this.#stopping.abort();
  }

  /** A replica that waits for the Lease is ready too, if it could take it. */
  whyNotReady(): string | undefined {
    if (!this.#isWatching) return 'not every kind is watched yet';
    return this.#lease?.isUsable === false ? 'the Lease cannot be read or written' : undefined;
  }

  #checkReadiness(): void {
    if (!this.whyNotReady()) this.#becomeReady?.();
  }

  async #watch(): Promise<void> {
    const start = async (controller: Controller) => {
      await controller.start();
      await this.#context.rights?.needToReconcile(controller.kind, this.client);
    };
    await Promise.all(this.#controllers.map(start));
    this.#isWatching = true;
    this.#checkReadiness();
  }

  #contextOf(kind: WatchedKind, limit: number) {
    return {
      limit,
      queue: this.#queue,
      rateLimiter: new RateLimiter(),
      metrics: this.metrics.of(kind, limit),
      log: this.log.with({ apiVersion: kind.apiVersion, kind: kind.kind }),
      prepare: (target: Target, log: Log) => new Reconcile(this.#context, kind, target, log),
    };
  }

  async #lead(signal: AbortSignal): Promise<void> {
    const lease = this.#lease;
    if (lease) {
      this.metrics.setLeader(lease.name, false);
      await lease.acquire(signal, () => this.#checkReadiness());
      this.metrics.setLeader(lease.name, true);
    }
    if (!this.#stopping.signal.aborted) this.#queue.open();
    await (lease?.hold(signal) ?? new Promise(() => undefined));
  }

  async #drain(): Promise<void> {
    const { gracefulShutdownTimeoutMs = DEFAULTS.gracefulShutdownTimeoutMs } = this.#context.settings;
    this.log.write('info', 'stopping');
    await this.#waitForReconciles(gracefulShutdownTimeoutMs);
  }

  /** Waits for the running reconciles, but no longer than this. */
  #waitForReconciles(limitMs: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = startTimer(limitMs, resolve);
      void this.#queue.close().then(() => resolve(clearTimeout(timer)));
    });
  }

  async #close(): Promise<void> {
    for (const controller of this.#controllers) controller.stop();
    await this.#lease?.release();
    await this.#context.proxy.close();
  }
}

const outdated = (path: string): string =>
  `${path} has changed, and is used as it was at start-up; restart the operator, or run it with --reload`;

/** A role that passes in one mode can send other types in the other, and an image often differs from a laptop in this. */
function logTemplateMode({ native, isNativeChosen }: Config, log: Log): void {
  const mode = native ? 'keep their types, as from ansible-core 2.19' : 'give text, as up to ansible-core 2.18';
  const hint = isNativeChosen ? undefined : 'this is the default; set jinja2_native in ansible.cfg to pin the mode';
  log.write('info', `templates ${mode}`, { jinja2_native: native, hint });
}
