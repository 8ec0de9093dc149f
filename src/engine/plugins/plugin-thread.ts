// The entry point of a thread that runs JavaScript plugins. threads.ts is the other side.
import { AsyncLocalStorage } from 'node:async_hooks';
import { existsSync, readlinkSync } from 'node:fs';
import { getHeapStatistics } from 'node:v8';
import { parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { type Exported, importPlugins } from './exports.ts';
import { fromForeign } from './foreign.ts';
import type { CallResult, FromThread, JavaScriptFile, PluginCall, Question, ThreadData, ToThread } from './messages.ts';
import {
  ANSWERED,
  CONTEXT_METHODS,
  FILTER_METHODS,
  failure,
  HELD_MIB,
  pack,
  success,
  TAKEN,
  unpack,
  valueOrThrow,
  WATCH_MS,
} from './messages.ts';

const { files, shared, answers }: ThreadData = workerData;
const send = (message: FromThread): void => parentPort?.postMessage(message);

const imported = new Map<string, Map<string, Exported>>();
const running = new Map<number, AbortController>();
/** The call that started the code which is running now. */
const currentCall = new AsyncLocalStorage<{ readonly id: number; readonly path: string }>();
const awaited = new Map<number, (result: CallResult) => void>();
let questionCount = 0;
let isMeasuring = false;

function measureMemory(): void {
  const { used_heap_size, external_memory } = getHeapStatistics();
  Atomics.store(shared, HELD_MIB, (used_heap_size + external_memory) / 2 ** 20);
  isMeasuring = running.size > 0;
  if (isMeasuring) setTimeout(measureMemory, WATCH_MS);
}

async function pluginsIn(file: JavaScriptFile): Promise<Map<string, Exported>> {
  const key = `${file.kind} ${file.path}`;
  const plugins = imported.get(key) ?? (await importPlugins(file));
  imported.set(key, plugins);
  return plugins;
}

/** Blocks, since `readFile` and its like are not `async`. It gives a promise where runbook itself has to wait. */
function ask(id: number, method: Question['method'], args: unknown[]): unknown {
  const question = ++questionCount;
  send({ type: 'question', id, question, method, args: args.map(pack) });
  while (Atomics.exchange(shared, ANSWERED, 0) === 0) Atomics.wait(shared, ANSWERED, 0);
  const result: CallResult | undefined = receiveMessageOnPort(answers)?.message;
  if (result) return valueOrThrow(result);
  return new Promise<CallResult>((resolve) => awaited.set(question, resolve)).then(valueOrThrow);
}

function contextOf(id: number, { kind }: JavaScriptFile, fields: object, signal: AbortSignal): object {
  const names = kind === 'extensions' ? FILTER_METHODS : CONTEXT_METHODS;
  const methods = names.map((method) => [method, (...args: unknown[]) => ask(id, method, args)]);
  const templar = { variable: (name: unknown) => ask(id, 'variable', [name]) };
  return { ...fields, ...Object.fromEntries(methods), templar, signal };
}

async function run({ file, name, args = [] }: PluginCall, context: object | undefined): Promise<unknown> {
  const plugins = await pluginsIn(file);
  // JSON leaves the functions out.
  if (name === undefined) return Array.from(plugins, ([key, each]) => [key, JSON.parse(JSON.stringify({ ...each }))]);
  const plugin = plugins.get(name);
  if (!plugin) throw new Error(`it no longer exports \`${name}\``);
  return fromForeign(await plugin.run(...args.map(unpack), ...(context ? [context] : [])));
}

async function receive(message: ToThread): Promise<void> {
  if (message.type === 'answer') {
    awaited.get(message.question)?.(message.result);
    awaited.delete(message.question);
  } else if (message.type === 'cancel') running.get(message.id)?.abort();
  else if (Atomics.compareExchange(shared, TAKEN, message.id - 1, message.id) === message.id - 1) {
    const { id } = message;
    const controller = new AbortController();
    running.set(id, controller);
    if (!isMeasuring) measureMemory();
    const context = message.context && contextOf(id, message.file, message.context, controller.signal);
    finish(
      id,
      await currentCall.run({ id, path: message.file.path }, () => run(message, context).then(success, failure)),
    );
  }
}

function finish(id: number, result: CallResult): void {
  if (running.delete(id)) send({ type: 'done', id, result });
}

/** Fails the call that it came from. If that has ended, the message is left out, since no run would mask its secrets. */
function onStrayError(error: unknown): void {
  const call = currentCall.getStore();
  const controller = call && running.get(call.id);
  if (controller) {
    finish(call.id, failure(error));
    controller.abort();
  } else process.stderr.write(`warning: ${call?.path ?? 'a plugin'} threw an error after it had returned\n`);
}

/** The number by which Linux schedules this thread. */
function linuxId(): number | undefined {
  const [pid, , id] = existsSync('/proc/thread-self') ? readlinkSync('/proc/thread-self').split('/') : [];
  return pid === String(process.pid) ? Number(id) : undefined;
}

process.on('uncaughtException', onStrayError).on('unhandledRejection', onStrayError);

void Promise.allSettled(files.map(pluginsIn)).then(() => {
  parentPort?.on('message', receive);
  send({ type: 'ready', linuxId: linuxId() });
});
