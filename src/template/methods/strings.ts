// The methods of `str` that change case, pad, classify and format.
import { chain } from '../../data/maybe.ts';
import type { Dict, List, Value } from '../../data/value.ts';
import type { Keywords } from '../contracts.ts';
import { settle, track } from '../provisional.ts';
import { asDict, asText, param } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { braceFormat } from '../python/format.ts';
import { characters, checkTextLength, joinText, replaceEach, splitText, withFewPieces } from '../text.ts';
import { type Method, type Methods, method } from './define.ts';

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
  chain(settle(track([track([...args]), track(new Map(keywords))])), (settled) =>
    braceFormat(text, ...(settled as [List, Keywords])),
  );

/** Text stands for its own bytes, so there is nothing to convert. */
const recode: Method<string> = method({ encoding: param.text('utf-8'), errors: param.text('strict') }, (text, args) => {
  const plain = /^(?:ascii|latin-?1|iso-8859-1)$/i.test(args.encoding) && /^\p{ASCII}*$/u.test(text);
  return plain || /^utf[-_]?8$/i.test(args.encoding) ? text : refuse(`cannot convert this text to ${args.encoding}`);
});

export const TEXT_METHODS: Methods<string> = {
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
    chain(settle(mapping), (names) => format(text, [], asDict(names, 'the argument') as Keywords)),
  ),
  maketrans: method({ from: param.value(), to: param.optional(param.text()), drop: param.text('') }, (_, args) =>
    translationTable(args.from, args.to, args.drop),
  ),
  translate: method({ table: param.dict() }, (text, { table }) =>
    joinText(
      Array.from(withFewPieces(text, /./gsu), (character) => translated(character, table.get(codeOf(character)))),
    ),
  ),
  encode: recode,
  decode: recode,
};
