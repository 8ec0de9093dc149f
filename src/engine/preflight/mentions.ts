// The words in the arguments of earlier tasks. A task that has a name may create that file or set that variable.

import { literalValue, type SourceNode } from '../../data/node.ts';
import { str } from '../../data/python.ts';
import type { Run } from '../run.ts';

const TRIGRAM = 3;
/** Up to this many words, a search of every text is cheaper than an index. */
const FEW_WORDS = 30;

/** Different trigrams may share a hash, which only adds texts to search. */
const trigramAt = (text: string, at: number): number =>
  (text.charCodeAt(at) * 1681 + text.charCodeAt(at + 1) * 41 + text.charCodeAt(at + 2)) & 0xffff;

interface Search {
  /** Later texts that may hold the word join this list. */
  readonly candidates: readonly string[];
  searched: number;
  readonly matches: string[];
}

/** Every include asks for its name, so a search of all earlier arguments would take quadratic time. */
class ArgumentIndex {
  readonly #textsByNode = new WeakMap<SourceNode, string>();
  readonly #texts: string[] = [];
  #indexed = 0;
  readonly #textsByTrigram = new Map<number, string[]>();
  readonly #searches = new Map<string, Search>();

  /** Gives the node's text. */
  add(node: SourceNode): string {
    const known = this.#textsByNode.get(node);
    if (known !== undefined) return known;
    const text = str(literalValue(node));
    this.#textsByNode.set(node, text);
    this.#texts.push(text);
    return text;
  }

  textsHolding(word: string): readonly string[] {
    if (this.#searches.size > FEW_WORDS) this.#indexNewTexts();
    const search = this.#searches.get(word) ?? { candidates: this.#candidatesFor(word), searched: 0, matches: [] };
    this.#searches.set(word, search);
    for (const text of search.candidates.slice(search.searched)) if (text.includes(word)) search.matches.push(text);
    search.searched = search.candidates.length;
    return search.matches;
  }

  #indexNewTexts(): void {
    for (const text of this.#texts.slice(this.#indexed)) {
      for (let at = 0; at + TRIGRAM <= text.length; at += 1) {
        const texts = this.#textsWith(trigramAt(text, at));
        if (texts.at(-1) !== text) texts.push(text);
      }
    }
    this.#indexed = this.#texts.length;
  }

  /** The texts with the word's rarest trigram. */
  #candidatesFor(word: string): readonly string[] {
    let fewest = this.#texts;
    if (this.#searches.size <= FEW_WORDS) return fewest;
    for (let at = 0; at + TRIGRAM <= word.length; at += 1) {
      const texts = this.#textsWith(trigramAt(word, at));
      if (texts.length <= fewest.length) fewest = texts;
    }
    return fewest;
  }

  #textsWith(trigram: number): string[] {
    const known = this.#textsByTrigram.get(trigram);
    if (known) return known;
    const texts: string[] = [];
    this.#textsByTrigram.set(trigram, texts);
    return texts;
  }
}

/** `runbook check` takes many playbooks through preflight in one run, and they share most of their tasks. */
const indexes = new WeakMap<Run, ArgumentIndex>();

export class Mentions {
  readonly #index: ArgumentIndex;
  /** Printed only if a word is asked for. */
  readonly #waiting: SourceNode[] = [];
  readonly #texts = new Set<string>();

  constructor(run: Run) {
    this.#index = indexes.get(run) ?? new ArgumentIndex();
    indexes.set(run, this.#index);
  }

  add(args: readonly SourceNode[]): void {
    this.#waiting.push(...args);
  }

  /** Whether any argument holds the word, if only as part of a longer one. */
  has(word: string): boolean {
    for (const node of this.#waiting.splice(0)) this.#texts.add(this.#index.add(node));
    return this.#index.textsHolding(word).some((text) => this.#texts.has(text));
  }
}
