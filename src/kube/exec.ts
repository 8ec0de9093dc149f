// Runs a command in a container. client-node's `Exec` speaks the protocol, over a WebSocket that is opened here.
import type { ClientRequest } from 'node:http';
import { PassThrough, type Readable, type Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import type { V1Status } from '@kubernetes/client-node';
import type { WebSocket } from 'ws';
import { RunbookError } from '../data/errors.ts';
import { isJsonObject } from '../data/plain.ts';
import { onAbort } from '../system/cancellation.ts';
import { type TunnelAnswer, tunnelRefusal } from '../system/http.ts';
import { loadExec, loadKubeConfig } from './client-node.ts';
import type { Dial, KubeClient, KubeObject, Target } from './types.ts';

export interface ExecOptions {
  readonly namespace: string;
  readonly pod: string;
  /** By default, the pod's first. */
  readonly container?: string | undefined;
  /** The program and its arguments. No shell reads them. */
  readonly command: readonly string[];
  readonly stdin?: string | Uint8Array | AsyncIterable<Uint8Array> | undefined;
  /** Reads the output as it comes. The result's `stdout` stays empty. */
  readonly stdout?: ((output: Readable) => Promise<unknown>) | undefined;
}

export interface ExecResult {
  readonly stdout: string;
  readonly stderr: string;
  readonly exitCode: number;
}

interface Streams {
  readonly stdin: PassThrough;
  readonly stdout: Writable;
  readonly stderr: Writable;
}

interface Running {
  readonly socket: WebSocket;
  /** Undefined if the stream closed without one. */
  readonly status: Promise<V1Status | undefined>;
}

/** Newest first. Only v5 can tell a command that its input has ended. */
const PROTOCOLS = ['v5.', 'v4.', 'v3.', 'v2.', ''].map((version) => `${version}channel.k8s.io`);
const LARGEST_BACKLOG = 1024 * 1024;
const BACKLOG_PAUSE_MS = 5;
/** As often as kubectl. */
const PING_MS = 5000;

async function podTarget(client: KubeClient, namespace: string | undefined, name: string): Promise<Target> {
  const resource = await client.findResource('v1', 'Pod');
  if (!resource) throw new RunbookError('api', `${client.server} has no pods`);
  return { resource, namespace, name };
}

export function containerNames(pod: KubeObject | undefined, field = 'containers'): string[] {
  const containers = isJsonObject(pod?.spec) ? pod.spec[field] : undefined;
  return Array.isArray(containers) ? containers.filter(isJsonObject).map(({ name }) => String(name)) : [];
}

async function start(dial: Dial, options: ExecOptions, streams: Streams, signal?: AbortSignal): Promise<Running> {
  const [KubeConfig, Exec, { WebSocket }] = await Promise.all([loadKubeConfig(), loadExec(), import('ws')]);
  signal?.throwIfAborted();
  let report: (status: V1Status | undefined) => void = () => {};
  const status = new Promise<V1Status | undefined>((resolve) => {
    report = resolve;
  });
  // client-node's own socket would miss our agent, drop the server's reason for a refusal, and ignore the signal.
  const runner = new Exec(new KubeConfig(), {
    connect(path, _, onData) {
      // `Exec` does not escape the names in its path, so only its query is used.
      const url = dial.url + path.slice(path.lastIndexOf('?'));
      const socket = new WebSocket(url, PROTOCOLS, {
        ...dial.options,
        handshakeTimeout: dial.timeoutMs,
        finishRequest,
      });
      socket.on('open', () => keepAlive(socket, dial.timeoutMs, options.stdin !== undefined));
      const stopListening = onAbort(signal, () => socket.terminate());
      socket.on('close', stopListening).on('close', () => report(undefined));
      socket.on('message', (frame: Buffer) => {
        try {
          if (!onData?.(frame.readUint8(0), frame.subarray(1))) socket.close();
        } catch {
          // After a frame that cannot be read, the command counts as cut off.
          socket.terminate();
        }
      });
      return handshake(socket, dial);
    },
  });
  const { namespace, pod, container = '', command } = options;
  const { stdout, stderr } = streams;
  const stdin = options.stdin === undefined ? null : streams.stdin;
  const socket = await runner.exec(namespace, pod, container, [...command], stdout, stderr, stdin, false, report);
  return { socket, status };
}

/** A proxy's refusal to open a tunnel shows that no command was started, so it must not pass for the server's. */
function finishRequest(request: ClientRequest): void {
  request.on('proxyConnect', (answer: TunnelAnswer) => {
    const refusal = tunnelRefusal(answer);
    if (refusal) request.destroy(refusal);
  });
  request.end();
}

/** Pings keep a load balancer from closing a quiet command's stream. One that stays silent all the same is cut off. */
function keepAlive(socket: WebSocket, timeoutMs: number, hasInput: boolean): void {
  const intervalMs = Math.min(PING_MS, timeoutMs / 4);
  let unanswered = 0;
  const heard = () => {
    unanswered = 0;
  };
  const pinging = setInterval(() => {
    // No pong can come while we hold up the output, or while a ping waits behind input that the command has not read.
    if (socket.isPaused || hasInput) heard();
    if (unanswered++ * intervalMs >= timeoutMs) socket.terminate();
    else socket.ping();
  }, intervalMs);
  socket.on('pong', heard).on('message', heard);
  socket.on('close', () => clearInterval(pinging));
}

function handshake(socket: WebSocket, dial: Dial): Promise<WebSocket> {
  return new Promise((resolve, reject) => {
    socket.on('open', () => resolve(socket)).on('error', reject);
    socket.on('unexpected-response', (_, response) => {
      text(response)
        .then((body) => reject(dial.refusal(response.statusCode ?? 0, body)), reject)
        .finally(() => socket.terminate());
    });
  });
}

/** client-node sends whatever it is given at once, so a large input is paced here. */
async function feed(input: NonNullable<ExecOptions['stdin']>, stdin: Writable, socket: WebSocket): Promise<void> {
  for await (const chunk of typeof input === 'string' || input instanceof Uint8Array ? [input] : input) {
    while (socket.bufferedAmount > LARGEST_BACKLOG && socket.readyState === socket.OPEN)
      await setTimeout(BACKLOG_PAUSE_MS);
    if (socket.readyState !== socket.OPEN) return;
    stdin.write(chunk);
  }
  stdin.end();
}

function exitCodeOf(status: V1Status | undefined, { pod, command, stdin }: ExecOptions): number {
  if (status?.status === 'Success') return 0;
  const exit = status?.details?.causes?.find(({ reason }) => reason === 'ExitCode');
  if (exit) return Number(exit.message);
  if (status) throw new RunbookError('failed', `cannot run \`${command[0]}\` in pod ${pod}: ${status.message}`);
  throw new RunbookError('connection', `the stream from pod ${pod} closed before \`${command[0]}\` had ended`, {
    hint: stdin === undefined ? undefined : 'sending input to a command needs Kubernetes 1.30 or later',
  });
}

/** A command that exits with an error is a result. One that cannot be started, or is cut off, throws. */
export async function exec(client: KubeClient, options: ExecOptions): Promise<ExecResult> {
  const { signal } = client.scope;
  const pod = await podTarget(client, options.namespace, options.pod);
  // Without the right to read the pod, the server still chooses if there is only one container.
  const container = options.container ?? containerNames(await client.get(pod).catch(() => undefined))[0];
  const streams = { stdin: new PassThrough(), stdout: new PassThrough(), stderr: new PassThrough() };
  const { socket, status } = await client.connect({ ...pod, subresource: 'exec' }, (dial) =>
    start(dial, { ...options, container }, streams, signal),
  );
  socket.on('message', () => streams.stdout.writableNeedDrain && socket.pause());
  streams.stdout.on('drain', () => socket.resume());
  try {
    const [exitCode, stdout, stderr] = await Promise.all([
      status.then((ended) => exitCodeOf(ended, options)),
      options.stdout ? options.stdout(streams.stdout).then(() => '') : text(streams.stdout),
      text(streams.stderr),
      options.stdin === undefined ? undefined : feed(options.stdin, streams.stdin, socket),
    ]);
    return { stdout, stderr, exitCode };
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  } finally {
    socket.terminate();
    // A last message may still be on its way to them.
    for (const stream of Object.values(streams)) stream.on('error', () => undefined).destroy();
  }
}
