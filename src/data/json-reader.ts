// JSON as Python reads it, with the place of every key and value.
import { type ErrorCode, RunbookError } from './errors.ts';
import { LIMITS } from './limits.ts';
import { DictNode, type Entry, ListNode, type Scalar, ScalarNode, type SourceNode } from './node.ts';
import { Origin, type Source } from './origin.ts';
import { float, int, type Key } from './value.ts';

const WORDS: Readonly<Record<string, Scalar>> = {
  null: null,
  true: true,
  false: false,
  NaN: Number.NaN,
  Infinity: Number.POSITIVE_INFINITY,
  '-Infinity': Number.NEGATIVE_INFINITY,
};
const WORD = /null|true|false|NaN|-?Infinity/y;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const SPACE = /[ \t\r\n]*/y;
const STRING_RUN = /[^"\\]*/y;

export const readJson = (source: Source, mostValues: number = LIMITS.jsonValues): SourceNode =>
  new JsonReader(source, mostValues).document();

class JsonReader {
  readonly #source: Source;
  readonly #mostValues: number;
  #at = 0;
  #count = 0;

  constructor(source: Source, mostValues: number) {
    this.#mostValues = mostValues;
    this.#source = source;
  }

  document(): SourceNode {
    const node = this.#value(0);
    return this.#peek() === '' ? node : this.#fail('there is more text after the value');
  }

  #value(depth: number): SourceNode {
    const first = this.#peek();
    const origin = this.#here();
    if (++this.#count > this.#mostValues)
      this.#fail(`it holds more than the limit of ${this.#mostValues} values`, 'limit');
    if (first === '"') return new ScalarNode(this.#string(), origin);
    if (first !== '[' && first !== '{') return new ScalarNode(this.#literal(), origin);
    if (depth >= LIMITS.yamlDepth) this.#fail(`it is nested deeper than the limit of ${LIMITS.yamlDepth}`, 'limit');
    if (first === '[') {
      const items = this.#members(']', () => this.#value(depth + 1));
      return new ListNode(items, origin);
    }
    return new DictNode(new Map(this.#members('}', () => this.#entry(depth + 1))), origin);
  }

  #members<T>(close: string, read: () => T): T[] {
    this.#at += 1;
    const members: T[] = [];
    if (this.#accept(close)) return members;
    do members.push(read());
    while (this.#accept(','));
    return this.#accept(close) ? members : this.#fail(`expected \`,\` or \`${close}\``);
  }

  #entry(depth: number): [Key, Entry] {
    if (this.#peek() !== '"') this.#fail('expected a key in double quotes');
    const origin = this.#here();
    const name = this.#string();
    if (!this.#accept(':')) this.#fail('expected `:` after the key');
    return [name, { key: new ScalarNode(name, origin), value: this.#value(depth) }];
  }

  #string(): string {
    const { text } = this.#source;
    const start = this.#at;
    this.#at += 1;
    for (this.#take(STRING_RUN); text[this.#at] === '\\'; this.#take(STRING_RUN)) this.#at += 2;
    const closed = text[this.#at] === '"';
    this.#at += 1;
    try {
      return JSON.parse(text.slice(start, this.#at));
    } catch {
      this.#at = start;
      return this.#fail(closed ? 'a string holds a bad escape or a control character' : 'a string is never closed');
    }
  }

  #literal(): Scalar {
    const number = this.#take(NUMBER);
    if (number !== '') return /[.eE]/.test(number) ? float(Number(number)) : int(BigInt(number));
    const word = WORDS[this.#take(WORD)];
    return word === undefined ? this.#fail('expected a value') : word;
  }

  #take(pattern: RegExp): string {
    const start = this.#at;
    pattern.lastIndex = start;
    if (pattern.test(this.#source.text)) this.#at = pattern.lastIndex;
    return this.#source.text.slice(start, this.#at);
  }

  #peek(): string {
    if (this.#source.text.charCodeAt(this.#at) <= 0x20) this.#take(SPACE);
    return this.#source.text.charAt(this.#at);
  }

  #accept(character: string): boolean {
    const found = this.#peek() === character;
    if (found) this.#at += 1;
    return found;
  }

  #here(): Origin {
    return new Origin(this.#source, this.#at);
  }

  #fail(reason: string, code: ErrorCode = 'syntax'): never {
    throw new RunbookError(code, `cannot read JSON: ${reason}`, { origin: this.#here() });
  }
}
