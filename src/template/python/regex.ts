// Python's `re` module.

import { messageOf } from '../../data/errors.ts';
import { LIMITS, TextBuilder } from '../../data/limits.ts';
import { LETTER_ESCAPES } from '../../data/literal.ts';
import { chain, type MaybePromise } from '../../data/maybe.ts';
import { checkItemCount, replaceEach } from '../text.ts';
import { refuse } from './errors.ts';
import { PatternTranslator } from './regex-syntax.ts';
import { runSearch } from './search.ts';
import { spansOf } from './spans.ts';

interface PatternOptions {
  readonly ignoreCase?: boolean;
  readonly multiline?: boolean;
  readonly dotAll?: boolean;
  /** `start` gives `re.match`, and `both` gives `re.fullmatch`. */
  readonly anchor?: 'start' | 'both' | undefined;
}

type Signal = AbortSignal | undefined;

const CACHE_SIZE = 1000;
const cache = new Map<string, Pattern>();

export function compilePattern(pattern: string, options: PatternOptions = {}): Pattern {
  const flags = (options.ignoreCase ? 'i' : '') + (options.multiline ? 'm' : '') + (options.dotAll ? 's' : '');
  const key = `${flags}/${options.anchor}/${pattern}`;
  let compiled = cache.get(key);
  if (!compiled) {
    compiled = new Pattern(pattern, flags, options.anchor);
    if (cache.size >= CACHE_SIZE) cache.clear();
    cache.set(key, compiled);
  }
  return compiled;
}

/** A search that cannot take more steps than this is run with no time limit, which is far cheaper. */
const FEW_STEPS = 2_000_000;

export class Pattern {
  /** It has no time limit, so it is only for what a configuration file says. */
  readonly regex: RegExp;
  readonly #global: RegExp;
  readonly #translator: PatternTranslator;

  constructor(pattern: string, flags: string, anchor: PatternOptions['anchor']) {
    this.#translator = new PatternTranslator(pattern, flags);
    const source = this.#translator.translate();
    try {
      const regex = new RegExp(source, this.#translator.ignoresCase ? 'iu' : 'u');
      this.regex = anchor ? new RegExp(`^(?:${source})${anchor === 'both' ? '$' : ''}`, regex.flags) : regex;
    } catch (error) {
      refuse(`invalid regular expression '${pattern}': ${messageOf(error).split(': ').at(-1)?.toLowerCase()}`);
    }
    this.#global = new RegExp(this.regex, `dg${this.regex.flags}`);
  }

  test(text: string, signal: Signal): MaybePromise<boolean> {
    return this.#isQuick([text]) ? this.regex.test(text) : chain(this.search(text, signal), Boolean);
  }

  /** The texts that have a match. */
  filter(texts: readonly string[], signal: Signal): MaybePromise<string[]> {
    return chain(this.#spans(texts, 1, signal), (spans) =>
      spans.filter((_, at) => at % this.#width === 0).flatMap((index) => texts[index] ?? []),
    );
  }

  search(text: string, signal: Signal): MaybePromise<Match | undefined> {
    return chain(this.findAll(text, signal, 1), ([first]) => first);
  }

  /** `re.finditer`. A count of 0 finds every match. */
  findAll(text: string, signal: Signal, count = 0): MaybePromise<Iterable<Match>> {
    const most = Math.min(count || Infinity, LIMITS.templateItems + 1);
    return chain(count < 0 ? [] : this.#spans([text], most, signal), (spans) => {
      checkItemCount(spans.length / this.#width);
      return this.#matches(text, spans);
    });
  }

  /** `re.subn`. */
  substitute(template: string, text: string, signal: Signal, count = 0): MaybePromise<{ text: string; count: number }> {
    return chain(this.findAll(text, signal, count), (matches) => {
      const result = new TextBuilder();
      let [end, made] = [0, 0];
      for (const match of matches) {
        const [start, next] = match.span();
        result.add(text.slice(end, start) + match.expand(template));
        [end, made] = [next, made + 1];
      }
      return { text: result.toString() + text.slice(end), count: made };
    });
  }

  /** How many numbers `spansOf` gives for one match. */
  get #width(): number {
    return 3 + 2 * this.#translator.groupNames.length;
  }

  *#matches(text: string, spans: readonly number[]): Generator<Match> {
    for (let at = 0; at < spans.length; at += this.#width)
      yield new Match(text, spans.slice(at + 1, at + this.#width), this.#translator.groupNames);
  }

  #isQuick(texts: readonly string[]): boolean {
    return texts.reduce((steps, { length }) => steps + this.#translator.mostSteps(length), 0) <= FEW_STEPS;
  }

  #spans(texts: readonly string[], most: number, signal: Signal): MaybePromise<number[]> {
    const search = { regex: this.#global, texts, most };
    return this.#isQuick(texts) ? spansOf(search) : runSearch(search, signal);
  }
}

const TEMPLATE_ESCAPE = /\\(?:g<([^>]*)>|(0[0-7]{0,2}|[0-7]{3})|(\d\d?)|(.?))/gs;

export class Match {
  readonly #text: string;
  readonly #spans: readonly number[];
  readonly #groupNames: readonly (string | undefined)[];

  constructor(text: string, spans: readonly number[], groupNames: readonly (string | undefined)[]) {
    this.#text = text;
    this.#spans = spans;
    this.#groupNames = groupNames;
  }

  /** Of a group, by its number or name. Both are -1 if it took no part in the match. */
  span(group = '0'): [start: number, end: number] {
    const number = /^\d+$/.test(group) ? Number(group) : this.#groupNames.indexOf(group) + 1 || -1;
    const [start, end] = [this.#spans[2 * number], this.#spans[2 * number + 1]];
    return start === undefined || end === undefined ? refuse(`the pattern has no group ${group}`) : [start, end];
  }

  /** Null if it took no part in the match. */
  group(group = '0'): string | null {
    const [start, end] = this.span(group);
    return start < 0 ? null : this.#text.slice(start, end);
  }

  groups(): (string | null)[] {
    return this.#groupNames.map((_, at) => this.group(String(at + 1)));
  }

  groupDict(): Map<string, string | null> {
    return new Map(this.#groupNames.flatMap((name) => (name === undefined ? [] : [[name, this.group(name)]])));
  }

  /** Fills in `\1` and `\g<name>`, and reads `\n` and its like. */
  expand(template: string): string {
    return template.replace(TEMPLATE_ESCAPE, (whole, name?: string, octal?: string, number?: string, other = '') => {
      const group = name ?? number;
      if (group !== undefined) return this.group(group) ?? '';
      if (octal !== undefined) return String.fromCharCode(Number.parseInt(octal, 8));
      return (
        LETTER_ESCAPES[other] ?? (/^[A-Za-z]?$/.test(other) ? refuse(`bad escape ${whole} in the replacement`) : whole)
      );
    });
  }
}

/** `re.escape`. */
export const escapePattern = (text: string): string =>
  replaceEach(text, /[()[\]{}?*+\-|^$\\.&~# \t-\r]/g, (mark) => `\\${mark}`);
