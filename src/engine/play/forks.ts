// One task on many hosts: side by side, and reported in inventory order.

import type { Listener, RunEvent } from '../events.ts';
import type { Host, Run } from '../run.ts';

/**
 * Does `work` for up to `forks` hosts at once. Only the earliest unfinished host's events go out as they happen;
 * the others' wait, and `finish` is called in order too.
 */
export async function forEachHost<Result>(
  hosts: readonly Host[],
  forks: number,
  run: Run,
  work: (host: Host, emit: Listener) => Promise<Result>,
  finish: (result: Result) => void | Promise<void>,
): Promise<void> {
  const [only] = hosts;
  if (only && hosts.length === 1) return finish(await work(only, run.emit));

  let free = Math.max(forks, 1);
  const waiting: (() => void)[] = [];
  let current = 0;
  let isAbandoned = false;
  const started = hosts.map((host, index) => {
    const buffered: RunEvent[] = [];
    const emit: Listener = (event) => (index === current ? run.emit(event) : buffered.push(event));
    const start = async (): Promise<{ result: Result } | undefined> => {
      if (free > 0) free -= 1;
      else await new Promise<void>((resolve) => waiting.push(resolve));
      try {
        return isAbandoned ? undefined : { result: await work(host, emit) };
      } finally {
        waiting.shift()?.();
      }
    };
    return { buffered, done: start() };
  });
  const settled = Promise.allSettled(started.map(({ done }) => done));
  try {
    for (const [index, { buffered, done }] of started.entries()) {
      current = index;
      for (const event of buffered.splice(0)) run.emit(event);
      const finished = await done;
      if (finished) await finish(finished.result);
    }
  } finally {
    isAbandoned = true;
    await settled;
  }
}
