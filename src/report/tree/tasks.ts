// Each task and host that is drawn while it runs is a listr2 task. The engine does the work, and these follow it.
// A listr2 list cannot grow once it runs and keeps all its tasks, so each task is a list of its own.
import { EventEmitter, on } from 'node:events';
import { Listr, type ListrTask } from 'listr2';
import type { TaskInfo } from '../../engine/events.ts';
import { oneLine } from '../text.ts';
import type { TaskSummary } from './finished.ts';
import { type Screen, TreeRenderer } from './renderer.ts';
import { type HostEvent, type HostRun, TaskRun } from './task-run.ts';

const MOST_HOSTS = 6;

export class TreeTask {
  readonly run: TaskRun;
  readonly #screen: Screen;
  /** Passes events on to the listr2 task of each host that has one. */
  readonly #hosts = new Map<string, EventEmitter>();
  #list: Promise<unknown> | undefined;
  #resolve: (summary: TaskSummary) => void = () => {};

  constructor(info: TaskInfo, screen: Screen) {
    this.run = new TaskRun(info);
    this.#screen = screen;
  }

  update(event: HostEvent): void {
    this.run.record(event);
    this.#hosts.get(event.host)?.emit('event', event);
  }

  /** Called before each frame. Most tasks end between two frames, and so are spared the cost of a listr2 task. */
  show(): void {
    this.#list ??= this.#startTask();
    const busy = [...this.run.hosts].filter(([, { result }]) => !result).slice(0, MOST_HOSTS);
    for (const [name, host] of busy) if (!this.#hosts.has(name)) this.#startHost(name, host);
  }

  async finish(summary: TaskSummary): Promise<void> {
    if (!this.#list) return this.#screen.printTask(this.run, summary);
    // In an interrupted task, some hosts never get a result.
    for (const emitter of this.#hosts.values()) emitter.emit('event');
    this.#resolve(summary);
    await this.#list;
  }

  #startTask(): Promise<unknown> {
    const summary = new Promise<TaskSummary>((resolve) => {
      this.#resolve = resolve;
    });
    return this.#start(this.run, {
      title: oneLine(this.run.task.name.trim()),
      exitOnError: false,
      async task(run, task) {
        const { title, output, status } = await summary;
        task.title = title;
        task.output = output;
        run.changed = status === 'changed';
        if (status === 'skipped') task.skip();
        if (status === 'failed') throw new Error('the task failed');
      },
    });
  }

  #startHost(name: string, host: HostRun): void {
    const emitter = new EventEmitter();
    const events = on(emitter, 'event');
    this.#hosts.set(name, emitter);
    emitter.emit('event', host.latest);
    void this.#start(host, {
      title: oneLine(name),
      // The engine decides when the retries are used up.
      retry: Number.POSITIVE_INFINITY,
      async task(_host, task) {
        for (;;) {
          const [event]: [HostEvent?] = (await events.next()).value;
          if (!event || event.type === 'result') return;
          if (event.type === 'retry') throw new Error(`retrying, ${event.retriesLeft} left`);
          task.output = event.type === 'progress' ? event.message : '';
        }
      },
    });
  }

  #start<Context>(context: Context, task: ListrTask<Context>): Promise<Context> {
    const rendererOptions = { screen: this.#screen };
    return new Listr(task, { renderer: TreeRenderer, rendererOptions, registerSignalListeners: false }).run(context);
  }
}
