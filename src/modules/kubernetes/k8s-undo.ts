import { basename } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import { RunbookError } from '../../data/errors.ts';
import type { TaskInfo } from '../../engine/events.ts';
import { defineModule, type ModuleContext, type ModuleResult, type ServiceKey } from '../../engine/module.ts';
import type { KubeClient, KubeObject } from '../../kube/types.ts';
import { withDetails } from '../../resources/errors.ts';
import type { ServedKind } from '../../resources/registry.ts';
import { type Args, schema } from '../generated/k8s_undo.ts';
import { clusterToWrite, requireKind, type TaskCluster, unscopedClient } from './cluster.ts';
import { writePlan } from './executor.ts';
import { JournaledWrite } from './journal.ts';
import { deletionOf, type Plan, type PlanResult } from './plan.ts';
import { SharedJournal } from './undo-hosts.ts';
import { oldManagers, recreation, restoration } from './undo-writes.ts';
import { plannedWait, waitOptions } from './wait.ts';

export const k8sUndo = defineModule({
  names: ['runbook.kubernetes.k8s_undo'],
  schema,
  supportsCheckMode: true,
  journalsWrites: true,
  undoes: true,
  run: undoBlock,
});

/** The new uid of each object that was made again. The `rescue` of an outer block needs it too. */
const successors: ServiceKey<Map<string | undefined, string | undefined>> = { create: () => new Map() };

/** Hosts take their writes back one after the other, since they may have written to the same object. */
const turns: ServiceKey<LimitFunction> = { create: () => pLimit(1) };

/** What goes with an object of these kinds, and does not come back with it. */
const CONTENTS: Readonly<Record<string, string>> = {
  PersistentVolumeClaim: 'its data',
  PersistentVolume: 'its data',
  Namespace: 'the objects that it held',
  CustomResourceDefinition: 'the objects of its kind',
};

async function undoBlock(args: Args, context: ModuleContext): Promise<ModuleResult> {
  const { wait, wait_sleep, wait_timeout, ...credentials } = args;
  const given = Object.keys(credentials).length > 0 ? await unscopedClient(credentials, context) : undefined;
  const undo = new Undo(args, context, given);
  await context.service(turns)(() => takeAllBack(undo, context));
  return undo.finish();
}

async function takeAllBack(undo: Undo, context: ModuleContext): Promise<void> {
  const journal = new SharedJournal(context.rescued ?? []);
  const writes = journal.toTakeBack.flatMap(({ record }) => (record instanceof JournaledWrite ? record : []));
  // Whatever else happened to an object that the block created, deleting it is enough.
  const created = new Set(
    writes.flatMap(({ state, before, after }) => (state === 'written' && !before ? (after?.metadata.uid ?? []) : [])),
  );
  for (const entry of journal.toTakeBack.toReversed()) {
    const { task, record } = entry;
    if (!(record instanceof JournaledWrite)) undo.leave(`${describe(task)} is not rolled back.`);
    else if (record.state === 'void' || (record.isPretended && !context.checkMode)) continue;
    else if (journal.isNeeded(entry))
      undo.leave(`${record.label} is left, because a host that has not failed relies on it.`);
    else {
      const isDone = created.has(record.before?.metadata.uid ?? '') || (await undo.takeBack(record));
      if (isDone && isForGood(record, context)) record.state = 'void';
    }
  }
}

/** False if a real write is only pretended to be rolled back. */
const isForGood = ({ isPretended }: JournaledWrite, { checkMode, isRehearsal }: ModuleContext): boolean =>
  isPretended === checkMode && !isRehearsal;

const describe = ({ name, action, origin }: TaskInfo): string =>
  `What \`${action}\` did at ${basename(origin.file)}:${origin.line}${name === action ? '' : ` (${name})`}`;

/** One write that is being rolled back. */
interface Step {
  readonly write: JournaledWrite;
  readonly cluster: TaskCluster;
  readonly kind: ServedKind;
  readonly subject: string;
}

/** The fields that a write had set, and that hold another value now. */
interface Conflict {
  readonly subject: string;
  readonly uid: string | undefined;
  readonly after: KubeObject;
  readonly fields: readonly string[];
}

class Undo {
  readonly #args: Args;
  readonly #context: ModuleContext;
  readonly #given: KubeClient | undefined;
  readonly #undone: ModuleResult[] = [];
  readonly #left = new Set<string>();
  readonly #failures: string[] = [];
  #conflicts: Conflict[] = [];
  /** For each object, the wait after its last write. */
  readonly #waits = new Map<string, { readonly subject: string; wait(): Promise<void> }>();

  constructor(args: Args, context: ModuleContext, given: KubeClient | undefined) {
    this.#args = args;
    this.#context = context;
    this.#given = given;
  }

  leave(message: string): void {
    this.#left.add(message);
    this.#context.warn(message);
  }

  /** False if it failed. */
  takeBack(write: JournaledWrite): Promise<boolean> {
    const { api, address, before, after, label: subject } = write;
    return this.#attempt(subject, async () => {
      const { diffMode } = this.#context;
      const context = { ...this.#context, journal: undefined, diffMode: diffMode && !write.hidesDiff };
      const cluster = clusterToWrite(this.#given?.server === write.client.server ? this.#given : write.client, context);
      const step = { write, cluster, subject, kind: await requireKind(cluster, api.apiVersion, api.plural) };
      cluster.ledger.undone.add(cluster.client.server);
      context.progress(`Taking back ${subject}`);
      if (!address.name) this.leave(`A ${api.kind} may have been created under a name that is not known.`);
      else if (before && after) await this.#restore(step, before, after);
      else if (before) await this.#recreate(step, before);
      else await this.#delete(step, after);
    });
  }

  async finish(): Promise<ModuleResult> {
    for (const { subject, fields } of this.#conflicts) {
      if (fields.length > 0) this.leave(`${subject} keeps what someone else has written since: ${fields.join(', ')}`);
    }
    for (const { subject, wait } of this.#waits.values()) await this.#attempt(subject, wait);
    const result = {
      changed: this.#undone.length > 0,
      undone: this.#undone,
      not_undone: [...this.#left, ...this.#failures],
    };
    if (this.#failures.length === 0) return result;
    return { ...result, failed: true, msg: withDetails('The block was not wholly rolled back', this.#failures) };
  }

  async #attempt(subject: string, work: () => Promise<void>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      if (!(error instanceof RunbookError) || this.#context.signal.aborted) throw error;
      this.#failures.push(`${subject}: ${error.message}`);
      return false;
    }
  }

  #isSame(known: KubeObject | undefined, live: KubeObject): boolean {
    return this.#currentUid(known?.metadata.uid) === live.metadata.uid;
  }

  #currentUid<Uid extends string | undefined>(uid: Uid): Uid | string {
    const next = this.#context.service(successors).get(uid);
    return next ? this.#currentUid(next) : uid;
  }

  async #delete(step: Step, created: KubeObject | undefined): Promise<void> {
    const { write, cluster, subject } = step;
    // An object with no more than a name has no managers.
    const mayBeOurs = (live: KubeObject) => !live.metadata.managedFields || cluster.ledger.wasWrittenByTask(live);
    const isOurs = (live: KubeObject) => (write.state === 'in-doubt' ? mayBeOurs(live) : this.#isSame(created, live));
    const { after } = await this.#write(step, 'deleted', {
      ifMissing: () => undefined,
      ifPresent: (live) => (isOurs(live) && !live.metadata.deletionTimestamp ? deletionOf('delete it') : undefined),
    });
    if (after && !isOurs(after)) this.leave(`${subject} is left, because someone else has made it.`);
  }

  async #restore(step: Step, before: KubeObject, after: KubeObject): Promise<void> {
    const { write, subject } = step;
    let conflicts: readonly string[] = [];
    const result = await this.#write(step, 'restored', {
      ifMissing: () => undefined,
      ifPresent: (live) => {
        const restoring = this.#isSame(before, live) ? restoration(write, before, after, live) : undefined;
        conflicts = restoring?.conflicts ?? [];
        return restoring?.write;
      },
    });
    if (!result.before || !this.#isSame(before, result.before)) {
      return this.leave(`${subject} is not restored, because someone else has deleted it.`);
    }
    // Hosts that wrote at the same moment conflict with each other, until the first of their writes is rolled back.
    const remains = (earlier: Conflict) => {
      const { conflicts: fields } = restoration(write, before, earlier.after, result.after ?? after);
      return { ...earlier, fields: earlier.fields.filter((field) => fields.includes(field)) };
    };
    this.#conflicts = this.#conflicts.map((each) => (each.uid === before.metadata.uid ? remains(each) : each));
    if (conflicts.length > 0 && write.state === 'written') {
      this.#conflicts.push({ subject, uid: before.metadata.uid, after, fields: conflicts });
    }
    if (result.wasSent && write.subresource !== 'status') await this.#restoreManagers(step, result);
  }

  async #recreate(step: Step, deleted: KubeObject): Promise<void> {
    const { write, cluster, kind, subject } = step;
    if (deleted.metadata.deletionTimestamp) return;
    if (deleted.kind === 'Pod' && deleted.metadata.ownerReferences?.some(({ controller }) => controller)) {
      return this.leave(`${subject} is not made again, because its controller replaces it.`);
    }
    const decisions = {
      ifMissing: () => recreation(write, deleted, (uid) => this.#currentUid(uid)),
      ifPresent: () => undefined,
    };
    let result = await this.#write(step, 'created', decisions);
    if (result.before?.metadata.deletionTimestamp && !cluster.context.checkMode) {
      const { wait_timeout: timeout, wait_sleep: pollSeconds } = this.#args;
      const until = (object: KubeObject | undefined) => !object?.metadata.deletionTimestamp;
      await kind
        .object(write.address)
        .waitUntil({ ...waitOptions(cluster, { timeout, pollSeconds }), goal: 'to be deleted', until });
      result = await this.#write(step, 'created', decisions);
    }
    if (result.before) {
      if (!this.#isSame(deleted, result.before))
        this.leave(`${subject} is left, because someone else has made it again.`);
      return;
    }
    if (isForGood(write, cluster.context))
      this.#context.service(successors).set(deleted.metadata.uid, result.after?.metadata.uid);
    const lost =
      CONTENTS[deleted.kind] ?? (cluster.ledger.inUse.hasDependentOf(deleted) && 'the objects that went with it');
    if (lost) this.leave(`${subject} is made again, but ${lost} cannot be brought back.`);
    await this.#restoreManagers(step, result);
  }

  async #write(step: Step, action: string, decisions: Pick<Plan, 'ifMissing' | 'ifPresent'>): Promise<PlanResult> {
    const { cluster, kind, subject } = step;
    const { api, address, hiddenFields } = step.write;
    const plan = { kind, address, hiddenFields, ...decisions, wait: plannedWait(this.#args) };
    const { result, wait } = await writePlan(cluster, plan);
    if (!result.wasSent) return result;
    this.#undone.push({ action, api_version: api.apiVersion, kind: api.kind, ...address });
    this.#waits.set(`${cluster.client.server} ${api.group} ${subject}`, { subject, wait });
    return result;
  }

  async #restoreManagers({ write, cluster, kind }: Step, { before: found, after }: PlanResult): Promise<void> {
    if (cluster.context.checkMode) return;
    const plan: Plan = {
      kind,
      address: write.address,
      reading: { live: after },
      ifMissing: () => undefined,
      ifPresent: (live) => oldManagers(write, found, live),
    };
    // No field of the object changes, so there is nothing to show.
    await writePlan({ ...cluster, context: { ...cluster.context, noteChange: () => undefined } }, plan);
  }
}
