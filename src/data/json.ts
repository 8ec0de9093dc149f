// JSON as Python reads and writes it.
import { type ErrorCode, RunbookError } from './errors.ts';
import { LIMITS, TextBuilder } from './limits.ts';
import { DictNode, type Entry, ListNode, literalValue, type Scalar, ScalarNode, type SourceNode } from './node.ts';
import { Origin, type Source } from './origin.ts';
import { isJsonObject, type Json, toJson } from './plain.ts';
import { repr, sortedEntries } from './python.ts';
import { type Dict, float, int, isDict, type Key, type List, PyObject, type Value, WholeFloat } from './value.ts';

/** Python's `json.loads`. */
export const loadJson = (text: string): Value => literalValue(readJson({ name: '<JSON text>', text }));

const LONG_INTEGER = /(?:^|[:,[])\s*-?\d{16}/;

/** For the wire: plain objects, with a `bigint` where a number would be rounded. */
export function parseJson(text: string): Json {
  try {
    if (!LONG_INTEGER.test(text)) return JSON.parse(text);
  } catch {
    // Our own reader says where the error is.
  }
  // A page of a list may be as large as the server likes.
  return toJson(literalValue(readJson({ name: '<JSON text>', text }, Number.POSITIVE_INFINITY)));
}

export function stringifyJson(json: Json): string {
  try {
    return JSON.stringify(json);
  } catch {
    return stringifyWithBigints(json);
  }
}

function stringifyWithBigints(json: Json): string {
  if (typeof json === 'bigint') return String(json);
  if (Array.isArray(json)) return `[${json.map(stringifyWithBigints).join(',')}]`;
  if (!isJsonObject(json)) return JSON.stringify(json);
  const members = Object.entries(json).flatMap(([key, item]) =>
    item === undefined ? [] : `${JSON.stringify(key)}:${stringifyWithBigints(item)}`,
  );
  return `{${members.join(',')}}`;
}

export interface JsonOptions {
  /** Spaces, or the text of one level. Without it, all goes on one line. */
  readonly indent?: number | string | null | undefined;
  readonly sortKeys?: boolean | undefined;
  readonly ensureAscii?: boolean | undefined;
  readonly separators?: readonly [item: string, key: string] | undefined;
}

/** Python's `json.dumps`, with its defaults. */
export function dumpJson(value: Value, options: JsonOptions = {}): string {
  const { indent = null, sortKeys = false, ensureAscii = true } = options;
  const step = typeof indent === 'number' ? indentation(indent) : indent;
  const [comma, colon] = options.separators ?? [step === null ? ', ' : ',', ': '];
  const quote = (text: string): string => (ensureAscii ? escapeNonAscii(JSON.stringify(text)) : JSON.stringify(text));
  const keyText = (key: Key): string => quote(typeof key === 'string' ? key : literalText(key));

  const out = new TextBuilder();

  function write(item: Value, margin: string): void {
    if (typeof item === 'string') out.add(quote(item));
    else if (item === null || typeof item !== 'object' || item instanceof WholeFloat) out.add(literalText(item));
    else if (item instanceof PyObject) write(item.toJSON(), margin);
    else writeCollection(item, margin);
  }

  function writeCollection(collection: List | Dict, margin: string): void {
    const inner = margin + (step ?? '');
    const keyed = isDict(collection);
    let isEmpty = true;
    out.add(keyed ? '{' : '[');
    for (const [key, item] of keyed && sortKeys ? sortedEntries(collection) : collection.entries()) {
      out.add((isEmpty ? inner : comma + inner) + (keyed ? keyText(key) + colon : ''));
      write(item, inner);
      isEmpty = false;
    }
    out.add((isEmpty ? '' : margin) + (keyed ? '}' : ']'));
  }

  write(value, step === null ? '' : '\n');
  return out.toString();
}

const WIDEST_INDENT = 1000;

function indentation(width: number): string {
  if (width > WIDEST_INDENT)
    throw new RunbookError('limit', `an indent of ${width} is over the limit of ${WIDEST_INDENT}`);
  return ' '.repeat(Math.max(0, width));
}

function literalText(value: Exclude<Key, string> | WholeFloat): string {
  const isFiniteNumber = value instanceof WholeFloat || Number.isFinite(value);
  return isFiniteNumber ? repr(value) : String(value);
}

const escapeNonAscii = (text: string): string =>
  text.replace(/[\x7f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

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
