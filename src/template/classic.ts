// Text-valued results, as Ansible gave them up to 2.18 with `jinja2_native` off.

import { chain, type MaybePromise } from '../data/maybe.ts';
import { isNode, ScalarNode } from '../data/node.ts';
import { isDict, isList, numberOf, type Value } from '../data/value.ts';
import { Trusted, type Variables } from './contracts.ts';
import { LazyDict, OMIT } from './markers.ts';
import type { Output } from './runtime/output.ts';
import { readLiteral } from './syntax/literal.ts';

/** A number, a boolean or null keeps its type only if the template is its variable's name and nothing else. */
export function loneScalar(text: string, variables: Variables): Value | undefined {
  const [, name] = /^\{\{\s*(\w+)\s*\}\}\n?$/.exec(text) ?? [];
  const binding = name === undefined ? undefined : variables.get(name);
  const value = binding instanceof ScalarNode || binding instanceof Trusted ? binding.value : binding;
  if (value === undefined || isNode(value)) return undefined;
  return value === null || numberOf(value) !== undefined ? value : undefined;
}

/** Whether the text would be taken for a list or a mapping. */
export const mayBeCollection = (text: string): boolean => text.startsWith('[') || text.startsWith('{');

/** The output as text, unless that spells a list, a mapping, `True` or `False`. */
export function classicValue(output: Output, staysText: (text: string) => boolean): MaybePromise<Value> {
  const { lone } = output;
  // Printing a collection and reading it back would give the same collection.
  if (isList(lone) || isDict(lone) || lone instanceof LazyDict || lone === OMIT) return lone;
  if (typeof lone === 'string' && staysText(lone)) return lone;
  return chain(output.text(), (text) => {
    if (text === 'True' || text === 'False') return text === 'True';
    return (mayBeCollection(text) && readLiteral(text)) || text;
  });
}
