import { LONGEST_TIMER_MS } from '../../data/timers.ts';
import { onAbort } from '../../kube/signals.ts';

export const after = (milliseconds: number, action: () => void): NodeJS.Timeout =>
  setTimeout(action, Math.min(milliseconds, LONGEST_TIMER_MS));

interface Lifetime {
  readonly signal: AbortSignal;
  end(): void;
}

/**
 * A signal that aborts with `outer`, after `limitMs` unless that is 0, or at `end`.
 * Unlike `AbortSignal.any`, it leaves nothing behind on an outer signal that lives for months.
 */
export function lifetime(outer: AbortSignal | undefined, limitMs: number, timeout: () => Error): Lifetime {
  const controller = new AbortController();
  const stopListening = onAbort(outer, () => controller.abort(outer?.reason));
  if (outer?.aborted) controller.abort(outer.reason);
  const timer = limitMs === 0 ? undefined : after(limitMs, () => controller.abort(timeout()));
  const end = (): void => {
    clearTimeout(timer);
    stopListening();
    controller.abort();
  };
  return { signal: controller.signal, end };
}
