// The ways in which a secret may be spelled, and an index that finds any of them in one pass over a text.
import type { Span } from './decoding.ts';

/** Shorter values, such as `true` or `5432`, would shred the log. */
export const MINIMUM_LENGTH = 6;
/** The lines of a secret are often shown apart. Short ones, such as `server:`, say nothing. */
const MINIMUM_LINE_LENGTH = 16;
/** Keys, certificates and kubeconfigs fit in this. To index every line of a bundle would cost more than to read it. */
export const PARTS_WITHIN = 16 * 1024;
/** How far back from the end of one secret another may begin, and still be looked for. */
const OVERLAP = 256;
const FILTER_SIZE = 262_139;

/** Such as `postgres` or `Opaque`, which a log is likely to hold for other reasons. */
export const isPlainWord = (text: string): boolean => /^[A-Za-z][a-z]{0,14}$/.test(text);

/** What decoding the output cannot lead back to the secret itself. Decoders give UTF-8 a byte a character. */
export function spellingsOf(secret: string): string[] {
  const whole = secret.trim();
  const head = whole.slice(0, PARTS_WITHIN);
  const lines = head.includes('\n') ? head.split('\n').map((line) => line.trim()) : [];
  const texts = [
    ...new Set([secret, whole, ...(head === whole ? variantsOf(whole) : [])]),
    ...lines.filter(({ length }) => length >= MINIMUM_LINE_LENGTH),
  ];
  if (Buffer.byteLength(secret) === secret.length) return texts;
  return [...texts, ...texts.map((text) => Buffer.from(text).toString('latin1'))];
}

const inYamlQuotes = (text: string): string => text.replaceAll("'", "''");

const variantsOf = (secret: string): string[] => [
  inYamlQuotes(secret),
  secret.replaceAll(' ', '+'),
  secret.replaceAll('\r\n', '\n'),
  secret.toUpperCase(),
];

/** With each gap as one space. There are none for a secret that no filter could spread over lines. */
export function unfoldedSpellingsOf(secret: string): string[] {
  const unfolded = secret.length > PARTS_WITHIN ? '' : secret.trim().replace(/[ \t\r\n]+/g, ' ');
  return unfolded.includes(' ') ? spellingsOf(unfolded) : [];
}

/** Five bits a character, so that a key depends on the last six alone, and not on their case. */
const rolled = (key: number, code: number): number => ((key << 5) | (code & 31)) & 0x3fffffff;

export class SpellingIndex {
  readonly #exact = new Set<string>();
  /** Those that count in any case. A plain word does not: the password `secret` must leave `kind: Secret` alone. */
  readonly #lowerCase = new Set<string>();
  /** Longest first. */
  readonly #lengthsByStart = new Map<number, number[]>();
  /** Rules out most places in a text more cheaply than the map can. */
  #mayStart: Uint8Array | undefined;

  get isEmpty(): boolean {
    return this.#exact.size === 0;
  }

  add(spelling: string): void {
    if (spelling.length < MINIMUM_LENGTH) return;
    this.#exact.add(spelling);
    if (spelling.length <= PARTS_WITHIN && !/^[a-z]{0,15}$/i.test(spelling))
      this.#lowerCase.add(spelling.toLowerCase());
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

  search(text: string): Span[] {
    const found: Span[] = [];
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
    if (start < 0 || start + length > text.length) return false;
    const part = text.slice(start, start + length);
    return this.#exact.has(part) || (length <= PARTS_WITHIN && this.#lowerCase.has(part.toLowerCase()));
  }
}
