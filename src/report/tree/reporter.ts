// A tree for people: finished tasks scroll away, and only the running one is redrawn.
import type { ResultEvent, RunEvent, TaskInfo } from '../../engine/events.ts';
import { formatProblem } from '../problem.ts';
import type { Reporter, ReporterOptions } from '../reporter.ts';
import { oneLine, type Paint, painter } from '../text.ts';
import { finishedLines } from './finished.ts';
import { duration } from './layout.ts';
import { LiveTree } from './live.ts';
import { Screen } from './screen.ts';
import { summaryLines } from './summary.ts';
import { type HostRun, TaskRun } from './task-run.ts';

const FRAME_MS = 80;
/** A warning reads best below its task's line, but should not wait long for it. */
const HOLD_WARNINGS_MS = 1000;

export class TreeReporter implements Reporter {
  readonly #options: ReporterOptions;
  readonly #paint: Paint;
  readonly #screen: Screen;
  readonly #live: LiveTree;
  readonly #frames = setInterval(() => this.#drawFrame(), FRAME_MS).unref();
  readonly #playHosts = new Set<string>();
  readonly #failures = new Map<string, ResultEvent>();
  readonly #problems: string[] = [];
  #running: TaskRun | undefined;
  #startedAt: number | undefined;
  #tasks = 0;
  #changes = 0;
  #prompts = 0;

  constructor(options: ReporterOptions) {
    this.#options = options;
    this.#paint = painter(options.color);
    this.#screen = new Screen(options.stdout);
    this.#live = new LiveTree(this.#paint);
  }

  readonly onEvent = (event: RunEvent): void => {
    switch (event.type) {
      case 'play':
        this.#startPlay(event.name);
        break;
      case 'no-hosts':
        this.#finishTask();
        this.#screen.print([this.#paint('dim', `  no hosts ${event.reason === 'none-left' ? 'are left' : 'matched'}`)]);
        break;
      case 'task':
        this.#enter(event.task);
        break;
      case 'progress':
        this.#hostOf(event).activity = event.message;
        break;
      case 'retry':
        this.#hostOf(event).activity = `retrying, ${event.retriesLeft} left`;
        break;
      case 'item':
        this.#hostOf(event).items.push(event);
        this.#hostOf(event).activity = undefined;
        break;
      case 'result':
        this.#record(event);
        break;
      case 'included':
        this.#running?.included.add(event.target);
        break;
      case 'warning':
      case 'error':
        this.#problems.push(formatProblem(event.problem, event.type, this.#options));
        if (event.type === 'error' || !this.#running) this.#finishTask();
        break;
      case 'recap': {
        this.#finishTask();
        const run = { elapsed: this.#elapsed, failures: this.#failures, paint: this.#paint, cwd: this.#options.cwd };
        this.#screen.print(summaryLines(event.hosts, run));
        this.#screen.draw([]);
      }
    }
  };

  async suspend<T>(work: () => Promise<T>): Promise<T> {
    this.#screen.draw([]);
    this.#prompts += 1;
    try {
      return await work();
    } finally {
      this.#prompts -= 1;
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#frames);
    this.#finishTask();
    this.#live.close();
    this.#screen.draw([]);
  }

  get #elapsed(): number {
    return this.#startedAt === undefined ? 0 : performance.now() - this.#startedAt;
  }

  get #layout() {
    return { columns: this.#screen.columns, nameHosts: this.#playHosts.size > 1 };
  }

  #startPlay(name: string): void {
    this.#finishTask();
    this.#playHosts.clear();
    const gap = this.#startedAt === undefined ? [] : [''];
    this.#screen.print([...gap, this.#paint('bold', oneLine(name.trim()) || 'Play')]);
    this.#startedAt ??= performance.now();
  }

  #enter(task: TaskInfo): TaskRun {
    if (this.#running?.task.id === task.id) return this.#running;
    this.#finishTask();
    this.#tasks += 1;
    this.#running = new TaskRun(task);
    return this.#running;
  }

  #hostOf({ task, host }: { task: TaskInfo; host: string }): HostRun {
    this.#playHosts.add(host);
    return this.#enter(task).host(host);
  }

  #record(event: ResultEvent): void {
    this.#hostOf(event).result = event;
    if (event.status === 'changed') this.#changes += 1;
    if (event.status === 'failed' && !event.ignored) this.#failures.set(event.host, event);
  }

  #finishTask(): void {
    const settings = { ...this.#options, ...this.#layout, paint: this.#paint };
    if (this.#running) this.#screen.print(finishedLines(this.#running, settings));
    this.#running = undefined;
    this.#writeProblems();
  }

  #writeProblems(): void {
    if (this.#problems.length === 0) return;
    this.#screen.draw([]);
    this.#options.stderr.write(`${this.#problems.splice(0).join('\n')}\n`);
  }

  #drawFrame(): void {
    if (this.#prompts > 0) return;
    if (this.#running && this.#running.elapsed > HOLD_WARNINGS_MS) this.#writeProblems();
    const footer = this.#paint('dim', `task ${this.#tasks} · ${this.#changes} changed · ${duration(this.#elapsed)}`);
    this.#screen.draw(this.#running ? [...this.#live.frame(this.#running, this.#layout), '', footer] : []);
  }
}
