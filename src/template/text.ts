// Text as Python counts it, and the bounds on its size.
import { RunbookError } from '../data/errors.ts';
import { LIMITS } from '../data/limits.ts';

/** Indexed by code point. Most text already is, and is not copied. */
export const characters = (text: string): string | string[] => (/[\ud800-\udbff]/.test(text) ? [...text] : text);

export function checkTextLength(length: number): void {
  if (length <= LIMITS.templateOutput) return;
  throw new RunbookError(
    'limit',
    `the template's text is longer than the limit of ${LIMITS.templateOutput} characters`,
  );
}

export function checkItemCount(count: number, hint?: string): void {
  if (count <= LIMITS.templateItems) return;
  throw new RunbookError('limit', `the template's list is longer than the limit of ${LIMITS.templateItems} items`, {
    hint,
  });
}

export function joinText(pieces: readonly string[], separator = ''): string {
  checkTextLength(pieces.reduce((length, piece) => length + separator.length + piece.length, -separator.length));
  return pieces.join(separator);
}
