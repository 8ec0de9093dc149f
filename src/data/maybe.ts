// Most templates never wait, so evaluation stays synchronous until something returns a promise.
import { isPromise } from 'node:util/types';

export type MaybePromise<T> = T | Promise<T>;

export const isPending = <T>(value: MaybePromise<T>): value is Promise<T> =>
  typeof value === 'object' && value !== null && 'then' in value && isPromise(value);

export function chain<T, U>(value: MaybePromise<T>, next: (value: T) => MaybePromise<U>): MaybePromise<U> {
  return isPending(value) ? value.then(next) : next(value);
}

/** Maps one item at a time, so that side effects keep their order. */
export function mapInOrder<T, U>(
  items: readonly T[],
  step: (item: T, index: number) => MaybePromise<U>,
): MaybePromise<U[]> {
  const results: U[] = [];
  const finish = async (pending: Promise<U>): Promise<U[]> => {
    results.push(await pending);
    for (let at = results.length; at < items.length; at += 1) {
      const result = step(items[at] as T, at);
      results.push(isPending(result) ? await result : result);
    }
    return results;
  };
  for (let at = 0; at < items.length; at += 1) {
    const result = step(items[at] as T, at);
    if (isPending(result)) return finish(result);
    results.push(result);
  }
  return results;
}

/** The same for steps whose results are not wanted, and so are not kept. */
export function eachInOrder<T>(items: readonly T[], step: (item: T, index: number) => unknown): MaybePromise<void> {
  const finish = async (pending: Promise<unknown>, next: number): Promise<void> => {
    await pending;
    for (let at = next; at < items.length; at += 1) {
      const result = step(items[at] as T, at);
      if (isPending(result)) await result;
    }
  };
  for (let at = 0; at < items.length; at += 1) {
    const result = step(items[at] as T, at);
    if (isPending(result)) return finish(result, at + 1);
  }
}

/** `try` and `catch` for a step that may or may not wait. */
export function attempt<T>(step: () => MaybePromise<T>, recover: (error: unknown) => MaybePromise<T>): MaybePromise<T> {
  try {
    const result = step();
    return isPending(result) ? result.catch(recover) : result;
  } catch (error) {
    return recover(error);
  }
}
