// Ansible's default output, line for line, so that people and scripts that read it need not change.

import type { Problem } from '../data/errors.ts';
import { str } from '../data/python.ts';
import type { Value } from '../data/value.ts';
import type { HostRecap, RunEvent, TaskInfo } from '../engine/events.ts';
import { formatDiffs } from './changes.ts';
import { formatProblem } from './problem.ts';
import type { Reporter, ReporterOptions } from './reporter.ts';
import { Batch } from './reporter.ts';
import {
  failureOf,
  handOffLine,
  isDebug,
  isDisplayed,
  isQuotable,
  labelOf,
  RECAP_COUNTS,
  resultJson,
  STATUS_STYLES,
  type StatusEvent,
  shownResult,
  statusOfHost,
} from './result.ts';
import { oneLine, type Paint, painter, type Style } from './text.ts';

export class PlainReporter implements Reporter {
  readonly #options: ReporterOptions;
  readonly #out: Batch;
  readonly #paint: Paint;
  /** When results can be hidden, a task's header waits for the first that is not. */
  #unannounced: TaskInfo | undefined;

  constructor(options: ReporterOptions) {
    this.#options = options;
    this.#out = new Batch(options.stdout);
    this.#paint = painter(options.color);
  }

  readonly onEvent = (event: RunEvent): void => {
    switch (event.type) {
      case 'play':
        this.#banner(event.name.trim() ? `PLAY [${oneLine(event.name.trim())}]` : 'PLAY');
        break;
      case 'no-hosts':
        if (event.reason === 'none-left') this.#banner('NO MORE HOSTS LEFT');
        else this.#say('cyan', 'skipping: no hosts matched');
        break;
      case 'task':
        this.#unannounced = event.task;
        if (this.#options.displayOkHosts && this.#options.displaySkippedHosts) this.#announce();
        break;
      case 'retry':
        this.#say(
          'dim',
          oneLine(`FAILED - RETRYING: [${event.host}]: ${event.task.name} (${event.retriesLeft} retries left).`),
        );
        break;
      case 'item':
      case 'result':
        this.#printResult(event);
        break;
      case 'included':
        this.#announce();
        this.#say('cyan', oneLine(`included: ${event.target} for ${event.hosts.join(', ')}`) + itemSuffix(event.label));
        break;
      case 'warning':
      case 'error':
        this.#problem(event.problem, event.type);
        break;
      case 'recap':
        this.#recap(event.hosts);
        break;
    }
  };

  suspend<T>(work: () => Promise<T>): Promise<T> {
    this.#out.flush();
    return work();
  }

  async close(): Promise<void> {
    this.#out.flush();
  }

  flush(): void {
    this.#out.flush();
  }

  #say(style: Style, text: string): void {
    this.#out.line(this.#paint(style, text));
  }

  #banner(title: string): void {
    const width = Math.max(80, this.#options.stdout.columns ?? 0) - 1;
    this.#out.line(`\n${title} ${'*'.repeat(Math.max(3, width - title.length))}`);
  }

  #announce(): void {
    const task = this.#unannounced;
    if (!task) return;
    this.#unannounced = undefined;
    this.#banner(`${task.handler ? 'RUNNING HANDLER' : 'TASK'} [${oneLine(task.name.trim())}]`);
    if (this.#options.verbosity >= 2) this.#say('dim', `task path: ${oneLine(task.origin.file)}:${task.origin.line}`);
  }

  #printResult(event: StatusEvent): void {
    // After a loop's items, Ansible prints a line for the whole loop only if it was skipped, or is a failed `debug`.
    const isSummedUp =
      event.status === 'skipped' || (event.status === 'failed' && (isDebug(event.task) || event.unreachable));
    const onlyItemsAreShown = event.type === 'result' && event.looped && !isSummedUp;
    const silent = event.type === 'result' && event.silent;
    if (!onlyItemsAreShown && !silent && isDisplayed(event, this.#options)) {
      this.#announce();
      if (event.handedOver && this.#options.verbosity > 0) this.#say('dim', handOffLine(event.handedOver));
      const diff = formatDiffs(event, this.#paint);
      if (diff.length > 0) this.#out.line(`${diff.join('\n')}\n`);
      if (event.status === 'failed') {
        this.#out.line(formatProblem(failureOf(event), 'error', { ...this.#options, source: isQuotable(event) }));
      }
      this.#say(STATUS_STYLES[event.status], statusOf(event) + detailsOf(event, this.#options.verbosity));
    }
    if (event.type === 'result' && event.ignored) this.#say('cyan', '...ignoring');
  }

  #problem(problem: Problem, severity: 'warning' | 'error'): void {
    this.#out.flush();
    this.#options.stderr.write(`${formatProblem(problem, severity, this.#options)}\n`);
  }

  #recap(hosts: ReadonlyMap<string, Readonly<HostRecap>>): void {
    this.#banner('PLAY RECAP');
    for (const [host, recap] of [...hosts].sort(([a], [b]) => (a < b ? -1 : 1))) {
      const counts = RECAP_COUNTS.map(([name, style]) => {
        const text = `${name}=${String(recap[name]).padEnd(4)}`;
        return recap[name] > 0 ? this.#paint(style, text) : text;
      });
      const style = STATUS_STYLES[statusOfHost(recap)];
      this.#out.line(`${this.#paint(style, oneLine(host).padEnd(26))} : ${counts.join(' ')}`);
    }
    this.#out.line('');
  }
}

const itemOf = (label: Value): string => `(item=${oneLine(str(label))})`;
const itemSuffix = (label: Value | undefined): string => (label === undefined ? '' : ` => ${itemOf(label)}`);

function statusOf(event: StatusEvent): string {
  const { status, host, delegate } = event;
  const delegated = delegate !== undefined && delegate !== host && status !== 'skipped';
  const who = `[${oneLine(delegated ? `${host} -> ${delegate}` : host)}]`;
  const label = event.type === 'item' ? labelOf(event) : undefined;
  const verdict = event.unreachable ? 'UNREACHABLE!' : 'FAILED!';
  if (status === 'failed') return label === undefined ? `fatal: ${who}: ${verdict}` : `failed: ${who} ${itemOf(label)}`;
  if (status === 'skipped') return `skipping: ${who}${label === undefined ? '' : `${itemSuffix(label)} `}`;
  return `${status}: ${who}${itemSuffix(label)}`;
}

function detailsOf(event: StatusEvent, verbosity: number): string {
  if (!event.show && verbosity === 0 && event.status !== 'failed') return '';
  return ` => ${resultJson(shownResult(event, verbosity), event.show || verbosity >= 3)}`;
}
