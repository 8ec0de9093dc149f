import { chain, type MaybePromise, mapInOrder } from '../../data/maybe.ts';
import { str } from '../../data/python.ts';
import type { Value } from '../../data/value.ts';
import { OMIT, present } from '../markers.ts';
import { finish } from '../provisional.ts';
import { checkTextLength, joinText } from '../text.ts';

/** What a template has produced so far. The pieces keep their types, since one piece alone is the result. */
export class Output {
  readonly pieces: Value[] = [];
  /** Set once the template extends another, after which only its blocks count. */
  discards = false;
  #length = 0;

  write(value: Value): void {
    if (value === null || this.discards) return;
    this.#length += (typeof value === 'string' && value.length) || 1;
    checkTextLength(this.#length);
    const last = this.pieces.length - 1;
    if (typeof value === 'string' && typeof this.pieces[last] === 'string') this.pieces[last] += value;
    else this.pieces.push(present(value));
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
