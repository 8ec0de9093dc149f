// The one wait that all others are made of.

import { RunbookError } from '../../data/errors.ts';
import type { KubeClient, KubeObject } from '../../kube/types.ts';
import { startTimer } from '../../system/cancellation.ts';
import { WaitTimeoutError, withDetails } from '../errors.ts';
import { diagnose, summarize } from './diagnosis.ts';
import { describeSelection, type Selection, snapshots } from './selection.ts';

export interface WaitOptions {
  /** In seconds. With 0, the wait looks once. */
  readonly timeout?: number | undefined;
  /** Seconds between reads, used only without the right to watch. */
  readonly pollSeconds?: number | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Told what the wait is waiting for, each time that changes. */
  readonly onProgress?: ((message: string) => void) | undefined;
}

export interface Wait extends WaitOptions {
  /** Ends the sentence "Waiting for Deployment shop/web ...", as `to be ready` does. */
  readonly goal: string;
  /** Asked first and after each change. It may throw to end the wait. */
  until(objects: readonly KubeObject[]): boolean;
  /** Picks the objects that hold the wait up, for messages. The default is all of them. */
  isPending?(object: KubeObject): boolean;
  /** Adds to what a timeout says of an object. */
  explain?(object: KubeObject, client: KubeClient): readonly string[] | Promise<readonly string[]>;
}

export const DEFAULT_TIMEOUT = 240;
const DEFAULT_POLL_SECONDS = 2;
/** However short the timeout, the first reading gets this long to arrive. */
const FIRST_READING_MS = 10_000;
const LAST_READING_MS = 5000;

/** Gives the objects that satisfied `until`, or throws a `WaitTimeoutError`. */
export async function waitUntil(client: KubeClient, selection: Selection, wait: Wait): Promise<KubeObject[]> {
  const { timeout = DEFAULT_TIMEOUT, pollSeconds = DEFAULT_POLL_SECONDS } = wait;
  const caller = client.with({ signal: wait.signal });
  const subject = `${describeSelection(selection)} ${wait.goal}`;
  const deadline = performance.now() + timeout * 1000;
  const expiry = new AbortController();
  const expireIn = (ms: number) => startTimer(ms, () => expiry.abort());
  const pendingOf = (objects: KubeObject[]) => objects.filter((object) => wait.isPending?.(object) ?? true);
  const report = withoutRepeats(wait.onProgress);

  let timer = expireIn(Math.max(timeout * 1000, FIRST_READING_MS));
  let seen: KubeObject[] | undefined;
  try {
    for await (const objects of snapshots(caller.with({ signal: expiry.signal }), selection, pollSeconds)) {
      if (wait.until(objects)) return objects;
      if (!seen) {
        clearTimeout(timer);
        timer = expireIn(deadline - performance.now());
      }
      seen = objects;
      report?.(`Waiting for ${subject}: ${summarize(pendingOf(objects), objects.length)}`);
    }
  } catch (error) {
    if (!expiry.signal.aborted && !caller.scope.signal?.aborted) throw error;
  } finally {
    clearTimeout(timer);
  }
  const last = seen && timeout > 0 ? await lastReading(caller, selection) : undefined;
  caller.scope.signal?.throwIfAborted();
  if (last && wait.until(last)) return last;
  seen = last ?? seen;
  const details = seen ? await diagnose(caller, pendingOf(seen), wait.explain) : ['The server did not answer.'];
  if (seen?.length === 0) details.push(selection.name ? 'It does not exist.' : 'Nothing matches.');
  const headline = `Timed out after ${Number(timeout.toFixed(1))} s waiting for ${subject}`;
  throw new WaitTimeoutError(withDetails(headline, details), seen ?? []);
}

/** The watch may have died unnoticed. Undefined if the server does not answer in time. */
async function lastReading(client: KubeClient, selection: Selection): Promise<KubeObject[] | undefined> {
  const signal = AbortSignal.timeout(LAST_READING_MS);
  try {
    for await (const objects of snapshots(client.with({ signal }), selection, DEFAULT_POLL_SECONDS)) return objects;
  } catch (error) {
    if (!(error instanceof RunbookError) && !signal.aborted && !client.scope.signal?.aborted) throw error;
  }
  return undefined;
}

function withoutRepeats(report: WaitOptions['onProgress']): WaitOptions['onProgress'] {
  if (!report) return undefined;
  let last: string | undefined;
  return (message) => {
    if (message !== last) report(message);
    last = message;
  };
}
