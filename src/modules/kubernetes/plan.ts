// What a module wants of one object, and what came of it. `executor.ts` carries a plan out.

import type { RunbookError } from '../../data/errors.ts';
import type { MaybePromise } from '../../data/maybe.ts';
import type { Json, JsonObject, LooseObject } from '../../data/plain.ts';
import type { ApiError } from '../../kube/api-error.ts';
import type { KubeObject, PatchType } from '../../kube/types.ts';
import type { WantedCondition } from '../../resources/ansible-readiness.ts';
import type { Address, ServedKind } from '../../resources/registry.ts';
import type { RequestOptions } from '../../resources/resource-client.ts';
import type { WaitOptions } from '../../resources/waiting/wait.ts';
import type { Args } from '../generated/k8s.ts';

export interface Plan {
  readonly kind: ServedKind;
  readonly address: Address;
  /** What the plan could ask of a cluster in any state, such as `patch` or `patch scale`. See `declareRights`. */
  readonly rights?: readonly string[];
  /** The task says that the object is to exist, and does not merely edit it. */
  readonly declares?: boolean;
  /** The fields that the task wants the object to have, if it gives them as an object. */
  readonly definition?: KubeObject;
  /** Left out of the diff that is printed. */
  readonly hiddenFields?: readonly string[] | undefined;
  /** What the module has read already. It takes the place of the first read. */
  readonly reading?: Reading | undefined;
  /** Without it, a missing object fails the task. */
  ifMissing?(): Decision;
  ifPresent(live: KubeObject): MaybePromise<Decision>;
  /** A 409 fails the task. Otherwise it leads to a new read and a new decision. */
  readonly failsOnConflict?: boolean;
  /** Has the server check the write first. */
  readonly validation?: Args['validate'];
  readonly wait?: PlannedWait | undefined;
  /** More keys for the result, if the server refuses. */
  describeRefusal?(error: ApiError): LooseObject;
}

export interface Reading {
  /** Undefined if there was no such object. */
  readonly live: KubeObject | undefined;
}

/** Undefined if there is nothing to send. */
export type Decision = Write | undefined;

export type Write = {
  /** Ends the sentence "Failed to ...". */
  readonly action: string;
  readonly options?: RequestOptions;
} & (
  | { readonly verb: 'create' | 'replace' | 'evict'; readonly body: KubeObject }
  /** The types are tried in order. */
  | { readonly verb: 'patch'; readonly body: Json; readonly types: readonly PatchType[] }
  | { readonly verb: 'delete'; readonly body: JsonObject | undefined }
);

/** By default, Jobs and ReplicationControllers would leave their pods behind. */
export const deletionOf = (action: string): Write => ({
  action,
  verb: 'delete',
  body: { propagationPolicy: 'Background' },
});

export interface PlannedWait extends Pick<WaitOptions, 'timeout' | 'pollSeconds'> {
  /** Ansible's few rules of readiness, or the wrapper's full ones. */
  readonly rules: 'ansible' | 'wrapper';
  /** Takes the place of Ansible's rule. */
  readonly condition?: WantedCondition | undefined;
  readonly onlyIfWritten?: boolean;
}

export interface PlanResult {
  readonly wasSent: boolean;
  /** The object before and after the write. Undefined where there is none. */
  readonly before: KubeObject | undefined;
  readonly after: KubeObject | undefined;
  /** The server's answer to the write. For a deletion, it may be a Status. */
  readonly answer?: JsonObject | undefined;
  readonly changed: boolean;
  /** What the server's validation found. */
  readonly warnings: readonly string[];
  /** Undefined if the plan has no wait, and in check mode. */
  readonly waited?: WaitResult;
}

export interface WaitResult {
  /** As it was last seen. */
  readonly object: KubeObject | undefined;
  /** In whole seconds. */
  readonly duration: number;
  readonly failure?: RunbookError;
}
