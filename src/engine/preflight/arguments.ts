// Checks those of a task's arguments that are written out.
import type { Problem } from '../../data/errors.ts';
import { DictNode, ListNode, type SourceNode } from '../../data/node.ts';
import { str } from '../../data/python.ts';
import type { Key, Value } from '../../data/value.ts';
import { holdsTemplate, isLiteral } from '../../playbook/load-context.ts';
import type { Task } from '../../playbook/tree.ts';
import { OMIT } from '../../template/markers.ts';
import type { Path } from '../arguments/normalize.ts';
import { isUnrendered } from '../arguments/render.ts';
import { validateArguments } from '../arguments/validate.ts';
import { locate } from '../arguments/written.ts';
import type { Module } from '../module.ts';
import type { Place } from '../variables/place.ts';

const isUnknown = (node: SourceNode): boolean =>
  !(node instanceof DictNode || node instanceof ListNode || isLiteral(node));

/** Leaves out what cannot be known yet: a list's templated items, and members with a templated key. */
function knownPart(node: SourceNode): SourceNode {
  if (node instanceof ListNode)
    return new ListNode(node.items.filter((item) => !isUnknown(item)).map(knownPart), node.origin);
  if (!(node instanceof DictNode)) return node;
  const entries = [...node.entries].filter(([, { key }]) => !holdsTemplate(key));
  return new DictNode(
    new Map(entries.map(([name, { key, value }]) => [name, { key, value: knownPart(value) }])),
    node.origin,
  );
}

function knownValue(node: SourceNode): Value {
  if (node instanceof ListNode) return node.items.map(knownValue);
  if (node instanceof DictNode)
    return new Map(Array.from(node.entries, ([key, { value }]) => [key, knownValue(value)]));
  return isUnknown(node) ? OMIT : node.value;
}

const hasUnknownItem = (node: SourceNode): boolean => node instanceof ListNode && node.items.some(isUnknown);

export function checkWrittenArguments(
  task: Task,
  module: Module,
  written: readonly SourceNode[],
  { run }: Place,
): Problem[] {
  const given = new Map<Key, Value>();
  const layers = written.map(knownPart);
  const partlyKnown: string[] = [];
  let isPartial = false;
  for (const [index, layer] of layers.entries()) {
    const whole = written[index];
    if (!(layer instanceof DictNode && whole instanceof DictNode)) {
      // A template that gives a whole mapping may override anything before it.
      isPartial = true;
      given.clear();
      continue;
    }
    isPartial ||= layer.entries.size < whole.entries.size;
    for (const [key, { value }] of layer.entries) {
      given.set(key, isUnrendered(key, module) ? OMIT : knownValue(value));
      if (hasUnknownItem(whole.get(key) ?? value)) partlyKnown.push(str(key));
    }
  }
  const templated: Path[] = [];
  const state = { env: run.env, templated, addSecret: run.secrets.add };
  const { args, findings } = validateArguments(str(task.action.value), given, module.schema, state, isPartial);
  for (const [name] of templated.filter((path) => path.length === 1)) delete args[String(name)];
  const unknown = new Set([...templated.map(([name]) => String(name)), ...partlyKnown]);
  const all = findings.length > 0 || isPartial ? findings : (module.check?.(args, unknown) ?? []);
  return all.map((finding) => locate(finding, layers, module.schema.definition, task.action.origin));
}
