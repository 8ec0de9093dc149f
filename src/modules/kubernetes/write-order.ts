// With `--parallel`: which of a task's objects must wait for which earlier ones.
import pLimit, { type LimitFunction } from 'p-limit';
import type { KubeObject } from '../../kube/types.ts';

const words = (text: string): string[] => text.split(/\s+/);

const API_KINDS = words(`CustomResourceDefinition APIService MutatingWebhookConfiguration ValidatingWebhookConfiguration
  MutatingAdmissionPolicy MutatingAdmissionPolicyBinding ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding`);

/** Writing one can change how any other object is served or admitted. */
export const changesTheApi = (kind: string): boolean => API_KINDS.includes(kind);

/** Whatever follows may need one of these. */
const FOUNDATIONS = [
  ...API_KINDS,
  ...words('Namespace ResourceQuota LimitRange PriorityClass StorageClass IngressClass RuntimeClass DeviceClass'),
];

/** A pod needs its account and its configuration, so an object waits for the earlier ones of a lower rank. */
const RANKS = [
  'ServiceAccount ConfigMap Secret PersistentVolume PersistentVolumeClaim Role ClusterRole NetworkPolicy',
  'RoleBinding ClusterRoleBinding',
  'Service',
  'Pod Deployment StatefulSet DaemonSet ReplicaSet ReplicationController Job CronJob',
  'Ingress HorizontalPodAutoscaler PodDisruptionBudget',
].map(words);

const CLUSTER_SCOPED = words('PersistentVolume ClusterRole ClusterRoleBinding');
const BUILT_IN_GROUP = /^(v1$|(apps|batch|autoscaling|policy|[\w.]+\.k8s\.io)\/)/;

/** Objects that may overlap with one another. The kind is as it was written, since it may not be served yet. */
interface Group {
  readonly kind: string;
  /** Undefined if we know nothing of its ties, as for a custom kind or a short name. */
  readonly rank: number | undefined;
  readonly isDeletion: boolean;
  /** It overlaps with nothing. */
  readonly isAlone: boolean;
}

function groupOf({ apiVersion, kind, metadata, type }: KubeObject, isDeletion: boolean): Group {
  const isBuiltIn = BUILT_IN_GROUP.test(apiVersion);
  const listed = isBuiltIn ? RANKS.findIndex((kinds) => kinds.includes(kind)) : -1;
  // The token controller deletes such a Secret if its account is missing.
  const rank = listed === 0 && type === 'kubernetes.io/service-account-token' ? 1 : listed;
  const isAlone = (isBuiltIn && FOUNDATIONS.includes(kind)) || (isDeletion && !metadata.name);
  return { kind: rank < 0 ? `${apiVersion} ${kind}` : kind, rank: rank < 0 ? undefined : rank, isDeletion, isAlone };
}

type Stage = 'written' | 'ended';

/** How far the earlier objects of a group must have come. They have ended when their waits have. */
function stageNeeded(later: Group, earlier: Group): Stage | undefined {
  if (later.isAlone || earlier.isAlone) return 'ended';
  const isSameKind = later.kind === earlier.kind;
  if (later.isDeletion || earlier.isDeletion)
    return isSameKind && later.isDeletion === earlier.isDeletion ? undefined : 'ended';
  if (later.rank === undefined || earlier.rank === undefined) return isSameKind ? undefined : 'written';
  return earlier.rank < later.rank ? 'written' : undefined;
}

export class WriteOrder {
  readonly #limit: LimitFunction;
  /** Each promise resolves when all the group's objects so far have come that far. */
  readonly #groups = new Map<string, { readonly group: Group } & Record<Stage, Promise<unknown>>>();
  readonly #objects = new Map<string, Promise<unknown>>();

  constructor(parallel: number) {
    this.#limit = pLimit(parallel);
  }

  /** Call it in the order written. `work` calls `onWritten` if it goes on to wait, which frees its place. */
  add<Result>(
    object: KubeObject,
    isDeletion: boolean,
    work: (onWritten: () => void) => Promise<Result>,
    after?: Promise<unknown>,
  ): { readonly written: Promise<unknown>; readonly result: Promise<Result> } {
    const group = groupOf(object, isDeletion);
    const { name, namespace } = object.metadata;
    // A kind without namespaces ignores one that is given.
    const isNamespaced = group.rank !== undefined && !CLUSTER_SCOPED.includes(group.kind);
    const objectKey = name && `${group.kind} ${isNamespaced ? namespace : ''} ${name}`;
    const needed = [...this.#groups.values()].map((earlier) => {
      const stage = stageNeeded(group, earlier.group);
      return stage && earlier[stage];
    });
    const started = Promise.all([...needed, after, objectKey && this.#objects.get(objectKey)]).then(() =>
      this.#limit(() => untilWritten(work)),
    );
    const result = started.then(({ ending }) => ending);
    const ended = result.then(nothing, nothing);
    const groupKey = JSON.stringify(group);
    const before = this.#groups.get(groupKey);
    this.#groups.set(groupKey, {
      group,
      written: Promise.all([before?.written, started]).then(nothing),
      ended: Promise.all([before?.ended, ended]).then(nothing),
    });
    if (objectKey) this.#objects.set(objectKey, ended);
    return { written: started, result };
  }
}

const nothing = (): void => undefined;

/** Resolves when the write has been sent, or the work has ended in any way. */
function untilWritten<Result>(work: (onWritten: () => void) => Promise<Result>): Promise<{ ending: Promise<Result> }> {
  return new Promise((resolve) => {
    const onWritten = () => queueMicrotask(() => resolve({ ending }));
    const ending = work(onWritten);
    ending.then(onWritten, onWritten);
  });
}
