// Ansible's own form of `wait_for`: a file, a port, or time alone.

import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { addAbortSignal } from 'node:stream';
import { RunbookError } from '../../data/errors.ts';
import type { ModuleContext, ModuleResult } from '../../engine/module.ts';
import { sleep, startTimer } from '../../system/cancellation.ts';
import { statOf } from '../../system/files.ts';
import { compilePattern, type Match, type Pattern } from '../../template/python/regex.ts';
import { describeFile } from '../builtin/files/attributes.ts';
import type { Args } from '../generated/wait_for.ts';
import { locate } from '../local.ts';
import { DEFAULT_TIMEOUT, longestPause, secondsLeft } from './timing.ts';

/** The match, or true if there was nothing to search for. */
type Finding = Match | boolean;

interface Probe {
  /** Ends the sentence "Timeout when waiting for ...". */
  readonly subject: string;
  look(secondsLeft: number): Promise<Finding>;
}

const FIRST_PAUSE = 0.05;
const DEFAULT_CONNECT_TIMEOUT = 5;

export async function waitOnHost(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const { path, port, state, search_regex } = args;
  const probe = path ? fileProbe(path, args, context) : port ? portProbe(port, args, context) : undefined;
  if (!probe) await sleep((args.timeout ?? DEFAULT_TIMEOUT) * 1000, context.signal);
  const finding = probe && (await poll(probe, args, context));
  if (finding === false) return { failed: true, msg: args.msg ?? `Timeout when waiting for ${probe?.subject}` };
  const match = typeof finding === 'object' ? finding : undefined;
  return {
    state,
    port: port ?? null,
    search_regex: search_regex ?? null,
    match_groups: match?.groups() ?? [],
    match_groupdict: match?.groupDict() ?? {},
    path: path ?? null,
    ...(path && describeFile(locate(path, context))),
  };
}

async function poll(probe: Probe, args: Args, context: ModuleContext): Promise<Finding> {
  const deadline = performance.now() / 1000 + secondsLeft(args);
  const left = () => deadline - performance.now() / 1000;
  context.progress(`Waiting for ${probe.subject}`);
  for (let seconds = FIRST_PAUSE; ; seconds *= 2) {
    const finding = await probe.look(left());
    context.signal.throwIfAborted();
    if (finding || left() <= 0) return finding;
    await sleep(Math.min(seconds, longestPause(args), left()) * 1000, context.signal);
  }
}

const patternOf = ({ search_regex }: Args) =>
  search_regex ? compilePattern(search_regex, { multiline: true }) : undefined;

/** V8 compiles a pattern at its first search, and runs out of stack if a group repeats millions of times. */
async function search(pattern: Pattern, text: string, signal: AbortSignal): Promise<Finding> {
  try {
    return (await pattern.search(text, signal)) ?? false;
  } catch (cause) {
    signal.throwIfAborted();
    if (cause instanceof RunbookError) throw cause;
    throw new RunbookError('limit', '`search_regex` is too large, or repeats a group too often in this text', {
      cause,
    });
  }
}

function fileProbe(path: string, args: Args, context: ModuleContext): Probe {
  const file = locate(path, context);
  const pattern = patternOf(args);
  if (args.state === 'absent') return { subject: `${path} to be absent.`, look: async () => !statOf(file) };
  if (!pattern) return { subject: `file ${path}`, look: async () => statOf(file) !== undefined };
  return {
    subject: `search string ${args.search_regex} in ${path}`,
    async look() {
      // A file that cannot be read now may be readable later. Reading a pipe or a device might never end.
      const text = statOf(file)?.isFile() && (await readFile(file, 'utf8').catch(() => undefined));
      return typeof text === 'string' && search(pattern, text, context.signal);
    },
  };
}

function portProbe(port: number, args: Args, { signal }: ModuleContext): Probe {
  const { host = '127.0.0.1', connect_timeout = DEFAULT_CONNECT_TIMEOUT } = args;
  const address = `${host}:${port}`;
  const attempt = (pattern: Pattern | undefined, left: number) =>
    tryPort({ host, port }, pattern, { connect: Math.min(connect_timeout, Math.max(left, 1)), read: left }, signal);
  if (args.state === 'stopped' || args.state === 'absent') {
    return { subject: `${address} to stop.`, look: async () => !(await attempt(undefined, connect_timeout)) };
  }
  const pattern = patternOf(args);
  const subject = pattern ? `search string ${args.search_regex} in ${address}` : address;
  return { subject, look: (left) => attempt(pattern, left) };
}

/** False if the port does not take a connection in time or, with a pattern, does not send a match in time. */
async function tryPort(
  address: { host: string; port: number },
  pattern: Pattern | undefined,
  seconds: { connect: number; read: number },
  signal: AbortSignal,
): Promise<Finding> {
  const socket = addAbortSignal(signal, connect(address).setEncoding('utf8'));
  const giveUpAfter = (limit: number) =>
    startTimer(Math.max(limit, FIRST_PAUSE) * 1000, () => socket.destroy(new Error('timed out')));
  let timer = giveUpAfter(seconds.connect);
  try {
    await once(socket, 'connect');
    if (!pattern) return true;
    clearTimeout(timer);
    timer = giveUpAfter(seconds.read);
    let received = '';
    for await (const text of socket) {
      received += text;
      const match = await search(pattern, received, signal);
      if (match) return match;
    }
    return false;
  } catch (error) {
    if (error instanceof RunbookError) throw error;
    return false;
  } finally {
    clearTimeout(timer);
    socket.destroy();
  }
}
