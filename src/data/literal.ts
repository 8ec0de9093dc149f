// Python's `ast.literal_eval`, for the values that JSON can also hold. Tuples and sets become lists.
import { LIMITS } from './limits.ts';
import { float, int, type Key, numberOf, type Value } from './value.ts';

const STRING =
  /([rRuUbB]?)(?:'''((?:[^\\]|\\.)*?)'''|"""((?:[^\\]|\\.)*?)"""|'((?:[^'\\\n]|\\.)*)'|"((?:[^"\\\n]|\\.)*)")/sy;
const DIGITS = String.raw`\d(?:_?\d)*`;
const FLOAT = `(?:(?:${DIGITS})?\\.${DIGITS}|${DIGITS}\\.|${DIGITS}(?=e))(?:e[+-]?${DIGITS})?`;
const INT = String.raw`0x(?:_?[\da-f])+|0o(?:_?[0-7])+|0b(?:_?[01])+|[1-9](?:_?\d)*|0(?:_?0)*`;
const NUMBER = new RegExp(`([+-]?) *(?:(${FLOAT})|(${INT}))`, 'iy');
const WORD = /True|False|None/y;
const JSON_WORD = /true|false|null/y;
const SPACE = /(?:\s|#.*)*/y;
const ESCAPE = /\\(?:([0-7]{1,3})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})|(.))/gs;
/** What a backslash makes of the next character, in Python's patterns, replacement templates and strings. */
export const LETTER_ESCAPES: Readonly<Record<string, string>> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
  '\\': '\\',
};
const STRING_ESCAPES: Readonly<Record<string, string>> = { ...LETTER_ESCAPES, '\n': '', "'": "'", '"': '"' };

class NotALiteral extends Error {}

function notALiteral(): never {
  throw new NotALiteral();
}

/** Undefined if the text is not a literal. With `json`, JSON's three words count too, and sets do not. */
export function parseLiteral(text: string, { json = false } = {}): Value | undefined {
  try {
    return new LiteralReader(text, json).tuple('', 0);
  } catch (error) {
    if (error instanceof NotALiteral) return undefined;
    throw error;
  }
}

class LiteralReader {
  readonly #text: string;
  readonly #json: boolean;
  #at = 0;

  constructor(text: string, json: boolean) {
    this.#text = text;
    this.#json = json;
  }

  /** One value, or a list if a comma follows it. An empty `close` is the end of the text. */
  tuple(close: string, depth: number): Value {
    const first = this.#value(depth);
    if (this.#accept(close)) return first;
    this.#expect(',');
    return [first, ...this.#members(close, () => this.#value(depth))];
  }

  #value(depth: number): Value {
    if (depth > LIMITS.yamlDepth) notALiteral();
    if (this.#accept('[')) return this.#members(']', () => this.#value(depth + 1));
    if (this.#accept('(')) return this.#accept(')') ? [] : this.tuple(')', depth + 1);
    if (this.#accept('{')) return this.#dictOrSet(depth + 1);
    const [word] = this.#take(WORD) ?? (this.#json ? this.#take(JSON_WORD) : null) ?? [];
    if (word) return word === 'None' || word === 'null' ? null : word === 'True' || word === 'true';
    return this.#string() ?? this.#number();
  }

  #members<T>(close: string, read: () => T): T[] {
    const members: T[] = [];
    while (!this.#accept(close)) {
      members.push(read());
      if (this.#accept(close)) break;
      this.#expect(',');
    }
    return members;
  }

  #dictOrSet(depth: number): Value {
    const dict = new Map<Key, Value>();
    const set = new Set<Key>();
    this.#members('}', () => {
      const item = this.#value(depth);
      const key = typeof item === 'object' && item !== null ? (numberOf(item) ?? notALiteral()) : item;
      return this.#accept(':') ? dict.set(key, this.#value(depth)) : set.add(key);
    });
    if (set.size > 0 && (dict.size > 0 || this.#json)) notALiteral();
    return set.size > 0 ? [...set] : dict;
  }

  /** Strings that stand side by side are one. */
  #string(): string | undefined {
    let text: string | undefined;
    for (let found = this.#take(STRING); found; found = this.#take(STRING)) {
      const [, prefix = '', ...bodies] = found;
      text = (text ?? '') + (/r/i.test(prefix) ? bodies.join('') : unescapeText(bodies.join(''), notALiteral));
    }
    return text;
  }

  #number(): Value {
    const [, sign, real, whole] = this.#take(NUMBER)?.map((part) => part?.replaceAll('_', '')) ?? [];
    if (real) return float(Number(sign + real));
    if (whole) return int(sign === '-' ? -BigInt(whole) : BigInt(whole));
    return notALiteral();
  }

  #take(pattern: RegExp): RegExpExecArray | null {
    if (pattern !== SPACE) this.#take(SPACE);
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#text);
    if (found) this.#at = pattern.lastIndex;
    return found;
  }

  #accept(character: string): boolean {
    this.#take(SPACE);
    const found = this.#text.charAt(this.#at) === character;
    if (found) this.#at += character.length;
    return found;
  }

  #expect(character: string): void {
    if (!this.#accept(character)) notALiteral();
  }
}

/** Reads the escapes of a Python string. One that Python does not know keeps its backslash. */
export function unescapeText(body: string, onMalformed: (sequence: string) => never): string {
  return body.replace(ESCAPE, (whole, octal?: string, hex?: string, letter?: string) => {
    if (letter !== undefined && !'xuUN'.includes(letter)) return STRING_ESCAPES[letter] ?? whole;
    const code = octal ? Number.parseInt(octal, 8) : Number.parseInt(hex?.slice(1) ?? '', 16);
    return code <= 0x10ffff ? String.fromCodePoint(code) : onMalformed(whole);
  });
}
