import type { Output } from '../reporter.ts';

const CSI = '\u001b[';
/** Terminals that know this mode show what lies between the marks all at once. */
const atomically = (text: string) => `${CSI}?2026h${text}${CSI}?2026l`;
/** With wrapping off, a line takes one row however wide its characters are, so it can be erased exactly. */
const unwrapped = (text: string) => `${CSI}?7l${text}${CSI}?7h`;
const textOf = (lines: readonly string[]) => lines.map((line) => `${line}\n`).join('');

/**
 * Finished lines, which are written once and scroll away, above a few live ones, which each frame replaces.
 * No mode outlasts a write, so a process that is killed leaves the terminal as it found it.
 */
export class Screen {
  readonly #output: Output;
  #finished = '';
  #liveRows = 0;

  constructor(output: Output) {
    this.#output = output;
  }

  get columns(): number {
    return this.#output.columns || 80;
  }

  /** The lines appear with the next frame. */
  print(lines: readonly string[]): void {
    this.#finished += textOf(lines);
  }

  draw(live: readonly string[]): void {
    // Rows that have scrolled off the top cannot be erased.
    const shown = this.#output.isTTY ? live.slice(0, (this.#output.rows || 24) - 1) : [];
    const erase = this.#liveRows > 0 ? `\r${CSI}${this.#liveRows}A${CSI}J` : '';
    if (erase || shown.length > 0) this.#output.write(atomically(erase + this.#finished + unwrapped(textOf(shown))));
    else if (this.#finished) this.#output.write(this.#finished);
    this.#finished = '';
    this.#liveRows = shown.length;
  }
}
