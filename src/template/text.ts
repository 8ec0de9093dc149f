// Text counted by code point, as Python counts it, and the limits on the size of text and lists.
import { RunbookError } from '../data/errors.ts';
import { LIMITS, memoryHint } from '../data/limits.ts';

/** Indexed by code point. Most text already is, and is not copied. */
export const characters = (text: string): string | string[] => (/[\ud800-\udbff]/.test(text) ? [...text] : text);

export function checkTextLength(length: number): void {
  if (length <= LIMITS.templateOutput) return;
  throw new RunbookError(
    'limit',
    `the template's text is longer than the limit of ${LIMITS.templateOutput} characters`,
    { hint: memoryHint() },
  );
}

export function checkItemCount(count: number, hint?: string): void {
  if (count <= LIMITS.templateItems) return;
  throw new RunbookError('limit', `the template's list is longer than the limit of ${LIMITS.templateItems} items`, {
    hint: memoryHint() ?? hint,
  });
}

/** Returns the text, after checking that a list of its matches would be within the limit. `pattern` must be global. */
export function limitMatches(text: string, pattern: RegExp): string {
  if (text.length <= LIMITS.templateItems) return text;
  let count = 0;
  for (const _ of text.matchAll(pattern)) checkItemCount(++count);
  return text;
}

export const replaceEach = (text: string, pattern: RegExp, replace: (match: string) => string): string =>
  limitMatches(text, pattern).replace(pattern, replace);

export function splitText(text: string, separator: string): string[] {
  const pieces = text.split(separator, LIMITS.templateItems + 1);
  checkItemCount(pieces.length);
  return pieces;
}

export function joinText(pieces: readonly string[], separator = ''): string {
  checkTextLength(pieces.reduce((length, piece) => length + separator.length + piece.length, -separator.length));
  return pieces.join(separator);
}
