// Rewrites a pattern of Python's `re` as a JavaScript one with the same meaning and the same group numbers.
import { LETTER_ESCAPES } from '../../data/literal.ts';
import { refuse } from './errors.ts';

/** The members of each shorthand class, as [Unicode, ASCII]. */
const CLASSES: Readonly<Record<string, readonly [string, string]>> = {
  d: ['\\p{Nd}', '0-9'],
  s: ['\\t-\\r\\x1c-\\x1f\\x85\\p{Z}', '\\t-\\r '],
  w: ['\\p{L}\\p{N}_', 'A-Za-z0-9_'],
};

const literal = (character: string): string =>
  /^\w$/.test(character) ? character : `\\u{${character.codePointAt(0)?.toString(16)}}`;

export class PatternTranslator {
  readonly #pattern: string;
  #at = 0;
  /** Python's flag letters. JavaScript cannot scope flags, so all but a global `i` are written into the pattern. */
  #flags: string;
  readonly #outerFlags: string[] = [];
  readonly ignoresCase: boolean;
  /** With `(?i:` or `(?-i:` about, letters are written in both cases instead. */
  readonly #scopesCase: boolean;
  /** Of each group that captures, once the pattern is translated. */
  readonly groupNames: (string | undefined)[] = [];
  /** The places where a search can go back: with two ways to go on, or with one for each character of the text. */
  readonly #choices = { few: 0, many: 0 };

  constructor(pattern: string, flags: string) {
    this.#pattern = pattern;
    this.#flags = flags;
    for (let found = this.#take(/\(\?([aimsux]+)\)/y); found; found = this.#take(/\s*\(\?([aimsux]+)\)/y)) {
      this.#flags += found[1];
    }
    this.#scopesCase = /\(\?[amsux-]*i[amsux-]*:/.test(pattern);
    this.ignoresCase = this.#has('i') && !this.#scopesCase;
  }

  translate(): string {
    let [source, previous] = ['', ''];
    while (this.#at < this.#pattern.length) {
      const piece = this.#next(previous);
      source += piece;
      previous = piece || previous;
    }
    return source;
  }

  /** An upper bound for a search in a text of this length. */
  mostSteps(length: number): number {
    return this.#pattern.length * 2 ** this.#choices.few * (length + 2) ** (1 + this.#choices.many);
  }

  #next(previous: string): string {
    if (this.#take(/\(\?#[^)]*\)/y) || (this.#has('x') && this.#take(/[ \t-\r]+|#[^\n]*/y))) return '';
    const repeat = this.#take(/(?:[*+?]|\{(?:\d+|\d*,\d*)\})([?+]?)/y);
    if (repeat) {
      if (repeat[1] === '+') this.#refuse('possessive repeats are not supported');
      // A repeated group makes each of its choices again on every round.
      if (repeat[0].startsWith('?')) this.#choices.few += 1;
      else this.#choices.many += previous.endsWith(')') ? Infinity : 1;
      return repeat[0].replace('{,', '{0,');
    }
    const character = this.#character();
    switch (character) {
      case '\\':
        return this.#escape();
      case '[':
        return this.#set();
      case '(':
        return this.#group();
      case ')':
        this.#flags = this.#outerFlags.pop() ?? this.#flags;
        return character;
      case '|':
        this.#choices.few += 1;
        return character;
      case '.':
        return this.#has('s') ? '[^]' : '[^\\n]';
      case '^':
        return this.#has('m') ? '(?<=^|\\n)' : '^';
      case '$':
        return this.#has('m') ? '(?=$|\\n)' : '(?=\\n?$)';
      default:
        return this.#spellsCase ? `[${this.#range(character, character)}]` : literal(character);
    }
  }

  #group(): string {
    const reference = this.#take(/\?P=(\w+)\)/y);
    if (reference) return this.#backReference(`\\k<${reference[1]}>`);
    this.#outerFlags.push(this.#flags);
    const opening = this.#take(/\?(?:P<([^>]*)>|[:=!]|<[=!])|(?!\?)/y);
    if (opening?.[0] === '' || opening?.[1]) this.groupNames.push(opening[1]);
    if (opening) return `(${opening[0].replace('?P', '?')}`;
    const scoped = this.#take(/\?([aimsux]*)(?:-([imsx]+))?:/y);
    if (scoped) {
      this.#flags = [...(this.#flags + scoped[1])].filter((flag) => !scoped[2]?.includes(flag)).join('');
      return '(?:';
    }
    if (this.#take(/\?[aimsux]+\)/y)) this.#refuse('global flags must come first');
    return this.#refuse(
      this.#take(/\?[>(]/y) ? 'atomic and conditional groups are not supported' : 'unknown kind of group',
    );
  }

  #escape(): string {
    const shorthand = this.#take(/[dsw]/iy)?.[0];
    if (shorthand) return this.#shorthand(shorthand);
    if (this.#take(/A/y)) return '^';
    if (this.#take(/[Zz]/y)) return '$';
    const word = this.#shorthand('w');
    if (this.#take(/b/y)) return `(?:(?<=${word})(?!${word})|(?<!${word})(?=${word}))`;
    if (this.#take(/B/y)) return `(?:(?<=${word})(?=${word})|(?<!${word})(?!${word}))`;
    const reference = this.#take(/(?![0-7]{3})[1-9]\d?/y);
    return reference ? this.#backReference(`\\${reference[0]}`) : literal(this.#escapedCharacter());
  }

  /** Comparing with a group can take a step for each character, as a repeat can. */
  #backReference(source: string): string {
    this.#choices.many += 1;
    return `(?:${source})`;
  }

  #shorthand(letter: string): string {
    const members = CLASSES[letter.toLowerCase()]?.[this.#has('a') ? 1 : 0];
    return letter in CLASSES ? `[${members}]` : `[^${members}]`;
  }

  #escapedCharacter(): string {
    const code = this.#take(/x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|[0-7]{1,3}/y);
    if (code) {
      const hex = code[1] ?? code[2] ?? code[3];
      return String.fromCodePoint(hex ? Number.parseInt(hex, 16) : Number.parseInt(code[0], 8));
    }
    const character = this.#character();
    return (
      LETTER_ESCAPES[character] ??
      (/[A-Za-z\d]/.test(character) ? this.#refuse(`bad escape \\${character}`) : character)
    );
  }

  #set(): string {
    const negated = this.#take(/\^/y);
    let members = '';
    // `\W` and its like cannot be written inside brackets.
    const complements: string[] = [];
    do {
      const shorthand = this.#take(/\\([dswDSW])/y)?.[1];
      if (shorthand === undefined) {
        const first = this.#member();
        members += this.#range(first, this.#take(/-(?!\])/y) ? this.#member() : first);
      } else if (shorthand in CLASSES) members += this.#shorthand(shorthand).slice(1, -1);
      else complements.push(this.#shorthand(shorthand));
    } while (!this.#take(/\]/y));
    if (complements.length === 0) return `[${negated ? '^' : ''}${members}]`;
    const any = [`[${members}]`, ...complements].join('|');
    return negated ? `(?:(?!${any})[^])` : `(?:(?=${any})[^])`;
  }

  #member(): string {
    return this.#take(/\\/y) ? this.#escapedCharacter() : this.#character();
  }

  #range(first: string, last: string): string {
    const spell = (from: string, to: string) => (from === to ? literal(from) : `${literal(from)}-${literal(to)}`);
    if (!this.#spellsCase || !/^(\p{Ll}{2}|\p{Lu}{2})$/u.test(first + last)) return spell(first, last);
    return spell(first.toLowerCase(), last.toLowerCase()) + spell(first.toUpperCase(), last.toUpperCase());
  }

  get #spellsCase(): boolean {
    return this.#scopesCase && this.#has('i');
  }

  #has(flag: string): boolean {
    return this.#flags.includes(flag);
  }

  #character(): string {
    return this.#take(/[\s\S]/uy)?.[0] ?? this.#refuse('it ends too soon');
  }

  #take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.#at;
    const found = token.exec(this.#pattern);
    if (found) this.#at = token.lastIndex;
    return found;
  }

  #refuse(reason: string): never {
    return refuse(`invalid regular expression '${this.#pattern}': ${reason}`);
  }
}
