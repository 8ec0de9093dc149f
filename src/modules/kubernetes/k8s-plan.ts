// What `k8s` wants of one object, given what the cluster holds. Nothing here makes a request.

import { RunbookError } from '../../data/errors.ts';
import { matchesLabels } from '../../kube/selectors.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { MergeType } from '../../resources/apply/merge.ts';
import { alreadyHolds } from '../../resources/apply/merge.ts';
import { threeWayPatch, withLastApplied } from '../../resources/apply/three-way.ts';
import type { Address, ServedKind } from '../../resources/registry.ts';
import { joinSelectors } from '../../resources/waiting/selection.ts';
import type { Args } from '../generated/k8s.ts';
import type { Decision, Plan, Reading, Write } from './plan.ts';
import type { WaitArgs } from './wait.ts';
import { plannedWait } from './wait.ts';

type WriteArgs = Pick<Args, 'apply' | 'force' | 'merge_type' | 'server_side_apply'>;
export type PresentArgs = WriteArgs & WaitArgs & Pick<Args, 'state' | 'validate'>;
export type AbsentArgs = WaitArgs &
  Pick<Args, 'label_selectors' | 'hidden_fields'> & { delete_options?: Args['delete_options'] | undefined };

const DEFAULT_MERGE_TYPES: readonly MergeType[] = ['strategic-merge', 'merge'];

/** A kind that allows only one name needs none. */
export const addressOf = ({ kindDefinition }: ServedKind, { metadata }: KubeObject): Address => ({
  name: metadata.name || kindDefinition.fixedName,
  namespace: metadata.namespace,
});

export function planPresent(kind: ServedKind, definition: KubeObject, args: PresentArgs, reading?: Reading): Plan {
  const { name, namespace } = addressOf(kind, definition);
  const creates = args.state !== 'patched';
  // What was read ahead is enough to do nothing, or to create: a stale creation gets a 409. An update reads again.
  const canSkipRead = reading && (reading.live ? !updateOf(definition, reading.live, args) : creates);
  return {
    kind,
    address: { name, namespace },
    declares: creates,
    definition,
    rights: name ? ['get', args.force && !args.apply ? 'update' : 'patch', ...(creates ? ['create'] : [])] : [],
    reading: canSkipRead ? reading : undefined,
    ifMissing: () => (creates ? creationOf(kind, definition, args) : undefined),
    ifPresent: (live) => updateOf(definition, live, args),
    failsOnConflict: Boolean(definition.metadata.resourceVersion),
    validation: args.validate,
    wait: plannedWait(args),
  };
}

function creationOf({ api }: ServedKind, definition: KubeObject, args: WriteArgs): Write {
  if (api.namespaced && !definition.metadata.namespace) {
    const hint = 'give `namespace`, or `metadata.namespace` in the definition';
    throw new RunbookError('argument', `Namespace is required for ${api.apiVersion}.${api.kind}`, { hint });
  }
  if (!args.apply) return { action: 'create object', verb: 'create', body: definition };
  return (
    serverSideApply(definition, args) ?? { action: 'apply object', verb: 'create', body: withLastApplied(definition) }
  );
}

export function updateOf(definition: KubeObject, live: KubeObject, args: WriteArgs): Decision {
  if (args.apply) return serverSideApply(definition, args) ?? clientSideApply(definition, live);
  if (args.force) {
    // Custom resources refuse a replacement that does not say which version it replaces.
    const resourceVersion = definition.metadata.resourceVersion || live.metadata.resourceVersion;
    const metadata = resourceVersion ? { ...definition.metadata, resourceVersion } : definition.metadata;
    return { action: 'replace object', verb: 'replace', body: { ...definition, metadata } };
  }
  const types = args.merge_type?.length ? args.merge_type : DEFAULT_MERGE_TYPES;
  if (alreadyHolds(live, definition, types[0] ?? 'merge')) return undefined;
  return { action: 'patch object', verb: 'patch', body: definition, types };
}

/** Undefined unless the task asks for one. */
function serverSideApply(definition: KubeObject, { server_side_apply: given }: WriteArgs): Decision {
  if (!given) return undefined;
  const options = { fieldManager: given.field_manager, force: given.force_conflicts };
  return { action: 'apply object', verb: 'patch', body: definition, types: ['apply'], options };
}

function clientSideApply(definition: KubeObject, live: KubeObject): Decision {
  const body = threeWayPatch(live, definition);
  return alreadyHolds(live, body, 'merge')
    ? undefined
    : { action: 'apply object', verb: 'patch', body, types: ['merge'] };
}

export function planAbsent(kind: ServedKind, address: Address, args: AbsentArgs, reading?: Reading): Plan {
  const selector = joinSelectors(...(args.label_selectors ?? [])) ?? '';
  const body = args.delete_options && { apiVersion: 'v1', kind: 'DeleteOptions', ...args.delete_options };
  const wait = plannedWait(args);
  return {
    kind,
    address,
    hiddenFields: args.hidden_fields,
    reading,
    ifMissing: () => undefined,
    ifPresent: ({ metadata }) =>
      matchesLabels(selector, metadata.labels) ? { action: 'delete object', verb: 'delete', body } : undefined,
    failsOnConflict: true,
    wait: wait && { ...wait, onlyIfWritten: true },
  };
}
