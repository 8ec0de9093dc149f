// What keeps `k8s_prune` from deleting: the state of the run, and the marks on an object.

import { basename } from 'node:path';
import { RunbookError } from '../../data/errors.ts';
import type { ServiceKey } from '../../engine/module.ts';
import type { Omission } from '../../engine/play/omissions.ts';
import type { ApiResource, KubeObject } from '../../kube/types.ts';
import type { TaskCluster } from './cluster.ts';

/** Names an object's owner where Kubernetes allows no reference. */
export const OWNER_ANNOTATION = 'operator-sdk/primary-resource';

/** The resource that an operator is reconciling. */
export interface Reconciled {
  readonly namespace: string | undefined;
  /** True if it owns the object, and nothing else does. */
  ownsAlone(object: KubeObject): boolean;
}

export const reconciled: ServiceKey<Reconciled | undefined> = { create: () => undefined };

/** A module that declares objects or reads them by name, an include, or a template that may give either. */
const MAY_DECLARE = /(^|\.)(k8s(_(info|facts|service|resource))?|include(_tasks|_role)?)$|\{\{/;

const OMISSIONS: Readonly<Record<Omission['cause'], { readonly matters: RegExp; readonly words: string }>> = {
  'not-started': { matters: MAY_DECLARE, words: 'failed before it started' },
  'not-reached': { matters: MAY_DECLARE, words: 'was not reached, because its block failed' },
  'handed-over': {
    matters: /k8s|kube|helm|openshift|okd/,
    words: 'was handed to Ansible, whose writes runbook does not see',
  },
};

/** Throws unless every object that the playbooks declare so far is in the ledger. */
export function requireWholeRun(cluster: TaskCluster): void {
  const reason = whyIncomplete(cluster);
  if (!reason) return;
  const hint = 'objects that the playbook still declares could be taken for leftovers';
  throw new RunbookError('failed', `Nothing is pruned, because ${reason}.`, { hint });
}

function whyIncomplete({ context, client: { server }, ledger }: TaskCluster): string | undefined {
  const { flag, failedHost, omissions } = context.gaps();
  if (flag) return `${flag} makes this a partial run`;
  const unfinished = ledger.unfinishedOn(server);
  if (unfinished) {
    const what = unfinished.hasFailed ? 'an earlier write failed' : 'an `async` write is still under way';
    return `${what}, in a \`${unfinished.module}\` task`;
  }
  if (ledger.undone.has(server)) return '`k8s_undo` has brought earlier objects back into use';
  if (failedHost !== undefined) return `the host \`${failedHost}\` has failed`;
  const omission = omissions.find(({ cause, action }) => OMISSIONS[cause].matters.test(action));
  if (!omission) return undefined;
  const { action, origin, cause } = omission;
  return `\`${action}\` at ${basename(origin.file)}:${origin.line} ${OMISSIONS[cause].words}`;
}

/** Deleting one of these deletes data, or other objects. The cluster-scoped ones need `kinds` anyway. */
export const holdsData = ({ group, kind }: ApiResource): boolean => group === '' && kind === 'PersistentVolumeClaim';

export function isLeftover({ client, context, ledger }: TaskCluster, api: ApiResource, object: KubeObject): boolean {
  const { deletionTimestamp, ownerReferences = [], annotations = {} } = object.metadata;
  if (deletionTimestamp || ledger.isInUse(client.server, api, object)) return false;
  // A task may once have patched what belongs to a release.
  if (!ledger.wasWrittenByTask(object) || annotations['meta.helm.sh/release-name']) return false;
  // An Ansible operator's references do not say `controller`, so every owner counts.
  return (
    context.service(reconciled)?.ownsAlone(object) ?? (ownerReferences.length === 0 && !annotations[OWNER_ANNOTATION])
  );
}
