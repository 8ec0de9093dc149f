// The parser's position among the tokens, and what it notes about the template as it goes.
import type { Token } from './tokens.ts';
import { TemplateSyntaxError } from './tokens.ts';

/** Python's own recursion limit stops Jinja's parser sooner. */
const MAX_NESTING = 100;

function describe({ kind, text }: Token): string {
  if (kind === 'end') return 'the end of the template';
  return kind === 'string' ? text : `'${text}'`;
}

export class TokenStream {
  readonly meta = new TemplateMeta();
  /** Whether every string literal with braces is a template, as in a condition. */
  readonly embedsTemplates: boolean;
  readonly #tokens: readonly Token[];
  readonly #end: Token;
  #index = 0;
  #depth = 0;

  constructor(tokens: readonly Token[], length: number, embedsTemplates = false) {
    this.#tokens = tokens;
    this.#end = { kind: 'end', text: '', at: length };
    this.embedsTemplates = embedsTemplates;
  }

  peek(ahead = 0): Token {
    return this.#tokens[this.#index + ahead] ?? this.#end;
  }

  next(): Token {
    const token = this.peek();
    this.#index += 1;
    return token;
  }

  /** Whether a keyword, an operator or a delimiter comes next. */
  sees(text: string, ahead = 0): boolean {
    const token = this.peek(ahead);
    return token.text === text && token.kind !== 'text';
  }

  accept(text: string): boolean {
    const found = this.sees(text);
    if (found) this.#index += 1;
    return found;
  }

  expect(text: string): Token {
    return this.sees(text) ? this.next() : this.unexpected(`'${text}'`);
  }

  name(): string {
    return this.peek().kind === 'name' ? this.next().text : this.unexpected('a name');
  }

  /** Items between commas, up to and including `closer`. A comma may follow the last. */
  commaSeparated<T>(closer: string, parseItem: () => T): T[] {
    const items: T[] = [];
    while (!this.accept(closer)) {
      items.push(parseItem());
      if (!this.accept(',') && !this.sees(closer)) this.unexpected(`',' or '${closer}'`);
    }
    return items;
  }

  nested<T>(parse: () => T): T {
    this.#depth += 1;
    if (this.#depth > MAX_NESTING) this.fail(`nested more than ${MAX_NESTING} levels deep`);
    const part = parse();
    this.#depth -= 1;
    return part;
  }

  unexpected(wanted: string): never {
    const doubled = this.#tokens.some((_, at) => [at, at + 1].every((one) => this.sees('{', one - this.#index)));
    const hint = doubled ? 'braces do not nest: inside an expression, write the name alone' : undefined;
    throw new TemplateSyntaxError(`expected ${wanted}, got ${describe(this.peek())}`, this.peek().at, hint);
  }

  fail(problem: string, at = this.peek().at): never {
    throw new TemplateSyntaxError(problem, at);
  }
}

export interface Use {
  readonly kind: 'filter' | 'test' | 'lookup';
  readonly name: string;
  readonly offset: number;
  /** The template cannot be rendered without it. */
  readonly certain: boolean;
  /** A lookup's first argument, if that is a literal. */
  readonly term?: string;
}

/**
 * - `optional`: the part may never be evaluated.
 * - `guarded`: it belongs to an `if`, where Jinja lets an unknown filter or test wait until it is reached.
 * - `scoped`: it has a scope of its own, which an `if` further out does not guard.
 */
export type UseFlag = 'optional' | 'guarded' | 'scoped';

type RecordedUse = Omit<Use, 'certain'> & Partial<Record<UseFlag, true>>;

export interface Name {
  readonly name: string;
  readonly at: number;
}

/** Like Jinja's `meta` module: the plugins and names that a template uses. */
export class TemplateMeta {
  readonly #uses: RecordedUse[] = [];
  /** Every name that is read, in order. */
  readonly names: Name[] = [];
  /** The names that the template sets by itself, or reads only to see whether they are defined. */
  readonly optionalNames = new Set<string>();
  /** Every attribute that is named. */
  readonly attributes = new Set<string>();
  readonly blocks = new Set<string>();
  loadsTemplates = false;
  /** Whether it has anything but text and `{% if %}`. */
  printsValues = false;

  /** Where the next use will be recorded. */
  get position(): number {
    return this.#uses.length;
  }

  add(use: Omit<Use, 'certain'>): void {
    this.#uses.push(use);
  }

  mark(flag: UseFlag, from: number, to = this.position): void {
    for (const use of this.#uses.slice(from, to)) {
      if (flag !== 'guarded' || !use.scoped) use[flag] = true;
    }
  }

  /** Parses a part, and marks the uses in it. */
  within<T>(flags: readonly UseFlag[], parse: () => T): T {
    const from = this.position;
    const part = parse();
    for (const flag of flags) this.mark(flag, from);
    return part;
  }

  get uses(): Use[] {
    return this.#uses.map(({ optional, guarded, scoped: _, ...use }) => ({
      ...use,
      certain: !optional || (use.kind !== 'lookup' && !guarded),
    }));
  }
}
