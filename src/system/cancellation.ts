// Timers and abort signals. A wait that is cancelled throws the signal's own reason.
import { setMaxListeners } from 'node:events';

/** Node fires a timer at once if it is longer than this, which is some 24 days. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const startTimer = (milliseconds: number, action: () => void): NodeJS.Timeout =>
  setTimeout(action, Math.max(0, Math.min(milliseconds, LONGEST_TIMER_MS)));

/** Returns the function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  // Any number of requests may share one signal, and Node warns of more than ten listeners.
  if (signal) setMaxListeners(0, signal);
  signal?.addEventListener('abort', listener, { once: true });
  return () => signal?.removeEventListener('abort', listener);
}

/** Stops waiting for work that others share, and leaves it running. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(stopListening);
    if (signal.aborted) reject(signal.reason);
  });
}

export async function sleep(milliseconds: number, ...signals: (AbortSignal | undefined)[]): Promise<void> {
  for (const signal of signals) signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const timer = startTimer(milliseconds, wake);
    const listeners = signals.map((signal) => onAbort(signal, wake));
    function wake(): void {
      clearTimeout(timer);
      for (const stopListening of listeners) stopListening();
      resolve();
    }
  });
  for (const signal of signals) signal?.throwIfAborted();
}

/** `AbortSignal.any` holds its sources weakly, and a timeout signal that is collected never fires. */
const sourcesOf = new WeakMap<AbortSignal, readonly AbortSignal[]>();

export function eitherSignal(outer: AbortSignal | undefined, inner: AbortSignal | undefined): AbortSignal | undefined {
  if (!outer || !inner || outer === inner) return outer ?? inner;
  const either = AbortSignal.any([outer, inner]);
  sourcesOf.set(either, [outer, inner]);
  return either;
}

interface Cancellable {
  readonly signal: AbortSignal;
  cancel(): void;
}

/**
 * A signal that aborts with `outer`, after `limitMs` unless that is 0, or at `cancel`.
 * Unlike `AbortSignal.any`, it leaves nothing behind on an outer signal that lives for months.
 */
export function withTimeout(outer: AbortSignal | undefined, limitMs: number, timeout: () => Error): Cancellable {
  const controller = new AbortController();
  const stopListening = onAbort(outer, () => controller.abort(outer?.reason));
  if (outer?.aborted) controller.abort(outer.reason);
  const timer = limitMs === 0 ? undefined : startTimer(limitMs, () => controller.abort(timeout()));
  const cancel = (): void => {
    clearTimeout(timer);
    stopListening();
    controller.abort();
  };
  return { signal: controller.signal, cancel };
}

/** A clock in milliseconds that can be made to stand still. */
export class Stopwatch {
  #holds = 0;
  #heldAt = 0;
  #lost = 0;

  now(): number {
    return (this.#holds > 0 ? this.#heldAt : performance.now()) - this.#lost;
  }

  holdDuring<T>(work: Promise<T>): Promise<T> {
    if (this.#holds++ === 0) this.#heldAt = performance.now();
    return work.finally(() => {
      if (--this.#holds === 0) this.#lost += performance.now() - this.#heldAt;
    });
  }
}
