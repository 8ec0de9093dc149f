// The running task as a listr2 tree, with a subtask for each host that is still at work.
import { Listr, type ListrRenderer, Spinner } from 'listr2';
import { labelOf } from '../result.ts';
import { linesOf, oneLine, type Paint } from '../text.ts';
import { BAR_WIDTH, bar, clip, duration, indent, wrap } from './layout.ts';
import type { HostRun, TaskRun } from './task-run.ts';

/** listr2's own renderer takes over `process.stdout`, handles signals and redraws finished work, so we draw. */
class OnDemandRenderer implements ListrRenderer {
  static nonTTY = true;
  static rendererOptions = {};
  static rendererTaskOptions = {};
  render(): void {}
  end(): void {}
}

/** The part of a listr2 task that is drawn. */
interface Branch {
  title?: string | undefined;
  output?: string | undefined;
  readonly subtasks?: readonly Branch[];
}

const MOST_HOSTS = 6;
const MOST_ACTIVITY_LINES = 3;

export class LiveTree {
  readonly #spinner = new Spinner();
  readonly #paint: Paint;
  #run: TaskRun | undefined;
  #hosts: readonly string[] = [];
  #root: Branch = {};
  #finish = () => {};

  constructor(paint: Paint) {
    this.#paint = paint;
  }

  frame(run: TaskRun, { columns, nameHosts }: { columns: number; nameHosts: boolean }): string[] {
    const busy = [...run.hosts].flatMap(([name, { result }]) => (result ? [] : name)).slice(0, MOST_HOSTS);
    if (run !== this.#run || busy.join() !== this.#hosts.join()) this.#plant(run, busy);
    const width = columns - 2 * run.level - 2;
    const time = run.elapsed >= 1000 ? `  ${duration(run.elapsed)}` : '';
    this.#root.title = clip(oneLine(run.task.name.trim()), width - time.length) + this.#paint('dim', time);
    for (const [at, name] of busy.entries()) {
      const branch = this.#root.subtasks?.[at];
      if (!branch) continue;
      branch.title = nameHosts ? clip(oneLine(name), width - 2) : undefined;
      branch.output = this.#activity(run.host(name), width - (nameHosts ? 2 : 0)).join('\n');
    }
    this.#spinner.spin();
    return indent(this.#draw(this.#root), run.level);
  }

  close(): void {
    this.#finish();
  }

  /** Most tasks end between two frames and never need a tree. Subtasks are fixed, so other hosts need a new one. */
  #plant(run: TaskRun, hosts: readonly string[]): void {
    this.#finish();
    const running = new Promise<void>((resolve) => {
      this.#finish = resolve;
    });
    const subtasks = hosts.map(() => ({ task: () => running }));
    const listr = new Listr<object, typeof OnDemandRenderer>(
      { task: (_context, task) => task.newListr(subtasks, { concurrent: true }) },
      { renderer: OnDemandRenderer, registerSignalListeners: false },
    );
    void listr.run();
    this.#run = run;
    this.#hosts = hosts;
    this.#root = listr.tasks[0] ?? {};
  }

  #draw({ title, output, subtasks = [] }: Branch): string[] {
    const below = [...(output ? output.split('\n') : []), ...subtasks.flatMap((branch) => this.#draw(branch))];
    return title ? [`${this.#paint('cyan', this.#spinner.fetch())} ${title}`, ...indent(below)] : below;
  }

  #activity({ items, activity }: HostRun, width: number): string[] {
    const said = activity ? linesOf(activity).flatMap((line) => wrap(line, width - 2)) : [];
    const lines = said
      .slice(0, MOST_ACTIVITY_LINES)
      .map((line, at) => this.#paint('dim', `${at === 0 ? '›' : ' '} ${clip(line, width - 2)}`));
    const last = items.at(-1);
    if (!last) return lines;
    const failed = items.filter(({ status }) => status === 'failed').length;
    const [count, failures] = [` ${items.length}/${last.total}  `, failed > 0 ? `${failed} failed  ` : ''];
    const label = clip(oneLine(labelOf(last)), width - BAR_WIDTH - count.length - failures.length);
    const progress = bar(items.length / last.total, this.#paint);
    return [`${progress}${count}${this.#paint('red', failures)}${this.#paint('dim', label)}`, ...lines];
  }
}
