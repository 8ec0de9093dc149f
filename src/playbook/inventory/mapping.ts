import { RunbookError } from '../../data/errors.ts';
import { DictNode, ScalarNode, type SourceNode } from '../../data/node.ts';
import type { Origin } from '../../data/origin.ts';
import { str } from '../../data/python.ts';

type Member = [name: string, value: SourceNode, keyOrigin: Origin];

/** The members of a mapping that may also be missing or null. `subject` names it in the error. */
export function membersOf(node: SourceNode | undefined, subject: string): Member[] {
  if (node === undefined || (node instanceof ScalarNode && node.value === null)) return [];
  if (!(node instanceof DictNode))
    throw new RunbookError('structure', `${subject} must be a mapping`, { origin: node.origin });
  return Array.from(node.entries, ([name, { key, value }]) => [str(name), value, key.origin]);
}

export const variablesOf = (node: SourceNode | undefined, subject: string): [string, SourceNode][] =>
  membersOf(node, subject).map(([name, value]) => [name, value]);
