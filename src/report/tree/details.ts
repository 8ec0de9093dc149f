// What is worth reading about one result: its message, its diff, or why it failed.
import { str } from '../../data/python.ts';
import { type Dict, isDict, isList, type Value } from '../../data/value.ts';
import { formatDiff } from '../diff.ts';
import { excerpt } from '../problem.ts';
import { failureOf, isQuotable, type Outcome, shownResult } from '../result.ts';
import { linesOf, type Paint, placeOf } from '../text.ts';
import { readableYaml } from '../yaml.ts';
import { indent, wrap } from './layout.ts';

export interface Page {
  readonly paint: Paint;
  readonly width: number;
  readonly verbosity: number;
  readonly cwd: string;
}

/** Where a failure's message is only "non-zero return code" or "Assertion failed", these hold the cause. */
const EVIDENCE = ['assertion', 'rc', 'stdout', 'stderr'];
const MOST_EVIDENCE_LINES = 10;

export function detailsOf(event: Outcome, page: Page): string[] {
  const diff = event.status === 'changed' && event.diff ? formatDiff(event.diff, page.paint) : [];
  // Reading a result has it masked, which takes time.
  if (page.verbosity === 0 && !event.show && event.status !== 'failed') return diff;
  const result = shownResult(event, page.verbosity);
  if (event.status === 'failed') {
    return [...causeOf(event, page), ...(page.verbosity > 0 ? dimmed(result, page) : evidenceOf(result, page))];
  }
  if (event.show && event.status !== 'skipped') {
    return [...diff, ...textOf(result.has('msg') ? (result.get('msg') ?? null) : result, page.width)];
  }
  return page.verbosity > 0 ? [...diff, ...dimmed(result, page)] : diff;
}

/** Kept apart from the details, since the failures of a loop or of several hosts share one place. */
export function placeLines(event: Outcome, { paint, cwd, width }: Page): string[] {
  const { origin = event.task.origin, hint } = failureOf(event);
  return [
    `${paint('dim', 'at')} ${placeOf(origin, cwd)}`,
    ...(isQuotable(event) ? excerpt(origin, 'red', paint, width - 12) : []),
    ...(hint ? textOf(`hint: ${hint}`, width).map((line) => paint('cyan', line)) : []),
  ];
}

const causeOf = (event: Outcome, { paint, width }: Page): string[] =>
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
