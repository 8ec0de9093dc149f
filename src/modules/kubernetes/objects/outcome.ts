// What is registered of a write: `changed`, `result` and `diff` all come from the object before and after it.

import { sameJson } from '../../../data/json-equality.ts';
import type { JsonObject, Loose } from '../../../data/plain.ts';
import type { ModuleResult } from '../../../engine/module.ts';
import type { KubeObject } from '../../../kube/types.ts';
import { diffObjects, hasChanged } from '../../../resources/apply/diff.ts';
import { hideFields } from '../../../resources/apply/hidden-fields.ts';
import { ObjectFailure } from './failure.ts';
import { type Subject, subjectOf } from './subject.ts';
import { awaitReady, type WaitArgs } from './wait.ts';

export type OutcomeArgs = WaitArgs & { readonly hidden_fields?: readonly string[] };

export interface Written {
  /** Undefined if the object was created, which has no diff. */
  readonly before: JsonObject | undefined;
  readonly after: KubeObject;
  readonly method?: string;
}

/** Waits if the task asks for it. A timeout fails, and keeps the outcome. */
export async function settle({ cluster, kind }: Subject, written: Written, args: OutcomeArgs): Promise<ModuleResult> {
  const { before, after, method } = written;
  const { checkMode, diffMode } = cluster.context;
  const waits = args.wait && !checkMode;
  const waited = waits ? await awaitReady(subjectOf(cluster, kind, after.metadata), after, args) : undefined;
  const last = waited ? (waited.object ?? {}) : after;
  // What controllers do during the wait is no change of ours, and check mode could not foresee it.
  const changed = !before || hasChanged(before, after);
  const outcome = {
    changed,
    result: hideFields(last, args.hidden_fields),
    method,
    duration: waited?.duration,
    diff: before && diffMode ? visibleDiff(before, changed ? last : after, args.hidden_fields) : undefined,
  };
  if (waited?.timeout) throw new ObjectFailure(waited.timeout, outcome);
  return outcome;
}

function visibleDiff(before: JsonObject, after: JsonObject, hidden: readonly string[] = []): Loose {
  if (sameJson(before, after)) return {};
  // A diff holds only some of a list's items, so an index is right only in the whole object.
  return { before: {}, after: {}, ...diffObjects(hideFields(before, hidden), hideFields(after, hidden)) };
}
