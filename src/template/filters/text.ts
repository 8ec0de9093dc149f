// Filters that change, lay out and quote text.
import { isPending } from '../../data/maybe.ts';
import { repr, str } from '../../data/python.ts';
import type { Value } from '../../data/value.ts';
import { quoteWord } from '../../data/words.ts';
import { Callable } from '../markers.ts';
import { attributeOf } from '../methods/index.ts';
import { asInteger, asText, param, type Reader } from '../python/arguments.ts';
import { iterate } from '../python/collections.ts';
import { refuse } from '../python/errors.ts';
import { percentFormat } from '../python/format.ts';
import { checkItemCount, checkTextLength, joinText, limitMatches, replaceEach, splitText } from '../text.ts';
import { define, type FilterTable } from './define.ts';

/** Calls one of the string methods that never wait. */
export function callMethod(text: string, name: string, ...args: Value[]): Value {
  const method = attributeOf(text, name);
  const result = method instanceof Callable ? method.invoke(args, new Map()) : undefined;
  if (result === undefined || isPending(result)) throw new Error(`str.${name} is not a synchronous method`);
  return result;
}

const linesOf = (text: string): string[] => iterate(callMethod(text, 'splitlines')).map(str);

function repeatText(text: string, times: number): string {
  checkTextLength(text.length * times);
  return text.repeat(Math.max(0, times));
}

const WORD = /[\p{L}\p{N}_]+/gu;

const capitalize = (text: string): string => str(callMethod(text, 'capitalize'));

/** A template that renders nothing gives null. */
const textOrNothing: Reader<string> = (value, subject) => (value === null ? '' : asText(value, subject));

function indent(text: string, margin: string, { first, blank }: { first: boolean; blank: boolean }): string {
  const lines = linesOf(`${text}\n`);
  checkTextLength(text.length + lines.length * margin.length);
  return lines.map((line, at) => ((at === 0 ? first : blank || line !== '') ? margin + line : line)).join('\n');
}

const STYLES = {
  plain: { opening: '', margin: '# ', closing: '' },
  erlang: { opening: '', margin: '% ', closing: '' },
  c: { opening: '', margin: '// ', closing: '' },
  cblock: { opening: '/*', margin: ' * ', closing: ' */' },
  xml: { opening: '<!--', margin: ' - ', closing: '-->' },
};

const override = param.optional(param.text());

// Python's `textwrap`.

const AT_SPACES = /(?<=[\t-\r ])(?![\t-\r ])|(?<![\t-\r ])(?=[\t-\r ])/u;
/** After a hyphen between two words of two letters or more, and on both sides of a dash. */
const AT_HYPHENS =
  /(?<=[\p{L}_]-?[\p{L}_]-)(?=[\p{L}_]-?[\p{L}_])|(?<=[\p{L}\p{N}_!"'&.,?])(?=--+[\p{L}\p{N}_])|(?=[\p{L}\p{N}_])(?<=[\p{L}\p{N}_!"'&.,?]--+)/u;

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

export const TEXT_FILTERS: FilterTable = {
  string: define(str, {}, (text) => text),
  // Ansible 2.19 and later neither sort nor wrap a collection here.
  pprint: define(repr, {}, (text) => text),
  upper: define(str, {}, (text) => text.toUpperCase()),
  lower: define(str, {}, (text) => text.toLowerCase()),
  capitalize: define(str, {}, capitalize),
  title: define(str, {}, (text) => replaceEach(text, /[^-\s({[<]+/g, capitalize)),
  trim: define(str, { chars: param.value(null) }, (text, { chars }) => callMethod(text, 'strip', chars)),
  center: define(str, { width: param.integer(80) }, (text, { width }) => callMethod(text, 'center', width)),
  wordcount: define(str, {}, (text) => limitMatches(text, WORD).match(WORD)?.length ?? 0),
  split: define(asText, { sep: param.value(null), maxsplit: param.integer(-1) }, (text, { sep, maxsplit }) =>
    callMethod(text, 'split', sep, maxsplit),
  ),
  replace: define(
    str,
    { old: param.printed(), new: param.printed(), count: param.optional(param.integer()) },
    (text, args) => callMethod(text, 'replace', args.old, args.new, args.count ?? -1),
  ),
  indent: define(
    textOrNothing,
    { width: param.value(4), first: param.flag(false), blank: param.flag(false) },
    (text, args) =>
      indent(
        text,
        typeof args.width === 'string' ? args.width : repeatText(' ', asInteger(args.width, '`width`')),
        args,
      ),
  ),
  truncate: define(
    asText,
    {
      length: param.integer(255),
      killwords: param.flag(false),
      end: param.text('...'),
      leeway: param.optional(param.integer()),
    },
    (text, { length, killwords, end, leeway = 5 }) => {
      const [characters, room] = [[...text], length - [...end].length];
      if (room < 0) refuse('`length` must be at least the length of `end`');
      if (leeway < 0) refuse('`leeway` must not be negative');
      if (characters.length <= length + leeway) return text;
      const kept = characters.slice(0, room).join('');
      return (killwords ? kept : kept.replace(/ [^ ]*$/, '')) + end;
    },
  ),
  format: define(str, { values: param.rest, named: param.keywords }, (format, { values, named }) => {
    if (values.length > 0 && named.size > 0) refuse('positional and keyword arguments cannot be mixed');
    return percentFormat(format, named.size > 0 ? named : values);
  }),
  quote: define(
    (value) => str(value ?? ''),
    {},
    (text) => quoteWord(limitMatches(text, /'/g)),
  ),
  unicode_normalize: define(asText, { form: param.choice('NFC', 'NFD', 'NFKC', 'NFKD') }, (text, { form }) =>
    text.normalize(form),
  ),

  comment: define(
    asText,
    {
      style: param.choice('plain', 'erlang', 'c', 'cblock', 'xml'),
      newline: param.text('\n'),
      beginning: override,
      decoration: override,
      end: override,
      prefix: override,
      prefix_count: param.integer(1),
      postfix: override,
      postfix_count: param.integer(1),
    },
    (text, args) => {
      const { opening, margin, closing } = STYLES[args.style];
      const { newline, beginning = opening, decoration = margin, end = closing } = args;
      const bare = decoration.trimEnd();
      const { prefix = bare, postfix = bare } = args;
      const lines = splitText(text, newline);
      checkTextLength(text.length + lines.length * decoration.length);
      return [
        beginning && beginning + newline,
        prefix && repeatText(prefix === newline ? newline : prefix + newline, args.prefix_count),
        lines.map((line, at) => (line === '' && at < lines.length - 1 ? bare : decoration + line)).join(newline),
        repeatText(newline + postfix, args.postfix_count),
        end && newline + end,
      ].join('');
    },
  ),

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
