/** Text that a user wrote: a file, or a stand-in such as a command-line argument. */
export interface Source {
  /** An absolute path, or a description in angle brackets. */
  readonly name: string;
  readonly text: string;
}

/** A place in a source. Lines are counted only when somebody asks. */
export class Origin {
  readonly source: Source;
  readonly offset: number;

  constructor(source: Source, offset = 0) {
    this.source = source;
    this.offset = offset;
  }

  get file(): string {
    return this.source.name;
  }

  /** Counted from 1. */
  get line(): number {
    const { text } = this.source;
    let line = 1;
    for (let at = text.indexOf('\n'); at >= 0 && at < this.offset; at = text.indexOf('\n', at + 1)) line += 1;
    return line;
  }

  /** Counted from 1. */
  get column(): number {
    return this.offset - this.#lineStart + 1;
  }

  get lineText(): string {
    const end = this.source.text.indexOf('\n', this.offset);
    return this.source.text.slice(this.#lineStart, end < 0 ? undefined : end).trimEnd();
  }

  get #lineStart(): number {
    return this.offset === 0 ? 0 : this.source.text.lastIndexOf('\n', this.offset - 1) + 1;
  }

  /** The place of `text[index]`, where `text` was read from here. Quoting can hide it; then the answer is here. */
  within(text: string, index: number): Origin {
    const lineStart = index === 0 ? 0 : text.lastIndexOf('\n', index - 1) + 1;
    const lineEnd = text.indexOf('\n', index);
    const line = text.slice(lineStart, lineEnd < 0 ? undefined : lineEnd);
    const found = this.source.text.indexOf(line, this.offset + lineStart);
    const nearby = found >= 0 && found <= this.offset + 2 * lineStart + 200;
    return nearby ? new Origin(this.source, found + index - lineStart) : this;
  }

  toString(): string {
    return `${this.file}:${this.line}:${this.column}`;
  }

  toJSON(): { file: string; line: number; column: number } {
    return { file: this.file, line: this.line, column: this.column };
  }
}

/** The lines that are neither blank nor `#` or `;` comments, trimmed, each with the place of its first character. */
export function* significantLines(source: Source): Generator<[text: string, origin: Origin]> {
  for (const { 0: line, index } of source.text.matchAll(/\S[^\r\n]*/g)) {
    if (!/^[#;]/.test(line)) yield [line.trimEnd(), new Origin(source, index)];
  }
}
