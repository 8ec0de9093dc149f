// Defining a lookup, and reading its terms and options.

import { closest, distance } from 'fastest-levenshtein';
import { RunbookError } from '../data/errors.ts';
import { LIMITS } from '../data/limits.ts';
import type { MaybePromise } from '../data/maybe.ts';
import { literalValue, ScalarNode } from '../data/node.ts';
import { Origin } from '../data/origin.ts';
import type { Loose } from '../data/plain.ts';
import { parseBoolean, repr, str } from '../data/python.ts';
import { isList, type List } from '../data/value.ts';
import type { Lookup, TaskContext } from '../engine/module.ts';
import { parseKeyValues } from '../playbook/key-values.ts';
import type { Keywords } from '../template/api.ts';

import {
  asInteger,
  asText,
  type Bound,
  bindArguments,
  type Parameter,
  param,
  type Signature,
} from '../template/python/arguments.ts';
import { refuse } from '../template/python/errors.ts';

/** Ansible passes over an option that a lookup does not have. Here that is a warning, or an error if it is a slip. */
export function knownOptions(signature: Signature, options: Keywords, context: TaskContext): Keywords {
  const known = Object.keys(signature);
  for (const name of options.keys()) {
    if (known.includes(name)) continue;
    const meant = closest(name, known) ?? '';
    if (!meant || distance(name, meant) > 2) context.warn(`the lookup has no option \`${name}\`, so it is ignored`);
    else
      throw new RunbookError('unsupported', `the lookup has no option \`${name}\``, {
        hint: `did you mean \`${meant}\`?`,
      });
  }
  return new Map([...options].filter(([name]) => known.includes(name)));
}

/** A lookup with the options of `signature`. */
export const defineLookup = <S extends Signature>(
  names: Lookup['names'],
  signature: S,
  run: (terms: List, options: Bound<S>, context: TaskContext) => MaybePromise<readonly Loose[]>,
): Lookup => ({
  names,
  run: (terms, options, context) =>
    run(terms, bindArguments(signature, [], knownOptions(signature, options, context)), context),
});

/** Unlike a filter's arguments, a lookup's options may be spelled as text. `None` means the default. */
export const option = {
  flag:
    (fallback: boolean): Parameter<boolean> =>
    (value = null, name) =>
      value === null
        ? fallback
        : (parseBoolean(value) ?? refuse(`\`${name}\` must be true or false, not ${repr(value)}`)),
  integer:
    (fallback?: number): Parameter<number> =>
    (value, name) =>
      typeof value === 'string' && /^\s*[-+]?(\d+|0x[\da-f]+)\s*$/i.test(value)
        ? Number(value)
        : asInteger(value ?? fallback ?? null, `\`${name}\``),
  text: param.optional(param.printed()),
  texts: ((value = null) =>
    isList(value) ? value.map(str) : value === null ? [] : str(value).split(',')) satisfies Parameter<string[]>,
};

export const textsOf = (terms: List): string[] => terms.map((term) => asText(term, 'a term'));

/** Splits a term such as `secret length=8` into its text and its options. These override the options of the call. */
export function splitTerm<S extends Signature>(term: string, signature: S, options: Keywords): [string, Bound<S>] {
  const node = Object.assign(new ScalarNode(term, new Origin({ name: '<lookup term>', text: term })), { value: term });
  const { options: inline, rest } = parseKeyValues(node);
  const all = new Map(options);
  for (const [name, { value }] of inline.entries) all.set(str(name), literalValue(value));
  return [rest ? str(rest.value) : '', bindArguments(signature, [], all)];
}

/** Python's `bytes.splitlines`. */
export const splitLines = (text: string): string[] => (text ? text.replace(/\r?\n$|\r$/, '').split(/\r\n?|\n/) : []);

/** Call it before making a list, whose length a user may have chosen. */
export function checkLength(length: number): void {
  if (length > LIMITS.templateItems)
    throw new RunbookError('limit', `a lookup can give at most ${LIMITS.templateItems} items`);
}
