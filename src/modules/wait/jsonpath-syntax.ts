// JSONPath as kubectl spells it, or with `$`. jsonpath-plus takes any text and finds nothing, so mistakes are caught here.
import { RunbookError } from '../../data/errors.ts';

export type Step =
  | { readonly type: 'keys'; readonly keys: readonly string[] }
  /** `*`, a slice, or indexes. */
  | { readonly type: 'range'; readonly text: string }
  | { readonly type: 'descend' }
  /** An item passes if it meets every test of one of the lists. */
  | { readonly type: 'filter'; readonly anyOf: readonly (readonly Test[])[] };

export type Operand = { readonly path: readonly Step[] } | { readonly literal: string | number | boolean | null };
export type Operator = '==' | '!=' | '<' | '<=' | '>' | '>=';

/** Without a comparison, it tests that `left` finds something. */
export interface Test {
  readonly left: Operand;
  readonly comparison?: { readonly operator: Operator; readonly right: Operand };
}

export class JsonPathError extends RunbookError {
  override readonly name = 'JsonPathError';
  /** The place of the fault within the path's text. */
  readonly offset: number;

  constructor(message: string, offset: number, hint?: string) {
    super('argument', message, { hint });
    this.offset = offset;
  }
}

const NAME = /(?:\\.|[^\s.[\]{}()=!<>&|,'"*@$?\\])+/y;
const QUOTED = /\s*(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")/y;
const RANGE = /\s*(?:\*|(?:-?\d+)?:(?:-?\d+)?(?::\d*)?|-?\d+(?:\s*,\s*-?\d+)*)/y;
const FILTER_HINT = 'a filter compares paths and literals, as in [?(@.type=="Ready")]; it is not JavaScript';

const unescaped = (text: string) => text.replace(/\\(.)/g, '$1');

class Parser {
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  parse(): Step[] {
    const braced = this.#take(/\s*\{/y);
    this.#take(/\s*\$?/y);
    const first = this.#take(NAME);
    if (first === 'range' && this.#take(/\s/y)) this.#fail('`range` is not supported', 'use [*]: every match must fit');
    const steps = [...(first ? [keyStep(first)] : []), ...this.#steps()];
    if (steps.length === 0) this.#expected('a field');
    if (braced) this.#need(/\s*\}/y, '`}`');
    if (this.#take(/\s*=/y)) this.#fail('it has a value after it', 'give that as `value`');
    this.#need(/\s*$/y, 'its end');
    return steps;
  }

  #steps(): Step[] {
    const steps: Step[] = [];
    for (;;) {
      const dots = this.#take(/\.\.?/y);
      if (dots === '..') steps.push({ type: 'descend' });
      if (this.#take(/\[/y)) steps.push(this.#bracketed());
      else if (!dots) return steps;
      else if (this.#take(/\*/y)) steps.push({ type: 'range', text: '*' });
      else steps.push(keyStep(this.#need(NAME, 'a field')));
    }
  }

  #bracketed(): Step {
    const step = this.#selector();
    this.#need(/\s*\]/y, '`]`');
    return step;
  }

  #selector(): Step {
    const range = this.#take(RANGE);
    if (range) return { type: 'range', text: range.replace(/\s/g, '') };
    if (this.#take(/\s*\?\s*\(/y)) {
      const anyOf = this.#separated(/\s*\|\|/y, () => this.#separated(/\s*&&/y, () => this.#test()));
      this.#need(/\s*\)/y, '`)`', FILTER_HINT);
      return { type: 'filter', anyOf };
    }
    const key = () => this.#quoted() ?? this.#expected('an index, a quoted field or a filter');
    return { type: 'keys', keys: this.#separated(/\s*,/y, key) };
  }

  #test(): Test {
    const left = this.#operand();
    const operator = this.#take(/\s*(?:[=!]==?|[<>]=?)/y)
      ?.trim()
      .slice(0, 2) as Operator | undefined;
    if (operator) return { left, comparison: { operator, right: this.#operand() } };
    return 'path' in left ? { left } : this.#expected('a comparison', FILTER_HINT);
  }

  #operand(): Operand {
    if (this.#take(/\s*@/y)) return { path: this.#steps() };
    const text = this.#quoted();
    if (text !== undefined) return { literal: text };
    const constant = /\s*(?:-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false|null)\b/y;
    return { literal: JSON.parse(this.#need(constant, '`@`, a number or quoted text', FILTER_HINT)) };
  }

  #quoted(): string | undefined {
    const text = this.#take(QUOTED);
    return text && unescaped(text.trim().slice(1, -1));
  }

  #separated<Item>(separator: RegExp, item: () => Item): Item[] {
    const items = [item()];
    while (this.#take(separator)) items.push(item());
    return items;
  }

  #take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#text)?.[0];
    this.#at += found?.length ?? 0;
    return found;
  }

  #need(pattern: RegExp, what: string, hint?: string): string {
    return this.#take(pattern) ?? this.#expected(what, hint);
  }

  #expected(what: string, hint?: string): never {
    const rest = this.#text.slice(this.#at).trim();
    return this.#fail(`expected ${what} ${rest ? `before \`${rest}\`` : 'at its end'}`, hint);
  }

  #fail(reason: string, hint?: string): never {
    throw new JsonPathError(`invalid JSONPath \`${this.#text}\`: ${reason}`, this.#at, hint);
  }
}

const keyStep = (name: string): Step => ({ type: 'keys', keys: [unescaped(name)] });

export const parseJsonPath = (text: string): Step[] => new Parser(text).parse();
