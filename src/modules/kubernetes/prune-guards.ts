// What keeps `k8s_prune` from deleting: the state of the run, and the marks on an object.

import { basename } from 'node:path';
import { RunbookError } from '../../data/errors.ts';
import { literalValue } from '../../data/node.ts';
import { str } from '../../data/python.ts';
import type { ServiceKey } from '../../engine/module.ts';
import type { Omission } from '../../engine/play/omissions.ts';
import type { ApiResource, KubeObject } from '../../kube/types.ts';
import type { TaskCluster } from './cluster.ts';

/** Names an object's owner where Kubernetes allows no reference. */
export const OWNER_ANNOTATION = 'operator-sdk/primary-resource';

/** The resource that an operator is reconciling. */
export interface Reconciled {
  readonly namespace: string | undefined;
  /** In milliseconds since 1970. */
  readonly createdAt: number;
  /** True if it owns the object, and nothing else does. */
  ownsAlone(object: KubeObject): boolean;
}

export const reconciled: ServiceKey<Reconciled | undefined> = { create: () => undefined };

/** A module that declares objects or reads them by name, an include, or a template that may give either. */
const DECLARING_ACTION = /(^|\.)(k8s(_(info|facts|service|resource))?|wait_for|include(_tasks|_role)?)$|\{\{/;
const K8S_LOOKUP = /\b(lookup|query|q)\W+([\w.]+\.)?k8s\b/;

const mayDeclare = ({ action, templates = [] }: Omission): boolean =>
  DECLARING_ACTION.test(action) || templates.some((node) => K8S_LOOKUP.test(str(literalValue(node))));

const OMISSIONS: Readonly<Record<Omission['cause'], { matters(omission: Omission): boolean; readonly words: string }>> =
  {
    'not-started': { matters: mayDeclare, words: 'failed before it started' },
    'not-reached': { matters: mayDeclare, words: 'was not reached, because its block failed' },
    'no-hosts': { matters: mayDeclare, words: 'was not run, because the inventory lacks the hosts of its play' },
    'gave-up': { matters: () => true, words: 'has ended the work of a host after a failure' },
    'handed-over': {
      matters: ({ action }) => /k8s|kube|helm|openshift|okd/.test(action),
      words: 'was handed to Ansible, whose writes runbook does not see',
    },
  };

/** The options and environment variables that say which objects a task prunes. */
const REACH = /^(namespace|label_selectors|(k8s_auth_)?(kubeconfig|context|host))$/i;

/** Throws unless every object that the playbooks declare so far is in the ledger. */
export async function requireWholeRun(cluster: TaskCluster): Promise<void> {
  const reason = await whyIncomplete(cluster);
  if (!reason) return;
  const hint = 'objects that the playbook still declares could be taken for leftovers';
  throw new RunbookError('failed', `Nothing is pruned, because ${reason}.`, { hint });
}

async function whyIncomplete({ context, client: { server }, ledger }: TaskCluster): Promise<string | undefined> {
  const { flag, failedHost, omissions, laterHostWithSame } = context.gaps();
  if (flag) return `${flag} makes this a partial run`;
  const unfinished = ledger.unfinishedOn(server);
  if (unfinished) {
    const what = unfinished.hasFailed ? 'an earlier write failed' : 'an `async` write is still under way';
    return `${what}, in a \`${unfinished.module}\` task`;
  }
  if (ledger.undone.has(server)) return '`k8s_undo` has brought earlier objects back into use';
  if (failedHost !== undefined) return `the host \`${failedHost}\` has failed`;
  const omission = omissions.find((each) => OMISSIONS[each.cause].matters(each));
  if (omission) {
    const { action, origin, cause } = omission;
    return `\`${action}\` at ${basename(origin.file)}:${origin.line} ${OMISSIONS[cause].words}`;
  }
  const later = await laterHostWithSame(REACH);
  return later && `the host \`${later}\` is in a later batch of \`serial\`, and has not declared its objects yet`;
}

/** Deleting one of these deletes data, or other objects. The cluster-scoped ones need `kinds` anyway. */
export const holdsData = ({ group, kind }: ApiResource): boolean => group === '' && kind === 'PersistentVolumeClaim';

export function isLeftover({ client, context, ledger }: TaskCluster, api: ApiResource, object: KubeObject): boolean {
  const { deletionTimestamp, ownerReferences = [], annotations = {} } = object.metadata;
  if (deletionTimestamp || ledger.inUse.has(client.server, api, object)) return false;
  // A task may once have patched what belongs to a release.
  if (!ledger.wasWrittenByTask(object) || annotations['meta.helm.sh/release-name']) return false;
  // An Ansible operator's references do not say `controller`, so every owner counts.
  return (
    context.service(reconciled)?.ownsAlone(object) ?? (ownerReferences.length === 0 && !annotations[OWNER_ANNOTATION])
  );
}
