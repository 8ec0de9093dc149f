// What a block's journal holds of Kubernetes tasks, for the `k8s_undo` in its `rescue`.

import { sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type JsonObject } from '../../data/plain.ts';
import { isApiError } from '../../kube/api-error.ts';
import type { ApiResource, KubeClient, KubeObject } from '../../kube/types.ts';
import { contentOf } from '../../resources/apply/diff.ts';
import { predictPatch } from '../../resources/apply/merge.ts';
import { mergePatchBetween, rebase } from '../../resources/apply/rebase.ts';
import type { Address } from '../../resources/registry.ts';
import { label } from '../../resources/status.ts';
import type { TaskCluster } from './cluster.ts';
import type { Plan, PlanResult, Write } from './plan.ts';

/** An object as a task wanted it, in a block's journal. If another host's `k8s_undo` runs, it must stay that way. */
export class JournaledUse {
  readonly server: string;
  readonly api: ApiResource;
  readonly object: KubeObject;
  readonly #definition: KubeObject | undefined;
  readonly #wasChanged: boolean;

  constructor(server: string, { kind, definition }: Plan, object: KubeObject, wasChanged: boolean) {
    this.server = server;
    this.api = kind.api;
    this.object = object;
    this.#definition = definition;
    this.#wasChanged = wasChanged;
  }

  /** Whether the task would still have what it wanted without a write that it found already made. */
  canDoWithout(before: KubeObject, after: KubeObject): boolean {
    const definition = this.#definition;
    if (!definition) return this.#wasChanged;
    const restored = rebase(contentOf(after), contentOf(before), this.object).object;
    // Spellings that the server changes, such as `0.5` for `500m`, differ in both.
    const lacking = (object: JsonObject) =>
      mergePatchBetween(object, predictPatch(object, definition, 'strategic-merge'));
    return sameJson(lacking(restored), lacking(this.object));
  }
}

/** A write in a block's journal, with all that `k8s_undo` needs to take it back. */
export class JournaledWrite {
  /** With the task's credentials, but without its signal, which may have been aborted since. */
  readonly client: KubeClient;
  readonly api: ApiResource;
  /** It gains a generated name with the answer. */
  address: Address;
  readonly subresource: string | undefined;
  readonly hiddenFields: readonly string[] | undefined;
  readonly isPretended: boolean;
  /** Its task showed no diff, so taking it back shows none either. */
  readonly hidesDiff: boolean;
  before: KubeObject | undefined;
  /** While the write is in doubt, this is what it was meant to leave. */
  after: KubeObject | undefined;
  /** `in-doubt`: no answer has said whether it was carried out. `void`: it changed nothing, or has been rolled back. */
  state: 'in-doubt' | 'written' | 'void' = 'in-doubt';

  constructor({ unscoped, context }: TaskCluster, plan: Plan, write: Write, live: KubeObject | undefined) {
    this.client = unscoped;
    this.api = plan.kind.api;
    this.address = { name: plan.address.name, namespace: plan.address.namespace };
    this.subresource = write.options?.subresource;
    this.hiddenFields = plan.hiddenFields;
    this.isPretended = context.checkMode;
    this.hidesDiff = context.isNoLog || !context.diffMode;
    this.before = live;
    this.after = write.verb === 'delete' || write.verb === 'evict' ? undefined : intended(write, live);
  }

  get label(): string {
    const { api, address } = this;
    return label(api.kind, address.name, api.namespaced ? address.namespace : undefined);
  }

  /** Learns the outcome from the answer. */
  async follow<Result extends Pick<PlanResult, 'before' | 'after' | 'changed'>>(
    sending: Promise<Result>,
  ): Promise<Result> {
    try {
      const result = await sending;
      [this.before, this.after] = [result.before, result.after];
      const { name, namespace } = (result.after ?? result.before)?.metadata ?? {};
      this.address = { name, namespace };
      this.state = result.changed && name ? 'written' : 'void';
      return result;
    } catch (error) {
      // An update that conflicts may be the repeat of one whose answer was lost.
      const mayBeRepeat = isApiError(error, 409) && this.before && this.after;
      if (isApiError(error) && error.statusCode < 500 && !mayBeRepeat) this.state = 'void';
      throw error;
    }
  }
}

function intended({ body }: Write, live: KubeObject | undefined): KubeObject | undefined {
  // A JSON patch that is in doubt fails its task and says so.
  if (!isJsonObject(body)) return live;
  return predictPatch(live ?? {}, body, 'strategic-merge') as KubeObject;
}
