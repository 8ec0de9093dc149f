// The methods of `str` that search, split and strip.
import { isList, type Value } from '../../data/value.ts';
import { asText, param } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { tuple } from '../python/tuple.ts';
import { characters, checkItemCount, joinText, splitText, withFewPieces } from '../text.ts';
import { type Method, type Methods, method } from './define.ts';

const BOUND = param.optional(param.integer());
const OPTIONAL_TEXT = param.optional(param.text());

/** A method that looks at the part of the text between `start` and `end`. The part is undefined if there is none. */
const within = (look: (part: string | undefined, sub: Value, offset: number) => Value): Method<string> =>
  method({ sub: param.value(), start: BOUND, end: BOUND }, (text, { sub, start = 0, end }) => {
    const all = characters(text);
    const offset = start < 0 ? Math.max(all.length + start, 0) : start;
    const part = all.slice(offset, end);
    if (offset > all.slice(0, end).length) return look(undefined, sub, offset);
    return look(typeof part === 'string' ? part : part.join(''), sub, offset);
  });

const finding = (search: 'indexOf' | 'lastIndexOf', onMiss: () => number): Method<string> =>
  within((part, sub, offset) => {
    const at = part?.[search](asText(sub, 'the substring')) ?? -1;
    return at < 0 ? onMiss() : offset + characters(part?.slice(0, at) ?? '').length;
  });

const notFound = () => refuse('substring not found');

const affix = (check: 'startsWith' | 'endsWith'): Method<string> =>
  within((part, sub) => (isList(sub) ? sub : [sub]).some((one) => part?.[check](asText(one, 'the affix')) ?? false));

const piecesOf = (text: string, separator: string): string[] =>
  separator === '' ? ['', ...withFewPieces(text, /./gsu), ''] : splitText(text, separator);

const nonEmpty = (separator: string): string => separator || refuse('empty separator');
const reversed = (text: string): string => [...text].reverse().join('');

/** Splits at most `limit` times. With no separator, runs of whitespace separate. */
function split(text: string, separator: string | undefined, limit: number): string[] {
  if (separator !== undefined) {
    const pieces = splitText(text, nonEmpty(separator));
    return limit < 0 || pieces.length <= limit
      ? pieces
      : [...pieces.slice(0, limit), pieces.slice(limit).join(separator)];
  }
  const words: string[] = [];
  for (const word of text.matchAll(/\P{White_Space}+/gu)) {
    if (words.length === limit) return [...words, text.slice(word.index)];
    checkItemCount(words.push(word[0]));
  }
  return words;
}

const splitFromEnd = (text: string, separator: string | undefined, limit: number): string[] =>
  split(reversed(text), separator && reversed(separator), limit)
    .map(reversed)
    .reverse();

const stripping = (sides: { start?: true; end?: true }): Method<string> =>
  method({ chars: OPTIONAL_TEXT }, (text, { chars }) => {
    const all = characters(text);
    const isStripped = (one = '') => chars?.includes(one) ?? /\p{White_Space}/u.test(one);
    let [start, end] = [0, all.length];
    while (sides.start && start < end && isStripped(all[start])) start += 1;
    while (sides.end && start < end && isStripped(all[end - 1])) end -= 1;
    const kept = all.slice(start, end);
    return typeof kept === 'string' ? kept : kept.join('');
  });

// biome-ignore lint/suspicious/noControlCharactersInRegex: Python ends a line at each of these.
const LINE = /([^\n-\r\x1c-\x1e\x85\u2028\u2029]*)(\r\n|.|$)/gs;

const SPLITTING = { sep: OPTIONAL_TEXT, maxsplit: param.integer(-1) };

export const TEXT_SEARCHES: Methods<string> = {
  find: finding('indexOf', () => -1),
  rfind: finding('lastIndexOf', () => -1),
  index: finding('indexOf', notFound),
  rindex: finding('lastIndexOf', notFound),
  count: within((part, sub) => (part === undefined ? 0 : piecesOf(part, asText(sub, 'the substring')).length - 1)),
  startswith: affix('startsWith'),
  endswith: affix('endsWith'),

  split: method(SPLITTING, (text, { sep, maxsplit }) => split(text, sep, maxsplit)),
  rsplit: method(SPLITTING, (text, { sep, maxsplit }) => splitFromEnd(text, sep, maxsplit)),
  splitlines: method({ keepends: param.flag(false) }, (text, { keepends }) =>
    // The last match is the empty one at the end.
    Array.from(withFewPieces(text, LINE).matchAll(LINE), ([whole, line = '']) => (keepends ? whole : line)).slice(
      0,
      -1,
    ),
  ),
  partition: method({ sep: param.text() }, (text, { sep }) => {
    const at = text.indexOf(nonEmpty(sep));
    return tuple(at < 0 ? [text, '', ''] : [text.slice(0, at), sep, text.slice(at + sep.length)]);
  }),
  rpartition: method({ sep: param.text() }, (text, { sep }) => {
    const at = text.lastIndexOf(nonEmpty(sep));
    return tuple(at < 0 ? ['', '', text] : [text.slice(0, at), sep, text.slice(at + sep.length)]);
  }),

  strip: stripping({ start: true, end: true }),
  lstrip: stripping({ start: true }),
  rstrip: stripping({ end: true }),
  removeprefix: method({ prefix: param.text() }, (text, { prefix }) =>
    text.startsWith(prefix) ? text.slice(prefix.length) : text,
  ),
  removesuffix: method({ suffix: param.text() }, (text, { suffix }) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  replace: method({ old: param.text(), new: param.text(), count: param.integer(-1) }, (text, args) => {
    const pieces = piecesOf(text, args.old);
    const untouched = args.count < 0 ? [] : pieces.splice(args.count + 1);
    return [joinText(pieces, args.new), ...untouched].join(args.old);
  }),
};
