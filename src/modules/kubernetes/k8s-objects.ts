// Takes the objects of a `k8s` task through their reads, writes and waits: in order, or overlapping with `--parallel`.
import { RunbookError } from '../../data/errors.ts';
import type { Change } from '../../engine/events.ts';
import type { ModuleContext, ModuleFailure, ModuleResult, ServiceKey } from '../../engine/module.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Address, ServedKind } from '../../resources/registry.ts';
import { labelOf } from '../../resources/status.ts';
import type { TaskCluster } from './cluster.ts';
import { asModuleFailure, summaryOf } from './failure.ts';
import type { Reading } from './plan.ts';
import { ReadAhead, type Wanted } from './read-ahead.ts';
import { WriteOrder } from './write-order.ts';

/** What the module does with one object. */
export interface ObjectTask {
  readonly definition: KubeObject;
  readonly state: 'present' | 'patched' | 'absent';
  /** False if a reading would be of no use. */
  readonly readsAhead: boolean;
  addressIn(kind: ServedKind): Address;
  /** It calls `takeReading` when it knows its kind. That gives what was read ahead, if it is still good. */
  run(cluster: TaskCluster, takeReading: (kind: ServedKind) => Promise<Reading | undefined>): Promise<ModuleResult>;
}

/** What the items of a loop share. */
interface Shared {
  readonly readAhead: ReadAhead;
  /** False if the objects go in order. The first item decides. */
  order?: WriteOrder | false;
}

const newShared = (): Shared => ({ readAhead: new ReadAhead() });
const sharedByItems: ServiceKey<Shared> = { create: newShared };

type Ending = { readonly result: ModuleResult } | { readonly failure: ModuleFailure };

/** Gives a result for each object, or throws the first failure. */
export async function runObjects(
  cluster: TaskCluster,
  tasks: readonly ObjectTask[],
  continuesOnError: boolean,
): Promise<ModuleResult[]> {
  const { context } = cluster;
  const { loopItem, parallel = 1 } = context;
  const shared = loopItem?.services.get(sharedByItems) ?? newShared();
  shared.order ??= parallel > 1 && new WriteOrder(parallel);
  const { readAhead, order } = shared;
  const objects = tasks.map((task, index) => {
    const progress = tasks.length > 1 ? `${index + 1}/${tasks.length} ${labelOf(task.definition)}` : undefined;
    return new ObjectRun(order ? withHeldOutput(cluster) : cluster, task, readAhead, progress);
  });
  const stops = (ending: Ending) => 'failure' in ending && !continuesOnError;
  const endings = await (order ? overlapping(objects, stops, order, context) : inOrder(objects, stops, context));

  const results: ModuleResult[] = [];
  let failure: ModuleFailure | undefined;
  for (const [index, object] of objects.entries()) {
    const ending = endings[index];
    const label = labelOf(object.task.definition);
    for (const release of object.cluster.held ?? []) release();
    if (!ending) object.drop();
    else if (failure && 'failure' in ending) context.warn(`${label} failed too: ${ending.failure.message}`);
    else if (failure) {
      if ('result' in ending && ending.result.changed) context.warn(`${label} was under way, and has been changed.`);
    } else if ('result' in ending) results.push(ending.result);
    else if (continuesOnError) {
      cluster.ledger.noteFailure(context);
      results.push({ changed: false, result: {}, error: ending.failure.result });
    } else {
      failure = ending.failure;
      context.summarize(summaryOf(failure, label));
    }
  }
  if (failure) throw failure;
  return results;
}

async function inOrder(objects: readonly ObjectRun[], stops: (ending: Ending) => boolean, { loopItem }: ModuleContext) {
  loopItem?.startNext();
  await loopItem?.earlier;
  const endings: Ending[] = [];
  for (const object of objects) {
    const ending = await object.run();
    endings.push(ending);
    if (stops(ending)) break;
  }
  return endings;
}

/** After a failure, no later object starts. Earlier ones do, as they would have in order. */
async function overlapping(
  objects: readonly ObjectRun[],
  stops: (ending: Ending) => boolean,
  order: WriteOrder,
  { loopItem }: ModuleContext,
): Promise<(Ending | undefined)[]> {
  let firstFailure = objects.length;
  const firstOfKind = new Map<string, Promise<unknown>>();
  const endings = objects.map((object, index) => {
    const { definition, state } = object.task;
    const work = async (onWritten: () => void) => {
      const ending = index > firstFailure ? undefined : await object.run(onWritten);
      if (ending && stops(ending)) firstFailure = Math.min(firstFailure, index);
      return ending;
    };
    // A missing right or a faulty template fails every object of a kind, so the first tries it alone.
    const { written, result } = order.add(definition, state === 'absent', work, firstOfKind.get(definition.kind));
    if (!firstOfKind.has(definition.kind)) firstOfKind.set(definition.kind, written);
    return result;
  });
  loopItem?.startNext();
  await Promise.allSettled(endings);
  await loopItem?.earlier;
  return Promise.all(endings);
}

type HoldingCluster = TaskCluster & { readonly held?: readonly (() => void)[] };

/** Warnings and changes come in the order written, whichever object meets its own first. */
function withHeldOutput(cluster: TaskCluster): HoldingCluster {
  const { context } = cluster;
  const held: (() => void)[] = [];
  const warn = (message: string): void => void held.push(() => context.warn(message));
  const noteChange = (change: Change): void => void held.push(() => context.noteChange(change));
  const client = cluster.client.with({ onWarning: warn });
  return { ...cluster, client, context: { ...context, warn, noteChange }, held };
}

class ObjectRun implements Wanted {
  readonly cluster: HoldingCluster;
  readonly task: ObjectTask;
  readonly definition: KubeObject;
  readonly #readAhead: ReadAhead;
  readonly #progress: string | undefined;

  constructor(cluster: HoldingCluster, task: ObjectTask, readAhead: ReadAhead, progress: string | undefined) {
    this.cluster = cluster;
    this.task = task;
    this.definition = task.definition;
    this.#readAhead = readAhead;
    this.#progress = progress;
    if (task.readsAhead) readAhead.add(this);
  }

  addressIn(kind: ServedKind): Address {
    return this.task.addressIn(kind);
  }

  drop(): void {
    this.#readAhead.drop(this);
  }

  async run(onWritten?: () => void): Promise<Ending> {
    const { cluster, task } = this;
    const readAhead = this.#readAhead;
    let noteWrite = (): void => undefined;
    const takeReading = (kind: ServedKind) => {
      const { name } = task.addressIn(kind);
      noteWrite = () => readAhead.noteWrite(kind, name, task.state === 'absent');
      return readAhead.take(this, kind, name, task.state);
    };
    const listeners: Pick<TaskCluster, 'onWritten' | 'onWaited'> = {
      onWritten(wasSent) {
        if (wasSent) noteWrite();
        onWritten?.();
      },
      onWaited: () => readAhead.noteWait(),
    };
    if (this.#progress) cluster.context.progress(this.#progress);
    try {
      return { result: await task.run({ ...listeners, ...cluster }, takeReading) };
    } catch (error) {
      if (!(error instanceof RunbookError) || cluster.context.signal.aborted) throw error;
      // A write may have arrived although it failed.
      noteWrite();
      return { failure: asModuleFailure(error) };
    }
  }
}
