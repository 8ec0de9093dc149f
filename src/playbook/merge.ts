// Merging mappings as they were written, so that the templates in them stay lazy.
import { DictNode, type SourceNode } from '../data/node.ts';

/** Mappings merge at every depth. Anything else is replaced. */
export const mergeNodes = <Next extends SourceNode>(base: unknown, next: Next): Next | DictNode =>
  base instanceof DictNode && next instanceof DictNode ? mergeMappings(base, next) : next;

function mergeMappings(base: DictNode, next: DictNode): DictNode {
  const entries = new Map(base.entries);
  for (const [name, { key, value }] of next.entries)
    entries.set(name, { key, value: mergeNodes(base.get(name), value) });
  return new DictNode(entries, next.origin);
}
