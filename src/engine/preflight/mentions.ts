// The words in the arguments of earlier tasks. A task that has a name may create that file or set that variable.

import { literalValue, type SourceNode } from '../../data/node.ts';
import { str } from '../../data/python.ts';

const TRIGRAM = 3;
/** Up to this many words, a search of every text is cheaper than an index. */
const FEW_WORDS = 200;

/** Many plays may reach one task. */
const printed = new WeakMap<SourceNode, string>();

function textOf(node: SourceNode): string {
  const text = printed.get(node) ?? str(literalValue(node));
  printed.set(node, text);
  return text;
}

/** Different trigrams may share a hash, which only adds texts to search. */
const trigramAt = (text: string, at: number): number =>
  (text.charCodeAt(at) * 1681 + text.charCodeAt(at + 1) * 41 + text.charCodeAt(at + 2)) & 0xffff;

/** Every include asks for its name, so a search of all earlier arguments would take quadratic time. */
export class Mentions {
  readonly #nodes = new Set<SourceNode>();
  /** Printed only if a word is asked for. */
  readonly #waiting: SourceNode[] = [];
  readonly #texts: string[] = [];
  readonly #textsByTrigram = new Map<number, string[]>();
  #indexed = 0;
  readonly #found = new Set<string>();
  /** For a word that was not found, the texts that may hold it and how many of them have been searched. */
  readonly #searches = new Map<string, { readonly texts: readonly string[]; searched: number }>();

  add(args: readonly SourceNode[]): void {
    for (const node of args) {
      if (!this.#nodes.has(node)) this.#waiting.push(node);
      this.#nodes.add(node);
    }
  }

  /** Whether any argument holds the word, if only as part of a longer one. */
  has(word: string): boolean {
    if (this.#found.has(word)) return true;
    for (const node of this.#waiting.splice(0)) this.#texts.push(textOf(node));
    if (this.#searches.size > FEW_WORDS) this.#indexNewTexts();
    const search = this.#searches.get(word) ?? { texts: this.#candidatesFor(word), searched: 0 };
    const isFound = search.texts.slice(search.searched).some((text) => text.includes(word));
    search.searched = search.texts.length;
    this.#searches.set(word, search);
    if (isFound) this.#found.add(word);
    return isFound;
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

  /** The texts with the word's rarest trigram. Later ones join the same list. */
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
