// A task on one host: its conditions, and its loop if it has one.

import { RunbookError, unlessBug } from '../../data/errors.ts';
import { isNode } from '../../data/node.ts';
import type { Dict, Key, Value } from '../../data/value.ts';
import { parseConditions } from '../../playbook/keywords.ts';
import { given } from '../../playbook/shapes.ts';
import type { Leaf, Loop, Task } from '../../playbook/tree.ts';
import { sleep } from '../../system/cancellation.ts';
import { type Binding, plainOf, type Templar } from '../../template/api.ts';
import { addSecretsOfItems } from '../masking/loop-items.ts';
import { allHold, firstFalse } from '../variables/keywords.ts';
import { layered } from '../variables/layers.ts';
import { templarAt } from '../variables/place.ts';
import { producedBy } from './attempts.ts';
import { HostTask } from './host-task.ts';
import { LoopEffects, type Part } from './loop-effects.ts';
import { type Items, itemsOf } from './loop-items.ts';
import { failureFrom, has, isFailure, type Outcome, outcomeOf, skippedBy, statusOf } from './outcome.ts';
import { type OrderedItem, OverlappingItems } from './overlap.ts';
import { computeInTime } from './timeout.ts';

export interface Item {
  readonly variables: ReadonlyMap<string, Binding>;
  /** Known once the item has run, since it may show the result. */
  label: Value;
}

/** What runs if `when` holds: a module's call, or an include's request. */
export type TaskBody = (hostTask: HostTask, templar: Templar, item?: Item) => Promise<Outcome>;

export interface HostOutcome {
  readonly hostTask: HostTask;
  readonly outcome: Outcome;
  /** The outcomes whose effects are to be applied: the task's own, or those of its items. */
  readonly parts: readonly Part[];
  readonly looped: boolean;
}

export async function runOnHost(
  leaf: Leaf,
  hostTask: HostTask,
  body: TaskBody,
  announcesItems: boolean,
): Promise<HostOutcome> {
  const templar = templarAt(hostTask.place);
  const once = async (work: TaskBody): Promise<HostOutcome> => {
    const outcome = await runIfConditionsHold(hostTask, templar, work);
    return { hostTask, outcome, parts: [{ hostTask, outcome }], looped: false };
  };
  if (!leaf.loop) return once(body);
  let items: Items;
  try {
    items = await itemsOf(leaf.loop, { ...hostTask.place, loopAction: leaf.loop.lookup && hostTask.task.action });
  } catch (error) {
    // A loop over something undefined is no error if the task is skipped anyway.
    const isUndefined = error instanceof RunbookError && error.code === 'undefined';
    const skipping = isUndefined && (await firstFalse(hostTask.place.scope.when, templar).catch(unlessBug));
    const outcome = skipping ? skippedBy(skipping) : failureFrom(error, hostTask.place.run.signal);
    await endWithoutModule(hostTask, templar, outcome);
    return { hostTask, outcome, parts: [], looped: false };
  }
  return runLoop(leaf, leaf.loop, items, hostTask, body, announcesItems);
}

async function runIfConditionsHold(
  hostTask: HostTask,
  undelegated: Templar,
  body: TaskBody,
  item?: Item,
): Promise<Outcome> {
  let outcome: Outcome;
  let templar = undelegated;
  try {
    // `when` may read the delegate's variables, but a task that it skips need not have a valid delegate.
    const delegates = hostTask.place.scope.settings.has('delegate_to');
    if (delegates) templar = (await hostTask.readDelegate(templar).catch(unlessBug)) ?? templar;
    const { place } = hostTask;
    const skipping = await computeInTime(place, templar, (limited) => firstFalse(place.scope.when, limited));
    if (skipping) outcome = skippedBy(skipping);
    else {
      await hostTask.readNoLog(templar);
      await hostTask.readIgnoreErrors(templar);
      if (delegates && templar === undelegated) templar = await hostTask.readDelegate(templar);
      await hostTask.readKeywords(templar);
      return await body(hostTask, templar, item);
    }
  } catch (error) {
    outcome = failureFrom(error, hostTask.place.run.signal);
  }
  await endWithoutModule(hostTask, templar, outcome);
  return outcome;
}

/** Reads the keywords that decide how the task is reported. Those that cannot be read keep their safe defaults. */
async function endWithoutModule(hostTask: HostTask, templar: Templar, { result }: Outcome): Promise<void> {
  await hostTask.readNoLog(templar).catch(unlessBug);
  if (!has(result, 'failed')) return;
  hostTask.noteNotStarted();
  await hostTask.readIgnoreErrors(templar).catch(unlessBug);
}

async function runLoop(
  leaf: Leaf,
  loop: Loop,
  items: Items,
  whole: HostTask,
  body: TaskBody,
  announcesItems: boolean,
): Promise<HostOutcome> {
  const { place, host, task, emit } = whole;
  const { run } = place;
  const total = items.values.length;
  const breakWhen = loop.control ? parseConditions(loop.control, 'break_when') : [];
  const tally = new LoopResults(leaf.register !== undefined || place.scope.rescued);
  const produced = new Map<string, Binding>();
  const parts = new LoopEffects();
  whole.isNoLog = false;
  whole.ignoresErrors = true;
  whole.ignoresUnreachable = true;
  addSecretsOfItems(items.values, items.name, 'args' in leaf ? (leaf as Task).args : [], run.secrets);

  const runItem = async (index: number, loopItem?: OrderedItem) => {
    const variables = items.variablesFor(index);
    const locals = layered(variables, loopItem?.guard(produced, leaf.register) ?? produced);
    const hostTask = new HostTask(Object.assign({}, place, { locals, loopItem }), host, task, emit);
    const templar = templarAt(hostTask.place);
    hostTask.earlierEffects = parts.earlier;
    const item: Item = { variables, label: null };
    return { hostTask, templar, item, returned: await runIfConditionsHold(hostTask, templar, body, item) };
  };
  const mayOverlap = total > 1 && items.pauseSeconds <= 0 && breakWhen.length === 0;
  const overlapping = mayOverlap ? new OverlappingItems(total, runItem) : undefined;

  for (let index = 0; index < total; index += 1) {
    if (index > 0 && items.pauseSeconds > 0) await sleep(items.pauseSeconds * 1000, run.signal);
    await run.yieldToEventLoop();
    const { hostTask, templar, item, returned } = await (overlapping?.resultOf(index) ?? runItem(index));
    const { variables } = item;
    const value = items.values[index] ?? null;
    let outcome = withItem(returned, variables);
    for (const [name, binding] of producedBy(leaf, outcome)) produced.set(name, binding);
    item.label = await labelOf(loop, value, templar);
    let stops = false;
    try {
      stops = breakWhen.length > 0 && (await allHold(breakWhen, templarAt(hostTask.place)));
    } catch (error) {
      [outcome, stops] = [withItem(failureFrom(error, run.signal), variables), true];
    }

    tally.add(outcome);
    parts.add(hostTask, outcome);
    whole.lacksModule ||= hostTask.lacksModule;
    whole.isNoLog ||= hostTask.isNoLog;
    whole.notifications.push(...hostTask.notifications);
    whole.handOff ??= hostTask.handOff;
    if (outcome.isUnreachable) whole.ignoresUnreachable &&= hostTask.ignoresUnreachable;
    if (isFailure(outcome.result)) whole.ignoresErrors &&= hostTask.ignoresErrors;
    if (announcesItems || statusOf(outcome) !== 'ok') {
      emit({ type: 'item', ...hostTask.describe(outcome), label: hostTask.isNoLog ? null : item.label, index, total });
    }
    if (stops) break;
  }
  return { hostTask: whole, outcome: tally.outcome(), parts: parts.all, looped: true };
}

async function labelOf({ control }: Loop, item: Value, templar: Templar): Promise<Value> {
  const node = given(control, 'label');
  try {
    return node ? await templar.render(node) : item;
  } catch (error) {
    // The label may be there to hide the item, so the item cannot stand in for it.
    if (error instanceof RunbookError) return `<< ${error.message} >>`;
    throw error;
  }
}

function withItem(outcome: Outcome, variables: ReadonlyMap<string, Binding>): Outcome {
  const result = new Map<Key, Value>(outcome.result);
  for (const [name, binding] of variables) if (!isNode(binding)) result.set(name, plainOf(binding));
  return { ...outcome, result };
}

/** Sums up a loop. It holds on to results only if something can read them. */
class LoopResults {
  readonly #results: Dict[] | undefined;
  #count = 0;
  #skipped = true;
  #changed = false;
  #failure: Outcome | undefined;
  #isUnreachable: true | undefined;

  constructor(keepsResults: boolean) {
    this.#results = keepsResults ? [] : undefined;
  }

  add(outcome: Outcome): void {
    const { result } = outcome;
    this.#results?.push(result);
    this.#count += 1;
    this.#skipped &&= has(result, 'skipped');
    this.#changed ||= has(result, 'changed');
    if (outcome.isUnreachable) this.#isUnreachable = true;
    if (isFailure(result)) this.#failure ??= outcome;
  }

  outcome(): Outcome {
    const results = this.#results ?? [];
    if (this.#count === 0) {
      return outcomeOf({ changed: false, skipped: true, skipped_reason: 'No items in the list', results });
    }
    const [failure, skipped, changed] = [this.#failure, this.#skipped, this.#changed];
    const msg = failure ? 'One or more items failed' : skipped ? 'All items skipped' : 'All items completed';
    const summed = outcomeOf({
      results,
      skipped,
      failed: failure && true,
      unreachable: this.#isUnreachable,
      msg,
      changed,
    });
    return { ...summed, isUnreachable: this.#isUnreachable, problem: failure?.problem, summary: failure?.summary };
  }
}
