import { SyntaxFault } from './fault.ts';
import { Survey } from './survey.ts';
import type { Token } from './tokens.ts';

/** Python's own recursion limit stops Jinja's parser sooner. */
const MAX_NESTING = 100;

function describe({ kind, text }: Token): string {
  if (kind === 'end') return 'the end of the template';
  return kind === 'string' ? text : `'${text}'`;
}

/** The parser's cursor. */
export class TokenStream {
  readonly survey = new Survey();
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
    throw new SyntaxFault(`expected ${wanted}, got ${describe(this.peek())}`, this.peek().at, hint);
  }

  fail(problem: string, at = this.peek().at): never {
    throw new SyntaxFault(problem, at);
  }
}
