// What an author wrote, with the place of every key and value. Only these nodes can hold templates.
import type { Origin } from './origin.ts';
import { type Dict, isDict, isList, type Key, type List, type Value } from './value.ts';
export type SourceNode = ScalarNode | ListNode | DictNode;
export type Scalar = Exclude<Value, List | Dict>;

/** `unsafe` text is never a template. `vault` text is ciphertext. */
export type ScalarTag = 'unsafe' | 'vault';

export class ScalarNode {
  readonly value: Scalar;
  readonly origin: Origin;
  readonly tag: ScalarTag | undefined;

  constructor(value: Scalar, origin: Origin, tag?: ScalarTag) {
    this.value = value;
    this.origin = origin;
    this.tag = tag;
  }
}

export class ListNode {
  readonly items: readonly SourceNode[];
  readonly origin: Origin;

  constructor(items: readonly SourceNode[], origin: Origin) {
    this.items = items;
    this.origin = origin;
  }
}

export interface Entry {
  readonly key: ScalarNode;
  readonly value: SourceNode;
}

export class DictNode {
  readonly entries: ReadonlyMap<Key, Entry>;
  readonly origin: Origin;

  constructor(entries: ReadonlyMap<Key, Entry>, origin: Origin) {
    this.entries = entries;
    this.origin = origin;
  }

  get(key: Key): SourceNode | undefined {
    return this.entries.get(key)?.value;
  }
}

export const isNode = (value: unknown): value is SourceNode =>
  value instanceof ScalarNode || value instanceof ListNode || value instanceof DictNode;

/** The value as written, with no template rendered. */
export function literalValue(node: SourceNode): Value {
  if (node instanceof ScalarNode) return node.value;
  if (node instanceof ListNode) return node.items.map(literalValue);
  return new Map(Array.from(node.entries, ([key, entry]) => [key, literalValue(entry.value)]));
}

/** Treats a value as if an author had written it at `origin`: its strings become templates, unless tagged. */
export function nodeOf(value: Value, origin: Origin, tag?: ScalarTag): SourceNode {
  if (isList(value)) {
    const items = value.map((item) => nodeOf(item, origin, tag));
    return new ListNode(items, origin);
  }
  if (!isDict(value)) return new ScalarNode(value, origin, tag);
  const entries = new Map<Key, Entry>();
  for (const [key, item] of value) {
    entries.set(key, { key: new ScalarNode(key, origin, tag), value: nodeOf(item, origin, tag) });
  }
  return new DictNode(entries, origin);
}

/** Mappings merge at every depth, and anything else is replaced. Templates in them stay unrendered. */
export const mergeNodes = <Next extends SourceNode>(base: unknown, next: Next): Next | DictNode =>
  base instanceof DictNode && next instanceof DictNode ? mergeMappings(base, next) : next;

function mergeMappings(base: DictNode, next: DictNode): DictNode {
  const entries = new Map(base.entries);
  for (const [name, { key, value }] of next.entries)
    entries.set(name, { key, value: mergeNodes(base.get(name), value) });
  return new DictNode(entries, next.origin);
}
