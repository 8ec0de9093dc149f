// The option `subresource` of `k8s`, which writes to a part of an object that has an endpoint of its own.

import { RunbookError } from '../../data/errors.ts';
import { sameJson } from '../../data/json-equality.ts';
import type { ArgumentProblem } from '../../engine/module.ts';
import type { KubeObject } from '../../kube/types.ts';
import { mergeJson } from '../../resources/apply/merge.ts';
import type { ServedKind } from '../../resources/registry.ts';
import { objectsAt, valueAt } from '../../resources/status.ts';
import type { Args } from '../generated/k8s.ts';
import { addressOf, type PresentArgs, updateOf } from './k8s-plan.ts';
import type { Decision, Plan } from './plan.ts';
import { isBlank } from './selectors.ts';
import { plannedWait } from './wait.ts';

/** These do something, and hold no part of the object. */
const ACTIONS = ['attach', 'binding', 'eviction', 'exec', 'log', 'portforward', 'proxy', 'token'];

export function checkSubresource({ subresource, state }: Partial<Args>): ArgumentProblem[] {
  if (subresource === undefined) return [];
  const fault = (words: string): ArgumentProblem[] => [
    { code: 'argument', message: `\`subresource\` of \`k8s\` ${words}`, path: ['subresource'] },
  ];
  if (isBlank(subresource)) return fault('is blank');
  if (state === 'absent') return fault('cannot go with `state: absent`');
  return ACTIONS.includes(subresource) ? fault(`cannot be \`${subresource}\`, which is no part of an object`) : [];
}

/** The object is never created, since the server would drop the very part that the task is about. */
export function planSubresource(
  kind: ServedKind,
  definition: KubeObject,
  subresource: string,
  args: PresentArgs,
): Plan {
  const { api } = kind;
  if (!api.subresources.includes(subresource)) {
    const others = api.subresources.filter((name) => !ACTIONS.includes(name));
    const hint = others.length > 0 ? `it has ${others.join(', ')}` : undefined;
    throw new RunbookError('argument', `${api.kind} has no subresource \`${subresource}\``, { hint });
  }
  if (args.apply && !args.server_side_apply) {
    throw new RunbookError('argument', '`apply` to a `subresource` needs `server_side_apply`');
  }
  const ifPresent = (live: KubeObject): Decision => {
    const write =
      subresource === 'scale'
        ? scalingOf(definition, live, args)
        : updateOf(withHeldTimes(definition, live), live, args);
    return write && { ...write, options: { ...write.options, subresource } };
  };
  return {
    kind,
    address: addressOf(kind, definition),
    rights: [`${args.force && !args.apply ? 'update' : 'patch'} ${subresource}`],
    ...(args.state === 'patched' && { ifMissing: () => undefined }),
    ifPresent,
    failsOnConflict: Boolean(definition.metadata.resourceVersion),
    validation: args.validate,
    wait: plannedWait(args),
  };
}

/** This subresource takes a Scale, whatever the object's kind is. */
function scalingOf(definition: KubeObject, live: KubeObject, args: PresentArgs): Decision {
  const replicas = valueAt(definition, 'spec.replicas');
  if (replicas === undefined) throw new RunbookError('argument', '`subresource: scale` needs `spec.replicas`');
  const { name, namespace, resourceVersion } = definition.metadata;
  const patch = { metadata: { name, namespace, resourceVersion }, spec: { replicas } };
  const isWhole = args.apply || args.force;
  return updateOf(
    (isWhole ? { apiVersion: 'autoscaling/v1', kind: 'Scale', ...patch } : patch) as KubeObject,
    live,
    args,
  );
}

/** The server stamps a condition that has no times, so sending an approval again would count as a change. */
function withHeldTimes(definition: KubeObject, live: KubeObject): KubeObject {
  const given = objectsAt(definition, 'status.conditions');
  if (given.length === 0) return definition;
  const conditions = given.map((condition) => {
    const held = objectsAt(live, 'status.conditions').find(({ type }) => type === condition.type);
    if (!held || !sameJson(mergeJson(held, condition), held)) return condition;
    return mergeJson({ lastUpdateTime: held.lastUpdateTime, lastTransitionTime: held.lastTransitionTime }, condition);
  });
  return mergeJson(definition, { status: { conditions } }) as KubeObject;
}
