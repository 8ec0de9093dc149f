// Label and field selectors, with the API server's grammar.
import { RunbookError } from '../data/errors.ts';

export interface Requirement {
  readonly key: string;
  /** `a=b` is `in` with one value, and `a!=b` is `notin`. */
  readonly operator: 'in' | 'notin' | 'exists' | 'absent' | '>' | '<';
  readonly values: readonly string[];
}

export type LabelSelector = readonly Requirement[];

export interface FieldRequirement {
  readonly field: string;
  readonly operator: '=' | '!=';
  readonly value: string;
}

/** A selector as objects hold it, such as a Deployment's `spec.selector`. */
export interface StructuredSelector {
  readonly matchLabels?: Readonly<Record<string, string>> | undefined;
  readonly matchExpressions?:
    | readonly { readonly key: string; readonly operator: string; readonly values?: readonly string[] | undefined }[]
    | undefined;
}

export class SelectorError extends RunbookError {
  override readonly name = 'SelectorError';
  /** The place of the fault within the selector's text. */
  readonly offset: number;

  constructor(message: string, offset: number, hint?: string) {
    super('selector', message, { hint });
    this.offset = offset;
  }
}

interface Token {
  /** Empty at the end of the text. */
  readonly text: string;
  readonly offset: number;
  readonly isWord: boolean;
}

const TOKEN = /[!=]=|[!=<>(),]|([^!=<>(), \t\r\n]+)/g;
const NAME = /^[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;
const DOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const NAME_RULE = 'at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end';

/** Habits from other languages, and how a selector spells them. */
const RESPELLINGS: readonly (readonly [RegExp, string])[] = [
  [/["'`‘’“”]/g, ''],
  [/\s(not[\s_-]*in|!in)\b/gi, ' notin'],
  [/\sin\b/gi, ' in'],
  [/[[{]/g, '('],
  [/[\]}]/g, ')'],
  [/\s(in|notin)\s+([^\s(),]+)/g, ' $1 ($2)'],
  [/\s*(:|===)\s*/g, '='],
  [/!==|<>/g, '!='],
  [/\s+and\s+|\s*(&&|;)\s*/gi, ','],
  [/^\s*,|,\s*$/g, ''],
  [/\([^()]*$/, '$&)'],
];

function isLabelKey(key: string): boolean {
  const slash = key.indexOf('/');
  return NAME.test(key.slice(slash + 1)) && (slash < 0 || (slash <= 253 && DOMAIN.test(key.slice(0, slash))));
}

const isInt64 = (text: string): boolean => /^[-+]?\d+$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text);

class LabelParser {
  readonly #text: string;
  readonly #tokens: Token[];
  #at = 0;

  constructor(text: string) {
    this.#text = text;
    this.#tokens = Array.from(text.matchAll(TOKEN), (match) => ({
      text: match[0],
      offset: match.index,
      isWord: match[1] !== undefined,
    }));
  }

  parse(): LabelSelector {
    if (this.#tokens.length === 0) return [];
    const requirements = [this.#requirement()];
    while (this.#accept(',')) requirements.push(this.#requirement());
    if (this.#next.text !== '') this.#expected('a comma');
    return requirements;
  }

  get #next(): Token {
    return this.#tokens[this.#at] ?? { text: '', offset: this.#text.length, isWord: false };
  }

  #accept(text: string): boolean {
    if (this.#next.text !== text) return false;
    this.#at += 1;
    return true;
  }

  #requirement(): Requirement {
    if (this.#accept('!')) return { key: this.#key(), operator: 'absent', values: [] };
    const key = this.#key();
    if (this.#next.text === '' || this.#next.text === ',') return { key, operator: 'exists', values: [] };
    if (this.#accept('=') || this.#accept('==')) return { key, operator: 'in', values: [this.#value()] };
    if (this.#accept('!=')) return { key, operator: 'notin', values: [this.#value()] };
    if (this.#accept('in')) return { key, operator: 'in', values: this.#set() };
    if (this.#accept('notin')) return { key, operator: 'notin', values: this.#set() };
    if (this.#accept('>')) return { key, operator: '>', values: [this.#integer()] };
    if (this.#accept('<')) return { key, operator: '<', values: [this.#integer()] };
    return this.#expected('`=`, `==`, `!=`, `in`, `notin`, `>` or `<`');
  }

  #key(): string {
    if (!this.#next.isWord) this.#expected('a label key');
    return this.#word('key', isLabelKey, `an optional lower-case domain and \`/\`, then ${NAME_RULE}`);
  }

  /** A value may be empty. */
  #value(): string {
    return this.#next.isWord ? this.#word('value', (text) => NAME.test(text), NAME_RULE) : '';
  }

  #integer(): string {
    return isInt64(this.#next.text) ? this.#value() : this.#expected('an integer');
  }

  #set(): string[] {
    if (!this.#accept('(')) this.#expected('`(`');
    const values = [this.#value()];
    while (this.#accept(',')) values.push(this.#value());
    if (!this.#accept(')')) this.#expected('a comma or `)`');
    return values;
  }

  #word(role: string, isValid: (text: string) => boolean, rule: string): string {
    const { text } = this.#next;
    if (/^["'‘“]/.test(text)) this.#fail(`a ${role} takes no quotes`);
    if (!isValid(text)) this.#fail(`\`${text}\` is not a label ${role}`, `a ${role} is ${rule}`);
    this.#at += 1;
    return text;
  }

  #expected(what: string): never {
    const { text } = this.#next;
    return this.#fail(`expected ${what}, found ${text === '' ? 'the end' : `\`${text}\``}`);
  }

  #fail(reason: string, hint?: string): never {
    throw new SelectorError(`invalid label selector \`${this.#text}\`: ${reason}`, this.#next.offset, hint);
  }
}

/** What parsing would throw, or undefined if the text is a selector. */
export function selectorProblem(parse: (text: string) => unknown, text: string): SelectorError | undefined {
  try {
    parse(text);
    return undefined;
  } catch (error) {
    if (error instanceof SelectorError) return error;
    throw error;
  }
}

const parseLabels = (text: string): LabelSelector => new LabelParser(text).parse();

export function parseLabelSelector(text: string): LabelSelector {
  try {
    return parseLabels(text);
  } catch (error) {
    const respelled = RESPELLINGS.reduce((result, [habit, spelling]) => result.replace(habit, spelling), text);
    if (!(error instanceof SelectorError) || !respelled.trim() || selectorProblem(parseLabels, respelled)) throw error;
    throw new SelectorError(error.message, error.offset, `write \`${respelled}\``);
  }
}

function meets({ operator, values }: Requirement, label: string | undefined): boolean {
  if (label === undefined) return operator === 'absent' || operator === 'notin';
  if (operator === 'exists' || operator === 'absent') return operator === 'exists';
  if (operator === 'in' || operator === 'notin') return values.includes(label) === (operator === 'in');
  const beyond = (bound: string) => (operator === '>' ? BigInt(label) > BigInt(bound) : BigInt(label) < BigInt(bound));
  return isInt64(label) && values.every(beyond);
}

export function matchesLabels(
  selector: LabelSelector | string,
  labels: Readonly<Record<string, string>> | null | undefined,
): boolean {
  const requirements = typeof selector === 'string' ? parseLabelSelector(selector) : selector;
  return requirements.every((each) =>
    meets(each, labels && Object.hasOwn(labels, each.key) ? labels[each.key] : undefined),
  );
}

export function selectorText({ matchLabels, matchExpressions }: StructuredSelector): string {
  const equalities = Object.entries(matchLabels ?? {}).map(([key, value]) => `${key}=${value}`);
  const expressions = (matchExpressions ?? []).map(({ key, operator, values }) => {
    if (operator === 'Exists') return key;
    if (operator === 'DoesNotExist') return `!${key}`;
    if (operator === 'In' || operator === 'NotIn')
      return `${key} ${operator.toLowerCase()} (${values?.join(',') ?? ''})`;
    throw new SelectorError(`\`${operator}\` is not a selector operator`, 0, 'use In, NotIn, Exists or DoesNotExist');
  });
  return [...equalities, ...expressions].join(',');
}

/** Which fields a kind can be selected by is for the server to say. */
export function parseFieldSelector(text: string): FieldRequirement[] {
  return Array.from(text.matchAll(/(?:\\.?|[^\\,])+/gs), ({ 0: term, index }) => {
    const invalid = (reason: string, offset: number, hint: string) =>
      new SelectorError(`invalid field selector \`${text}\`: ${reason}`, index + offset, hint);
    const operator = /!=|==?/.exec(term);
    if (!operator) throw invalid(`\`${term}\` has no operator`, 0, 'fields take only `=`, `==` and `!=`');
    const start = operator.index + operator[0].length;
    const value = term.slice(start).replace(/\\([\\,=])|[\\=]/g, (found, escaped: string | undefined, at: number) => {
      if (escaped) return escaped;
      throw invalid(`a value has a bare \`${found}\``, start + at, `write \`\\${found}\``);
    });
    return { field: term.slice(0, operator.index), operator: operator[0] === '!=' ? '!=' : '=', value };
  });
}
