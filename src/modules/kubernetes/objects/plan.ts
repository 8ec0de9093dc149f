// The decision of what to send for one definition, given what the cluster holds. It makes no request.
import type { JsonObject } from '../../../data/plain.ts';
import type { KubeObject, PatchType, WriteOptions } from '../../../kube/types.ts';
import { alreadyHolds, type MergeType } from '../../../resources/apply/merge.ts';
import { threeWayPatch, withLastApplied } from '../../../resources/apply/three-way.ts';
import type { Args } from '../../generated/k8s.ts';

export type PlanArgs = Pick<Args, 'apply' | 'force' | 'merge_type' | 'server_side_apply'>;

export type Write =
  | { readonly verb: 'create' | 'replace'; readonly body: KubeObject }
  /** The types are tried in order. */
  | {
      readonly verb: 'patch';
      readonly body: JsonObject;
      readonly types: readonly PatchType[];
      readonly options?: WriteOptions;
    };

export type Plan = { readonly method: 'create' | 'update' | 'replace' | 'apply' } & (
  | Write
  | { readonly verb: 'keep'; readonly body: KubeObject }
);

const DEFAULT_MERGE_TYPES: readonly MergeType[] = ['strategic-merge', 'merge'];

export function planWrite(definition: KubeObject, live: KubeObject | undefined, args: PlanArgs): Plan {
  if (args.apply) return planApply(definition, live, args);
  if (!live) return { method: 'create', verb: 'create', body: definition };
  if (args.force) {
    // Custom resources refuse a replacement that does not say which version it replaces.
    const resourceVersion = definition.metadata.resourceVersion || live.metadata.resourceVersion;
    const metadata = resourceVersion ? { ...definition.metadata, resourceVersion } : definition.metadata;
    return { method: 'replace', verb: 'replace', body: { ...definition, metadata } };
  }
  const types = args.merge_type?.length ? args.merge_type : DEFAULT_MERGE_TYPES;
  if (alreadyHolds(live, definition, types[0] ?? 'merge')) return { method: 'update', verb: 'keep', body: live };
  return { method: 'update', verb: 'patch', body: definition, types };
}

function planApply(definition: KubeObject, live: KubeObject | undefined, args: PlanArgs): Plan {
  const method = 'apply';
  if (args.server_side_apply) {
    const options = {
      fieldManager: args.server_side_apply.field_manager,
      force: args.server_side_apply.force_conflicts,
    };
    return { method, verb: 'patch', body: definition, types: ['apply'], options };
  }
  if (!live) return { method, verb: 'create', body: withLastApplied(definition) };
  const patch = threeWayPatch(live, definition);
  if (alreadyHolds(live, patch, 'merge')) return { method, verb: 'keep', body: live };
  return { method, verb: 'patch', body: patch, types: ['merge'] };
}
