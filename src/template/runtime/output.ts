import { chain, type MaybePromise, mapInOrder } from '../../data/maybe.ts';
import { str } from '../../data/python.ts';
import type { Value } from '../../data/value.ts';
import { snapshot } from '../drafts.ts';
import { Blank, OMIT, present } from '../markers.ts';
import { finish } from '../provisional.ts';
import { checkTextLength, joinText } from '../text.ts';

/** What a template has produced so far. The pieces keep their types, since one piece alone is the result. */
export class Output {
  readonly pieces: Value[] = [];
  /** Set once the template extends another, after which only its blocks count. */
  discards = false;
  #length = 0;
  #isMixed = false;

  /** The value of an expression, if that is all that was written. */
  get lone(): Value | undefined {
    return this.#isMixed ? undefined : this.pieces[0];
  }

  /** The template's own text. */
  writeText(text: string): void {
    this.#isMixed = true;
    this.write(text);
  }

  write(value: Value): void {
    if (value === null || this.discards) return;
    this.#length += (typeof value === 'string' && value.length) || 1;
    checkTextLength(this.#length);
    const last = this.pieces.length - 1;
    this.#isMixed ||= last >= 0;
    const piece = value instanceof Blank ? '' : present(value);
    if (typeof piece === 'object' || typeof this.pieces[last] !== 'string') this.pieces.push(snapshot(piece));
    else this.pieces[last] += str(piece);
  }

  text(): MaybePromise<string> {
    let length = 0;
    const print = (value: Value): string => {
      const text = value === OMIT ? '' : str(value);
      length += text.length;
      checkTextLength(length);
      return text;
    };
    return chain(
      mapInOrder(this.pieces, (piece) => chain(finish(piece, 'print'), print)),
      joinText,
    );
  }

  /** Nothing is null, one piece is itself, and more are text. */
  value(): MaybePromise<Value> {
    return this.pieces.length > 1 ? this.text() : (this.pieces[0] ?? null);
  }
}
