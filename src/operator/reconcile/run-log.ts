// Turns a run's events into log entries, and keeps what the status will say of them.
import { toJson } from '../../data/plain.ts';
import type { HostRecap, ItemEvent, ResultEvent, RunEvent } from '../../engine/events.ts';
import type { OperatorSettings } from '../config/settings.ts';
import type { Log } from '../log.ts';
import { FailureMessage } from './failure-message.ts';

/** A task that lasts is logged after the first of these, and then after twice as long each time, up to the second. */
const FIRST_REMINDER_MS = 2000;
const LONGEST_REMINDER_MS = 60_000;

export class RunLog {
  /** The task at hand. */
  task = '';
  recap: Readonly<HostRecap> | undefined;
  readonly failure = new FailureMessage();
  readonly #log: Log;
  readonly #detail: NonNullable<OperatorSettings['logEvents']>;
  /** What the task at hand last said of its work. */
  #progress: Extract<RunEvent, { type: 'progress' | 'retry' }> | undefined;
  #reminder: NodeJS.Timeout | undefined;

  constructor(log: Log, detail: OperatorSettings['logEvents'] = 'tasks') {
    this.#log = log;
    this.#detail = detail;
  }

  onEvent(event: RunEvent): void {
    switch (event.type) {
      case 'task':
        this.#start(event.task.name);
        break;
      case 'progress':
      case 'retry':
        this.#progress = event;
        break;
      case 'item':
        this.#progress = undefined;
        this.#outcome(event);
        break;
      case 'result':
        this.#outcome(event);
        break;
      case 'warning':
        this.#log.problem('warn', event.problem);
        break;
      case 'error':
        this.failure.addFinding(event.problem);
        this.#log.problem('error', event.problem);
        break;
      case 'recap':
        this.recap = event.hosts.get('localhost');
        break;
    }
  }

  /** The run has ended. */
  close(): void {
    clearTimeout(this.#reminder);
  }

  #start(task: string): void {
    this.task = task;
    this.#progress = undefined;
    if (this.#detail === 'nothing') return;
    this.#log.write('info', 'task started', { task });
    clearTimeout(this.#reminder);
    this.#remind(performance.now(), FIRST_REMINDER_MS);
  }

  #remind(startedAt: number, delayMs: number): void {
    this.#reminder = setTimeout(() => {
      const runningSeconds = Math.round((performance.now() - startedAt) / 1000);
      this.#log.write('info', 'task still running', { task: this.task, progress: this.#waitsFor(), runningSeconds });
      this.#remind(startedAt, Math.min(2 * delayMs, LONGEST_REMINDER_MS));
    }, delayMs);
  }

  #waitsFor(): string | undefined {
    if (this.#progress?.type !== 'retry') return this.#progress?.message;
    const { until, retriesLeft } = this.#progress;
    const goal = until.length > 0 ? ` until ${until.join(' and ')}` : '';
    return `Retrying${goal} (${retriesLeft} retries left)`;
  }

  #outcome(event: ItemEvent | ResultEvent): void {
    const { task, status, problem, show } = event;
    const isWhole = event.type === 'result';
    if (status === 'failed') this.failure.addFailure(event);
    const isNews = show || (isWhole && status !== 'skipped' && !event.silent);
    if (!problem && this.#detail !== 'everything' && !(isNews && this.#detail === 'tasks')) return;
    // A failure may yet be rescued. The reconcile's own entry is the error, if there is one.
    this.#log.write(problem && !(isWhole && event.ignored) ? 'warn' : 'info', `task ${status}`, {
      task: task.name,
      item: isWhole ? undefined : toJson(event.label),
      ignored: (isWhole && event.ignored) || undefined,
      error: problem?.message,
      at: problem?.origin?.toString(),
      result: show || problem || this.#detail === 'everything' ? toJson(event.result) : undefined,
    });
  }
}
