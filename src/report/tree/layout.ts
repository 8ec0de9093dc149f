import type { Status } from '../../engine/events.ts';
import { STATUS_STYLES } from '../result.ts';
import { type Paint, widthOf } from '../text.ts';

const ICONS: Readonly<Record<Status, string>> = { ok: '✔', changed: '●', skipped: '○', failed: '✖' };

export const icon = (status: Status, paint: Paint): string => paint(STATUS_STYLES[status], ICONS[status]);

export const indent = (lines: readonly string[], levels = 1): string[] =>
  lines.map((line) => line && '  '.repeat(levels) + line);

export function clip(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  let kept = '';
  for (const character of text) {
    if (widthOf(kept + character) >= width) break;
    kept += character;
  }
  return `${kept}…`;
}

/** Breaks only at spaces, so that a URL or a token can still be copied. An indented line gets a hanging indent. */
export function wrap(line: string, width: number): string[] {
  if (widthOf(line) <= width) return [line];
  const margin = /^ +/.test(line) ? ' '.repeat(line.search(/[^ ]|$/) + 2) : '';
  const lines: string[] = [];
  let used = 0;
  for (const word of line.split(/(?<=\S) (?=\S)/)) {
    const needed = widthOf(word);
    if (lines.length > 0 && used + needed < width) {
      lines[lines.length - 1] += ` ${word}`;
      used += 1 + needed;
    } else {
      const start = lines.length > 0 ? margin : '';
      lines.push(start + word);
      used = start.length + needed;
    }
  }
  return lines;
}

export function duration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 60) return `${(milliseconds / 1000).toFixed(1)}s`;
  return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}
