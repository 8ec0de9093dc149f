// Teardown scopes: what was set up is undone on exit, on error and on SIGINT.
import { messageOf } from '../../data/errors.ts';
import { TeardownError } from '../errors.ts';

type Step = () => unknown;

/** The ways to close the scopes that are open, oldest first. A signal is the whole process's, and so is this. */
const openScopes = new Set<() => Promise<void>>();

/** Runs every step, whatever fails, and then throws all that went wrong. */
export async function runAll(steps: Iterable<Step>, earlier: readonly unknown[] = []): Promise<void> {
  const errors = [...earlier];
  for (const step of steps) {
    try {
      await step();
    } catch (error) {
      errors.push(...(error instanceof TeardownError ? error.errors : [error]));
    }
  }
  if (errors.length > 0) throw errors.length === 1 ? errors[0] : new TeardownError(errors);
}

/** If `work` fails, runs `undo` before passing the error on. */
export async function undoneOnFailure<Result>(work: () => Promise<Result>, undo: Step): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    await runAll([undo], [error]);
    throw error;
  }
}

// It runs once, so that a second Ctrl-C is not held up, and first, so that it can count the other listeners.
function onInterrupt(): void {
  const isAlone = process.listenerCount('SIGINT') === 0;
  void runAll([...openScopes].reverse())
    .catch((error) => process.emitWarning(messageOf(error), 'TeardownError'))
    .finally(() => {
      openScopes.clear();
      process.off('SIGINT', onInterrupt);
      // Listening took away the default action, which is to end the process. With other listeners, it is their choice.
      if (isAlone) process.kill(process.pid, 'SIGINT');
    });
}

/** Gives the function that closes the scope. However often that is called, `tearDown` runs once. */
function openScope(tearDown: () => Promise<void>): () => Promise<void> {
  let closing: Promise<void> | undefined;
  const close = () => {
    closing ??= tearDown().finally(() => {
      openScopes.delete(close);
      if (openScopes.size === 0) process.off('SIGINT', onInterrupt);
    });
    return closing;
  };
  if (openScopes.size === 0) process.prependOnceListener('SIGINT', onInterrupt);
  openScopes.add(close);
  return close;
}

/** Something that a callback or `await using` can set up and undo. */
export abstract class Scoped implements AsyncDisposable {
  #close: (() => Promise<void>) | undefined;
  /** Stops what `use` is setting up, and resolves once nothing more can be created. */
  #stopSetUp: (() => Promise<unknown>) | undefined;

  protected abstract setUp(signal: AbortSignal): Promise<unknown>;

  /** Undoes as much as was set up. */
  protected abstract tearDown(): Promise<void>;

  /** Sets up, runs the callback, and tears down whatever happens. */
  async use<Result>(callback: (scoped: this) => Result | Promise<Result>): Promise<Result> {
    const close = this[Symbol.asyncDispose];
    const stop = new AbortController();
    const settingUp = this.setUp(stop.signal);
    this.#stopSetUp = () => {
      stop.abort();
      return Promise.allSettled([settingUp]);
    };
    const result = await undoneOnFailure(async () => {
      await settingUp;
      stop.signal.throwIfAborted();
      return callback(this);
    }, close);
    await close();
    return result;
  }

  /** `await using` reads this as its scope begins, which is the only sign there is that SIGINT must now tear down. */
  get [Symbol.asyncDispose](): () => Promise<void> {
    this.#close ??= openScope(async () => {
      try {
        await this.#stopSetUp?.();
        await this.tearDown();
      } finally {
        this.#close = undefined;
      }
    });
    return this.#close;
  }
}
