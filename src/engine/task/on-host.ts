// A task on one host: its conditions, and its loop if it has one.

import { RunbookError, unlessBug } from '../../data/errors.ts';
import { isNode } from '../../data/node.ts';
import type { Dict, Key, Value } from '../../data/value.ts';
import { parseConditions } from '../../playbook/keywords.ts';
import { given } from '../../playbook/shapes.ts';
import type { Leaf, Loop } from '../../playbook/tree.ts';
import { sleep } from '../../system/cancellation.ts';
import { type Binding, plainOf, type Templar } from '../../template/contracts.ts';
import { allHold, firstFalse } from '../variables/keywords.ts';
import { layered } from '../variables/layers.ts';
import { templarAt } from '../variables/place.ts';
import { producedBy } from './attempts.ts';
import { type Items, itemsOf } from './items.ts';
import { failureFrom, has, isFailure, type Outcome, outcomeOf, skippedBy, statusOf } from './outcome.ts';
import { Turn } from './turn.ts';

export interface Item {
  readonly variables: ReadonlyMap<string, Binding>;
  readonly label: Value;
}

/** What is done once the conditions hold. */
export type Body = (turn: Turn, templar: Templar, item?: Item) => Promise<Outcome>;

export interface Performance {
  readonly turn: Turn;
  readonly outcome: Outcome;
  /** Of a loop: the items that have effects. */
  readonly parts: readonly { readonly turn: Turn; readonly outcome: Outcome }[];
  readonly looped: boolean;
}

export async function performOnHost(leaf: Leaf, turn: Turn, body: Body, announcesItems: boolean): Promise<Performance> {
  const templar = templarAt(turn.place);
  const once = async (work: Body): Promise<Performance> => {
    const outcome = await guarded(turn, templar, work);
    return { turn, outcome, parts: [{ turn, outcome }], looped: false };
  };
  if (!leaf.loop) return once(body);
  let items: Items;
  try {
    items = await itemsOf(leaf.loop, { ...turn.place, loopAction: turn.task.action });
  } catch (error) {
    // A loop over something undefined is no error if the task is skipped anyway.
    const isUndefined = error instanceof RunbookError && error.code === 'undefined';
    const skipping = isUndefined && (await firstFalse(turn.place.scope.when, templar).catch(unlessBug));
    const outcome = skipping ? skippedBy(skipping) : failureFrom(error, turn.place.run.signal);
    await settle(turn, templar, outcome);
    return { turn, outcome, parts: [], looped: false };
  }
  return performLoop(leaf, leaf.loop, items, turn, body, announcesItems);
}

async function guarded(turn: Turn, templar: Templar, body: Body, item?: Item): Promise<Outcome> {
  let outcome: Outcome;
  try {
    const skipping = await firstFalse(turn.place.scope.when, templar);
    if (skipping) outcome = skippedBy(skipping);
    else {
      await turn.readCensorship(templar);
      await turn.readIgnoreErrors(templar);
      await turn.readTarget(templar);
      return await body(turn, templar, item);
    }
  } catch (error) {
    outcome = failureFrom(error, turn.place.run.signal);
  }
  await settle(turn, templar, outcome);
  return outcome;
}

/** For a task that did not get as far as its module. Keywords that cannot be read keep their safe defaults. */
async function settle(turn: Turn, templar: Templar, { result }: Outcome): Promise<void> {
  await turn.readCensorship(templar).catch(unlessBug);
  if (has(result, 'failed')) await turn.readIgnoreErrors(templar).catch(unlessBug);
}

async function performLoop(
  leaf: Leaf,
  loop: Loop,
  items: Items,
  whole: Turn,
  body: Body,
  announcesItems: boolean,
): Promise<Performance> {
  const { place, host, task, emit } = whole;
  const { run } = place;
  const total = items.values.length;
  const breakWhen = loop.control ? parseConditions(loop.control, 'break_when') : [];
  const tally = new LoopTally(leaf.register !== undefined || place.scope.rescued);
  const produced = new Map<string, Binding>();
  const parts: { turn: Turn; outcome: Outcome }[] = [];
  whole.isCensored = false;
  whole.ignoresErrors = true;

  for (let index = 0; index < total; index += 1) {
    if (index > 0 && items.pauseSeconds > 0) await sleep(items.pauseSeconds * 1000, run.signal);
    await run.breathe();
    const variables = items.variablesFor(index);
    const turn = new Turn(Object.assign({}, place, { locals: layered(variables, produced) }), host, task, emit);
    const templar = templarAt(turn.place);
    const value = items.values[index] ?? null;
    for (const secret of run.project.catalog.secretsIn?.(value) ?? []) run.secrets.add(secret);
    const label = await labelOf(loop, value, templar);
    let outcome = withItem(await guarded(turn, templar, body, { variables, label }), variables);
    for (const [name, binding] of producedBy(leaf, outcome)) produced.set(name, binding);
    let stops = false;
    try {
      stops = breakWhen.length > 0 && (await allHold(breakWhen, templarAt(turn.place)));
    } catch (error) {
      [outcome, stops] = [withItem(failureFrom(error, run.signal), variables), true];
    }

    tally.add(outcome);
    if (outcome.effects.some(({ type }) => type !== 'show-result')) parts.push({ turn, outcome });
    whole.isCensored ||= turn.isCensored;
    whole.topics.push(...turn.topics);
    if (isFailure(outcome.result)) whole.ignoresErrors &&= turn.ignoresErrors;
    if (announcesItems || statusOf(outcome.result) !== 'ok') {
      emit({ type: 'item', ...turn.describe(outcome), label: turn.isCensored ? null : label, index, total });
    }
    if (stops) break;
  }
  return { turn: whole, outcome: tally.outcome(), parts, looped: true };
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
class LoopTally {
  readonly #results: Dict[] | undefined;
  #count = 0;
  #skipped = true;
  #changed = false;
  #failure: Outcome | undefined;

  constructor(keepsResults: boolean) {
    this.#results = keepsResults ? [] : undefined;
  }

  add(outcome: Outcome): void {
    const { result } = outcome;
    this.#results?.push(result);
    this.#count += 1;
    this.#skipped &&= has(result, 'skipped');
    this.#changed ||= has(result, 'changed');
    if (isFailure(result)) this.#failure ??= outcome;
  }

  outcome(): Outcome {
    const results = this.#results ?? [];
    if (this.#count === 0) {
      return outcomeOf({ changed: false, skipped: true, skipped_reason: 'No items in the list', results });
    }
    const [failure, skipped, changed] = [this.#failure, this.#skipped, this.#changed];
    const msg = failure ? 'One or more items failed' : skipped ? 'All items skipped' : 'All items completed';
    const summed = outcomeOf({ results, skipped, failed: failure && true, msg, changed });
    return { ...summed, problem: failure?.problem, summary: failure?.summary };
  }
}
