// Reading a node as the shape that a keyword needs, with a located error where it has another.
import { didYouMean, type Problem, RunbookError } from '../data/errors.ts';
import { DictNode, ListNode, ScalarNode, type SourceNode } from '../data/node.ts';
import { str } from '../data/python.ts';
import { manifestHint } from '../data/yaml/read.ts';
import type { VariableNodes } from './tree.ts';

export const isNull = (node: SourceNode | undefined): boolean =>
  node === undefined || (node instanceof ScalarNode && node.value === null);

export const isText = (node: SourceNode | undefined): node is ScalarNode & { value: string } =>
  node instanceof ScalarNode && typeof node.value === 'string';

/** A keyword's value, where null counts as not given. */
export const given = (node: DictNode | undefined, key: string): SourceNode | undefined =>
  isNull(node?.get(key)) ? undefined : node?.get(key);

function describe(node: SourceNode): string {
  if (node instanceof ListNode) return 'a list';
  if (node instanceof DictNode) return 'a mapping';
  return node.value === null ? 'empty' : typeof node.value === 'string' ? 'text' : str(node.value);
}

export const wrongShape = (node: SourceNode, what: string, shape: string, hint?: string): RunbookError =>
  new RunbookError('structure', `${what} must be ${shape}, but is ${describe(node)}`, { origin: node.origin, hint });

export function asMapping(node: SourceNode, what: string): DictNode {
  if (node instanceof DictNode) return node;
  if (isNull(node)) return new DictNode(new Map(), node.origin);
  throw wrongShape(node, what, 'a mapping');
}

export function asList(node: SourceNode | undefined, what: string): readonly SourceNode[] {
  if (node === undefined || isNull(node)) return [];
  if (node instanceof ListNode) return node.items;
  const hint = node instanceof DictNode ? 'start each entry with `- `' : undefined;
  throw wrongShape(node, what, 'a list', manifestHint(node) ?? hint);
}

export function asText(node: SourceNode, what: string): string {
  if (node instanceof ScalarNode && node.value !== null) return str(node.value);
  throw wrongShape(node, what, 'text');
}

export function oneOrMany(node: SourceNode | undefined): readonly SourceNode[] {
  if (node === undefined || isNull(node)) return [];
  return node instanceof ListNode ? node.items : [node];
}

/** One mapping of variables, or a list of them. */
export function asVariables(node: SourceNode | undefined, what: string): VariableNodes {
  const variables = new Map<string, SourceNode>();
  for (const part of oneOrMany(node)) {
    for (const [name, { value }] of asMapping(part, what).entries) variables.set(str(name), value);
  }
  return variables;
}

export function unknownKeys(node: DictNode, known: ReadonlySet<string>, what: string): Problem[] {
  return [...node.entries]
    .filter(([key]) => !known.has(str(key)))
    .map(([key, entry]) => ({
      code: 'structure',
      message: `\`${str(key)}\` is not ${what}`,
      origin: entry.key.origin,
      hint: didYouMean(str(key), known),
    }));
}

const PYTHON_WORDS = new Set(['True', 'False', 'None', 'true', 'false', 'none', 'not']);

export const isVariableName = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name) && !PYTHON_WORDS.has(name);
