// The methods of `str`.
import { chain } from '../../data/maybe.ts';
import type { Dict, List } from '../../data/value.ts';
import { isList, type Value } from '../../data/value.ts';
import type { Keywords } from '../api.ts';
import { resolveLazy, track } from '../containers.ts';
import { asDict, asText, type Method, type Methods, method, param } from '../python/arguments.ts';
import { tuple } from '../python/collections.ts';
import { refuse } from '../python/errors.ts';
import { braceFormat } from '../python/format.ts';
import {
  characters,
  checkItemCount,
  checkTextLength,
  joinText,
  limitMatches,
  replaceEach,
  splitText,
} from '../text.ts';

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
  separator === '' ? ['', ...limitMatches(text, /./gsu), ''] : splitText(text, separator);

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

const capitalize = (text: string): string => text.toLowerCase().replace(/^./su, (first) => first.toUpperCase());
const title = (text: string): string => replaceEach(text, /\p{Cased}+/gu, capitalize);
const swapCase = (letter: string): string =>
  /\p{Uppercase}/u.test(letter) ? letter.toLowerCase() : letter.toUpperCase();

const matching = (pattern: RegExp): Method<string> => method({}, (text) => pattern.test(text));

/** A method that fills up to a width. `before` says how much of the gap goes on the left. */
const padding = (before: (gap: number, width: number) => number): Method<string> =>
  method({ width: param.integer(), fillchar: param.text(' ') }, (text, { width, fillchar }) => {
    if (characters(fillchar).length !== 1) refuse('the fill character must be exactly one character long');
    checkTextLength(width);
    const gap = Math.max(width - characters(text).length, 0);
    const left = before(gap, width);
    return fillchar.repeat(left) + text + fillchar.repeat(gap - left);
  });

function expandTabs(text: string, size: number): string {
  checkTextLength(text.length + size * (splitText(text, '\t').length - 1));
  const fill = (_: string, cell: string) =>
    cell + (size > 0 ? ' '.repeat(size - (characters(cell).length % size)) : '');
  return text.replace(/(?<![^\t\r\n])([^\t\r\n]*)\t/g, fill);
}

const codeOf = (character: string): number => character.codePointAt(0) ?? 0;

function translationTable(from: Value, to: string | undefined, drop: string): Dict {
  if (to === undefined) {
    const entries = [...asDict(from, 'the only argument')];
    return new Map(entries.map(([key, value]) => [typeof key === 'string' ? codeOf(key) : key, value]));
  }
  const [keys = [], values = []] = [asText(from, 'the first argument'), to].map((text) => Array.from(text, codeOf));
  if (keys.length !== values.length) refuse('the first two arguments must have the same length');
  return new Map([...keys, ...Array.from(drop, codeOf)].map((key, at) => [key, values[at] ?? null]));
}

function translated(character: string, replacement: Value | undefined): string {
  if (typeof replacement === 'number' && replacement >>> 0 === replacement && replacement <= 0x10ffff) {
    return String.fromCodePoint(replacement);
  }
  return replacement === undefined ? character : asText(replacement ?? '', 'a replacement');
}

const format: Method<string> = (text, args, keywords) =>
  chain(resolveLazy(track([track([...args]), track(new Map(keywords))])), (resolved) =>
    braceFormat(text, ...(resolved as [List, Keywords])),
  );

/** Text stands for its own bytes, so there is nothing to convert. */
const recode: Method<string> = method({ encoding: param.text('utf-8'), errors: param.text('strict') }, (text, args) => {
  const plain = /^(?:ascii|latin-?1|iso-8859-1)$/i.test(args.encoding) && /^\p{ASCII}*$/u.test(text);
  return plain || /^utf[-_]?8$/i.test(args.encoding) ? text : refuse(`cannot convert this text to ${args.encoding}`);
});

export const TEXT_METHODS: Methods<string> = {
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
    Array.from(limitMatches(text, LINE).matchAll(LINE), ([whole, line = '']) => (keepends ? whole : line)).slice(0, -1),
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

  lower: method({}, (text) => text.toLowerCase()),
  upper: method({}, (text) => text.toUpperCase()),
  casefold: method({}, (text) => text.toUpperCase().toLowerCase().replaceAll('ς', 'σ')),
  capitalize: method({}, capitalize),
  title: method({}, title),
  swapcase: method({}, (text) => replaceEach(text, /\p{Cased}/gu, swapCase)),

  ljust: padding(() => 0),
  rjust: padding((gap) => gap),
  center: padding((gap, width) => (gap >> 1) + (gap & width & 1)),
  zfill: method({ width: param.integer() }, (text, { width }) => {
    checkTextLength(width);
    return text.replace(/^[+-]?/, (sign) => sign + '0'.repeat(Math.max(width - characters(text).length, 0)));
  }),
  expandtabs: method({ tabsize: param.integer(8) }, (text, { tabsize }) => expandTabs(text, tabsize)),

  isalpha: matching(/^\p{L}+$/u),
  isalnum: matching(/^[\p{L}\p{N}]+$/u),
  isascii: matching(/^\p{ASCII}*$/u),
  isdecimal: matching(/^\p{Nd}+$/u),
  isdigit: matching(/^[\p{Nd}¹²³⁰⁴-⁹₀-₉①-⑨]+$/u),
  isnumeric: matching(/^\p{N}+$/u),
  isidentifier: matching(/^[\p{XID_Start}_]\p{XID_Continue}*$/u),
  isprintable: matching(/^(?: |[^\p{C}\p{Z}])*$/u),
  isspace: matching(/^\p{White_Space}+$/u),
  islower: matching(/^(?=.*\p{Lowercase})[^\p{Uppercase}\p{Lt}]*$/su),
  isupper: matching(/^(?=.*\p{Uppercase})[^\p{Lowercase}\p{Lt}]*$/su),
  istitle: method({}, (text) => /\p{Cased}/u.test(text) && title(text) === text),

  join: method({ items: param.iterable() }, (separator, { items }) =>
    joinText(
      items.map((item, at) => asText(item, `item ${at}`)),
      separator,
    ),
  ),
  format,
  format_map: method({ mapping: param.value() }, (text, { mapping }) =>
    chain(resolveLazy(mapping), (names) => format(text, [], asDict(names, 'the argument') as Keywords)),
  ),
  maketrans: method({ from: param.value(), to: param.optional(param.text()), drop: param.text('') }, (_, args) =>
    translationTable(args.from, args.to, args.drop),
  ),
  translate: method({ table: param.dict() }, (text, { table }) =>
    joinText(
      Array.from(limitMatches(text, /./gsu), (character) => translated(character, table.get(codeOf(character)))),
    ),
  ),
  encode: recode,
  decode: recode,
};
