import type { Problem, Severity } from '../data/errors.ts';
import type { Origin } from '../data/origin.ts';
import { linesOf, type Paint, painter, placeOf, printable, type Style, widthOf } from './text.ts';

interface ProblemOptions {
  readonly color: boolean;
  readonly cwd: string;
  /** False leaves out the source line. */
  readonly source?: boolean;
}

/** With the gutter, this much of a source line fits in 80 columns. */
const WINDOW = 68;
const STYLES: Readonly<Record<Severity, Style>> = { error: 'red', warning: 'magenta' };

/** The place, the message, the source line with a caret, and the hint. There is no final line feed. */
export function formatProblem(
  { message, origin, hint }: Problem,
  severity: Severity,
  { color, cwd, source = true }: ProblemOptions,
): string {
  const paint = painter(color);
  const place = origin ? `${paint('bold', `${placeOf(origin, cwd)}:`)} ` : '';
  return [
    `${place}${paint(STYLES[severity], `${severity}:`)} ${linesOf(message).join('\n  ')}`,
    ...(origin && source ? excerpt(origin, STYLES[severity], paint) : []),
    ...(hint ? [`  ${paint('cyan', 'hint:')} ${linesOf(hint).join('\n        ')}`] : []),
  ].join('\n');
}

/** The source line and a caret under it. A long line is cut down to the part around the caret. */
export function excerpt({ line, lineText, column }: Origin, style: Style, paint: Paint, window = WINDOW): string[] {
  if (lineText === '') return [];
  const start = Math.max(0, Math.min(column - 1 - Math.floor(window / 2), lineText.length - window));
  const end = start + window;
  const shown = (from: number, to: number) => printable(lineText.slice(from, to)).replaceAll('\t', ' ');
  const before = (start > 0 ? '…' : '') + shown(start, column - 1);
  const after = shown(column - 1, end) + (end < lineText.length ? '…' : '');
  const gutter = (label: string) => paint('dim', `  ${label.padStart(String(line).length)} |`);
  return [
    `${gutter(String(line))} ${before}${after}`,
    `${gutter('')} ${' '.repeat(widthOf(before))}${paint(style, '^')}`,
  ];
}
