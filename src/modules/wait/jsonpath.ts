// JSONPath as kubectl spells it, translated for jsonpath-plus. That library takes any text and finds nothing, so
// mistakes are caught here. It runs the path, and calls `passes` for filters in place of its JavaScript evaluators.
import { RunbookError } from '../../data/errors.ts';
import { sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type Json } from '../../data/plain.ts';

type Library = typeof import('jsonpath-plus').JSONPath;
type Variables = Record<string, Json>;

/** The result finds every value but null. */
export async function compileJsonPath(text: string): Promise<(root: Json) => Json[]> {
  const { path, variables } = parseJsonPath(text);
  const { JSONPath } = await import('jsonpath-plus');
  return (root) => find(JSONPath, path, root, variables).filter((value) => value !== null);
}

/**
 * The library cannot quote every text, so literals are passed as variables, like the parameters of an SQL query.
 * `{.conditions[?(@.type=="Ready")]}` becomes `$['conditions'][?(@['type'] == v0 )]`.
 */
export function parseJsonPath(text: string): { path: string; variables: Variables } {
  try {
    return new Parser(text).parse();
  } catch (error) {
    throw error instanceof RangeError ? new JsonPathError('invalid JSONPath: it is nested too deeply', 0) : error;
  }
}

function find(library: Library, path: string, json: Json, variables: Variables): Json[] {
  if (path === '$') return [json];
  if (!isJsonObject(json) && !Array.isArray(json)) return [];
  // The library keeps this callback for all later calls, so it takes everything from its arguments.
  const evaluate = (filter: string, context: object) => passes(library, filter.trim(), context as Variables);
  // Its types ask for a Map, but it reads and writes a plain object.
  const sandbox = { ...variables } as object as Map<string, Json>;
  return library<Json[]>({ path, json, sandbox, eval: evaluate });
}

/** By now the library has replaced `@` and `@property` with variables, so each operand starts with a variable. */
function passes(library: Library, filter: string, variables: Variables): boolean {
  const valuesOf = (operand: string): Json[] => {
    const [, name = '', nested, steps] = /^([^.[]+)(?:\[(v\d+)\]|(.*))$/.exec(operand) ?? [];
    return find(library, `$${nested ? variables[nested] : steps}`, variables[name] ?? null, variables);
  };
  const holds = (test: string): boolean => {
    const [left = '', operator = '', right = ''] = test.split(' ');
    return valuesOf(left).some((one) => valuesOf(right).some((other) => compare(one, operator, other)));
  };
  return filter.split(' || ').some((tests) => tests.split(' && ').every(holds));
}

function compare(left: Json, operator: string, right: Json): boolean {
  if (operator === '===') return left === right;
  if (operator === '==' || operator === '!=') return isEqual(left, right) === (operator === '==');
  if (typeof left === 'object' || typeof right === 'object') return false;
  return { '<': left < right, '<=': left <= right, '>': left > right, '>=': left >= right }[operator] ?? false;
}

/** As kubectl compares: by text. YAML's `True` is a boolean, so a boolean equals its name in any case. */
export function isEqual(left: Json, right: Json): boolean {
  if (typeof left === 'object' || typeof right === 'object') return sameJson(left, right);
  const ignoresCase = typeof left === 'boolean' || typeof right === 'boolean';
  return ignoresCase ? String(left).toLowerCase() === String(right).toLowerCase() : String(left) === String(right);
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

/** The library counts from the end only in slices. */
const withoutNegativeIndex = (index: string): string =>
  /^-\d+$/.test(index) ? `${index}:${Number(index) + 1 || ''}` : index;

/** Each method reads one part of the path, and returns it as jsonpath-plus spells it. */
class Parser {
  readonly #text: string;
  readonly #variables: Variables = {};
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  parse() {
    const braced = this.#take(/\s*\{/y);
    this.#take(/\s*\$?/y);
    const first = this.#take(NAME);
    if (first === 'range' && this.#take(/\s/y)) this.#fail('`range` is not supported', 'use [*]: every match must fit');
    const steps = (first ? `[${this.#fields([unescaped(first)])}]` : '') + this.#steps();
    if (steps === '') this.#expected('a field');
    if (braced) this.#need(/\s*\}/y, '`}`');
    if (this.#take(/\s*=/y)) this.#fail('it has a value after it', 'give that as `value`');
    this.#need(/\s*$/y, 'its end');
    return { path: `$${steps}`, variables: this.#variables };
  }

  #steps(): string {
    let steps = '';
    for (;;) {
      const dots = this.#take(/\.\.?/y);
      if (dots === '..') steps += dots;
      if (this.#take(/\[/y)) {
        steps += `[${this.#selector()}]`;
        this.#need(/\s*\]/y, '`]`');
      } else if (!dots) return steps;
      else steps += `[${this.#take(/\*/y) ?? this.#fields([unescaped(this.#need(NAME, 'a field'))])}]`;
    }
  }

  #selector(): string {
    const range = this.#take(RANGE);
    if (range) return range.replace(/\s/g, '').split(',').map(withoutNegativeIndex).join(',');
    if (this.#take(/\s*\?\s*\(/y)) {
      const allOf = () => this.#separated(/\s*&&/y, () => this.#test()).join(' && ');
      const filter = this.#separated(/\s*\|\|/y, allOf).join(' || ');
      this.#need(/\s*\)/y, '`)`', FILTER_HINT);
      // The library overlooks an `@` that has nothing after it.
      return `?(${filter} )`;
    }
    const name = () => this.#quoted() ?? this.#expected('an index, a quoted field or a filter');
    return this.#fields(this.#separated(/\s*,/y, name));
  }

  /** The library reads punctuation as syntax even in quotes, so such fields are chosen by a filter on their names. */
  #fields(names: readonly string[]): string {
    if (/^\w+$/.test(names.join())) return `'${names[0]}'`;
    return `?(${names.map((name) => `@property === ${this.#variable(name)}`).join(' || ')})`;
  }

  #test(): string {
    const left = this.#operand();
    const operator = this.#take(/\s*(?:[=!]==?|[<>]=?)/y)?.trim();
    if (operator) return `${left} ${operator.slice(0, 2)} ${this.#operand()}`;
    return left.startsWith('@') ? `${left} != ${this.#variable(null)}` : this.#expected('a comparison', FILTER_HINT);
  }

  #operand(): string {
    if (this.#take(/\s*@/y)) {
      const steps = this.#steps();
      // The library misreads a filter inside a filter, so steps that have one are passed as a variable too.
      return steps.includes('?') ? `@[${this.#variable(steps)}]` : `@${steps}`;
    }
    const constant = /\s*(?:-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false|null)\b/y;
    const literal = this.#quoted() ?? JSON.parse(this.#need(constant, '`@`, a number or quoted text', FILTER_HINT));
    return this.#variable(literal);
  }

  #variable(value: Json): string {
    const name = `v${Object.keys(this.#variables).length}`;
    this.#variables[name] = value;
    return name;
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
