// Finds templates that do not parse, and filters, tests and lookups that we lack.

import type { Problem } from '../../data/errors.ts';
import { DictNode, ListNode, type SourceNode } from '../../data/node.ts';
import type { Origin } from '../../data/origin.ts';
import { holdsTemplate } from '../../playbook/load-context.ts';
import { isText } from '../../playbook/shapes.ts';
import { type Inspection, inspectCondition, inspectTemplate } from '../../template/inspect.ts';
import { missing } from '../handoff/names.ts';
import type { Place } from '../variables/place.ts';

export interface TemplateFinding {
  readonly problem: Problem;
  /** False if a branch inside the template may pass it by. */
  readonly isReached: boolean;
}

export interface InspectedTemplate extends Inspection {
  readonly text: string;
  originOf(offset: number): Origin;
}

export function* templatesIn(node: SourceNode | undefined): Generator<SourceNode> {
  if (node instanceof ListNode) for (const item of node.items) yield* templatesIn(item);
  else if (node instanceof DictNode) for (const { value } of node.entries.values()) yield* templatesIn(value);
  else if (node && holdsTemplate(node)) yield node;
}

export const hasTemplates = (node: SourceNode): boolean => !templatesIn(node).next().done;

/** A block's condition is met again at each of its tasks, and a role's templates in each play that uses it. */
const inspected = {
  template: new WeakMap<SourceNode, InspectedTemplate>(),
  condition: new WeakMap<SourceNode, InspectedTemplate>(),
};

export function inspectNode(node: SourceNode, form: 'template' | 'condition'): InspectedTemplate | undefined {
  if (!isText(node) || node.tag !== undefined) return undefined;
  const known = inspected[form].get(node);
  if (known) return known;
  const { value: text, origin } = node;
  const inspection = form === 'condition' ? inspectCondition(text) : inspectTemplate(text);
  const template = { text, originOf: (offset: number) => origin.within(text, offset), ...inspection };
  inspected[form].set(node, template);
  return template;
}

export async function findingsOf(
  { error, uses, originOf }: InspectedTemplate,
  place: Place,
): Promise<TemplateFinding[]> {
  if (error) {
    const { message, hint, offset } = error;
    return [{ problem: { code: 'template-syntax', message, hint, origin: originOf(offset) }, isReached: true }];
  }
  const findings: TemplateFinding[] = [];
  for (const { kind, name, offset, certain } of uses) {
    const { catalog } = place.run.project;
    if (kind !== 'lookup' && !name.includes('.') && catalog.has(kind, name)) continue;
    const problem = await checkName(kind, name, place, originOf(offset));
    if (problem) findings.push({ problem, isReached: certain });
  }
  return findings;
}

/** Undefined if runbook, a plugin or Ansible has it. */
export async function checkName(kind: 'filter' | 'test' | 'lookup', name: string, place: Place, origin: Origin) {
  const { project, options } = place.run;
  const { catalog, ansible, ansibleNames } = project;
  if (!catalog.has(kind, name)) await catalog.loadCollectionsFor(name, [], place);
  if (catalog.has(kind, name) && !(catalog.plugins.isForeign(kind, name) && ansible.isAvailable)) return undefined;
  if (!(await ansibleNames.resolve(kind, name, place)).name) return missing(kind, name, place, origin);
  options.onHandOff?.({ kind, name }, place);
  return undefined;
}
