// Python's calling convention, for filters, tests and methods:
//   bindArguments({ width: param.integer(80), fill: param.text(' ') }, args, keywords)
import { didYouMean } from '../../data/errors.ts';
import type { MaybePromise } from '../../data/maybe.ts';
import { isTruthy, str } from '../../data/python.ts';
import { type Dict, isDict, isFloat, isList, type List, numberOf, type Value } from '../../data/value.ts';
import type { Keywords } from '../api.ts';
import { iterate } from './collections.ts';
import { refuse, wrongType } from './errors.ts';
/** Checks or converts a value. `subject` names it in an error. */
export type Reader<T> = (value: Value, subject: string) => T;

export const asText: Reader<string> = (value, subject) =>
  typeof value === 'string' ? value : wrongType(subject, 'a string', value);

export const asNumber: Reader<number> = (value, subject) =>
  Number(numberOf(value) ?? wrongType(subject, 'a number', value));

export const asInteger: Reader<number> = (value, subject) =>
  Number((isFloat(value) ? undefined : numberOf(value)) ?? wrongType(subject, 'an integer', value));

export const asList: Reader<List> = (value, subject) => (isList(value) ? value : wrongType(subject, 'a list', value));

export const asDict: Reader<Dict> = (value, subject) =>
  isDict(value) ? value : wrongType(subject, 'a dictionary', value);

/** Gets undefined when the caller gave nothing. */
export type Parameter<T> = (value: Value | undefined, name: string) => T;

const REST = 'rest';
const KEYWORDS = 'keywords';

export type Signature = Readonly<Record<string, Parameter<unknown> | typeof REST | typeof KEYWORDS>>;

export type Bound<S extends Signature> = {
  readonly [Name in keyof S]: S[Name] extends Parameter<infer T> ? T : S[Name] extends typeof REST ? List : Keywords;
};

/** Makes parameters of one type. One with no default is required. */
const parameterOf =
  <T>(read: Reader<T>) =>
  (fallback?: T): Parameter<T> =>
  (value, name) => {
    if (value !== undefined) return read(value, `\`${name}\``);
    return fallback === undefined ? refuse(`the argument \`${name}\` is missing`) : fallback;
  };

export const param = {
  value: parameterOf<Value>((value) => value),
  /** Any value, by its truth. */
  flag: parameterOf(isTruthy),
  text: parameterOf(asText),
  /** Any value, as `str()` gives it. */
  printed: parameterOf(str),
  integer: parameterOf(asInteger),
  number: parameterOf(asNumber),
  list: parameterOf(asList),
  iterable: parameterOf(iterate),
  dict: parameterOf(asDict),
  /** Undefined only when it is left out; `None` is a value. */
  ifGiven: ((value) => value) satisfies Parameter<Value | undefined>,
  /** Undefined when it is left out or `None`. */
  optional:
    <T>(parameter: Parameter<T>): Parameter<T | undefined> =>
    (value, name) =>
      value === undefined || value === null ? undefined : parameter(value, name),
  /** One of some words. The first is the default. */
  choice:
    <const Word extends string>(...words: readonly [Word, ...Word[]]): Parameter<Word> =>
    (value, name) =>
      words.find((word) => value === undefined || word === value) ??
      refuse(`\`${name}\` must be one of ${words.join(', ')}, not ${str(value ?? null)}`),
  /** `*args`. The parameters after it can be given only by name. */
  rest: REST,
  /** `**kwargs`. */
  keywords: KEYWORDS,
} as const;

export function bindArguments<S extends Signature>(signature: S, args: List, keywords: Keywords): Bound<S> {
  const bound: Record<string, unknown> = {};
  const unknown = keywords.size === 0 ? keywords : unknownKeywords(signature, keywords);
  let takesKeywords = false;
  let taken = 0;
  for (const name in signature) {
    const parameter: Signature[string] | undefined = signature[name];
    if (parameter === REST) {
      bound[name] = args.slice(taken);
      taken = args.length;
    } else if (parameter === KEYWORDS) {
      bound[name] = unknown;
      takesKeywords = true;
    } else {
      if (taken < args.length && keywords.has(name)) refuse(`the argument \`${name}\` is given twice`);
      const value = taken < args.length ? args[taken++] : keywords.get(name);
      // A mistyped name explains a missing argument better than its absence does.
      if (value === undefined && unknown.size > 0 && !Object.values(signature).includes(KEYWORDS)) break;
      bound[name] = parameter?.(value, name);
    }
  }
  if (!takesKeywords) {
    for (const name of unknown.keys())
      refuse(`there is no argument \`${name}\``, didYouMean(name, Object.keys(signature)));
  }
  if (taken < args.length) refuse(`too many arguments: ${args.length} given, and at most ${taken} taken`);
  return bound as Bound<S>;
}

const unknownKeywords = (signature: Signature, keywords: Keywords): Keywords =>
  new Map([...keywords].filter(([name]) => !Object.hasOwn(signature, name) || typeof signature[name] === 'string'));

export type Method<Self> = (self: Self, args: List, keywords: Keywords) => MaybePromise<Value>;
export type Methods<Self> = Readonly<Record<string, Method<Self>>>;

export const method =
  <Self, S extends Signature>(signature: S, run: (self: Self, args: Bound<S>) => MaybePromise<Value>): Method<Self> =>
  (self, args, keywords) =>
    run(self, bindArguments(signature, args, keywords));
