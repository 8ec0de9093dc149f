// One watched object in the queue: why it is to be reconciled, and when.

import type { Target } from '../../kube/types.ts';
import { startTimer } from '../../system/cancellation.ts';
import type { Log } from '../log.ts';
import type { Revision, WrittenRevisions } from '../ownership/write-log.ts';
import type { Reconcile, ReconcileResult } from '../reconcile/reconcile.ts';
import type { KindMetrics } from '../serving/metrics.ts';
import { HotLoopDetector, type RateLimiter } from './rate-limits.ts';
import { type ConcurrencyLimit, isAhead, type Job, type Priority, type WorkQueue } from './work-queue.ts';

const PRIORITY_OF = {
  created: 'edit',
  changed: 'edit',
  deleted: 'edit',
  dependent: 'repair',
  requeue: 'repair',
  startup: 'resync',
  period: 'resync',
  retry: 'resync',
} as const satisfies Record<string, Priority>;

export interface Trigger {
  readonly type: keyof typeof PRIORITY_OF;
  readonly cause?: string;
  readonly paths?: string[] | undefined;
  /** The change behind it, so that one which this object's own reconcile made can be ignored. */
  readonly revision?: Revision | undefined;
}

/** What the work items of one kind share. */
export interface KindContext extends ConcurrencyLimit {
  readonly queue: WorkQueue;
  readonly rateLimiter: RateLimiter;
  readonly metrics: KindMetrics;
  readonly log: Log;
  prepare(target: Target, log: Log): Pick<Reconcile, 'run' | 'writeLog'>;
  /** The object has gone, and its last run has ended. */
  release(target: Target): void;
}

export class WorkItem implements Job {
  readonly kindContext: KindContext;
  readonly target: Target;
  /** The most urgent of the triggers since the last run began. */
  #pending: { readonly trigger: Trigger; readonly since: number } | undefined;
  /** Triggers during a reconcile wait for its end, since the watch event of a write can arrive before the write's reply. */
  readonly #deferred: Trigger[] = [];
  #isRunning = false;
  /** What the last two reconciles wrote. */
  #writes: readonly WrittenRevisions[] = [];
  #failures = 0;
  readonly #hotLoop = new HotLoopDetector();
  #heldUntil = 0;
  #timer: NodeJS.Timeout | undefined;
  #dueAt = Number.POSITIVE_INFINITY;
  #isGone = false;

  constructor(kindContext: KindContext, target: Target) {
    this.kindContext = kindContext;
    this.target = target;
  }

  notify(trigger: Trigger): void {
    const { type, revision } = trigger;
    if (PRIORITY_OF[type] === 'edit') this.#isGone = false;
    if (this.#isGone) return;
    if (this.#isRunning) this.#deferred.push(trigger);
    else if (!revision || !this.#writes.some((writes) => writes.has(revision))) {
      if (PRIORITY_OF[type] === 'edit') this.#hotLoop.reset();
      const holdMs = type === 'dependent' ? this.#heldUntil - performance.now() : 0;
      if (holdMs > 0) this.#schedule(trigger, holdMs);
      else this.#enqueue(trigger);
    }
  }

  /** The object was deleted, or left the selector. A run that has begun goes on to its end. */
  forget(): void {
    this.#isGone = true;
    this.#failures = 0;
    this.#deferred.splice(0);
    this.unschedule();
    if (!this.#isRunning) this.kindContext.release(this.target);
  }

  unschedule(): void {
    clearTimeout(this.#timer);
    this.#dueAt = Number.POSITIVE_INFINITY;
    this.kindContext.queue.remove(this);
    if (this.#pending) this.kindContext.metrics.dequeued(this.#pending.since);
    this.#pending = undefined;
  }

  async run(): Promise<void> {
    const trigger = this.#pending?.trigger;
    if (!trigger) return;
    this.unschedule();
    this.#isRunning = true;
    const { name, namespace } = this.target;
    const log = this.kindContext.log.with({ namespace, name });
    log.write('info', 'reconcile started', { trigger: trigger.type, cause: trigger.cause, paths: trigger.paths });
    const finish = this.kindContext.metrics.started();
    const reconcile = this.kindContext.prepare(this.target, log);
    const outcome = await reconcile.run();
    const seconds = finish(outcome);

    const deferred = this.#deferred.splice(0);
    this.#isRunning = false;
    this.#writes = [reconcile.writeLog.writes, ...this.#writes.slice(0, 1)];
    const nextMs = this.#isGone ? undefined : this.#planNext(outcome);
    const { result, failure, recap } = outcome;
    const fields = { error: failure, ok: recap?.ok, changed: recap?.changed, seconds: rounded(seconds) };
    const next = nextMs === undefined ? undefined : rounded(nextMs / 1000);
    log.write(result === 'failed' ? 'error' : 'info', `reconcile ${result}`, { ...fields, nextInSeconds: next });
    if (this.#isGone) return this.kindContext.release(this.target);
    this.#checkHotLoop(reconcile.writeLog.edits, log);
    for (const waiting of deferred) this.notify(waiting);
  }

  #planNext({ result, nextMs }: ReconcileResult): number | undefined {
    this.#failures = result === 'failed' ? this.#failures + 1 : 0;
    if (result === 'failed') {
      const delayMs = this.kindContext.rateLimiter.delayMs(this.#failures);
      this.#schedule({ type: 'retry', cause: `${this.#failures} failure(s) in a row` }, delayMs);
      return delayMs;
    }
    if (nextMs !== undefined) this.#schedule({ type: result === 'requeued' ? 'requeue' : 'period' }, nextMs);
    return nextMs;
  }

  #checkHotLoop(edits: Reconcile['writeLog']['edits'], log: Log): void {
    const hotLoop = this.#hotLoop.record(edits);
    this.#heldUntil = performance.now() + (hotLoop?.holdMs ?? 0);
    if (!hotLoop) return;
    const { holdMs, ...fields } = hotLoop;
    const message = 'a task changes the same field on every pass, so reconciles for dependents are slowed';
    log.write('warn', message, { ...fields, holdSeconds: holdMs / 1000 });
  }

  /** Does nothing if an earlier reconcile is scheduled already. */
  #schedule(trigger: Trigger, delayMs: number): void {
    const dueAt = performance.now() + delayMs;
    if (dueAt >= this.#dueAt) return;
    clearTimeout(this.#timer);
    this.#dueAt = dueAt;
    this.#timer = startTimer(delayMs, () => this.#enqueue(trigger));
  }

  #enqueue(trigger: Trigger): void {
    const priority = PRIORITY_OF[trigger.type];
    const pending = this.#pending;
    if (pending && !isAhead(priority, PRIORITY_OF[pending.trigger.type])) return;
    if (!pending) this.kindContext.metrics.enqueued();
    this.#pending = { trigger, since: pending?.since ?? performance.now() };
    this.kindContext.queue.add(this, priority);
  }
}

const rounded = (seconds: number): number => Math.round(seconds * 1000) / 1000;
