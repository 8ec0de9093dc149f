import { eitherSignal } from '../system/cancellation.ts';
import type { ClientScope } from './types.ts';

/** An inner scope cannot lift a dry run, so nothing below a previewed task can write. */
export const joinScopes = (outer: ClientScope, inner: ClientScope): ClientScope => ({
  signal: eitherSignal(outer.signal, inner.signal),
  dryRun: outer.dryRun || inner.dryRun,
  strict: inner.strict ?? outer.strict,
  onWarning: inner.onWarning ?? outer.onWarning,
  observers: [...(outer.observers ?? []), ...(inner.observers ?? [])],
});
