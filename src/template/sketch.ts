// A template's output before the run: each part keeps its place, and an expression that fails leaves a hole.

import { unlessBug } from '../data/errors.ts';
import { attempt, chain, type MaybePromise } from '../data/maybe.ts';
import { Origin, type Source } from '../data/origin.ts';
import { type Evaluate, type Frame, Output } from './runtime/frame.ts';

/** A private-use character, so that the YAML around it still parses. */
export const HOLE = '\ue000';

interface Span {
  /** Its offset in the output. */
  readonly start: number;
  readonly text: string;
  /** An expression gave it, as opposed to the template's own text. */
  readonly isPrinted: boolean;
  originOf(index: number): Origin;
}

export class Sketch extends Output {
  readonly #spans: Span[] = [];
  #text = '';

  /** Text that needs no rendering. */
  static of({ name, text }: Source, originOf = (offset: number) => new Origin({ name, text }, offset)): Sketch {
    const sketch = new Sketch();
    sketch.#add(withLineFeeds(text), false, (index) => originOf(offsetIn(text, 0, index)));
    return sketch;
  }

  /** What one expression gave. */
  static printed(text: string, origin: Origin): Sketch {
    const sketch = new Sketch();
    sketch.#add(withLineFeeds(text), true, () => origin);
    return sketch;
  }

  get written(): string {
    return this.#text;
  }

  originOf(offset: number): Origin | undefined {
    const span = this.#spans[this.#indexAt(offset)];
    return span?.originOf(offset - span.start);
  }

  /** Whether an expression gave any of the line from this offset on. */
  isPrinted(offset: number): boolean {
    const end = this.#text.indexOf('\n', offset);
    const last = end < 0 ? this.#spans.length : this.#indexAt(end);
    return this.#spans.slice(this.#indexAt(offset), last + 1).some(({ isPrinted }) => isPrinted);
  }

  override writeText(text: string, frame: Frame, at: number): void {
    const { instance } = frame;
    super.writeText(text, frame, at);
    this.#add(withLineFeeds(text), false, (index) => instance.originAt(offsetIn(instance.text, at, index)));
  }

  override print(evaluate: Evaluate, frame: Frame, at: number): MaybePromise<void> {
    const own = new Output();
    const printed = attempt(
      () => chain(own.print(evaluate, frame, at), () => own.text()),
      (error) => unlessBug(error) ?? HOLE,
    );
    return chain(printed, (text) => {
      super.writeText(text, frame, at);
      this.#add(withLineFeeds(text), true, () => frame.instance.originAt(at));
    });
  }

  override include(run: (own: Output) => MaybePromise<unknown>): MaybePromise<void> {
    const own = new Sketch();
    return chain(run(own), () => {
      for (const { text, isPrinted, originOf } of own.#spans) this.#add(text, isPrinted, originOf);
      return super.include((copy) => copy.pieces.push(...own.pieces));
    });
  }

  #add(text: string, isPrinted: boolean, originOf: Span['originOf']): void {
    if (this.discards) return;
    this.#spans.push({ start: this.#text.length, text, isPrinted, originOf });
    this.#text += text;
  }

  /** Of the last span that starts at or before the offset. */
  #indexAt(offset: number): number {
    let [low, high] = [0, this.#spans.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((this.#spans[middle]?.start ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}

const withLineFeeds = (text: string): string => text.replace(/\r\n?/g, '\n');

/** The offset that lies `count` characters after `start`, where CRLF counts as one. */
function offsetIn(source: string, start: number, count: number): number {
  if (!source.includes('\r')) return start + count;
  let offset = start;
  for (let left = count; left > 0; left -= 1) offset += source.startsWith('\r\n', offset) ? 2 : 1;
  return offset;
}
