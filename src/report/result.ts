// Which parts of a result are shown, and in which colour, by the rules of Ansible's default output.

import { type Problem, RunbookError } from '../data/errors.ts';
import { dumpJson } from '../data/json.ts';
import { str } from '../data/python.ts';
import type { Dict, Key, Value } from '../data/value.ts';
import type { HostRecap, ItemEvent, ResultEvent, Status, TaskInfo } from '../engine/events.ts';
import type { ReporterOptions } from './reporter.ts';
import { oneLine, printable, type Style } from './text.ts';

export const STATUS_STYLES: Readonly<Record<Status, Style>> = {
  ok: 'green',
  changed: 'yellow',
  skipped: 'cyan',
  failed: 'red',
};

export const RECAP_COUNTS: readonly (readonly [keyof HostRecap, Style])[] = [
  ['ok', 'green'],
  ['changed', 'yellow'],
  ['unreachable', 'red'],
  ['failed', 'red'],
  ['skipped', 'cyan'],
  ['rescued', 'green'],
  ['ignored', 'magenta'],
];

export const statusOfHost = ({ failed, unreachable, changed }: Readonly<HostRecap>): Status =>
  failed + unreachable > 0 ? 'failed' : changed > 0 ? 'changed' : 'ok';

/** An event that has a status and a result. */
export type StatusEvent = ItemEvent | ResultEvent;

/** A task may have changed something before it failed. */
export const isChange = ({ status, changes, result }: StatusEvent): boolean =>
  status === 'changed' || (status === 'failed' && (changes.length > 0 || result.get('changed') === true));

const NEVER_SHOWN: readonly Key[] = ['failed', 'skipped', 'exception', 'warnings', 'deprecations'];
const SHOWN_AT_THREE: readonly Key[] = ['invocation', 'diff'];
const HIDDEN_BY_DEBUG: readonly Key[] = [
  'changed',
  'invocation',
  'skip_reason',
  'ansible_loop_var',
  'ansible_index_var',
  'ansible_loop',
];

export const isDebug = ({ action }: TaskInfo): boolean => /^(ansible\.(builtin|legacy)\.)?debug$/.test(action);

export function shownResult({ task, result }: StatusEvent, verbosity: number): Dict {
  const debug = isDebug(task);
  const isShown = (key: Key): boolean => {
    if (debug && result.has('msg')) return key === 'msg';
    if (debug && HIDDEN_BY_DEBUG.includes(key)) return false;
    return !NEVER_SHOWN.includes(key) && (verbosity >= 3 || !SHOWN_AT_THREE.includes(key));
  };
  return new Map([...result].filter(([key]) => isShown(key)));
}

/** A result that is too long to print must not end the run. */
export function resultJson(value: Value, indented: boolean): string {
  try {
    return printable(dumpJson(value, { sortKeys: true, ensureAscii: false, indent: indented ? 4 : undefined }));
  } catch (error) {
    if (error instanceof RunbookError && error.code === 'limit') return `(not shown: ${error.message})`;
    throw error;
  }
}

/** False for what `display_ok_hosts` and `display_skipped_hosts` leave out. */
export const isDisplayed = ({ status }: StatusEvent, options: ReporterOptions): boolean =>
  (status !== 'ok' || options.displayOkHosts) && (status !== 'skipped' || options.displaySkippedHosts);

/** The cause and place of a failure. */
export function failureOf({ task, result, problem, reads }: StatusEvent): Problem {
  const origin = problem?.origin ?? task.origin;
  const cause = problem?.message ?? str(result.get('msg') ?? 'the task failed');
  const message = [cause, ...Array.from(reads ?? [], ([path, value]) => `${path} = ${value}`)].join('\n');
  return { code: problem?.code ?? 'failed', message, origin, hint: problem?.hint };
}

/** Secrets are masked in a problem's source line but not in the task's, so only the former may be quoted. */
export const isQuotable = ({ problem }: StatusEvent): boolean => problem?.origin !== undefined;

export const labelOf = (event: ItemEvent): string =>
  event.label === null && event.result.has('censored') ? '(censored due to no_log)' : str(event.label);

export const handOffLine = (cause: string): string => `handed to Ansible: ${oneLine(cause)}`;
