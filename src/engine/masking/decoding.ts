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

const ESCAPINGS: readonly Escaping[] = [
  // JSON, and the quotes of Python, Go and YAML.
  {
    pattern: /\\(?:u[\da-fA-F]{4}|U000[\da-fA-F]{5}|x[\da-fA-F]{2}|[bfnrt"'\\/])/g,
    decode: (sequence) =>
      sequence.length > 2 ? fromHex(sequence.slice(2)) : (CONTROLS[sequence.charAt(1)] ?? sequence.charAt(1)),
  },
  { pattern: /%[\da-fA-F]{2}/g, decode: (sequence) => fromHex(sequence.slice(1)) },
  // The line breaks that `base64` and PEM put in.
  { pattern: /\n(?<=[A-Za-z\d+/]{64}\n)/g, decode: () => '' },
];

/** Six bytes, the shortest secret, take eight characters. Both alphabets count. */
const BASE64_RUN = /[\w+/-]{8}[\w+/-]*={0,2}/g;
const BINARY = /[^\t\n\r -\xff]/;

/** The stretches of `text` that `search` finds, as it stands or decoded. They may overlap, and are in no order. */
export function searchDecoded(text: string, search: Search, layers = MOST_LAYERS): Span[] {
  const found = search(text);
  if (layers === 0 || covers(found, text.length)) return found;
  const deeper: Search = (decoded) => searchDecoded(decoded, search, layers - 1);
  const encoded = Array.from(text.matchAll(BASE64_RUN), ({ 0: run, index }) =>
    // Most words decode to noise, in which there is nothing more to decode.
    inBase64(run, (bytes) => (BINARY.test(bytes.slice(3, -3)) ? search(bytes) : deeper(bytes))).map(
      ([start, end]): Span => [index + start, index + end],
    ),
  );
  return [found, ...encoded, ...ESCAPINGS.map((escaping) => inEscaped(text, escaping, deeper))].flat();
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
  const found = decoded.length === text.length ? [] : search(decoded);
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
