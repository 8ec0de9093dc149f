// Worker threads, for work that could otherwise hold up the event loop. scripts/build.mjs bundles their entry points.
import { once } from 'node:events';
import type { Worker, WorkerOptions } from 'node:worker_threads';
import { unlessAborted } from './cancellation.ts';
import { packageFile } from './files.ts';

type ThreadName = 'search' | 'plugin';

/** Node's usual young generation would let each thread take 48 MB for garbage alone. */
const resourceLimits = { maxYoungGenerationSizeMb: 3 };

export function startThread(name: ThreadName, options: Pick<WorkerOptions, 'workerData' | 'transferList'>): Worker {
  const threads = process.getBuiltinModule('node:worker_threads');
  const file = packageFile('dist', `${name}-thread.cjs`);
  return new threads.Worker(file, { ...options, env: threads.SHARE_ENV, execArgv: [], resourceLimits });
}

/** Starts a thread for the one message that it sends, and ends it. */
export async function answerOfThread<Answer>(name: ThreadName, workerData: unknown, signal: AbortSignal) {
  signal.throwIfAborted();
  const thread = startThread(name, { workerData });
  try {
    const [answer] = await unlessAborted(once(thread, 'message'), signal);
    return answer as Answer;
  } finally {
    await thread.terminate();
  }
}
