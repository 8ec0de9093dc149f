// From text and values to objects, each part with the place where it was written.

import { RunbookError } from '../../data/errors.ts';
import { DictNode, ListNode, ScalarNode, type SourceNode } from '../../data/node.ts';
import type { Origin } from '../../data/origin.ts';
import { readYamlDocuments } from '../../data/yaml/read.ts';
import { oneOrMany } from '../../playbook/shapes.ts';
import { HOLE, type Sketch } from '../../template/sketch.ts';
import type { KnownVariables } from './known.ts';

export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  /** Where the kind is named. */
  readonly origin: Origin;
  readonly node: DictNode;
}

interface Restating {
  originOf(offset: number): Origin;
  /** Whether the value at this offset may be another in the run. */
  isDoubtful(offset: number): boolean;
}

/** Such a line stands for any number of fields or items. */
const LINE_OF_HOLES = new RegExp(`^ *${HOLE}[ ${HOLE}]*$`, 'gm');

/** With `doubtsValues`, what expressions gave counts for its shape alone. */
export function documentsIn(sketch: Sketch, fallback: Origin, doubtsValues: boolean): SourceNode[] {
  const text = sketch.written.replace(LINE_OF_HOLES, (line) => ' '.repeat(line.length));
  const originOf = (offset: number) => sketch.originOf(offset) ?? fallback;
  const isDoubtful = (offset: number) => doubtsValues && sketch.isPrinted(offset);
  try {
    return readYamlDocuments({ name: fallback.file, text }).map((node) => restated(node, { originOf, isDoubtful }));
  } catch (error) {
    if (error instanceof RunbookError && error.origin) error.origin = originOf(error.origin.offset);
    throw error;
  }
}

/** Without these two, nothing could be checked. */
const TYPE_FIELDS: readonly unknown[] = ['apiVersion', 'kind'];

/** In its true place, with what is not known as a template and all else as data. */
export function restated(node: SourceNode, how: Restating): SourceNode {
  const scalar = ({ value, origin: { offset } }: ScalarNode, mayBeDoubted: boolean): ScalarNode =>
    (typeof value === 'string' && value.includes(HOLE)) || (mayBeDoubted && how.isDoubtful(offset))
      ? new ScalarNode('{{ undef() }}', how.originOf(offset))
      : new ScalarNode(value, how.originOf(offset), 'unsafe');
  if (node instanceof ScalarNode) return scalar(node, true);
  const origin = how.originOf(node.origin.offset);
  if (node instanceof ListNode) {
    const items = node.items.map((item) => restated(item, how));
    return new ListNode(items, origin);
  }
  const entries = Array.from(node.entries, ([name, { key, value }]) => {
    const isType = value instanceof ScalarNode && TYPE_FIELDS.includes(name);
    return [name, { key: scalar(key, false), value: isType ? scalar(value, false) : restated(value, how) }] as const;
  });
  return new DictNode(new Map(entries), origin);
}

export interface Defaults {
  readonly apiVersion: string | undefined;
  readonly kind: string | undefined;
}

/** A list stands for its items. Undefined stands for an object whose kind or version is not known. */
export async function manifestsIn(
  node: SourceNode,
  defaults: Defaults,
  known: KnownVariables,
): Promise<(Manifest | undefined)[]> {
  if (!(node instanceof DictNode)) return node instanceof ScalarNode && !node.value ? [] : [undefined];
  const own = (field: keyof Defaults) => known.textOf(node.get(field), defaults[field]);
  const [apiVersion, kind] = [await own('apiVersion'), await own('kind')];
  if (kind === 'List' || (kind?.endsWith('List') && node.entries.has('items'))) {
    const lent = { apiVersion, kind: kind.slice(0, -'List'.length) };
    return (await Promise.all(oneOrMany(node.get('items')).map((item) => manifestsIn(item, lent, known)))).flat();
  }
  return [apiVersion && kind ? { apiVersion, kind, node, origin: (node.get('kind') ?? node).origin } : undefined];
}
