// Splits a template into text, delimiters and the tokens between them, applying the whitespace rules.
import type { Dialect } from './dialect.ts';
import { scanToken, TemplateSyntaxError, type Token } from './tokens.ts';

const SPACE = /\s*/y;
const NEWLINE = /\r\n?|\n|/y;
const CLOSERS = new Map([
  ['(', ')'],
  ['[', ']'],
  ['{', '}'],
]);

const quote = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

interface Patterns {
  readonly tagStart: RegExp;
  readonly rawStart: RegExp;
  readonly rawEnd: RegExp;
  readonly commentEnd: RegExp;
}

const patternsByDialect = new WeakMap<Dialect, Patterns>();

function patternsOf(dialect: Dialect): Patterns {
  const known = patternsByDialect.get(dialect);
  if (known) return known;
  const starts = [dialect.variableStart, dialect.blockStart, dialect.commentStart].sort((a, b) => b.length - a.length);
  const blockEnd = quote(dialect.blockEnd);
  const patterns = {
    tagStart: new RegExp(`(${starts.map(quote).join('|')})([-+]?)`, 'g'),
    rawStart: new RegExp(`\\s*raw\\s*(?:-${blockEnd}\\s*|${blockEnd})`, 'y'),
    rawEnd: new RegExp(`${quote(dialect.blockStart)}([-+]?)\\s*endraw\\s*([-+]?)${blockEnd}`, 'g'),
    commentEnd: new RegExp(`([-+]?)${quote(dialect.commentEnd)}`, 'g'),
  };
  patternsByDialect.set(dialect, patterns);
  return patterns;
}

export class Lexer {
  readonly #tokens: Token[] = [];
  readonly #source: string;
  readonly #dialect: Dialect;
  readonly #patterns: Patterns;
  /** Whether string literals between `{{` and `}}` keep their backslashes, as they do in a playbook. */
  readonly #verbatim: boolean;
  #at: number;

  constructor(source: string, start: number, dialect: Dialect, verbatim: boolean) {
    this.#source = dialect.keepTrailingNewline ? source : source.replace(/(?:\r\n?|\n)$/, '');
    this.#at = start;
    this.#dialect = dialect;
    this.#patterns = patternsOf(dialect);
    this.#verbatim = verbatim;
  }

  template(): Token[] {
    const { variableStart, commentStart } = this.#dialect;
    for (let tag = this.#find(this.#patterns.tagStart); tag; tag = this.#find(this.#patterns.tagStart)) {
      const [whole, start, sign = ''] = tag;
      this.#text(tag.index, start === variableStart && sign === '' ? '+' : sign);
      this.#at = tag.index + whole.length;
      if (start === variableStart) this.#tag('{{', tag.index);
      else if (start === commentStart) this.#comment(tag.index);
      else if (this.#skip(this.#patterns.rawStart)) this.#raw(tag.index);
      else this.#tag('{%', tag.index);
    }
    this.#text(this.#source.length, '+');
    return this.#tokens;
  }

  /** The whole source is one expression, with no delimiters. */
  expression(): Token[] {
    this.#words(false, () => false);
    return this.#tokens;
  }

  #find(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at;
    return pattern.exec(this.#source);
  }

  #skip(pattern: RegExp): boolean {
    const match = this.#find(pattern);
    this.#at += match?.[0].length ?? 0;
    return match !== null;
  }

  /** Text up to a tag. The tag's sign says what happens to the blanks before it: `-` strips, `+` keeps. */
  #text(end: number, sign: string): void {
    let text = this.#source.slice(this.#at, end).replace(/\r\n?/g, '\n');
    if (sign === '-') text = text.trimEnd();
    else if (sign === '' && this.#dialect.lstripBlocks) {
      const lineStart = text.lastIndexOf('\n') + 1;
      const startsLine = lineStart > 0 || /^[\r\n]?$/.test(this.#source.charAt(this.#at - 1));
      if (startsLine && text.slice(lineStart).trim() === '') text = text.slice(0, lineStart);
    }
    if (text) this.#tokens.push({ kind: 'text', text: text.replaceAll('\n', this.#dialect.newline), at: this.#at });
  }

  #afterBlock(sign: string | undefined): void {
    if (sign === '-') this.#skip(SPACE);
    else if (sign !== '+' && this.#dialect.trimBlocks) this.#skip(NEWLINE);
  }

  #comment(start: number): void {
    const end = this.#find(this.#patterns.commentEnd);
    if (!end) throw new TemplateSyntaxError('missing end of comment tag', start);
    this.#at = end.index + end[0].length;
    this.#afterBlock(end[1]);
  }

  #raw(start: number): void {
    const end = this.#find(this.#patterns.rawEnd);
    if (!end) throw new TemplateSyntaxError("missing 'endraw'", start);
    this.#text(end.index, end[1] ?? '');
    this.#at = end.index + end[0].length;
    this.#afterBlock(end[2]);
  }

  #tag(open: '{{' | '{%', start: number): void {
    const isBlock = open === '{%';
    const end = isBlock ? this.#dialect.blockEnd : this.#dialect.variableEnd;
    const signs = isBlock ? ['+', '-', ''] : ['-', ''];
    const closingSign = () => signs.find((sign) => this.#source.startsWith(sign + end, this.#at));
    this.#tokens.push({ kind: 'open', text: open, at: start });
    this.#words(this.#verbatim && !isBlock, () => closingSign() !== undefined);
    const sign = closingSign();
    if (sign === undefined) throw new TemplateSyntaxError(`unexpected end of template, expected '${end}'`, start);
    this.#tokens.push({ kind: 'close', text: isBlock ? '%}' : '}}', at: this.#at });
    this.#at += sign.length + end.length;
    if (isBlock || sign === '-') this.#afterBlock(sign);
  }

  /** Reads tokens until the source ends, or `isDone` outside all brackets. */
  #words(verbatim: boolean, isDone: () => boolean): void {
    const expected: string[] = [];
    for (this.#skip(SPACE); this.#at < this.#source.length; this.#skip(SPACE)) {
      if (expected.length === 0 && isDone()) return;
      const token = scanToken(this.#source, this.#at, verbatim);
      if (token.kind === 'operator') balance(token, expected);
      this.#tokens.push(token);
      this.#at += token.text.length;
    }
  }
}

function balance({ text, at }: Token, expected: string[]): void {
  const closer = CLOSERS.get(text);
  if (closer) expected.push(closer);
  else if (')]}'.includes(text)) {
    const wanted = expected.pop();
    if (wanted !== text)
      throw new TemplateSyntaxError(`unexpected '${text}'${wanted ? `, expected '${wanted}'` : ''}`, at);
  }
}
