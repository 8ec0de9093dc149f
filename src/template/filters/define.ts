import type { MaybePromise } from '../../data/maybe.ts';
import type { Value } from '../../data/value.ts';
import type { Call, Extension, Filter, Test } from '../api.ts';
import { type Bound, bindArguments, type Reader, type Signature } from '../python/arguments.ts';

export type FilterTable = Readonly<Record<string, Filter>>;
export type TestTable = Readonly<Record<string, Test>>;

export const asIs: Reader<Value> = (value) => value;

/** Declares a filter or a test: how its input is read, its parameters, and what it does. */
export function define<Input, S extends Signature, Result extends Value>(
  read: Reader<Input>,
  signature: S,
  run: (input: Input, args: Bound<S>, call: Call) => MaybePromise<Result>,
): Extension<Result> {
  return {
    run: (input, call) => run(read(input, 'the input'), bindArguments(signature, call.args, call.keywords), call),
  };
}

/** Marks a filter or test that takes lazy dicts as they are. */
export const lazy = <Result>(extension: Extension<Result>): Extension<Result> => ({ ...extension, acceptsLazy: true });

/** Marks a filter or test that takes undefined values too. */
export const acceptsUndefined = <Result>(extension: Extension<Result>): Extension<Result> => ({
  ...lazy(extension),
  acceptsUndefined: true,
});
