// One watched object's turns: why and when it runs next.

import type { Target } from '../../kube/types.ts';
import { startTimer } from '../../system/cancellation.ts';
import type { Log } from '../log.ts';
import type { Revision, Writes } from '../ownership/journal.ts';
import type { Outcome, Reconcile } from '../reconcile/reconcile.ts';
import type { KindMetrics } from '../serving/metrics.ts';
import { ChurnMeter, type Retries } from './pace.ts';
import { isAhead, type Job, type Lane, type Priority, type Queue } from './queue.ts';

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
  /** What brought it about, if that could have been a write of this object's own run. */
  readonly revision?: Revision | undefined;
}

/** What the subjects of one kind share. */
export interface KindLane extends Lane {
  readonly queue: Queue;
  readonly retries: Retries;
  readonly metrics: KindMetrics;
  readonly log: Log;
  prepare(target: Target, log: Log): Pick<Reconcile, 'run' | 'journal'>;
  /** The object has gone, and its last run has ended. */
  release(target: Target): void;
}

export class Subject implements Job {
  readonly lane: KindLane;
  readonly target: Target;
  /** The most urgent of the triggers since the last run began. */
  #pending: { readonly trigger: Trigger; readonly since: number } | undefined;
  /** During a run an echo can overtake the answer to its write, so triggers are judged when it ends. */
  #deferred: Trigger[] | undefined;
  /** Of the last two runs. */
  #writes: readonly Writes[] = [];
  #failures = 0;
  readonly #churn = new ChurnMeter();
  #heldUntil = 0;
  #timer: NodeJS.Timeout | undefined;
  #dueAt = Number.POSITIVE_INFINITY;
  #isGone = false;

  constructor(lane: KindLane, target: Target) {
    this.lane = lane;
    this.target = target;
  }

  notify(trigger: Trigger): void {
    const { type, revision } = trigger;
    if (PRIORITY_OF[type] === 'edit') this.#isGone = false;
    if (this.#isGone) return;
    if (this.#deferred) this.#deferred.push(trigger);
    else if (!revision || !this.#writes.some((writes) => writes.has(revision))) {
      if (PRIORITY_OF[type] === 'edit') this.#churn.reset();
      const holdMs = type === 'dependent' ? this.#heldUntil - performance.now() : 0;
      if (holdMs > 0) this.#schedule(trigger, holdMs);
      else this.#enqueue(trigger);
    }
  }

  /** The object was deleted, or left the selector. A run that has begun goes on to its end. */
  forget(): void {
    this.#isGone = true;
    this.#failures = 0;
    this.#deferred?.splice(0);
    this.stop();
    if (!this.#deferred) this.lane.release(this.target);
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#dueAt = Number.POSITIVE_INFINITY;
    this.lane.queue.remove(this);
    if (this.#pending) this.lane.metrics.dequeued(this.#pending.since);
    this.#pending = undefined;
  }

  async run(): Promise<void> {
    const trigger = this.#pending?.trigger;
    if (!trigger) return;
    this.stop();
    this.#deferred = [];
    const { name, namespace } = this.target;
    const log = this.lane.log.with({ namespace, name });
    log.write('info', 'reconcile started', { trigger: trigger.type, cause: trigger.cause });
    const finish = this.lane.metrics.started();
    const reconcile = this.lane.prepare(this.target, log);
    const outcome = await reconcile.run();
    const seconds = finish(outcome);

    const deferred = this.#deferred;
    this.#deferred = undefined;
    this.#writes = [reconcile.journal.writes, ...this.#writes.slice(0, 1)];
    const nextMs = this.#isGone ? undefined : this.#planNext(outcome);
    const { result, failure, recap } = outcome;
    const fields = { error: failure, ok: recap?.ok, changed: recap?.changed, seconds: rounded(seconds) };
    const next = nextMs === undefined ? undefined : rounded(nextMs / 1000);
    log.write(result === 'failed' ? 'error' : 'info', `reconcile ${result}`, { ...fields, nextInSeconds: next });
    if (this.#isGone) return this.lane.release(this.target);
    this.#checkChurn(reconcile.journal.edits, log);
    for (const waiting of deferred) this.notify(waiting);
  }

  #planNext({ result, nextMs }: Outcome): number | undefined {
    this.#failures = result === 'failed' ? this.#failures + 1 : 0;
    if (result === 'failed') {
      const delayMs = this.lane.retries.delayMs(this.#failures);
      this.#schedule({ type: 'retry', cause: `${this.#failures} failure(s) in a row` }, delayMs);
      return delayMs;
    }
    if (nextMs !== undefined) this.#schedule({ type: result === 'requeued' ? 'requeue' : 'period' }, nextMs);
    return nextMs;
  }

  #checkChurn(edits: Reconcile['journal']['edits'], log: Log): void {
    const churn = this.#churn.record(edits);
    this.#heldUntil = performance.now() + (churn?.holdMs ?? 0);
    if (!churn) return;
    const { holdMs, ...fields } = churn;
    const message = 'a task changes the same field on every pass, so reconciles for dependents are slowed';
    log.write('warn', message, { ...fields, holdSeconds: holdMs / 1000 });
  }

  /** Keeps the earlier of this and what was planned. */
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
    if (!pending) this.lane.metrics.enqueued();
    this.#pending = { trigger, since: pending?.since ?? performance.now() };
    this.lane.queue.add(this, priority);
  }
}

const rounded = (seconds: number): number => Math.round(seconds * 1000) / 1000;
