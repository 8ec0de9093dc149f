// Finds templates that do not parse, and filters, tests and lookups that we lack.
import type { Problem } from '../../data/errors.ts';
import { DictNode, ListNode, type SourceNode } from '../../data/node.ts';
import type { Origin } from '../../data/origin.ts';
import { holdsTemplate } from '../../playbook/load-context.ts';
import { isText } from '../../playbook/shapes.ts';
import { type Inspection, inspectCondition, inspectTemplate } from '../../template/inspect.ts';
import { collectionFinder, type Place } from '../variables/place.ts';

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

export function inspectNode(node: SourceNode, form: 'template' | 'condition'): InspectedTemplate | undefined {
  if (!isText(node) || node.tag !== undefined) return undefined;
  const { value: text, origin } = node;
  const inspection = form === 'condition' ? inspectCondition(text) : inspectTemplate(text);
  return { ...inspection, text, originOf: (offset) => origin.within(text, offset) };
}

export async function findingsOf(
  { error, uses, originOf }: InspectedTemplate,
  place: Place,
): Promise<TemplateFinding[]> {
  if (error) {
    const { message, hint, offset } = error;
    return [{ problem: { code: 'template-syntax', message, hint, origin: originOf(offset) }, isReached: true }];
  }
  const { catalog } = place.run.project;
  const findings: TemplateFinding[] = [];
  for (const { kind, name, offset, certain } of uses) {
    if (catalog.has(kind, name)) continue;
    await catalog.loadCollectionsFor(name, [], collectionFinder(place));
    if (catalog.has(kind, name)) continue;
    findings.push({ problem: catalog.missing(kind, name, originOf(offset)), isReached: certain });
  }
  return findings;
}
