// Writing YAML text with libyaml's layout: its indentation, its folding, and its four scalar styles.
import { TextBuilder } from '../limits.ts';

export type ScalarStyle = '' | "'" | '"' | '|' | '>';

const BREAK = /[\n\r\x85\u2028\u2029]/;
/** libyaml counts a tab, and anything beyond U+FFFF, as unprintable. */
export const SPECIAL = /[^\n\x20-\x7e\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;

const ESCAPES: Readonly<Record<string, string>> = {
  '\0': '0',
  '\x07': 'a',
  '\b': 'b',
  '\t': 't',
  '\n': 'n',
  '\v': 'v',
  '\f': 'f',
  '\r': 'r',
  '\x1b': 'e',
  '"': '"',
  '\\': '\\',
  '\x85': 'N',
  '\xa0': '_',
  '\u2028': 'L',
  '\u2029': 'P',
};

export const hasBreak = (text: string | undefined): boolean => text !== undefined && BREAK.test(text);
const isBlank = (character: string | undefined): boolean => character === ' ' || character === '\t';

interface Layout {
  readonly step: number;
  readonly width: number;
  readonly allowUnicode: boolean;
}

export class Emitter {
  /** The column at which continued lines start; -1 outside any node. */
  indent = -1;
  /** Whether the last block scalar kept its trailing line breaks, so that the document needs an end marker. */
  openEnded = false;
  /** Whether the line holds nothing yet but indentation and `-`, `?` or `:`. */
  inMargin = true;
  readonly layout: Layout;
  readonly #text = new TextBuilder();
  #column = 0;
  #afterSpace = true;

  constructor(layout: Layout) {
    this.layout = layout;
  }

  get text(): string {
    return this.#text.toString();
  }

  get isPastWidth(): boolean {
    return this.#column > this.layout.width;
  }

  newLine(): void {
    const indent = Math.max(this.indent, 0);
    if (!this.inMargin || this.#column > indent || (this.#column === indent && !this.#afterSpace)) this.#break('\n');
    this.#put(' '.repeat(indent - this.#column));
    this.#afterSpace = true;
    this.inMargin = true;
  }

  /** `spaced` wants a space before it, `opens` needs none after it, and `margin` counts as indentation. */
  indicator(text: string, { spaced = false, opens = false, margin = false } = {}): void {
    this.#put(spaced && !this.#afterSpace ? ` ${text}` : text);
    this.#afterSpace = opens;
    this.inMargin &&= margin;
  }

  scalar(text: string, style: ScalarStyle, mayFold: boolean): void {
    if (style === '|' || style === '>') {
      this.#block(text, style);
      return;
    }
    this.indicator(style, { spaced: true });
    if (style === '"') this.#doubleQuoted(text, mayFold);
    else this.#unescaped(text, style, mayFold);
    this.indicator(style);
  }

  #unescaped(text: string, quote: string, mayFold: boolean): void {
    // Words, single spaces between words, other runs of spaces, and line breaks.
    for (const { 0: piece, index } of text.matchAll(/ +|[\n\u2028\u2029]|[^ \n\u2028\u2029]+/g)) {
      const afterBreak = hasBreak(text[index - 1]);
      if (hasBreak(piece)) {
        if (piece === '\n' && !afterBreak) this.#break('\n');
        this.#break(piece);
      } else if (piece === ' ' && mayFold && this.isPastWidth && index > 0 && index < text.length - 1) this.newLine();
      else {
        if (afterBreak) this.newLine();
        this.#put(quote ? piece.replaceAll("'", "''") : piece);
        this.inMargin = false;
      }
    }
    if (hasBreak(text.at(-1))) this.newLine();
  }

  #doubleQuoted(text: string, mayFold: boolean): void {
    let at = 0;
    for (const character of text) {
      const inside = at > 0 && at < text.length - 1;
      if (character === ' ' && mayFold && this.isPastWidth && inside && text[at - 1] !== ' ') {
        this.newLine();
        if (text[at + 1] === ' ') this.#put('\\');
      } else this.#put(this.#escape(character));
      this.inMargin = false;
      at += character.length;
    }
  }

  #escape(character: string): string {
    const code = character.codePointAt(0) ?? 0;
    const printable = !SPECIAL.test(character) && (this.layout.allowUnicode || code < 0x80);
    if (printable && !hasBreak(character) && character !== '"' && character !== '\\') return character;
    const [letter, width] = code <= 0xff ? ['x', 2] : code <= 0xffff ? ['u', 4] : ['U', 8];
    return `\\${ESCAPES[character] ?? letter + code.toString(16).toUpperCase().padStart(width, '0')}`;
  }

  #block(text: string, style: '|' | '>'): void {
    const keeps = hasBreak(text.at(-1)) && (text.length === 1 || hasBreak(text.at(-2)));
    const indentHint = text.startsWith(' ') || hasBreak(text[0]) ? this.layout.step : '';
    this.indicator(`${style}${indentHint}${keeps ? '+' : hasBreak(text.at(-1)) ? '' : '-'}`, { spaced: true });
    this.openEnded = keeps;
    this.#break('\n');
    this.#afterSpace = true;
    const pieces = text.match(/[\n\u2028\u2029]+|[^\n\u2028\u2029]+/g) ?? [];
    for (const [at, piece] of pieces.entries()) {
      if (hasBreak(piece)) {
        const betweenWords = [pieces[at - 1], pieces[at + 1]].every((line) => line && !isBlank(line[0]));
        if (style === '>' && piece.startsWith('\n') && betweenWords) this.#break('\n');
        this.#break(piece);
      } else this.#blockLine(piece, style === '>');
    }
  }

  #blockLine(line: string, mayFold: boolean): void {
    this.newLine();
    for (const piece of mayFold ? line.split(/( (?! ))/) : [line]) {
      if (piece === ' ' && !this.inMargin && this.isPastWidth && !isBlank(line[0])) this.newLine();
      else if (piece !== '') {
        this.#put(piece);
        this.inMargin = false;
      }
    }
  }

  #put(text: string): void {
    this.#text.add(text);
    this.#column += text.length;
  }

  #break(text: string): void {
    this.#text.add(text);
    this.#column = 0;
    this.inMargin = true;
  }
}
