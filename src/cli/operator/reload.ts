// `--reload`: waiting for an edit, and taking it whole or not at all.
import { relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { problemError, RunbookError } from '../../data/errors.ts';
import type { WatchedKind } from '../../operator/config/kinds.ts';
import type { Snapshot } from '../../operator/config/snapshot.ts';
import { describeKind } from '../../operator/config/watches.ts';
import { errorFields, type Log } from '../../operator/log.ts';
import type { Operator } from '../../operator/operator.ts';
import type { Runner } from '../../runner/runner.ts';
import { sleep } from '../../system/cancellation.ts';

/** Files are looked at this often. An edit is taken when two looks agree, so that all files of a checkout come together. */
const POLL_MS = 300;
const MOST_FILES = 10;

/** One state of the project's files, loaded. */
export interface Version {
  readonly runner: Runner;
  readonly operator: Operator;
  /** Only under `--reload`. */
  readonly snapshot: Snapshot | undefined;
}

interface Options {
  readonly log: Log;
  readonly signal: AbortSignal;
  newSnapshot(): Snapshot;
  load(snapshot: Snapshot, running: Operator): Promise<Version>;
}

/** The next version that loads. Undefined if the signal comes first, or nothing is to be reloaded. */
export async function nextVersion(
  { runner, operator, snapshot }: Version,
  options: Options,
): Promise<Version | undefined> {
  const { log, signal } = options;
  let refused: ReadonlyMap<string, string> = new Map();
  while (snapshot && !signal.aborted) {
    try {
      refused = await settledEdits(snapshot, refused, signal);
      const files = [...refused.keys()].slice(0, MOST_FILES).map((path) => relative(runner.project.cwd, path));
      const next = await options.load(options.newSnapshot(), operator);
      log.write('info', 'reloading', { files });
      return next;
    } catch (error) {
      const at = error instanceof RunbookError ? error.origin?.toString() : undefined;
      if (!signal.aborted)
        log.write('error', 'the edit is not taken; the last sound version runs on', { ...errorFields(error), at });
    }
  }
  return undefined;
}

async function settledEdits(snapshot: Snapshot, refused: ReadonlyMap<string, string>, signal: AbortSignal) {
  for (let before = refused; ; ) {
    await sleep(POLL_MS, signal);
    const edits = snapshot.edits();
    if (!isDeepStrictEqual(edits, refused) && isDeepStrictEqual(edits, before)) return edits;
    before = edits;
  }
}

/** A kind whose playbook was faulty already does not hold up the edits of others. */
export function requireNoNewFault(kinds: readonly WatchedKind[], running: readonly WatchedKind[]): void {
  for (const kind of kinds) {
    const old = running.find((each) => describeKind(each) === describeKind(kind));
    for (const part of ['reconcile', 'finalize'] as const) {
      const fault = kind[part]?.fault;
      if (fault && !old?.[part]?.fault) throw problemError(fault);
    }
  }
}
