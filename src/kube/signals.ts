// Waiting that ends with the signal's own reason.
import { setMaxListeners } from 'node:events';
import { setTimeout } from 'node:timers/promises';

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
  const timer = new AbortController();
  const cleanups = signals.map((signal) => onAbort(signal, () => timer.abort()));
  if (!signals.some((signal) => signal?.aborted)) {
    await setTimeout(milliseconds, undefined, { signal: timer.signal }).catch(() => undefined);
  }
  for (const cleanup of cleanups) cleanup();
  for (const signal of signals) signal?.throwIfAborted();
}
