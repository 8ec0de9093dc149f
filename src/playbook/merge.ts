// `hash_behaviour = merge`, for variables of any origin.

import type { SourceNode } from '../data/node.ts';
import { DictNode, isNode, mergeNodes, nodeOf } from '../data/node.ts';
import { Origin } from '../data/origin.ts';
import { isDict } from '../data/value.ts';
import type { Binding } from '../template/api.ts';
import { plainOf } from '../template/api.ts';

/** Strongest first. A mapping is merged into the weaker ones, and anything else replaces them. */
export function mergeBindings([strongest, ...weaker]: readonly Binding[]): Binding | undefined {
  const mapping = strongest === undefined || weaker.length === 0 ? undefined : mappingOf(strongest);
  if (!(mapping instanceof DictNode)) return strongest;
  const base = mergeBindings(weaker);
  return mergeNodes(base === undefined ? undefined : mappingOf(base), mapping);
}

/** A finished value is marked unsafe, so that it is not rendered again. */
function mappingOf(binding: Binding): SourceNode | undefined {
  if (isNode(binding)) return binding;
  const value = plainOf(binding);
  return isDict(value) ? nodeOf(value, new Origin({ name: '<variable>', text: '' }), 'unsafe') : undefined;
}
