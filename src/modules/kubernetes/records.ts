// Who hears of a write: the ledger, the output, the preview in check mode, and the journal of a block with a `rescue`.

import { sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type JsonObject, toValue } from '../../data/plain.ts';
import type { Change } from '../../engine/events.ts';
import { isApiError } from '../../kube/api-error.ts';
import { LAST_APPLIED } from '../../kube/secrets.ts';
import type { ApiResource, KubeClient, KubeObject } from '../../kube/types.ts';
import { contentOf, diffObjects, hideFields } from '../../resources/apply/diff.ts';
import { predictPatch } from '../../resources/apply/merge.ts';
import { mergePatchBetween, rebase } from '../../resources/apply/rebase.ts';
import type { Address } from '../../resources/registry.ts';
import { label } from '../../resources/status.ts';
import type { TaskCluster } from './cluster.ts';
import type { Plan, PlanResult, Write } from './plan.ts';
import { entersPreview, targetOf } from './preview.ts';

/** The object before and after. Undefined where there is none. */
export type Versions = Pick<PlanResult, 'before' | 'after'>;

export function recordResult(cluster: TaskCluster, plan: Plan, result: PlanResult, write: Write | undefined): void {
  const { client, context, ledger, preview } = cluster;
  const { api } = plan.kind;
  const { before, after, changed } = result;
  const object = after ?? before;
  // A review is answered, and not stored.
  if (!object?.metadata?.name) return;
  if (after) ledger.inUse.add(client.server, api, after);
  if (after && plan.declares) ledger.noteDeclared(client.server, after);
  if (after && context.hasPeers && !context.isRehearsal)
    context.journal?.(new JournaledUse(client.server, plan, after, changed));
  if (write?.options?.fieldManager) ledger.fieldManagers.add(write.options.fieldManager);
  if (context.checkMode) preview.hasWrites ||= result.wasSent;
  else cluster.newKinds.note(before, after);
  if (!changed) return;
  recordInPreview(cluster, api, result);
  const showsStatus = writesStatus(api, write?.options?.subresource);
  context.noteChange(changeOf(cluster, result, { showsStatus, hiddenFields: plan.hiddenFields, isInResult: true }));
}

/** Otherwise the object's status is a controller's, and no part of the write. */
export const writesStatus = ({ subresources }: ApiResource, subresource: string | undefined): boolean =>
  subresource === 'status' || subresource === 'approval' || !subresources.includes('status');

export function recordInPreview(
  { context, preview }: TaskCluster,
  api: ApiResource,
  { before, after }: Versions,
): void {
  const target = targetOf(api, (after ?? before) as KubeObject);
  if (!context.checkMode) preview.forget(target);
  else if (entersPreview(context)) preview.record(target, before, after);
}

interface ChangeOptions extends Pick<Change, 'isInResult'> {
  readonly showsStatus?: boolean;
  readonly hiddenFields?: readonly string[] | undefined;
}

export function changeOf(
  { client, context }: TaskCluster,
  { before, after }: Versions,
  options: ChangeOptions,
): Change {
  const { apiVersion, kind, metadata } = (after ?? before) as KubeObject;
  const diffOf = () => {
    const hidden = [`metadata.annotations[${LAST_APPLIED}]`, ...(options.hiddenFields ?? [])];
    const shown = (object: JsonObject = {}) => contentOf(hideFields(object, hidden), options.showsStatus);
    return toValue({ before: {}, after: {}, ...diffObjects(shown(before), shown(after)) });
  };
  return {
    action: before && after ? 'changed' : after ? 'created' : 'deleted',
    cluster: client.server,
    apiVersion,
    kind,
    namespace: metadata.namespace,
    name: metadata.name ?? '',
    checkMode: context.checkMode,
    isRehearsal: context.isRehearsal,
    diff: context.diffMode ? diffOf() : undefined,
    secretFields: apiVersion === 'v1' && kind === 'Secret' ? ['data', 'stringData'] : undefined,
    isInResult: options.isInResult,
  };
}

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
  /** `in-doubt`: no answer has said whether it was carried out. `void`: it changed nothing, or has been taken back. */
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
  async follow<Result extends Versions & { readonly changed: boolean }>(sending: Promise<Result>): Promise<Result> {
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
