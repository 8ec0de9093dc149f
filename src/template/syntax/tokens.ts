// The words of an expression: names, literals and operators.
import { RunbookError } from '../../data/errors.ts';
import { unescapeText } from '../../data/literal.ts';
import { float, int, type Value } from '../../data/value.ts';

/** A syntax error. It knows its offset in the text, but not where the text came from. */
export class TemplateSyntaxError extends RunbookError {
  readonly offset: number;

  constructor(problem: string, offset: number, hint?: string) {
    super('template-syntax', `Syntax error in template: ${problem}`, { hint });
    this.offset = offset;
  }
}

export interface Token {
  /** `open` and `close` are delimiters; their text is the default spelling, whatever was written. */
  readonly kind: 'text' | 'open' | 'close' | 'name' | 'operator' | 'string' | 'number' | 'end';
  readonly text: string;
  readonly at: number;
  readonly value?: Value;
}

const DIGITS = String.raw`\d+(?:_\d+)*`;
const WORD = new RegExp(
  [
    String.raw`((?<!\.)${DIGITS}(?:(?:\.${DIGITS})?e[+-]?${DIGITS}|\.${DIGITS}))`,
    String.raw`(0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*)`,
    String.raw`([\p{XID_Start}_]\p{XID_Continue}*)`,
    String.raw`\/\/|\*\*|[=!<>]=|[-+*/%~[\](){}<>=.:|,;]`,
  ].join('|'),
  'iuy',
);

/** The token at an offset. `verbatim` keeps the backslashes of a string literal. */
export function scanToken(source: string, at: number, verbatim: boolean): Token {
  if (source[at] === '"' || source[at] === "'") return scanString(source, at, verbatim);
  WORD.lastIndex = at;
  const match = WORD.exec(source);
  if (!match)
    throw new TemplateSyntaxError(`unexpected character '${String.fromCodePoint(source.codePointAt(at) ?? 0)}'`, at);
  const [text, fraction, whole, name] = match;
  if (fraction) return { kind: 'number', text, at, value: float(Number(text.replaceAll('_', ''))) };
  if (whole) return { kind: 'number', text, at, value: int(BigInt(text.replaceAll('_', ''))) };
  return { kind: name ? 'name' : 'operator', text, at };
}

function scanString(source: string, at: number, verbatim: boolean): Token {
  let end = at + 1;
  while (end < source.length && source[end] !== source[at]) end += source[end] === '\\' ? 2 : 1;
  if (end >= source.length) throw new TemplateSyntaxError('this string is never closed', at);
  const body = source.slice(at + 1, end).replace(/\r\n?/g, '\n');
  return { kind: 'string', text: source.slice(at, end + 1), at, value: verbatim ? body : decodeEscapes(body, at) };
}

export const decodeEscapes = (body: string, at: number): string =>
  unescapeText(body, (sequence) => {
    throw new TemplateSyntaxError(`malformed or unsupported escape ${sequence} in a string`, at);
  });
