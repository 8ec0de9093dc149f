import type { Output } from './reporter.ts';

/** Gathers the lines of one turn of the event loop into one write. */
export class Batch {
  readonly #output: Output;
  #text = '';

  constructor(output: Output) {
    this.#output = output;
  }

  line(text: string): void {
    if (this.#text === '') setImmediate(() => this.flush());
    this.#text += `${text}\n`;
  }

  flush(): void {
    if (this.#text !== '') this.#output.write(this.#text);
    this.#text = '';
  }
}
