// A finished task: one line, and below it whatever deserves more.
import { basename } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Status } from '../../engine/events.ts';
import type { ReporterOptions } from '../reporter.ts';
import { isDisplayed, labelOf, type Outcome } from '../result.ts';
import { STATUS_STYLES } from '../status.ts';
import { oneLine, type Paint } from '../text.ts';
import { detailsOf, type Page, placeLines } from './details.ts';
import { clip, duration, icon, indent } from './layout.ts';
import type { HostRun, TaskRun } from './task-run.ts';

interface Settings extends ReporterOptions {
  readonly paint: Paint;
  readonly columns: number;
  readonly nameHosts: boolean;
}

const WORST_FIRST: readonly Status[] = ['failed', 'changed', 'ok', 'skipped'];
/** Without `-v`, a task lists this many of its changed, and of its failed, items or hosts. */
const MOST_LISTED: Readonly<Partial<Record<Status, number>>> = { changed: 5, failed: 10 };
const NOTABLE_MS = 500;

export function finishedLines(run: TaskRun, settings: Settings): string[] {
  const outcomes = [...run.hosts.values()].flatMap(outcomesOf);
  const displayed = outcomes.filter((event) => isDisplayed(event, settings));
  if (run.isComplete && displayed.length === 0 && run.included.size === 0) return [];
  const page = { ...settings, width: Math.max(30, settings.columns - 2 * run.level - 4) };
  const failures = displayed.filter(({ status }) => status === 'failed').slice(0, MOST_LISTED.failed);
  const places = new Set(failures.map((event) => placeLines(event, page).join('\n')));
  const body = [...listing(displayed, page, settings.nameHosts), ...[...places].flatMap((text) => text.split('\n'))];
  return indent([headline(run, outcomes, settings.paint), ...indent(body)], run.level);
}

/** A loop's items speak for it, unless the loop itself broke. */
function outcomesOf({ items, result }: HostRun): Outcome[] {
  const broke = result?.status === 'failed' && !items.some(({ status }) => status === 'failed');
  return result && (items.length === 0 || broke) ? [...items, result] : items;
}

function headline(run: TaskRun, outcomes: readonly Outcome[], paint: Paint): string {
  const counts = WORST_FIRST.map((status) => ({
    status,
    count: outcomes.filter((event) => event.status === status).length,
  })).filter(({ count }) => count > 0);
  const worst = counts[0]?.status ?? 'ok';
  const counted = outcomes.length > 1 || outcomes[0]?.type === 'item';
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
  const name = oneLine(run.task.name.trim());
  const title = `${run.isComplete ? icon(worst, paint) : paint('dim', '…')} ${worst === 'skipped' ? paint('dim', name) : name}`;
  return `${title}  ${[...tally, ...notes].join(paint('dim', ' · '))}`.trimEnd();
}

/** Messages and diffs are always listed. Other items and hosts are, up to a limit, if they changed or failed. */
function listing(outcomes: readonly Outcome[], page: Page, nameHosts: boolean): string[] {
  const room = { ...MOST_LISTED };
  const lines = outcomes.flatMap((event) => {
    const details = event.type === 'result' && event.silent ? [] : detailsOf(event, page);
    const label = titleOf(event, nameHosts);
    if (label === undefined) return details;
    if (page.verbosity === 0 && (details.length === 0 || event.status === 'failed')) {
      const left = room[event.status];
      if (left === undefined) return [];
      room[event.status] = left - 1;
      if (left <= 0) return [];
    }
    const title = `${icon(event.status, page.paint)} ${clip(label, page.width - 2)}`;
    const joined = `${title}  ${details[0]}`;
    const fits = details.length === 1 && stripVTControlCharacters(joined).length <= page.width;
    return fits ? [joined] : [title, ...indent(details)];
  });
  const unlisted = Object.entries(room).filter(([, left]) => left < 0);
  return [
    ...lines,
    ...unlisted.map(([status, left]) => page.paint('dim', `… and ${-left} more ${status}; -v lists all`)),
  ];
}

function titleOf(event: Outcome, nameHosts: boolean): string | undefined {
  const { host, delegate = host } = event;
  const parts = [
    ...(nameHosts ? [delegate === host ? host : `${host} → ${delegate}`] : []),
    ...(event.type === 'item' ? [labelOf(event)] : []),
  ];
  return parts.length > 0 ? oneLine(parts.join(': ')) : undefined;
}
