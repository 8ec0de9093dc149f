// Text for a terminal. Escape it before colouring it, since colours are control characters too.
import { isAbsolute, relative, sep } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { eastAsianWidth } from 'get-east-asian-width';
import type { Origin } from '../data/origin.ts';

/** Controls other than tab and line feed, and the marks that reorder text. */
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Spells out what could drive a terminal. The escapes are JSON's, so JSON stays JSON. */
export const printable = (text: string): string =>
  text.replace(UNPRINTABLE, (character) =>
    character === '\r' ? '\\r' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** For names and labels, which must not start a line of their own. */
export const oneLine = (text: string): string => printable(text).replaceAll('\n', '\\n');

export const linesOf = (text: string): string[] => text.trimEnd().split(/\r?\n/).map(printable);

/** How many columns a terminal gives the text. The package string-width would add tens of milliseconds to every start. */
export function widthOf(text: string): number {
  let width = 0;
  for (const character of stripVTControlCharacters(text).replace(/\p{Mn}/gu, '')) {
    width += eastAsianWidth(character.codePointAt(0) ?? 0);
  }
  return width;
}

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, blue: 34, magenta: 35, cyan: 36 };

export type Style = keyof typeof CODES;
export type Paint = (style: Style, text: string) => string;

/** Each line is painted by itself, since log viewers forget the colour at a line's end. */
const withColor: Paint = (style, text) => text.replace(/[^\n]+/g, `\u001b[${CODES[style]}m$&\u001b[0m`);

export const painter = (color: boolean): Paint => (color ? withColor : (_style, text) => text);

/** A name that is no path, such as `<--extra-vars>`, stays as it is. */
export const relativePath = (path: string, cwd: string): string =>
  isAbsolute(path) ? relative(cwd, path) || '.' : path;

function shortPath(path: string, cwd: string): string {
  const inside = isAbsolute(path) ? relative(cwd, path) : path;
  return oneLine(inside.startsWith(`..${sep}`) ? path : inside);
}

export const placeOf = (origin: Origin, cwd: string): string =>
  `${shortPath(origin.file, cwd)}:${origin.line}:${origin.column}`;
