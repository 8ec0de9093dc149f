// Python's `textwrap`.
import { asText, param } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { checkItemCount, joinText } from '../text.ts';
import { define, type FilterTable } from './define.ts';
import { linesOf } from './text.ts';

const AT_SPACES = /(?<=[\t-\r ])(?![\t-\r ])|(?<![\t-\r ])(?=[\t-\r ])/u;
/** After a hyphen between two words of two letters or more, and on both sides of a dash. */
const AT_HYPHENS =
  /(?<=[\p{L}_]-?[\p{L}_]-)(?=[\p{L}_]-?[\p{L}_])|(?<=[\p{L}\p{N}_!"'&.,?])(?=--+[\p{L}\p{N}_])|(?<=[\p{L}\p{N}_!"'&.,?]--+)(?=[\p{L}\p{N}_])/u;

interface Breaks {
  readonly break_long_words: boolean;
  readonly break_on_hyphens: boolean;
}

/** How many characters of an overlong word go on a line that has some room left. */
function cutPoint(word: readonly string[], room: number, { break_on_hyphens }: Breaks): number {
  const hyphen = break_on_hyphens ? word.slice(0, room).lastIndexOf('-') : -1;
  return hyphen > 0 && word.slice(0, hyphen).some((each) => each !== '-') ? hyphen + 1 : room;
}

function wrap(text: string, width: number, breaks: Breaks): string[] {
  checkItemCount(text.length);
  const words = text.split(AT_SPACES).flatMap((word) => (breaks.break_on_hyphens ? word.split(AT_HYPHENS) : word));
  const pending = words.map((word) => [...word]).reverse();
  const isBlank = (chunk: readonly string[] | undefined) => chunk?.every((each) => each.trim() === '');
  const lines: string[] = [];
  while (pending.length > 0) {
    if (lines.length > 0 && isBlank(pending.at(-1))) pending.pop();
    const line: string[][] = [];
    let room = width;
    for (let next = pending.at(-1); next && next.length <= room; next = pending.at(-1)) {
      room -= next.length;
      line.push(...pending.splice(-1));
    }
    const next = pending.at(-1);
    if (next && next.length > width) {
      if (breaks.break_long_words) line.push(next.splice(0, cutPoint(next, room, breaks)));
      else if (line.length === 0) line.push(...pending.splice(-1));
    }
    if (isBlank(line.at(-1))) line.pop();
    if (line.length > 0) lines.push(line.flat().join(''));
  }
  return lines;
}

export const WRAPPING_FILTERS: FilterTable = {
  wordwrap: define(
    asText,
    {
      width: param.integer(79),
      break_long_words: param.flag(true),
      wrapstring: param.optional(param.text()),
      break_on_hyphens: param.flag(true),
    },
    (text, { width, wrapstring = '\n', ...breaks }) => {
      if (width < 1) refuse('`width` must be at least 1');
      const paragraphs = linesOf(text).map((line) => joinText(wrap(line, width, breaks), wrapstring));
      return joinText(paragraphs, wrapstring);
    },
  ),
};
