// Looks for secrets through encodings. The output is decoded, where the secrets could have been encoded, so that the
// cost follows what is shown and not what is known, and encodings can lie one inside another.

export type Span = [start: number, end: number];
type Search = (text: string) => Span[];

/** Enough for base64 of JSON, quoted twice over. */
const MOST_LAYERS = 4;

const CONTROLS: Readonly<Record<string, string>> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };
const fromHex = (digits: string): string => String.fromCodePoint(Number.parseInt(digits, 16));

interface Escaping {
  readonly pattern: RegExp;
  decode(sequence: string): string;
}

const ENTITIES: Readonly<Record<string, string>> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

function fromBackslash(sequence: string): string {
  const mark = sequence.charAt(1);
  if (sequence.length === 2) return CONTROLS[mark] ?? mark;
  return mark === '\n' ? '' : fromHex(sequence.slice(2));
}

function fromEntity(sequence: string): string {
  const name = sequence.slice(1, -1);
  return ENTITIES[name] ?? String.fromCharCode(Number(name.replace('#', '0')));
}

const ESCAPINGS: readonly Escaping[] = [
  // JSON, regular expressions, and the quotes of Python, Go and YAML, which also joins lines with a backslash.
  { pattern: /\\(?:u[\da-fA-F]{4}|U000[\da-fA-F]{5}|x[\da-fA-F]{2}|\n +|[bfnrt\W])/g, decode: fromBackslash },
  { pattern: /%[\da-fA-F]{2}/g, decode: (sequence) => fromHex(sequence.slice(1)) },
  { pattern: /&(?:amp|lt|gt|quot|apos|#\d{1,5}|#x[\da-fA-F]{1,4});/g, decode: fromEntity },
  // An apostrophe within a shell's quotes.
  { pattern: /'"'"'|'\\''/g, decode: () => "'" },
  // The line breaks that `base64` and PEM put in, and the empty bytes of UTF-16.
  { pattern: /\n(?<=[A-Za-z\d+/]{64}\n)|\0/g, decode: () => '' },
];

const MAY_BE_ESCAPED = /[\\%&'\n\0]/;

const FOLDING: Escaping = { pattern: /[ \t\r\n]{2,}|[\t\r\n]/g, decode: () => ' ' };

/** Finds what `to_yaml`, `indent` and `wordwrap` have spread over lines. `search` sees each gap as one space. */
export const searchUnfolded = (text: string, search: Search): Span[] =>
  text.includes('\n') ? inEscaped(text, FOLDING, search) : [];

/** Six bytes, the shortest secret, take eight characters. Both alphabets count. */
const BASE64_RUN = /[\w+/-]{8}[\w+/-]*={0,2}/g;
const BINARY = /[^\0\t\n\r -\xff]/;

/** The stretches of `text` that `search` finds, as it stands or decoded. They may overlap, and are in no order. */
export function searchDecoded(text: string, search: Search, layers = MOST_LAYERS): Span[] {
  const found = search(text);
  if (layers === 0 || covers(found, text.length)) return found;
  const deeper: Search = (decoded) => searchDecoded(decoded, search, layers - 1);
  // Most words decode to noise, in which there is nothing more to decode.
  const inBytes: Search = (bytes) => (BINARY.test(bytes.slice(3, -3)) ? search(bytes) : deeper(bytes));
  for (const { 0: run, index } of text.length < 8 ? [] : text.matchAll(BASE64_RUN)) {
    for (const [start, end] of inBase64(run, inBytes)) found.push([index + start, index + end]);
  }
  if (!MAY_BE_ESCAPED.test(text)) return found;
  return found.concat(ESCAPINGS.flatMap((escaping) => inEscaped(text, escaping, deeper)));
}

const covers = (found: readonly Span[], length: number): boolean =>
  found.some(([start, end]) => end - start === length);

/** Other letters may come before the encoded text, so it can begin at any of four places. */
function inBase64(run: string, search: Search): Span[] {
  let spans: Span[] = [];
  for (let skipped = 0; skipped < 4 && skipped + 8 <= run.length && !covers(spans, run.length); skipped += 1) {
    const bytes = Buffer.from(run.slice(skipped), 'base64').toString('latin1');
    const inRun = ([start, end]: Span): Span => [
      skipped + Math.floor((start * 4) / 3),
      end === bytes.length ? run.length : skipped + Math.ceil((end * 4) / 3),
    ];
    spans = spans.concat(search(bytes).map(inRun));
  }
  return spans;
}

function inEscaped(text: string, { pattern, decode }: Escaping, search: Search): Span[] {
  const decoded = text.replace(pattern, decode);
  const found = decoded === text ? [] : search(decoded);
  if (found.length === 0) return found;
  const places = new Uint32Array(decoded.length + 1);
  let [from, to] = [0, 0];
  const copyUntil = (end: number): void => {
    while (from < end) places[to++] = from++;
  };
  for (const { 0: sequence, index } of text.matchAll(pattern)) {
    copyUntil(index);
    const { length } = decode(sequence);
    places.fill(from, to, to + length);
    [from, to] = [from + sequence.length, to + length];
  }
  copyUntil(text.length + 1);
  return found.map(([start, end]) => [places[start] ?? 0, places[end] ?? text.length]);
}
