// Text-valued results, as Ansible gave them up to 2.18 with `jinja2_native` off.

import { RunbookError } from '../data/errors.ts';
import { chain, type MaybePromise } from '../data/maybe.ts';
import { isNode, ScalarNode } from '../data/node.ts';
import { isDict, isList, numberOf, type Value } from '../data/value.ts';
import { Trusted, type Variables } from './contracts.ts';
import { LazyDict, OMIT } from './markers.ts';
import { applySign } from './operators.ts';
import { asKey } from './python/hashing.ts';
import type { Output } from './runtime/output.ts';
import type { Expression } from './syntax/ast.ts';
import { SyntaxFault } from './syntax/fault.ts';
import { parse } from './syntax/parse.ts';

/** A number, a boolean or null keeps its type only if the template is its variable's name and nothing else. */
export function loneScalar(text: string, variables: Variables): Value | undefined {
  const [, name] = /^\{\{\s*(\w+)\s*\}\}\n?$/.exec(text) ?? [];
  const binding = name === undefined ? undefined : variables.get(name);
  const value = binding instanceof ScalarNode || binding instanceof Trusted ? binding.value : binding;
  if (value === undefined || isNode(value)) return undefined;
  return value === null || numberOf(value) !== undefined ? value : undefined;
}

/** The output as text, unless that spells a list, a mapping, `True` or `False`. */
export function classicValue(output: Output, staysText: (text: string) => boolean): MaybePromise<Value> {
  const [only] = output.pieces.length === 1 ? output.pieces : [];
  // Printing a collection and reading it back would give the same collection.
  if (isList(only) || isDict(only) || only instanceof LazyDict || only === OMIT) return only;
  return chain(output.text(), (text) => {
    if (staysText(text)) return text;
    if (text === 'True' || text === 'False') return text === 'True';
    return /^[[{]/.test(text) ? readLiteral(text) : text;
  });
}

function readLiteral(text: string): Value {
  try {
    const [statement] = parse(text, 'spliced').body;
    return statement?.type === 'output' ? literalOf(statement.value) : text;
  } catch (error) {
    if (error instanceof RunbookError) return text;
    throw error;
  }
}

function literalOf(node: Expression): Value {
  if (node.type === 'constant') return node.value;
  if (node.type === 'name' && node.name === 'null') return null;
  if (node.type === 'sign') return applySign(node.negative, literalOf(node.operand));
  if (node.type === 'list' || node.type === 'tuple') return node.items.map(literalOf);
  if (node.type !== 'dict') throw new SyntaxFault('not a literal', node.at);
  return new Map(node.entries.map(([key, value]) => [asKey(literalOf(key)), literalOf(value)]));
}
