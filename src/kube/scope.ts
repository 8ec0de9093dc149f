import type { ClientScope } from './types.ts';

/** `AbortSignal.any` holds its sources weakly, and a timeout signal that is collected never fires. */
const sourcesOf = new WeakMap<AbortSignal, readonly AbortSignal[]>();

function eitherSignal(outer: AbortSignal | undefined, inner: AbortSignal | undefined): AbortSignal | undefined {
  if (!outer || !inner || outer === inner) return outer ?? inner;
  const either = AbortSignal.any([outer, inner]);
  sourcesOf.set(either, [outer, inner]);
  return either;
}

/** An inner scope cannot lift a dry run, so nothing below a previewed task can write. */
export const joinScopes = (outer: ClientScope, inner: ClientScope): ClientScope => ({
  signal: eitherSignal(outer.signal, inner.signal),
  dryRun: outer.dryRun || inner.dryRun,
  strict: inner.strict ?? outer.strict,
  onWarning: inner.onWarning ?? outer.onWarning,
  observers: [...(outer.observers ?? []), ...(inner.observers ?? [])],
});
