// JavaScript plugins run on a worker thread, so that one which never returns can be stopped. All calls share one thread,
// and so the plugins' state, until a call blocks it. The others then move to a new one.
import { constants, setPriority } from 'node:os';
import type { MessagePort, Worker } from 'node:worker_threads';
import { messageOf } from '../../data/errors.ts';
import { attempt, chain, isPending } from '../../data/maybe.ts';
import { onAbort, unlessAborted, withTimeout } from '../../system/cancellation.ts';
import { isMemoryNearlyFull, tookTooMuchMemory } from '../../system/memory.ts';
import { startThread } from '../../system/threads.ts';
import type { Call, TemplateHost } from '../../template/api.ts';
import type { ModuleContext, TaskContext } from '../module.ts';
import type { CallResult, FromThread, JavaScriptFile, PluginCall, Question, ThreadData, ToThread } from './messages.ts';
import {
  ANSWERED,
  CONTEXT_FIELDS,
  failure,
  HELD_MIB,
  pack,
  success,
  TAKEN,
  unpack,
  valueOrThrow,
  WATCH_MS,
} from './messages.ts';

/** A thread that has been busy with one thing for this long is blocked. */
const BLOCKED_MS = 200;
/** How long a blocked thread may hold up the calls of other runs that it began earlier, which cannot move. */
const LONGEST_HOLD_MS = 5000;
const LONGEST_IMPORT_MS = 30_000;
/** How long a plugin has to obey its signal. */
export const GRACE_MS = 500;
/** A thread that holds this much is blamed for a lack of memory. */
const MUCH_MIB = 24;
/** So is one that has gained this much without a pause. It gains several times as much before it has stopped. */
const GROWING_MIB = 6;

/** That of a module, a lookup or a filter. */
export type Context = Pick<TaskContext, 'templar'> & Partial<ModuleContext & Call>;

type Caller = Pick<TemplateHost, 'signal' | 'pacer'>;

export class PluginThreads {
  readonly #files: JavaScriptFile[] = [];
  readonly #threads = new Set<PluginThread>();
  #isStopped = false;

  /** Imports the file, and gives the name and the settings of each plugin in it. */
  async load<Settings>(file: JavaScriptFile): Promise<[name: string, settings: Settings][]> {
    const late = () => new Error(`importing it took more than ${LONGEST_IMPORT_MS / 1000} seconds`);
    const { signal, cancel } = withTimeout(undefined, LONGEST_IMPORT_MS, late);
    const plugins = await unlessAborted(this.call({ file }, { signal }), signal).finally(cancel);
    this.#files.push(file);
    return plugins as [string, Settings][];
  }

  async call(call: PluginCall, caller: Caller, context?: Context): Promise<unknown> {
    for (;;) {
      caller.signal?.throwIfAborted();
      if (this.#isStopped) throw new Error('it was called after the run had ended');
      const result = await this.#openThread().call(call, caller, context);
      if (result) return valueOrThrow(result);
    }
  }

  stop(): void {
    this.#isStopped = true;
    for (const thread of this.#threads) thread.end(new Error('the run has ended'));
  }

  #openThread(): PluginThread {
    for (const thread of this.#threads) if (thread.isOpen) return thread;
    const thread: PluginThread = new PluginThread(this.#files, () => this.#threads.delete(thread));
    this.#threads.add(thread);
    return thread;
  }
}

interface Pending {
  readonly caller: Caller;
  readonly context: Context | undefined;
  /** With no result, the thread has not begun the call, and never will. */
  resolve(result: CallResult | undefined): void;
}

class PluginThread {
  readonly #worker: Worker;
  readonly #shared = new Int32Array(new SharedArrayBuffer(3 * Int32Array.BYTES_PER_ELEMENT));
  readonly #answers: MessagePort;
  readonly #onEnd: () => void;
  readonly #calls = new Map<number, Pending>();
  #lastId = 0;
  /** Set once the thread takes no more calls. */
  #lastTaken: number | undefined;
  #ready: { readonly linuxId: number | undefined } | undefined;
  #watch: NodeJS.Timeout | undefined;
  /** Since the thread last began a call or had nothing to do. */
  #busy = { ms: 0, progress: '', rss: 0 };

  constructor(files: readonly JavaScriptFile[], onEnd: () => void) {
    const { port1, port2 } = new (process.getBuiltinModule('node:worker_threads').MessageChannel)();
    const workerData: ThreadData = { files, shared: this.#shared, answers: port2 };
    this.#answers = port1;
    this.#onEnd = onEnd;
    this.#worker = startThread('plugin', { workerData, transferList: [port2] })
      .on('message', (message: FromThread) => this.#receive(message))
      .on('error', (error) => this.end(new Error(`a plugin crashed: ${messageOf(error)}`)))
      .on('exit', (status) => this.end(new Error(`a plugin exited with status ${status}`)));
    // The watch keeps Node alive, for as long as a call is waiting and no longer.
    this.#worker.unref();
  }

  get isOpen(): boolean {
    return this.#lastTaken === undefined;
  }

  call(call: PluginCall, caller: Caller, context: Context | undefined): Promise<CallResult | undefined> {
    const id = this.#lastId + 1;
    const fields = context && Object.fromEntries(CONTEXT_FIELDS.map((name) => [name, context[name]]));
    this.#send({ ...call, args: call.args?.map(pack) ?? [], type: 'call', id, context: fields });
    this.#lastId = id;
    this.#watch ??= setInterval(() => (this.#calls.size > 0 ? this.#inspect() : this.#stopWatching()), WATCH_MS);
    const stopListening = onAbort(caller.signal, () => this.#cancel(id));
    return new Promise<CallResult | undefined>((resolve) => this.#calls.set(id, { caller, context, resolve })).finally(
      stopListening,
    );
  }

  end(cause: Error): void {
    // Calls wait for a thread that is starting. If it cannot start, another could not either.
    if (this.#ready) this.#close();
    for (const { resolve } of this.#calls.values()) resolve(failure(cause));
    this.#calls.clear();
    clearInterval(this.#watch);
    void this.#worker.terminate();
    this.#onEnd();
  }

  #send(message: ToThread): void {
    this.#worker.postMessage(message);
  }

  #receive(message: FromThread): void {
    if (message.type === 'ready') this.#ready = message;
    else if (message.type === 'done') this.#finish(message.id, message.result);
    else {
      const { id, question } = message;
      const result = attempt(() => chain(answer(message, this.#calls.get(id)?.context), success), failure);
      if (isPending(result)) void result.then((late) => this.#send({ type: 'answer', question, result: late }));
      else this.#answers.postMessage(result);
      Atomics.store(this.#shared, ANSWERED, 1);
      Atomics.notify(this.#shared, ANSWERED);
    }
  }

  #finish(id: number, result: CallResult | undefined): void {
    this.#calls.get(id)?.resolve(result);
    this.#calls.delete(id);
  }

  /** Gives back the calls that the thread has not begun. */
  #close(): void {
    this.#lastTaken ??= Atomics.exchange(this.#shared, TAKEN, -1);
    for (const id of this.#calls.keys()) if (id > this.#lastTaken) this.#finish(id, undefined);
  }

  #cancel(id: number): void {
    this.#send({ type: 'cancel', id });
    setTimeout(() => {
      if (!this.#calls.has(id)) return;
      if (this.#busy.ms >= BLOCKED_MS) this.end(new Error('a plugin was stopped, because it blocked its thread'));
      else this.#finish(id, failure(new Error('it was cancelled')));
    }, GRACE_MS).unref();
  }

  #inspect(): void {
    const taken = this.#lastTaken ?? Atomics.load(this.#shared, TAKEN);
    const progress = `${taken} ${this.#worker.performance.eventLoopUtilization().idle}`;
    const rss = process.memoryUsage.rss();
    if (!this.#ready || progress !== this.#busy.progress) this.#busy = { ms: 0, progress, rss };
    else this.#busy.ms += WATCH_MS;

    // A busy thread cannot measure its heap, so what the process has gained meanwhile counts as its own.
    const gainedMib = (rss - this.#busy.rss) / 2 ** 20;
    const isToBlame = gainedMib > GROWING_MIB || Atomics.load(this.#shared, HELD_MIB) + gainedMib > MUCH_MIB;
    if (isToBlame && isMemoryNearlyFull()) this.end(tookTooMuchMemory('a plugin'));
    else if (this.#busy.ms >= BLOCKED_MS && this.isOpen && taken < this.#lastId) this.#setAside();
    else if (this.#busy.ms >= LONGEST_HOLD_MS && this.#servesSeveralRuns)
      this.end(new Error(`a plugin blocked its thread for ${LONGEST_HOLD_MS / 1000} seconds, and held up others`));
  }

  /** Each run has a pacer of its own. */
  get #servesSeveralRuns(): boolean {
    return new Set(Array.from(this.#calls.values(), ({ caller }) => caller.pacer)).size > 1;
  }

  #stopWatching(): void {
    clearInterval(this.#watch);
    this.#watch = undefined;
    if (!this.isOpen) this.end(new Error('no call is left'));
  }

  #setAside(): void {
    this.#close();
    // Linux gives each thread a priority of its own, so this one need not take its time from the others.
    const linuxId = this.#ready?.linuxId;
    if (linuxId !== undefined)
      void attempt(
        () => setPriority(linuxId, constants.priority.PRIORITY_BELOW_NORMAL),
        () => {},
      );
  }
}

function answer({ method, args }: Question, context: Context | undefined): unknown {
  if (!context && (method === 'warn' || method === 'progress')) return undefined;
  if (!context) throw new Error(`\`${method}\` was called after the plugin had returned`);
  if (method === 'variable') return context.templar.variable(String(args[0]));
  return (context[method] as ((...given: unknown[]) => unknown) | undefined)?.(...args.map(unpack));
}
