// Turns a run's events into log entries, and keeps what the status will say of them.
import { toJson } from '../../data/plain.ts';
import type { HostRecap, ItemEvent, ResultEvent, RunEvent } from '../../engine/events.ts';
import type { OperatorSettings } from '../config/settings.ts';
import type { Log } from '../log.ts';

const UNKNOWN_FAILURE = 'unknown playbook failure';
/** What Kubernetes allows a condition's message. */
const LONGEST_MESSAGE = 32_768;

export class RunLog {
  /** The task at hand. */
  task = '';
  recap: Readonly<HostRecap> | undefined;
  readonly #failures: string[] = [];
  readonly #log: Log;
  readonly #detail: NonNullable<OperatorSettings['logEvents']>;

  constructor(log: Log, detail: OperatorSettings['logEvents'] = 'tasks') {
    this.#log = log;
    this.#detail = detail;
  }

  get failure(): string {
    return this.#failures.join('\n').slice(0, LONGEST_MESSAGE) || UNKNOWN_FAILURE;
  }

  onEvent(event: RunEvent): void {
    switch (event.type) {
      case 'task':
        this.task = event.task.name;
        break;
      case 'item':
      case 'result':
        this.#outcome(event);
        break;
      case 'warning':
        this.#log.problem('warn', event.problem);
        break;
      case 'error':
        this.#failures.push([event.problem.origin, event.problem.message].filter(Boolean).join(': '));
        this.#log.problem('error', event.problem);
        break;
      case 'recap':
        this.recap = event.hosts.get('localhost');
        break;
    }
  }

  #outcome(event: ItemEvent | ResultEvent): void {
    const { task, status, problem, show } = event;
    const isWhole = event.type === 'result';
    if (isWhole && status === 'failed' && !event.ignored) {
      const message = event.result.get('msg');
      this.#failures.push(typeof message === 'string' ? message : UNKNOWN_FAILURE);
    }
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
