// Each task, and each host that reports progress, is a listr2 task. The engine does the work, and these follow it.
// A listr2 list cannot grow once it runs and never lets go of a task, so each task is a list of its own.
import { EventEmitter, on } from 'node:events';
import { Listr, type ListrTask } from 'listr2';
import type { RunEvent, TaskInfo } from '../../engine/events.ts';
import { oneLine } from '../text.ts';
import type { TaskSummary } from './finished.ts';
import { type Screen, TreeRenderer } from './renderer.ts';
import { type HostRun, TaskRun } from './task-run.ts';

export type HostEvent = Extract<RunEvent, { host: string }>;

/** Fails a listr2 task. The cause is already in its output. */
const FAILED = new Error('failed');

export class TreeTask {
  readonly run: TaskRun;
  readonly #screen: Screen;
  /** Passes events on to the listr2 task of each host that has one. */
  readonly #hosts = new Map<string, EventEmitter>();
  readonly #drawn: Promise<unknown>;
  #resolve: (summary: TaskSummary) => void = () => {};

  constructor(info: TaskInfo, screen: Screen) {
    this.run = new TaskRun(info);
    this.#screen = screen;
    const summary = new Promise<TaskSummary>((resolve) => {
      this.#resolve = resolve;
    });
    this.#drawn = this.#start(this.run, {
      title: oneLine(info.name.trim()),
      exitOnError: false,
      async task(run, task) {
        const { title, output, status } = await summary;
        task.title = title;
        task.output = output;
        run.changed = status === 'changed';
        if (status === 'skipped') task.skip();
        if (status === 'failed') throw FAILED;
      },
    });
  }

  update(event: HostEvent): void {
    const host = this.run.host(event.host);
    if (event.type === 'item') host.items.push(event);
    if (event.type === 'result') host.result = event;
    if (!host.result && !this.#hosts.has(event.host)) this.#startHost(event.host, host);
    this.#hosts.get(event.host)?.emit('event', event);
  }

  /** Resolves when the renderer has printed the task. */
  finish(summary: TaskSummary): Promise<unknown> {
    // In an interrupted task, some hosts never get a result.
    for (const emitter of this.#hosts.values()) emitter.emit('event');
    this.#resolve(summary);
    return this.#drawn;
  }

  #startHost(name: string, host: HostRun): void {
    const emitter = new EventEmitter();
    this.#hosts.set(name, emitter);
    const events = on(emitter, 'event');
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
    const options = {
      renderer: TreeRenderer,
      rendererOptions: { screen: this.#screen },
      registerSignalListeners: false,
    };
    return new Listr<Context, typeof TreeRenderer>(task, options).run(context);
  }
}
