// `--reload`: waiting for an edit, and taking it whole or not at all.
import { relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Problem, problemError, RunbookError } from '../../data/errors.ts';
import { Origin } from '../../data/origin.ts';
import { readYamlDocuments } from '../../data/yaml/read.ts';
import type { Snapshot } from '../../operator/config/snapshot.ts';
import { describeKind } from '../../operator/config/watches.ts';
import { errorFields, type Log } from '../../operator/log.ts';
import type { Operator } from '../../operator/operator.ts';
import type { Runner } from '../../runner/runner.ts';
import { sleep } from '../../system/cancellation.ts';
import { inspectTemplate } from '../../template/inspect.ts';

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
  load(snapshot: Snapshot, running: Version): Promise<Version>;
}

/** The next version that loads. Undefined if the signal comes first, or nothing is to be reloaded. */
export async function nextVersion(running: Version, options: Options): Promise<Version | undefined> {
  const { runner, snapshot } = running;
  const { log, signal } = options;
  let refused: ReadonlyMap<string, string> = new Map();
  while (snapshot && !signal.aborted) {
    try {
      refused = await settledEdits(snapshot, refused, signal);
      const files = [...refused.keys()].slice(0, MOST_FILES).map((path) => relative(runner.project.cwd, path));
      const next = await options.load(options.newSnapshot(), running);
      log.write('info', 'reloading', { files });
      return next;
    } catch (error) {
      const at = error instanceof RunbookError ? error.origin?.toString() : undefined;
      if (!signal.aborted)
        log.write('error', 'cannot load the edit; the previous version keeps running', { ...errorFields(error), at });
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

/** Throws the first fault that an edit has brought. One that the running version has too does not hold up other edits. */
export function requireNoNewFault(next: Version, running: Version): void {
  for (const kind of next.operator.kinds) {
    const old = running.operator.kinds.find((each) => describeKind(each) === describeKind(kind));
    for (const part of ['reconcile', 'finalize'] as const) {
      const fault = kind[part]?.fault;
      if (fault && !old?.[part]?.fault) throw problemError(fault);
    }
  }
  for (const path of running.snapshot?.edits().keys() ?? []) {
    const fault = syntaxFault(path, next);
    if (fault && !syntaxFault(path, running)) throw problemError(fault);
  }
}

/** Start-up does not parse these, since only a task knows whether they are used. */
const TEMPLATE = /\.(j2|jinja2?)$/;
const TASKS_OR_VARIABLES = /(^|\/)(tasks|handlers|defaults|vars|(group|host)_vars)\/.*\.ya?ml$/;

function syntaxFault(path: string, { runner, snapshot }: Version): Problem | undefined {
  const { cwd, files } = runner.project;
  if (!snapshot?.holds(path)) return undefined;
  try {
    if (TASKS_OR_VARIABLES.test(relative(cwd, path))) readYamlDocuments(files.readSource(path));
    if (!TEMPLATE.test(path)) return undefined;
    const source = files.readSource(path);
    const { error } = inspectTemplate(source.text, {});
    return error && { ...error, code: 'template-syntax', origin: new Origin(source, error.offset) };
  } catch (error) {
    if (error instanceof RunbookError) return error;
    throw error;
  }
}
