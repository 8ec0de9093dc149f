import type { Listener } from '../engine/events.ts';

export type Format = 'tree' | 'plain' | 'json' | 'github';

/** The part of `process.stdout` that reporters use. */
export interface Output {
  write(text: string): unknown;
  readonly isTTY?: boolean | undefined;
  readonly columns?: number | undefined;
  readonly rows?: number | undefined;
}

export interface ReporterOptions {
  readonly stdout: Output;
  readonly stderr: Output;
  readonly color: boolean;
  readonly verbosity: number;
  readonly displaySkippedHosts: boolean;
  readonly displayOkHosts: boolean;
  /** Places are shown relative to this folder. */
  readonly cwd: string;
}

export interface Reporter {
  readonly onEvent: Listener;
  /** Frees the terminal while `work` prompts. */
  suspend<T>(work: () => Promise<T>): Promise<T>;
  /** Writes what is still held back. */
  close(): Promise<void>;
}

const ROUTINE_DELAY_MS = 50;

/** Gathers the lines of one turn of the event loop into one write. */
export class Batch {
  readonly #output: Output;
  #text = '';
  #isDue = false;

  constructor(output: Output) {
    this.#output = output;
  }

  line(text: string): void {
    if (!this.#isDue) setImmediate(() => this.flush());
    this.#isDue = true;
    this.#text += `${text}\n`;
  }

  /** For a routine line, which may wait a moment for others. */
  lineSoon(text: string): void {
    if (this.#text === '') setTimeout(() => this.flush(), ROUTINE_DELAY_MS);
    this.#text += `${text}\n`;
  }

  flush(): void {
    this.#isDue = false;
    if (this.#text !== '') this.#output.write(this.#text);
    this.#text = '';
  }
}
