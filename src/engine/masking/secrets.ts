// The values that a run must not show, and their removal from text.

/** Shorter values, such as `true` or `5432`, would shred the log. */
const MINIMUM_LENGTH = 6;
/** The lines of a long secret are often shown apart. Short ones, such as `server:`, say nothing. */
const MINIMUM_LINE_LENGTH = 16;
export const MASK = '********';

export class Secrets {
  readonly #parent: Secrets | undefined;
  readonly #known = new Set<string>();
  /** Spellings are worked out only if there is ever something to mask. */
  readonly #waiting: string[] = [];
  readonly #spellingsByStart = new Map<string, Set<string>>();

  constructor(parent?: Secrets) {
    this.#parent = parent;
  }

  readonly add = (secret: string): void => {
    if (secret.length < MINIMUM_LENGTH || this.#known.has(secret)) return;
    this.#known.add(secret);
    this.#waiting.push(secret);
  };

  get isEmpty(): boolean {
    return this.#known.size === 0 && (this.#parent?.isEmpty ?? true);
  }

  /** `replace` gets the length of each stretch of secret text. */
  mask(text: string, replace: (length: number) => string = () => MASK): string {
    if (text.length < MINIMUM_LENGTH || this.isEmpty) return text;
    let masked = '';
    let [start, end] = [0, 0];
    for (let at = 0; at + MINIMUM_LENGTH <= text.length; at += 1) {
      const length = this.#longestAt(text, at, text.slice(at, at + MINIMUM_LENGTH));
      if (length === 0) continue;
      if (at >= end) {
        masked += (end > start ? replace(end - start) : '') + text.slice(end, at);
        start = at;
      }
      end = Math.max(end, at + length);
    }
    return end === 0 ? text : masked + replace(end - start) + text.slice(end);
  }

  #longestAt(text: string, at: number, start: string): number {
    if (this.#waiting.length > 0) this.#indexWaiting();
    let longest = this.#parent ? this.#parent.#longestAt(text, at, start) : 0;
    for (const spelling of this.#spellingsByStart.get(start) ?? []) {
      if (spelling.length > longest && text.startsWith(spelling, at)) longest = spelling.length;
    }
    return longest;
  }

  #indexWaiting(): void {
    for (const spelling of this.#waiting.splice(0).flatMap(spellingsOf)) {
      if (spelling.length < MINIMUM_LENGTH) continue;
      const start = spelling.slice(0, MINIMUM_LENGTH);
      this.#spellingsByStart.set(start, (this.#spellingsByStart.get(start) ?? new Set<string>()).add(spelling));
    }
  }
}

function spellingsOf(secret: string): string[] {
  const lines = secret.split('\n').map((line) => line.trim());
  const texts = [secret, secret.trim()].filter((text) => text.length >= MINIMUM_LENGTH);
  const escaped = [...new Set(texts)].flatMap((text) => [text, ...quotedSpellings(text)]);
  return [
    ...[...new Set(escaped)].flatMap((text) => [text, ...base64Spellings(text)]),
    ...texts.flatMap(urlSpellings),
    ...lines.filter((line) => line.length >= MINIMUM_LINE_LENGTH),
  ];
}

const unicodeEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** As JSON from JavaScript, Python and Go has it, once and twice over, and as Python and YAML quote it. */
function quotedSpellings(text: string): string[] {
  const inJson = (inner: string): string => JSON.stringify(inner).slice(1, -1);
  const json = inJson(text);
  const once = [json, json.replace(/[\u007f-\uffff]/g, unicodeEscape), json.replace(/[<>&]/g, unicodeEscape)];
  const python = json.replaceAll('\\"', '"');
  return [...once, ...once.map(inJson), python, python.replaceAll("'", "\\'"), text.replaceAll("'", "''")];
}

/** Inside longer encoded text, a secret can begin at any of three offsets, and shares its edges with its neighbours. */
function base64Spellings(text: string): string[] {
  const bytes = Buffer.from(text);
  const inner = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  const standard = [bytes.toString('base64'), ...inner];
  return [...standard, ...standard.map((encoded) => encoded.replaceAll('+', '-').replaceAll('/', '_'))];
}

function urlSpellings(text: string): string[] {
  const component = encodeURIComponent(Buffer.from(text).toString());
  const strict = component.replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  return [component, strict].flatMap((encoded) => [
    encoded,
    encoded.replaceAll('%2F', '/'),
    encoded.replaceAll('%20', '+'),
  ]);
}
