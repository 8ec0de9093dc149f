// The parts of Python's `str` that filters and tests share with its methods.
import { refuse } from './errors.ts';

const SPACE = '\\t-\\r\\x1c-\\x1f\\x85\\p{Z}';
const IS_SPACE = new RegExp(`[${SPACE}]`, 'u');
const WORD = new RegExp(`[^${SPACE}]+`, 'gu');
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python ends lines at these too.
const LINE_BREAK = /\r\n|[\n-\r\x1c-\x1e\x85\u2028\u2029]/;

/** `text.strip(characters)`. */
export function strip(text: string, characters?: string): string {
  const isUnwanted = (each: string) => (characters === undefined ? IS_SPACE.test(each) : characters.includes(each));
  const all = [...text];
  const start = all.findIndex((each) => !isUnwanted(each));
  return start < 0 ? '' : all.slice(start, all.findLastIndex((each) => !isUnwanted(each)) + 1).join('');
}

/** `text.split(separator, most)`. */
export function split(text: string, separator: string | undefined, most: number): string[] {
  if (separator === '') refuse('the separator is empty');
  if (separator !== undefined) {
    const parts = text.split(separator);
    return most < 0 || parts.length <= most ? parts : [...parts.slice(0, most), parts.slice(most).join(separator)];
  }
  const words: string[] = [];
  for (const word of text.matchAll(WORD)) {
    if (words.length === most) return [...words, text.slice(word.index)];
    words.push(word[0]);
  }
  return words;
}

export function splitLines(text: string): string[] {
  const lines = text.split(LINE_BREAK);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

export const capitalize = (text: string): string =>
  text.replace(/^(.)(.*)/su, (_, first: string, rest: string) => first.toUpperCase() + rest.toLowerCase());

export const isLower = (text: string): boolean => /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text);
export const isUpper = (text: string): boolean => /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text);
