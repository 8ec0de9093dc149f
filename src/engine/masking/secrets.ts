// The values that a run must not show, and their removal from text.

import { str } from '../../data/python.ts';
import { isDict, isInt, isList, type Value } from '../../data/value.ts';
import { type Span, searchDecoded } from './decoding.ts';

/** Shorter values, such as `true` or `5432`, would shred the log. */
const MINIMUM_LENGTH = 6;
/** The lines of a secret are often shown apart. Short ones, such as `server:`, say nothing. */
const MINIMUM_LINE_LENGTH = 16;
/** Keys, certificates and kubeconfigs fit in this. To index every line of a bundle would cost more than to read it. */
const LINES_WITHIN = 16 * 1024;
/** How far back from the end of one secret another may begin, and still be looked for. */
const OVERLAP = 256;
const LONG_TEXT = 1024;
const FILTER_SIZE = 262_139;
export const MASK = '********';

/** Five bits a character, so that a key depends on the last six alone. */
const rolled = (key: number, code: number): number => ((key << 5) ^ code) & 0x3fffffff;

export class Secrets {
  readonly #parent: Secrets | undefined;
  /** Indexed only if there is ever something to mask. */
  readonly #waiting = new Set<string>();
  readonly #spellings = new Set<string>();
  readonly #lengthsByStart = new Map<number, number[]>();
  /** Rules out most places in a text more cheaply than the map can. */
  #mayStart: Uint8Array | undefined;

  constructor(parent?: Secrets) {
    this.#parent = parent;
  }

  readonly add = (secret: string): void => {
    if (secret.length >= MINIMUM_LENGTH && !this.#has(secret)) this.#waiting.add(secret);
  };

  get isEmpty(): boolean {
    return this.#waiting.size + this.#spellings.size === 0 && (this.#parent?.isEmpty ?? true);
  }

  /** `replace` gets each stretch of secret text. */
  mask(text: string, replace: (secret: string) => string = () => MASK): string {
    if (text.length < MINIMUM_LENGTH || this.isEmpty) return text;
    // A list of Secrets is mostly this, and then needs no search.
    if (text.length > LONG_TEXT && this.#has(Buffer.from(text, 'base64').toString())) return replace(text);
    const spans = searchDecoded(text, (decoded) => this.#search(decoded));
    let masked = '';
    let shownFrom = 0;
    for (const [start, end] of merged(spans)) {
      masked += text.slice(shownFrom, start) + replace(text.slice(start, end));
      shownFrom = end;
    }
    return masked + text.slice(shownFrom);
  }

  #has(text: string): boolean {
    return this.#waiting.has(text) || this.#spellings.has(text);
  }

  #search(text: string): Span[] {
    if (this.#waiting.size > 0) this.#indexWaiting();
    const found = this.#parent ? this.#parent.#search(text) : [];
    const mayStart = this.#mayStart;
    if (!mayStart) return found;
    for (let at = 0, key = 0; at < text.length; at += 1) {
      key = rolled(key, text.charCodeAt(at));
      if (!mayStart[key % FILTER_SIZE]) continue;
      const start = at + 1 - MINIMUM_LENGTH;
      const length = this.#lengthsByStart.get(key)?.find((size) => this.#isSpelledAt(text, start, size));
      if (length === undefined) continue;
      found.push([start, start + length]);
      at = Math.max(at, start + length - OVERLAP);
    }
    return found;
  }

  #isSpelledAt(text: string, start: number, length: number): boolean {
    return start >= 0 && start + length <= text.length && this.#spellings.has(text.slice(start, start + length));
  }

  #indexWaiting(): void {
    for (const secret of this.#waiting) for (const spelling of spellingsOf(secret)) this.#index(spelling);
    this.#waiting.clear();
  }

  /** Lengths are kept longest first. */
  #index(spelling: string): void {
    if (spelling.length < MINIMUM_LENGTH) return;
    this.#spellings.add(spelling);
    let key = 0;
    for (let at = 0; at < MINIMUM_LENGTH; at += 1) key = rolled(key, spelling.charCodeAt(at));
    this.#mayStart ??= new Uint8Array(FILTER_SIZE);
    this.#mayStart[key % FILTER_SIZE] = 1;
    const lengths = this.#lengthsByStart.get(key) ?? [];
    if (lengths.includes(spelling.length)) return;
    this.#lengthsByStart.set(
      key,
      [...lengths, spelling.length].sort((one, other) => other - one),
    );
  }
}

/** What decoding the output cannot lead back to the secret itself. Decoders give UTF-8 a byte a character. */
function spellingsOf(secret: string): string[] {
  const whole = secret.trim();
  const head = whole.slice(0, LINES_WITHIN);
  const lines = head.includes('\n') ? head.split('\n').map((line) => line.trim()) : [];
  const variants =
    head === whole ? [whole.replaceAll(' ', '+'), whole.replaceAll("'", "''"), whole.replaceAll('\r\n', '\n')] : [];
  const texts = [
    ...new Set([secret, whole, ...variants]),
    ...lines.filter(({ length }) => length >= MINIMUM_LINE_LENGTH),
  ];
  if (Buffer.byteLength(secret) === secret.length) return texts;
  return [...texts, ...texts.map((text) => Buffer.from(text).toString('latin1'))];
}

function merged(spans: Span[]): Span[] {
  const apart: Span[] = [];
  for (const [start, end] of spans.sort(([one], [other]) => one - other)) {
    const last = apart.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else apart.push([start, end]);
  }
  return apart;
}

/** Such as `adminPassword`, `client_secret` and `X-Api-Key`, but not `existingSecret` or `secretName`, which are names. */
const CREDENTIAL_KEY =
  /(?:pass(?:word|wd|phrase)|token|authorization|cookie|^secret|(?:client|shared)[-_]?secret|(?:api|access|secret|private|license|client)[-_]?key(?:-data)?)$/i;

export const isCredentialKey = (key: string): boolean => CREDENTIAL_KEY.test(key);

/** The texts and numbers that lie, at any depth, under a key that `isSecret`. */
export function secretsUnder(value: Value, isSecret: (key: string) => boolean, inside = false): string[] {
  if (isList(value)) return value.flatMap((item) => secretsUnder(item, isSecret, inside));
  if (!isDict(value)) return inside && (typeof value === 'string' || isInt(value)) ? [str(value)] : [];
  return [...value].flatMap(([key, item]) => secretsUnder(item, isSecret, inside || isSecret(str(key))));
}
