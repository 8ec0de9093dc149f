// A run as Markdown for a pull request: the verdict, the counts, the failures, and each change with its diff folded.

import type { Problem } from '../../data/errors.ts';
import type { HostRecap, RunEvent } from '../../engine/events.ts';
import type { RunStatus } from '../../engine/execute.ts';
import { ACTIONS, ChangeTally, formatChange, formatOwnDiff, objectOf } from '../changes.ts';
import { FailureCollector } from '../failures.ts';
import { formatProblem } from '../problem.ts';
import { isChange, labelOf, RECAP_COUNTS, type StatusEvent } from '../result.ts';
import { oneLine, painter } from '../text.ts';
import type { FileReport, ReportOptions } from './file-report.ts';

/** In characters. Together they stay below the 65,536 of a comment on GitHub. */
const ROOM = { failures: 10_000, warnings: 4000, changes: 16_000, diffs: 26_000, table: 3500 };

const VERDICTS: Readonly<Record<Exclude<RunStatus, 'ok'>, string>> = {
  failed: 'a task failed',
  unreachable: 'a host was unreachable',
  invalid: 'the playbook has errors',
  error: 'the run could not go on',
  cancelled: 'cancelled',
};

/** Within HTML's `code`, with its punctuation as entities, a name cannot be taken for markup, a link or a mention. */
const code = (text: string): string =>
  `<code>${oneLine(text).replace(/[&<>"|\\`*_[\]~$]/g, (special) => `&#${special.charCodeAt(0)};`)}</code>`;

function fenced(text: string, language: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

function table(header: readonly string[], rows: readonly (readonly (string | number)[])[]): string[] {
  if (rows.length === 0) return [];
  const lines = [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  let room = ROOM.table;
  const shown = lines.filter(({ length }) => {
    room -= length + 1;
    return room >= 0;
  });
  return [shown.join('\n'), ...noteOfRest(lines.length - shown.length)];
}

const noteOfRest = (count: number): string[] =>
  count > 0 ? [`${count} more did not fit here. The run's output has them all.`] : [];

/** Blocks under a heading, for as long as there is room. */
class Section {
  readonly #heading: string;
  readonly #blocks: string[] = [];
  #room: number;
  #leftOut = 0;

  constructor(heading: string, room: number) {
    this.#heading = heading;
    this.#room = room;
  }

  /** `size` is how much of it counts against the room. */
  add(block: string, size = block.length): void {
    if (size > this.#room) this.#leftOut += 1;
    else {
      this.#room -= size + 2;
      this.#blocks.push(block);
    }
  }

  get blocks(): string[] {
    const rest = noteOfRest(this.#leftOut);
    return this.#blocks.length + rest.length > 0 ? [`### ${this.#heading}`, ...this.#blocks, ...rest] : [];
  }
}

export class MarkdownReport implements FileReport {
  readonly #options: ReportOptions;
  readonly #tally = new ChangeTally();
  readonly #collector = new FailureCollector();
  readonly #failures = new Section('Failures', ROOM.failures);
  readonly #warnings = new Section('Warnings', ROOM.warnings);
  readonly #changes = new Section('Changes', ROOM.changes);
  #roomForDiffs = ROOM.diffs;
  #hasChanged = false;
  #namesHosts = false;
  #recap: ReadonlyMap<string, Readonly<HostRecap>> = new Map();

  constructor(options: ReportOptions) {
    this.#options = options;
  }

  readonly onEvent = (event: RunEvent): void => {
    if (event.type === 'play') this.#namesHosts = event.hostCount > 1;
    if (event.type === 'recap') this.#recap = event.hosts;
    if (event.type === 'error') this.#failures.add(this.#describe([event.problem], 'error'));
    if (event.type === 'warning') this.#warnings.add(this.#describe([event.problem], 'warning'));
    if (event.type === 'item' || event.type === 'result') this.#addChanges(event);
    const ended = this.#collector.add(event);
    if (!ended || ended.failures.length === 0 || ended.event.ignored) return;
    const { task, host, rescued } = ended.event;
    const title = `${code(task.name)} on ${code(host)}${rescued ? ', rescued' : ''}:`;
    this.#failures.add(`${title}\n\n${this.#describe(ended.failures, 'error')}`);
  };

  text(status: RunStatus): string {
    const { checkMode } = this.#options;
    const { counts } = this.#tally;
    const withChanges = checkMode ? 'there would be changes' : 'done, with changes';
    // `changed_when: false` hides a task's change, but not those of its objects.
    const outcome = this.#hasChanged || counts.length > 0 ? withChanges : 'nothing to change';
    const clusters = counts.map((count) => [
      code(count.cluster) + (count.checkMode === checkMode ? '' : checkMode ? ' (not pretended)' : ' (pretended)'),
      ...ACTIONS.map((action) => count[action]),
    ]);
    const troubles = ({ failed, unreachable }: HostRecap) => Math.sign(failed + unreachable);
    const recaps = [...this.#recap].sort(([, one], [, other]) => troubles(other) - troubles(one));
    const hosts = recaps.map(([host, recap]) => [code(host), ...RECAP_COUNTS.map(([name]) => recap[name])]);
    const blocks = [
      `## runbook ${checkMode ? 'preview' : 'run'}: ${status === 'ok' ? outcome : VERDICTS[status]}`,
      ...table(['Cluster', ...ACTIONS], clusters),
      ...this.#failures.blocks,
      ...this.#changes.blocks,
      ...this.#warnings.blocks,
      ...(hosts.length > 0 ? ['### Recap'] : []),
      ...table(['Host', ...RECAP_COUNTS.map(([name]) => name)], hosts),
    ];
    return `${blocks.join('\n\n')}\n`;
  }

  #describe(problems: readonly Problem[], severity: 'error' | 'warning'): string {
    const display = { cwd: this.#options.cwd, color: false, source: false };
    const texts = problems.map((problem) => formatProblem(problem, severity, display));
    return fenced(texts.map((text) => (text.length > 800 ? `${text.slice(0, 800)}…` : text)).join('\n'), 'text');
  }

  #addChanges(event: StatusEvent): void {
    this.#tally.add(event);
    this.#hasChanged ||= isChange(event);
    if (event.type === 'result' && event.looped) return;
    const paint = painter(false);
    const host = this.#namesHosts ? ` on ${code(event.host)}` : '';
    const ownDiff = formatOwnDiff(event, paint);
    if (ownDiff.length > 0 || (event.status === 'changed' && event.changes.length === 0)) {
      const item = event.type === 'item' ? ` for ${code(labelOf(event))}` : '';
      this.#addChange(`changed by ${code(event.task.name)}${item}${host}`, ownDiff);
    }
    for (const change of event.changes.filter(({ isRehearsal }) => !isRehearsal)) {
      this.#addChange(
        `${change.action} ${code(objectOf(change))} in ${code(event.task.name)}${host}`,
        formatChange(change, paint),
      );
    }
  }

  #addChange(title: string, diff: readonly string[]): void {
    const folded = `<details><summary>${title}</summary>\n\n${fenced(diff.join('\n'), 'diff')}\n\n</details>`;
    const fits = diff.length > 0 && folded.length - title.length <= this.#roomForDiffs;
    if (fits) {
      this.#roomForDiffs -= folded.length - title.length;
      this.#changes.add(folded, title.length);
    } else this.#changes.add(`- ${title}${diff.length > 0 ? ' (no room for its diff)' : ''}`);
  }
}
