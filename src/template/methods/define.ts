import type { MaybePromise } from '../../data/maybe.ts';
import type { List, Value } from '../../data/value.ts';
import type { Keywords } from '../contracts.ts';
import { type Bound, bindArguments, type Signature } from '../python/arguments.ts';

export type Method<Self> = (self: Self, args: List, keywords: Keywords) => MaybePromise<Value>;
export type Methods<Self> = Readonly<Record<string, Method<Self>>>;

export const method =
  <Self, S extends Signature>(signature: S, run: (self: Self, args: Bound<S>) => MaybePromise<Value>): Method<Self> =>
  (self, args, keywords) =>
    run(self, bindArguments(signature, args, keywords));
