// The title and output of a finished task: its counts, and its messages, diffs and failures.

import { basename } from 'node:path';
import { str } from '../../data/python.ts';
import { type Dict, isDict, isList, type Value } from '../../data/value.ts';
import type { Status } from '../../engine/events.ts';
import { formatDiffs } from '../changes.ts';
import { readableYaml } from '../diff.ts';
import { excerpt } from '../problem.ts';
import type { ReporterOptions } from '../reporter.ts';
import {
  failureOf,
  handOffLine,
  isDisplayed,
  isQuotable,
  labelOf,
  STATUS_STYLES,
  type StatusEvent,
  shownResult,
} from '../result.ts';
import { linesOf, oneLine, type Paint, placeOf, widthOf } from '../text.ts';
import { clip, duration, icon, indent, wrap } from './layout.ts';
import type { HostRun, TaskRun } from './task-run.ts';

export interface TaskSummary {
  readonly status: Status;
  /** Empty if the task is not shown. */
  readonly title: string;
  /** Each line ends in a line feed. */
  readonly output: string;
}

/** How the lines below a task's title are laid out. */
interface Page extends ReporterOptions {
  readonly paint: Paint;
  readonly width: number;
  readonly nameHosts: boolean;
}

const WORST_FIRST: readonly Status[] = ['failed', 'changed', 'ok', 'skipped'];
/** Without `-v`, a task lists this many of its changed, and of its failed, items or hosts. */
const MOST_LISTED: Readonly<Partial<Record<Status, number>>> = { changed: 5, failed: 10 };
const NOTABLE_MS = 500;

/** Where a failure's message is only "non-zero return code" or "Assertion failed", these hold the cause. */
const EVIDENCE = ['assertion', 'rc', 'stdout', 'stderr'];
const MOST_EVIDENCE_LINES = 10;

export function summarize(run: TaskRun, page: Page): TaskSummary {
  const events = [...run.hosts.values()].flatMap(eventsOf);
  const status = WORST_FIRST.find((status) => events.some((event) => event.status === status)) ?? 'ok';
  const displayed = events.filter((event) => isDisplayed(event, page));
  if (run.isComplete && displayed.length === 0 && run.included.size === 0) return { status, title: '', output: '' };
  const failures = displayed.filter(({ status }) => status === 'failed').slice(0, MOST_LISTED.failed);
  const places = new Set(failures.map((event) => placeLines(event, page).join('\n')));
  return {
    status,
    title: headingOf(run, status, notesOf(run, events, page.paint), page),
    output: [...listing(displayed, page), ...places].map((line) => `${line}\n`).join(''),
  };
}

/** A long name goes on below itself. The notes stay together, on a line of their own if need be. */
function headingOf({ task }: TaskRun, status: Status, notes: string, { paint, width }: Page): string {
  const room = width + 2;
  const lines = wrap(oneLine(task.name.trim()), room);
  const fits = notes === '' || widthOf(`${lines.at(-1)}  ${notes}`) <= room;
  const name = lines.join('\n');
  return `${status === 'skipped' ? paint('dim', name) : name}${fits ? '  ' : '\n'}${notes}`;
}

/** A loop is shown as its items. Its own result is added if it failed although no item did. */
function eventsOf({ items, result }: HostRun): StatusEvent[] {
  const broke = result?.status === 'failed' && !items.some(({ status }) => status === 'failed');
  return result && (items.length === 0 || broke) ? [...items, result] : items;
}

function notesOf(run: TaskRun, events: readonly StatusEvent[], paint: Paint): string {
  const counts = WORST_FIRST.map((status) => ({
    status,
    count: events.filter((event) => event.status === status).length,
  })).filter(({ count }) => count > 0);
  const counted = events.length > 1 || events[0]?.type === 'item';
  const tally = counts
    .filter(({ status }) => counted || status !== 'ok')
    .map(({ status, count }) =>
      paint(status === 'ok' ? 'dim' : STATUS_STYLES[status], counted ? `${count} ${status}` : status),
    );
  const notes = [
    [...run.hosts.values()].some(({ result }) => result?.ignored) && 'ignored',
    !run.isComplete && 'unfinished',
    run.task.handler && 'handler',
    run.included.size > 0 && clip(oneLine([...run.included].map((target) => basename(target)).join(', ')), 40),
    run.elapsed >= NOTABLE_MS && duration(run.elapsed),
  ].flatMap((note) => (note ? paint('dim', note) : []));
  return [...tally, ...notes].join(paint('dim', ' · '));
}

/** Messages and diffs are always listed. Other items and hosts are, up to a limit, if they changed or failed. */
function listing(events: readonly StatusEvent[], page: Page): string[] {
  const room = { ...MOST_LISTED };
  const lines = events.flatMap((event) => {
    const details = event.type === 'result' && event.silent ? [] : detailsOf(event, page);
    const label = titleOf(event, page.nameHosts);
    if (label === undefined) return details;
    if (page.verbosity === 0 && (details.length === 0 || event.status === 'failed')) {
      const left = room[event.status];
      if (left === undefined) return [];
      room[event.status] = left - 1;
      if (left <= 0) return [];
    }
    const title = `${icon(event.status, page.paint)} ${clip(label, page.width - 2)}`;
    const joined = `${title}  ${details[0]}`;
    const fits = details.length === 1 && widthOf(joined) <= page.width;
    return fits ? [joined] : [title, ...indent(details)];
  });
  const unlisted = Object.entries(room).filter(([, left]) => left < 0);
  return [
    ...lines,
    ...unlisted.map(([status, left]) => page.paint('dim', `… and ${-left} more ${status}; -v lists all`)),
  ];
}

function titleOf(event: StatusEvent, nameHosts: boolean): string | undefined {
  const { host, delegate = host } = event;
  const parts = [
    ...(nameHosts ? [delegate === host ? host : `${host} → ${delegate}`] : []),
    ...(event.type === 'item' ? [labelOf(event)] : []),
  ];
  return parts.length > 0 ? oneLine(parts.join(': ')) : undefined;
}

function detailsOf(event: StatusEvent, page: Page): string[] {
  const diff = formatDiffs(event, page.paint);
  // A result is masked when it is first read, which takes time.
  if (page.verbosity === 0 && !event.show && event.status !== 'failed') return diff;
  const note = event.handedOver && page.verbosity > 0 ? [page.paint('dim', handOffLine(event.handedOver))] : [];
  return [...note, ...resultLines(event, diff, page)];
}

function resultLines(event: StatusEvent, diff: string[], page: Page): string[] {
  const result = shownResult(event, page.verbosity);
  if (event.status === 'failed') {
    return [
      ...diff,
      ...causeOf(event, page),
      ...(page.verbosity > 0 ? dimmed(result, page) : evidenceOf(result, page)),
    ];
  }
  if (event.show && event.status !== 'skipped') {
    return [...diff, ...textOf(result.has('msg') ? (result.get('msg') ?? null) : result, page.width)];
  }
  return page.verbosity > 0 ? [...diff, ...dimmed(result, page)] : diff;
}

/** Kept apart from the details, since the failures of a loop or of several hosts share one place. */
function placeLines(event: StatusEvent, { paint, cwd, width }: Page): string[] {
  const { origin = event.task.origin, hint } = failureOf(event);
  return [
    `${paint('dim', 'at')} ${placeOf(origin, cwd)}`,
    ...(isQuotable(event) ? excerpt(origin, 'red', paint, width - 12) : []),
    ...(hint ? textOf(`hint: ${hint}`, width).map((line) => paint('cyan', line)) : []),
  ];
}

const causeOf = (event: StatusEvent, { paint, width }: Page): string[] =>
  textOf(failureOf(event).message, width).map((line) => paint('red', line));

function evidenceOf(result: Dict, { paint }: Page): string[] {
  return EVIDENCE.flatMap((key) => {
    const text = str(result.get(key) ?? '');
    if (text.trim() === '') return [];
    const lines = linesOf(text);
    if (lines.length === 1) return `${paint('dim', `${key}:`)} ${lines[0]}`;
    const cut = lines.length > MOST_EVIDENCE_LINES ? ` (the last ${MOST_EVIDENCE_LINES} of ${lines.length} lines)` : '';
    return [paint('dim', `${key}${cut}:`), ...indent(lines.slice(-MOST_EVIDENCE_LINES))];
  });
}

const dimmed = (result: Dict, { paint, width }: Page): string[] =>
  result.size === 0 ? [] : textOf(result, width).map((line) => paint('dim', line));

function textOf(value: Value, width: number): string[] {
  if (isDict(value) || isList(value)) return linesOf(readableYaml(value));
  return linesOf(str(value)).flatMap((line) => wrap(line, width));
}
