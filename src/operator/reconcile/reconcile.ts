// One reconcile: add the finalizer, set the status, run the role or playbook, and set the status again.

import { messageOf, RunbookError } from '../../data/errors.ts';
import type { HostRecap, Listener } from '../../engine/events.ts';
import type { RunOptions } from '../../engine/run.ts';
import { layered } from '../../engine/variables/layers.ts';
import type { Connections } from '../../kube/connections.ts';
import { secretsIn } from '../../kube/secrets.ts';
import type { KubeClient, KubeObject, Target } from '../../kube/types.ts';
import { reconciled } from '../../modules/kubernetes/prune-guards.ts';
import { metricsRegistry } from '../../modules/operator/osdk-metric.ts';
import { requeue } from '../../modules/operator/requeue-after.ts';
import { IMPLICIT_VARIABLES } from '../../playbook/inventory/index.ts';
import type { Runner } from '../../runner/runner.ts';
import { withTimeout } from '../../system/cancellation.ts';
import type { WatchedKind } from '../config/kinds.ts';
import { DEFAULTS, type OperatorSettings, OWN_INVENTORY, overridesOf } from '../config/settings.ts';
import { errorFields, type Log } from '../log.ts';
import type { Dependents } from '../ownership/dependents.ts';
import { Ownership } from '../ownership/owners.ts';
import type { ChildProxy } from '../ownership/proxy.ts';
import { WriteLog } from '../ownership/write-log.ts';
import type { OperatorRights } from '../rights.ts';
import type { Metrics } from '../serving/metrics.ts';
import type { EventRecorder } from './events.ts';
import { failed, PrimaryResource, succeeded } from './primary-resource.ts';
import { RunLog } from './run-log.ts';
import { inventoryVariables, variablesOf } from './variables.ts';

/** Gets every event of one reconcile, to print or store it. */
export interface Transcript {
  readonly onEvent: Listener;
  close(): Promise<void>;
}

export interface Transcripts {
  open(target: Target, options: { readonly verbosity: number; readonly maxArtifacts: number }): Transcript;
  /** The object is gone. */
  discard(target: Target): Promise<void>;
}

/** What all reconciles share. */
export interface ReconcileContext {
  readonly runner: Runner;
  readonly settings: OperatorSettings;
  readonly runOptions: RunOptions;
  /** The runner's, with the operator's metrics on top. */
  readonly connections: Connections;
  /** Reaches the operator's own cluster. */
  readonly client: KubeClient;
  readonly proxy: ChildProxy;
  /** Cancels every reconcile. */
  readonly signal: AbortSignal;
  readonly dependents?: Dependents | undefined;
  readonly events?: EventRecorder | undefined;
  readonly rights?: OperatorRights | undefined;
  readonly metrics?: Metrics | undefined;
  readonly transcripts?: Transcripts | undefined;
}

export interface ReconcileResult {
  /** `skipped`: the object is gone, or is going and needs no finalizer of ours. */
  readonly result: 'succeeded' | 'failed' | 'requeued' | 'skipped' | 'cancelled';
  /** When to run again, other than to retry. */
  readonly nextMs?: number | undefined;
  readonly failure?: string | undefined;
  readonly recap?: Readonly<HostRecap> | undefined;
}

export class Reconcile {
  readonly writeLog: WriteLog;
  readonly #context: ReconcileContext;
  readonly #kind: WatchedKind;
  readonly #target: Target;
  readonly #log: Log;
  readonly #runLog: RunLog;

  constructor(context: ReconcileContext, kind: WatchedKind, target: Target, log: Log) {
    this.#context = context;
    this.#kind = kind;
    this.#target = target;
    this.#log = log;
    this.#runLog = new RunLog(log, context.settings.logEvents);
    this.writeLog = new WriteLog(() => this.#runLog.task);
  }

  /** Never rejects: whatever goes wrong is this object's failure alone. */
  async run(): Promise<ReconcileResult> {
    const { signal, runOptions, events } = this.#context;
    try {
      // In check mode the finalizer's tasks change nothing, so the finalizer must stay too.
      const dryRun = runOptions.checkMode;
      // `--strict` is for the role's manifests. A CRD may well drop some fields of our conditions.
      const client = this.#context.client.with({ signal, dryRun, strict: false, observers: [this.writeLog] });
      const object = await client.get(this.#target);
      if (!object) return { result: 'skipped' };
      const primary = new PrimaryResource(client, this.#target, object);
      const outcome = await this.#reconcile(primary).catch((error: unknown) => this.#failure(error));
      if (outcome.result === 'failed') await events?.failed(this.#target, object, outcome.failure ?? '');
      if (outcome.result === 'succeeded') await events?.succeeded(this.#target, object);
      return outcome;
    } catch (error) {
      return this.#failure(error);
    }
  }

  async #reconcile(primary: PrimaryResource): Promise<ReconcileResult> {
    const { finalizer, manageStatus } = this.#kind;
    const { deletionTimestamp, finalizers = [] } = primary.object.metadata;
    if (deletionTimestamp && !(finalizer && finalizers.includes(finalizer.name))) return { result: 'skipped' };
    if (finalizer) await primary.addFinalizer(finalizer.name);
    const hasStatus = manageStatus && this.#target.resource.subresources.includes('status');
    if (hasStatus) await primary.markStarted();
    if (hasStatus && primary.dropsGeneration) {
      const message = `the schema of ${this.#kind.kind} drops observedGeneration from conditions, so \`kubectl wait\` may return on an old success`;
      this.#log.once('warn', message);
    }

    const { object } = primary;
    const isFinalizing = deletionTimestamp !== undefined;
    const outcome = await this.#play(object, isFinalizing).catch((error: unknown) => this.#failure(error));
    const { result, failure = '', recap } = outcome;
    const generation = this.writeLog.generationAfter(object);
    if (hasStatus && result === 'failed') await primary.markEnded((old) => failed(old, failure, recap), generation);
    if (result !== 'succeeded') return outcome;
    if (hasStatus) await primary.markEnded((old) => succeeded(old, recap), generation);
    if (finalizer && isFinalizing) await primary.removeFinalizer(finalizer.name);
    return outcome;
  }

  async #play(object: KubeObject, isFinalizing: boolean): Promise<ReconcileResult> {
    const { runner, settings, runOptions, transcripts, metrics } = this.#context;
    const kind = this.#kind;
    this.#runLog.failure.spec = object.spec;
    const warnings: string[] = [];
    const warn = (message: string) => warnings.push(message);
    const overrides = overridesOf(object, warn);
    const verbosity = overrides.verbosity ?? kind.verbosity ?? runOptions.verbosity ?? runner.project.config.verbosity;
    const finalizerVars = isFinalizing ? kind.finalizer?.vars : undefined;
    const own = layered(inventoryVariables(this.#target), variablesOf(object, kind, warn));
    const extraVars = layered(finalizerVars, kind.vars, own, runOptions.extraVars);
    const maxArtifacts = overrides.maxArtifacts ?? kind.maxRunnerArtifacts;
    const transcript = transcripts?.open(this.#target, { verbosity, maxArtifacts });
    const onEvent: Listener = (event) => {
      this.#runLog.onEvent(event);
      transcript?.onEvent(event);
    };
    for (const message of warnings) onEvent({ type: 'warning', problem: { code: 'argument', message } });
    const { signal, cancel } = this.#lifetime();
    const interception = this.#intercept(object, signal);
    let requeueMs: number | undefined;
    try {
      const run = runner.newRun({ ...runOptions, extraVars, verbosity, onEvent, signal }, interception);
      for (const secret of secretsIn(object)) run.secrets.add(...secret);
      // As under ansible-operator, Python modules run on Ansible's own interpreter, which has the image's packages.
      if (run.inventory.sources.includes(OWN_INVENTORY))
        run.changeInventory((inventory) => inventory.addHost('localhost', [], new Map(IMPLICIT_VARIABLES)));
      run.services.provide(reconciled, interception.ownership);
      run.services.provide(metricsRegistry, metrics?.registry).provide(requeue, (delayMs) => {
        requeueMs = delayMs;
      });
      const status = await ((isFinalizing && kind.finalize) || kind.reconcile).execute(run);
      const { recap, failure } = this.#runLog;
      if (status === 'cancelled') throw signal.reason;
      if (status !== 'ok') return { result: 'failed', failure: failure.text, recap };
      if (requeueMs !== undefined) return { result: 'requeued', nextMs: requeueMs, recap };
      const { reconcilePeriodMs = DEFAULTS.reconcilePeriodMs } = settings;
      const periodMs = overrides.periodMs ?? (kind.reconcilePeriodMs || reconcilePeriodMs);
      return { result: 'succeeded', nextMs: periodMs || undefined, recap };
    } finally {
      // This stops what the run left going, which must not overlap the next one.
      cancel();
      this.#runLog.close();
      await Promise.all([interception.revoke(), transcript?.close()]);
    }
  }

  #lifetime() {
    const { reconcileTimeoutMs: limitMs = 0 } = this.#context.settings;
    return withTimeout(this.#context.signal, limitMs, () => {
      const message = `the reconcile took more than ${limitMs / 1000} s, and was stopped at \`${this.#runLog.task}\``;
      return new RunbookError('timeout', message);
    });
  }

  /** Logs every write and gives it its owner, whether a module sends it or a program that a task starts. */
  #intercept(owner: KubeObject, signal: AbortSignal) {
    const { settings, connections, client, proxy, dependents, rights } = this.#context;
    const counting = rights ? [rights.observer(this.#target.namespace)] : [];
    const reader = client.with({ signal, observers: counting });
    const ownership = new Ownership(owner, reader, dependents?.of(this.#kind, owner));
    const observers = [...counting, this.writeLog, ...(settings.injectOwnerRef === false ? [] : [ownership])];
    return {
      ownership,
      // On another cluster the owner does not exist, and the garbage collector would delete what named it.
      connections: connections.on(client.server, { observers }),
      ...proxy.admit({ owner: this.#target, observers, signal }),
    };
  }

  #failure(error: unknown): ReconcileResult {
    if (this.#context.signal.aborted) return { result: 'cancelled' };
    if (!(error instanceof RunbookError)) this.#log.write('error', 'runbook has a bug', errorFields(error));
    return { result: 'failed', failure: messageOf(error), recap: this.#runLog.recap };
  }
}
