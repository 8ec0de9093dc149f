import { isPending } from '../../data/maybe.ts';
import { repr, str } from '../../data/python.ts';
import type { Value } from '../../data/value.ts';
import { quoteWord } from '../../data/words.ts';
import { attributeOf } from '../methods/index.ts';
import { Callable } from '../objects.ts';
import { asInteger, asText, param, type Reader } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { percentFormat } from '../python/format.ts';
import { iterate } from '../python/iterate.ts';
import { checkTextLength, replaceEach, withFewPieces } from '../text.ts';
import { define, type FilterTable } from './define.ts';

/** Calls one of the string methods that never wait. */
export function callMethod(text: string, name: string, ...args: Value[]): Value {
  const method = attributeOf(text, name);
  const result = method instanceof Callable ? method.invoke(args, new Map()) : undefined;
  if (result === undefined || isPending(result)) throw new Error(`str.${name} is not a synchronous method`);
  return result;
}

export const linesOf = (text: string): string[] => iterate(callMethod(text, 'splitlines')).map(str);

export function repeatText(text: string, times: number): string {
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
  wordcount: define(str, {}, (text) => withFewPieces(text, WORD).match(WORD)?.length ?? 0),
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
    (text) => quoteWord(withFewPieces(text, /'/g)),
  ),
  unicode_normalize: define(asText, { form: param.choice('NFC', 'NFD', 'NFKC', 'NFKD') }, (text, { form }) =>
    text.normalize(form),
  ),
};
