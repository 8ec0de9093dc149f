import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';

export const CANCELLED = 130;

/** A note for the person at the terminal, apart from the output. */
export const say = (message: string): void => void process.stderr.write(`${message}\n`);

export function wantsColor(
  stream: NodeJS.WriteStream,
  config: { noColor?: boolean; forceColor?: boolean } = {},
): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR || config.noColor) return false;
  return Boolean(config.forceColor || (FORCE_COLOR && FORCE_COLOR !== '0') || (stream.isTTY && TERM !== 'dumb'));
}

export async function ask(question: string, echo: boolean, signal?: AbortSignal): Promise<string> {
  const { stdin, stderr } = process;
  const output = echo ? stderr : new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({ input: stdin, output, terminal: stdin.isTTY });
  // While it asks, readline has the keyboard, and Ctrl-C is no signal.
  terminal.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
  const closed = new Promise<string>((resolve) => terminal.on('close', () => resolve('')));
  if (!echo) stderr.write(question);
  try {
    return await Promise.race([terminal.question(question, signal ? { signal } : {}), closed]);
  } finally {
    terminal.close();
    if (!echo) stderr.write('\n');
  }
}

/** The first Ctrl-C or SIGTERM cancels the work. A second one does not wait for it. */
function cancelOnSignal(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => (controller.signal.aborted ? process.exit(CANCELLED) : controller.abort()));
  }
  return controller.signal;
}

/** Gives the status of `command`, or `cancelled` if a signal came before it ended. */
export async function cancellable<Status>(
  cancelled: Status,
  command: (signal: AbortSignal) => Promise<Status>,
): Promise<Status> {
  const signal = cancelOnSignal();
  try {
    const status = await command(signal);
    // A signal that came while the last step blocked is handled in the next whole turn of the event loop.
    await setImmediate();
    await setImmediate();
    return signal.aborted ? cancelled : status;
  } catch (error) {
    if (signal.aborted) return cancelled;
    throw error;
  }
}
