import { RunbookError } from './errors.ts';
import { LIMITS } from './limits.ts';

const BATCH = 4096;

/** Collects output up to the limit. Values share their parts, so a small one can spell out to any length. */
export class TextBuilder {
  #text = '';
  /** Joined in batches: millions of `+=` would cost many times the text's own memory. */
  #pending: string[] = [];
  #length = 0;

  add(piece: string): void {
    this.#length += piece.length;
    if (this.#length > LIMITS.templateOutput) {
      throw new RunbookError('limit', `the output is longer than the limit of ${LIMITS.templateOutput} characters`);
    }
    if (this.#pending.push(piece) < BATCH) return;
    this.#text = this.toString();
    this.#pending = [];
  }

  toString(): string {
    return this.#text + this.#pending.join('');
  }
}
