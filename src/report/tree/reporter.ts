// A tree for people: finished tasks scroll away, and only the running ones are redrawn.
import type { HostRecap, RunEvent, TaskInfo } from '../../engine/events.ts';
import { ACTIONS, ChangeTally } from '../changes.ts';
import { formatProblem } from '../problem.ts';
import type { Reporter, ReporterOptions } from '../reporter.ts';
import { RECAP_COUNTS, statusOfHost } from '../result.ts';
import { oneLine, type Paint, painter, placeOf } from '../text.ts';
import { summarize } from './finished.ts';
import { duration, icon, wrap } from './layout.ts';
import { Screen } from './renderer.ts';
import type { HostEvent } from './task-run.ts';
import { TreeTask } from './tasks.ts';

const ACTION_STYLES = { created: 'green', changed: 'yellow', deleted: 'red' } as const;
const FRAME_MS = 80;
/** A warning reads best below its task's line, but should not wait long for it. */
const HOLD_WARNINGS_MS = 1000;

export class TreeReporter implements Reporter {
  readonly #options: ReporterOptions;
  readonly #paint: Paint;
  readonly #screen: Screen;
  readonly #frames = setInterval(() => this.#drawFrame(), FRAME_MS).unref();
  readonly #running = new Map<number, TreeTask>();
  #hostCount = 1;
  readonly #tally = new ChangeTally();
  /** The task of each host's last failure that was not ignored. */
  readonly #failures = new Map<string, TaskInfo>();
  readonly #problems: string[] = [];
  /** An `included` event names no task, and belongs to the one that reported last. */
  #latest: TreeTask | undefined;
  #written: Promise<unknown> = Promise.resolve();
  #startedAt: number | undefined;
  #tasks = 0;
  #changes = 0;
  #prompts = 0;

  constructor(options: ReporterOptions) {
    this.#options = options;
    this.#paint = painter(options.color);
    this.#screen = new Screen(options.stdout, this.#paint);
  }

  readonly onEvent = (event: RunEvent): void => {
    switch (event.type) {
      case 'play':
        this.#startPlay(event.name);
        this.#hostCount = event.hostCount;
        break;
      case 'no-hosts':
        this.#print([this.#paint('dim', `  no hosts ${event.reason === 'none-left' ? 'are left' : 'matched'}`)]);
        break;
      case 'task':
        this.#taskOf(event.task);
        break;
      case 'included':
        this.#latest?.run.included.add(event.target);
        break;
      case 'warning':
      case 'error':
        this.#problems.push(formatProblem(event.problem, event.type, this.#options));
        if (event.type === 'error' || this.#running.size === 0) this.#finishTasks();
        break;
      case 'recap':
        this.#print(this.#recapLines(event.hosts));
        this.#inOrder(() => this.#screen.flush());
        break;
      default:
        this.#update(event);
    }
  };

  async suspend<T>(work: () => Promise<T>): Promise<T> {
    this.#prompts += 1;
    try {
      await this.#written;
      this.#screen.flush();
      return await work();
    } finally {
      this.#prompts -= 1;
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#frames);
    this.#finishTasks();
    await this.#written;
    this.#screen.flush();
  }

  get #elapsed(): string {
    return duration(this.#startedAt === undefined ? 0 : performance.now() - this.#startedAt);
  }

  #startPlay(name: string): void {
    const gap = this.#startedAt === undefined ? [] : [''];
    const lines = wrap(oneLine(name.trim()) || 'Play', this.#screen.columns);
    this.#print([...gap, ...lines.map((line) => this.#paint('bold', line))]);
    this.#startedAt ??= performance.now();
  }

  /** No event says that a task has ended. It has if another starts, and every host that it reported on has a result. */
  #taskOf(info: TaskInfo): TreeTask {
    const known = this.#running.get(info.id);
    if (known) return known;
    this.#finishTasks([...this.#running.values()].filter(({ run }) => run.isComplete));
    const task = new TreeTask(info, this.#screen);
    this.#running.set(info.id, task);
    this.#tasks += 1;
    return task;
  }

  #update(event: HostEvent): void {
    this.#latest = this.#taskOf(event.task);
    this.#latest.update(event);
    if (event.type === 'item' || event.type === 'result') this.#tally.add(event);
    if (event.type !== 'result') return;
    if (event.status === 'changed') this.#changes += 1;
    if (event.status === 'failed' && !event.ignored) this.#failures.set(event.host, event.task);
  }

  /** listr2 ends a task asynchronously, and later output must not overtake it. */
  #inOrder(write: () => unknown): void {
    this.#written = this.#written.then(write);
  }

  #finishTasks(tasks = [...this.#running.values()]): void {
    for (const task of tasks) {
      const width = Math.max(30, this.#screen.columns - 2 * task.run.level - 4);
      const page = { ...this.#options, paint: this.#paint, width, nameHosts: this.#hostCount > 1 };
      const summary = summarize(task.run, page);
      this.#running.delete(task.run.task.id);
      this.#inOrder(() => task.finish(summary));
    }
    this.#writeProblems();
  }

  /** Prints below every task so far. */
  #print(lines: readonly string[]): void {
    this.#finishTasks();
    this.#inOrder(() => this.#screen.print(lines));
  }

  #writeProblems(): void {
    if (this.#problems.length === 0) return;
    const text = `${this.#problems.splice(0).join('\n')}\n`;
    this.#inOrder(() => {
      this.#screen.flush();
      this.#options.stderr.write(text);
    });
  }

  #drawFrame(): void {
    if (this.#prompts > 0) return;
    for (const task of this.#running.values()) {
      task.show();
      if (task.run.elapsed > HOLD_WARNINGS_MS) this.#writeProblems();
    }
    const footer = this.#paint('dim', `task ${this.#tasks} · ${this.#changes} changed · ${this.#elapsed}`);
    this.#inOrder(() => this.#screen.drawFrame(footer, this.#hostCount > 1));
  }

  /** Says where each failed host failed, since that may have scrolled away. */
  #recapLines(hosts: ReadonlyMap<string, Readonly<HostRecap>>): string[] {
    const paint = this.#paint;
    const width = [...hosts.keys()].reduce((widest, host) => Math.max(widest, host.length), 0);
    const rows = [...hosts].flatMap(([host, recap]) => {
      const failed = statusOfHost(recap) === 'failed';
      const counts = RECAP_COUNTS.filter(([name]) => recap[name] > 0 || name === 'changed').map(([name, style]) =>
        paint(recap[name] > 0 ? style : 'dim', `${recap[name]} ${name}`),
      );
      const row = `  ${icon(failed ? 'failed' : 'ok', paint)} ${oneLine(host).padEnd(width)}  ${counts.join(paint('dim', ' · '))}`;
      const task = failed && this.#failures.get(host);
      if (!task) return row;
      return [row, `    ${oneLine(task.name.trim())}  ${paint('dim', placeOf(task.origin, this.#options.cwd))}`];
    });
    return ['', `${paint('bold', 'Recap')}  ${paint('dim', this.#elapsed)}`, ...rows, ...this.#objectLines()];
  }

  #objectLines(): string[] {
    const paint = this.#paint;
    const rows = this.#tally.counts.map((count) => {
      const counts = ACTIONS.map((action) =>
        paint(count[action] > 0 ? ACTION_STYLES[action] : 'dim', `${count[action]} ${action}`),
      );
      const note = count.checkMode ? [paint('dim', 'preview')] : [];
      return `  ${oneLine(count.cluster)}  ${[...counts, ...note].join(paint('dim', ' · '))}`;
    });
    return rows.length > 0 ? ['', paint('bold', 'Objects'), ...rows] : [];
  }
}
