// Whether a step is certain to run, and whether a failure in it is certain to end the play.
import { DictNode, ListNode, type SourceNode } from '../../data/node.ts';
import { parseBoolean } from '../../data/python.ts';
import { isLiteral } from '../../playbook/load-context.ts';
import type { Loop, Setting } from '../../playbook/tree.ts';
import type { Runnable } from '../play/walk.ts';
import type { Scope } from '../variables/scope.ts';

const isAlways = (condition: SourceNode): boolean => isLiteral(condition) && condition.value === true;

/** A lookup may give nothing even from a literal list, unless it is one of those that pass their items on. */
function hasItems({ source, lookup }: Loop): boolean {
  const passesItemsOn = !lookup || lookup.value === 'items' || lookup.value === 'list';
  return (
    passesItemsOn &&
    source instanceof ListNode &&
    source.items.some((item) => isLiteral(item) || item instanceof DictNode)
  );
}

export const isReached = ({ loop }: Runnable, scope: Scope): boolean =>
  scope.when.every(isAlways) && !scope.handler && (!loop || hasItems(loop));

export function mayBeOn({ settings }: Scope, flag: Setting): boolean {
  const node = settings.get(flag);
  return node !== undefined && !(isLiteral(node) && parseBoolean(node.value) === false);
}

export function isForgiven(step: Runnable, scope: Scope): boolean {
  return scope.rescued || mayBeOn(scope, 'ignore_errors') || (step.kind === 'task' && step.failedWhen.length > 0);
}
