// Draws listr2's tasks. Its own renderer would take over `process.stdout` and redraw finished tasks in every frame.
import { type ListrRenderer, type ListrTaskObject, Spinner } from 'listr2';
import type { Output } from '../reporter.ts';
import { labelOf } from '../result.ts';
import { linesOf, oneLine, type Paint } from '../text.ts';
import type { TaskSummary } from './finished.ts';
import { clip, duration, icon, indent, wrap } from './layout.ts';
import { type HostRun, TaskRun } from './task-run.ts';

type Task = ListrTaskObject<TaskRun | HostRun>;

const MOST_OUTPUT_LINES = 3;
const BAR_WIDTH = 20;

/** listr2 makes a renderer for each list. They share one screen, so any number of lists can run at once. */
export class TreeRenderer implements ListrRenderer {
  static nonTTY = true;
  static rendererOptions: { screen?: Screen } = {};
  static rendererTaskOptions = {};
  readonly #tasks: readonly Task[];
  readonly #screen: Screen | undefined;

  constructor(tasks: Task[], { screen }: typeof TreeRenderer.rendererOptions) {
    this.#tasks = tasks;
    this.#screen = screen;
  }

  render(): void {
    for (const task of this.#tasks) this.#screen?.running.add(task);
  }

  end(): void {
    for (const task of this.#tasks) {
      this.#screen?.running.delete(task);
      const run = task.listr.ctx;
      if (!(run instanceof TaskRun)) continue;
      const status = task.hasFailed() ? 'failed' : task.isSkipped() ? 'skipped' : run.changed ? 'changed' : 'ok';
      this.#screen?.printTask(run, { status, title: task.title ?? '', output: task.output ?? '' });
    }
  }
}

const CSI = '\u001b[';
/** Terminals that know this mode show what lies between the marks all at once. */
const atomically = (text: string) => `${CSI}?2026h${text}${CSI}?2026l`;
/** With wrapping off, a line takes one row however wide its characters are, so it can be erased exactly. */
const unwrapped = (text: string) => `${CSI}?7l${text}${CSI}?7h`;
const textOf = (lines: readonly string[]) => lines.map((line) => `${line}\n`).join('');

/**
 * Finished tasks are written once and scroll away. Below them are the running ones, which each frame replaces.
 * Every write restores the modes that it sets, so a process that is killed leaves the terminal as it found it.
 */
export class Screen {
  readonly running = new Set<Task>();
  readonly #output: Output;
  readonly #paint: Paint;
  readonly #spinner = new Spinner();
  #finished = '';
  #liveRows = 0;

  constructor(output: Output, paint: Paint) {
    this.#output = output;
    this.#paint = paint;
  }

  get columns(): number {
    return this.#output.columns || 80;
  }

  printTask(run: TaskRun, { status, title, output }: TaskSummary): void {
    if (title === '') return;
    const mark = run.isComplete ? icon(status, this.#paint) : this.#paint('dim', '…');
    const [first = '', ...rest] = `${`${mark} ${title}`.trimEnd()}\n${output}`.split('\n').slice(0, -1);
    this.print(indent([first, ...indent(rest)], run.level));
  }

  /** The lines appear with the next frame. */
  print(lines: readonly string[]): void {
    this.#finished += textOf(lines);
  }

  drawFrame(footer: string, nameHosts: boolean): void {
    this.#spinner.spin();
    const lines = [...this.running].flatMap((task) => this.#taskLines(task, nameHosts));
    this.flush(lines.length > 0 ? [...lines, '', footer] : []);
  }

  /** Erases the last frame, and writes the finished lines and then the `live` ones. */
  flush(live: readonly string[] = []): void {
    // Rows that have scrolled off the top cannot be erased, and tmux copies a screen that is erased from its top row
    // into its history. So one row stays free above the frame, besides the cursor's below it.
    const shown = this.#output.isTTY ? live.slice(0, Math.max(0, (this.#output.rows || 24) - 2)) : [];
    const erase = this.#liveRows > 0 ? `\r${CSI}${this.#liveRows}A${CSI}J` : '';
    if (erase || shown.length > 0) this.#output.write(atomically(erase + this.#finished + unwrapped(textOf(shown))));
    else if (this.#finished) this.#output.write(this.#finished);
    this.#finished = '';
    this.#liveRows = shown.length;
  }

  #taskLines({ title = '', listr: { ctx: run } }: Task, nameHosts: boolean): string[] {
    if (!(run instanceof TaskRun)) return [];
    const width = this.columns - 2 * run.level - 2;
    const spinning = (text: string, below: string[]) => [
      `${this.#paint('cyan', this.#spinner.fetch())} ${text}`,
      ...indent(below),
    ];
    const hosts = [...this.running].flatMap((task) => {
      const host = task.listr.ctx;
      if (host instanceof TaskRun || host.run !== run) return [];
      const room = nameHosts ? width - 2 : width;
      const lines = [...this.#loopLines(host, room), ...this.#outputLines(task, room - 2)];
      return nameHosts ? spinning(clip(task.title ?? '', room), lines) : lines;
    });
    const time = run.elapsed >= 1000 ? `  ${duration(run.elapsed)}` : '';
    const heading = clip(title, width - time.length) + this.#paint('dim', time);
    return indent(spinning(heading, hosts), run.level);
  }

  #loopLines({ items }: HostRun, width: number): string[] {
    const last = items.at(-1);
    if (!last) return [];
    const failed = items.filter(({ status }) => status === 'failed').length;
    const [count, failures] = [` ${items.length}/${last.total}  `, failed > 0 ? `${failed} failed  ` : ''];
    const label = clip(oneLine(labelOf(last)), width - BAR_WIDTH - count.length - failures.length);
    const filled = Math.floor(BAR_WIDTH * Math.min(items.length / last.total, 1));
    const bar = this.#paint('cyan', '━'.repeat(filled)) + this.#paint('dim', '─'.repeat(BAR_WIDTH - filled));
    return [`${bar}${count}${this.#paint('red', failures)}${this.#paint('dim', label)}`];
  }

  /** listr2 clears the output at a retry, whose reason is shown until there is new output. */
  #outputLines({ output, retry }: Task, width: number): string[] {
    const text = output ?? retry?.error?.message;
    return (text ? linesOf(text).flatMap((line) => wrap(line, width)) : [])
      .slice(0, MOST_OUTPUT_LINES)
      .map((line, at) => this.#paint('dim', `${at === 0 ? '›' : ' '} ${clip(line, width)}`));
  }
}
