// A run as JUnit XML: a suite for each play, and a case for each task on each host.

import type { Problem } from '../../data/errors.ts';
import type { RunEvent } from '../../engine/events.ts';
import type { RunStatus } from '../../engine/execute.ts';
import { formatDiffs, objectOf } from '../changes.ts';
import { FailureCollector, type TaskOutcome } from '../failures.ts';
import { formatProblem } from '../problem.ts';
import { isChange } from '../result.ts';
import { oneLine, painter, printable } from '../text.ts';
import type { FileReport, ReportOptions } from './file-report.ts';

type Verdict = 'failure' | 'error' | 'skipped';

interface Case {
  readonly verdict: Verdict | undefined;
  readonly xml: string;
}

interface Suite {
  readonly name: string;
  readonly cases: Case[];
}

/** XML has no way to write control characters, or the two non-characters. */
const escaped = (text: string): string =>
  printable(text)
    .replace(/[\ufffe\uffff]/g, '\ufffd')
    .replace(/[&<>"]/g, (special) => `&#${special.charCodeAt(0)};`);

/** `content` is XML already. */
function element(name: string, attributes: Readonly<Record<string, string | number>>, content = ''): string {
  const written = Object.entries(attributes).map(([key, value]) => ` ${key}="${escaped(oneLine(String(value)))}"`);
  return `<${name}${written.join('')}${content ? `>${content}</${name}>` : '/>'}`;
}

function countsOf(cases: readonly Case[]) {
  const count = (wanted: Verdict) => cases.filter(({ verdict }) => verdict === wanted).length;
  return { tests: cases.length, failures: count('failure'), errors: count('error'), skipped: count('skipped') };
}

export class JunitReport implements FileReport {
  readonly #options: ReportOptions;
  readonly #collector = new FailureCollector();
  /** The first holds what goes wrong outside any task. */
  readonly #suites: Suite[] = [{ name: 'runbook', cases: [] }];
  /** What the items of each task and host have changed. */
  readonly #changes = new Map<string, string[]>();
  readonly #starts = new Map<number, number>();

  constructor(options: ReportOptions) {
    this.#options = options;
  }

  readonly onEvent = (event: RunEvent): void => {
    if (event.type === 'play') this.#suites.push({ name: event.name, cases: [] });
    if (event.type === 'task') this.#starts.set(event.task.id, performance.now());
    if (event.type === 'error') this.#addError(event.problem);
    if (event.type !== 'item' && event.type !== 'result') return;
    const key = `${event.task.id} ${event.host}`;
    const changes = this.#changes.get(key) ?? [];
    for (const change of event.changes) changes.push(`${change.action} ${objectOf(change)}`);
    for (const line of formatDiffs(event, painter(false))) changes.push(line);
    this.#changes.set(key, changes);
    const ended = this.#collector.add(event);
    if (!ended) return;
    this.#changes.delete(key);
    if (!ended.event.silent) this.#suites.at(-1)?.cases.push(this.#caseOf(ended, changes));
  };

  text(status: RunStatus): string {
    const isExplained = this.#suites.some(({ cases }) => cases.some(({ verdict }) => verdict && verdict !== 'skipped'));
    if (status === 'cancelled' || (status !== 'ok' && !isExplained)) {
      this.#addError({ code: 'failed', message: status === 'cancelled' ? 'the run was cancelled' : 'the run failed' });
    }
    const suites = this.#suites.filter(({ cases }) => cases.length > 0);
    const lines = (parts: readonly string[]) => `\n${parts.map((part) => `${part}\n`).join('')}`;
    const written = suites.map(({ name, cases }) =>
      element('testsuite', { name, ...countsOf(cases) }, lines(cases.map(({ xml }) => xml))),
    );
    const root = element('testsuites', countsOf(suites.flatMap(({ cases }) => cases)), lines(written));
    return `<?xml version="1.0" encoding="UTF-8"?>\n${root}\n`;
  }

  #describe(problems: readonly Problem[]): string {
    const { cwd } = this.#options;
    return problems.map((problem) => formatProblem(problem, 'error', { cwd, color: false, source: false })).join('\n');
  }

  #addError(problem: Problem): void {
    const error = element('error', { message: problem.message }, escaped(this.#describe([problem])));
    const xml = element('testcase', { classname: 'runbook', name: problem.message }, error);
    this.#suites[0]?.cases.push({ verdict: 'error', xml });
  }

  #caseOf(ended: TaskOutcome, changes: readonly string[]): Case {
    const { task, host, ignored, rescued } = ended.event;
    const forgiven = ignored || rescued ? [ignored ? 'ignored:' : 'rescued:', this.#describe(ended.failures)] : [];
    const notes = [...forgiven, ...changes].join('\n');
    const { verdict, message = '', details = '' } = this.#verdictOf(ended) ?? {};
    const content =
      (verdict ? element(verdict, { message }, escaped(details)) : '') +
      (notes && element('system-out', {}, escaped(notes)));
    const time = ((performance.now() - (this.#starts.get(task.id) ?? 0)) / 1000).toFixed(3);
    return { verdict, xml: element('testcase', { classname: host, name: task.name, time }, content) };
  }

  #verdictOf({ event, failures }: TaskOutcome): { verdict: Verdict; message: string; details?: string } | undefined {
    const { failsOnChange, checkMode } = this.#options;
    if (event.status === 'failed' && !event.ignored && !event.rescued) {
      const verdict = event.unreachable ? 'error' : 'failure';
      return { verdict, message: failures[0]?.message ?? '', details: this.#describe(failures) };
    }
    if (failsOnChange && isChange(event))
      return { verdict: 'failure', message: checkMode ? 'would change' : 'changed' };
    return event.status === 'skipped' ? { verdict: 'skipped', message: 'skipped' } : undefined;
  }
}
