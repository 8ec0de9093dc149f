// Writes YAML, byte for byte as Ansible's `to_yaml` and `to_nice_yaml` write them.
import { CalendarDate, DateTime } from '../datetime.ts';
import { RunbookError } from '../errors.ts';
import type { Scalar } from '../node.ts';
import { repr, sortedEntries, typeName } from '../python.ts';
import { type Dict, isDict, isList, type List, PyObject, type Value } from '../value.ts';
import { Emitter, hasBreak, type ScalarStyle, SPECIAL } from './emitter.ts';
import { type ScalarType, typeOfPlain } from './scalars.ts';

/** The defaults are those of `to_yaml`. `to_nice_yaml` is `{indent: 4, flowStyle: false}`. */
interface YamlOptions {
  readonly indent?: number | undefined;
  readonly width?: number | undefined;
  /** Null puts the innermost collections in brackets, and the rest in blocks. */
  readonly flowStyle?: boolean | null | undefined;
  readonly sortKeys?: boolean | undefined;
  readonly allowUnicode?: boolean | undefined;
  readonly explicitStart?: boolean | undefined;
  readonly explicitEnd?: boolean | undefined;
  /** One of `'`, `"`, `|` and `>`, for every scalar. */
  readonly defaultStyle?: string | null | undefined;
}

export const dumpYaml = (value: Value, options: YamlOptions = {}): string => new Writer(options).document(value);

type Position = 'item' | 'value' | 'simple-key';

const STYLES: readonly ScalarStyle[] = ["'", '"', '|', '>'];
const LONGEST_SIMPLE_KEY = 128;
const NOT_PLAIN = /^(?:---|\.\.\.|[ #,[\]{}&*!|>'"%@`]|[-?](?: |$))|:(?: |$)| #| $/;
const NOT_PLAIN_IN_FLOW = /[,?[\]{}:]/;

const isCollection = (value: Value): value is List | Dict => isList(value) || isDict(value);

class Writer {
  readonly #options: YamlOptions;
  readonly #style: ScalarStyle;
  readonly #out: Emitter;
  #inFlow = false;

  constructor(options: YamlOptions) {
    const { indent = 2, width = 80, allowUnicode = true } = options;
    const step = indent > 1 && indent < 10 ? indent : 2;
    this.#options = options;
    this.#style = STYLES.find((style) => style === options.defaultStyle) ?? '';
    this.#out = new Emitter({ step, width: width < 0 ? Infinity : width > 2 * step ? width : 80, allowUnicode });
  }

  document(value: Value): string {
    const out = this.#out;
    if (this.#options.explicitStart) out.indicator('---');
    this.#node(value, 'item');
    out.newLine();
    return this.#options.explicitEnd || out.openEnded ? `${out.text}...\n` : out.text;
  }

  #node(value: Value, position: Position): void {
    const out = this.#out;
    const outer = out.indent;
    if (!isCollection(value) || this.#isFlow(value)) {
      out.indent = Math.max(outer, 0) + out.layout.step;
      if (isCollection(value)) this.#flow(value);
      else this.#scalar(value, position === 'simple-key');
    } else {
      const flush = isList(value) && position === 'value' && !out.inMargin;
      out.indent = outer < 0 ? 0 : flush ? outer : outer + out.layout.step;
      this.#block(value);
    }
    out.indent = outer;
  }

  #isFlow(value: List | Dict): boolean {
    const members = [...value.values()];
    if (this.#inFlow || members.length === 0) return true;
    return this.#options.flowStyle ?? (!this.#options.defaultStyle && !members.some(isCollection));
  }

  #entries(dict: Dict): Iterable<[Scalar, Value]> {
    return this.#options.sortKeys === false ? dict : sortedEntries(dict);
  }

  #flow(value: List | Dict): void {
    const out = this.#out;
    const wasInFlow = this.#inFlow;
    this.#inFlow = true;
    out.indicator(isList(value) ? '[' : '{', { spaced: true, opens: true });
    const members = isList(value) ? value.map((item) => [undefined, item] as const) : [...this.#entries(value)];
    for (const [at, [key, item]] of members.entries()) {
      if (at > 0) out.indicator(',');
      if (out.isPastWidth) out.newLine();
      if (key !== undefined) this.#key(key);
      this.#node(item, 'value');
    }
    out.indicator(isList(value) ? ']' : '}');
    this.#inFlow = wasInFlow;
  }

  #block(value: List | Dict): void {
    const out = this.#out;
    if (isList(value)) {
      for (const item of value) {
        out.newLine();
        out.indicator('-', { spaced: true, margin: true });
        this.#node(item, 'item');
      }
      return;
    }
    for (const [key, item] of this.#entries(value)) {
      out.newLine();
      this.#key(key);
      this.#node(item, 'value');
    }
  }

  /** Writes a key and its colon. A long key, or one of several lines, needs a `?` before it. */
  #key(key: Scalar): void {
    const out = this.#out;
    const [text] = spell(key);
    if (!hasBreak(text) && Buffer.byteLength(text) <= LONGEST_SIMPLE_KEY) {
      this.#node(key, 'simple-key');
      out.indicator(':');
      return;
    }
    out.indicator('?', { spaced: true, margin: !this.#inFlow });
    this.#node(key, 'value');
    if (!this.#inFlow || out.isPastWidth) out.newLine();
    out.indicator(':', { spaced: true, margin: !this.#inFlow });
  }

  #scalar(value: Scalar, isKey: boolean): void {
    const [text, type] = spell(value);
    const style = this.#styleOf(text, type, isKey);
    if (style !== '' && type !== 'str') this.#out.indicator('!', { spaced: true });
    this.#out.scalar(text, style, !isKey);
  }

  /** The style that was asked for, or else the plainest that can hold the text. */
  #styleOf(text: string, type: ScalarType, isKey: boolean): ScalarStyle {
    const special = SPECIAL.test(text) || (!this.#out.layout.allowUnicode && /[^\0-\x7f]/.test(text));
    if (special || / [\n\u2028\u2029]/.test(text)) return '"';
    if (this.#style === '|' || this.#style === '>') {
      return this.#inFlow || isKey || text === '' || text.endsWith(' ') ? '"' : this.#style;
    }
    if (/[\n\u2028\u2029] /.test(text)) return '"';
    const misread = typeOfPlain(text) !== type || /^(?:<<|=|[-+]?0[bx]_+)$/.test(text);
    const needsQuotes = hasBreak(text) || NOT_PLAIN.test(text) || (this.#inFlow && NOT_PLAIN_IN_FLOW.test(text));
    return this.#style || (misread || needsQuotes ? "'" : '');
  }
}

function spell(value: Scalar): [text: string, type: ScalarType] {
  if (typeof value === 'string') return [value, 'str'];
  if (value === null) return ['null', 'null'];
  if (typeof value === 'boolean') return [String(value), 'bool'];
  if (value instanceof DateTime || value instanceof CalendarDate) return [value.toString(), 'timestamp'];
  const text = repr(value);
  if (typeName(value) === 'float') return [text.replace(/inf|nan/, '.$&').replace(/^(-?\d+)e/, '$1.0e'), 'float'];
  if (value instanceof PyObject) throw new RunbookError('argument', `a ${value.typeName} cannot be written as YAML`);
  return [text, 'int'];
}
