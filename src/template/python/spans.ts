// The places where a regular expression matches, as numbers, which pass cheaply from one thread to another.

export interface Search {
  /** With the flags `d` and `g`. */
  readonly regex: RegExp;
  readonly texts: readonly string[];
  /** How many matches to find in each text. */
  readonly most: number;
}

/** For each match: the index of its text, and then where the whole and each group start and end, or -1. */
export function spansOf({ regex, texts, most }: Search): number[] {
  const spans: number[] = [];
  for (const [index, text] of texts.entries()) {
    regex.lastIndex = 0;
    for (let count = 0; count < most; count += 1) {
      const match = regex.exec(text);
      if (!match?.indices) break;
      spans.push(index);
      for (const span of match.indices) spans.push(span?.[0] ?? -1, span?.[1] ?? -1);
      if (match[0] === '') regex.lastIndex += (text.codePointAt(regex.lastIndex) ?? 0) > 0xffff ? 2 : 1;
    }
  }
  return spans;
}
