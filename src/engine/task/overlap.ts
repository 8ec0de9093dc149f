// Starts a loop's items before the earlier ones have ended, if their module asks for that. See `LoopItem` in module.ts.

import { RunbookError } from '../../data/errors.ts';
import { str } from '../../data/python.ts';
import type { Templar, Variables } from '../../template/api.ts';
import { type Lookup, type LoopItem, Services } from '../module.ts';
import { amountOf, settingOf } from '../variables/keywords.ts';
import type { Place } from '../variables/place.ts';

/** How many items may have started and not yet be the earliest. Each holds its rendered arguments. */
const WINDOW = 256;
/** After this many items the event loop gets a turn, so that their requests travel while the next are rendered. */
const FIRST_BATCH = 32;

/** These give the same whenever they are called, as long as only a cluster is written to. */
const LOCAL_LOOKUP =
  /^ansible\.builtin\.(csvfile|dict|env|file|fileglob|first_found|ini|items|list|template|unvault|varnames|vars)$/;

export const isLocalLookup = ({ names: [name] }: Lookup): boolean => LOCAL_LOOKUP.test(name);

/** Stops an item that was started early. It is not a `RunbookError`, so nothing takes it for the item's failure. */
class TooEarly extends Error {}

/** One item's place in the order of its loop. */
export class OrderedItem implements LoopItem {
  readonly total: number;
  readonly services: Services;
  earlier: Promise<void> | undefined;
  #onEarlierEnded: (() => void) | undefined;
  #onReady: (() => void) | undefined;

  constructor(total: number, services: Services, isEarly: boolean, onReady: () => void) {
    this.total = total;
    this.services = services;
    this.#onReady = onReady;
    if (!isEarly) return;
    this.earlier = new Promise((resolve) => {
      this.#onEarlierEnded = resolve;
    });
  }

  startNext(): void {
    const onReady = this.#onReady;
    this.#onReady = undefined;
    onReady?.();
  }

  noteEarlierEnded(): void {
    this.earlier = undefined;
    this.#onEarlierEnded?.();
  }

  /** Comes before anything that could see the earlier items, or be seen by them. An early item starts again in its turn. */
  requireEarlierEnded(): void {
    if (this.earlier) throw new TooEarly();
  }

  /** `produced` holds the latest item's result under the name `register`. */
  guard(produced: Variables, register: string | undefined): Variables {
    if (!this.earlier || register === undefined) return produced;
    return {
      get: (name) => {
        if (name === register) this.requireEarlierEnded();
        return produced.get(name);
      },
      keys: () => {
        this.requireEarlierEnded();
        return produced.keys();
      },
    };
  }
}

export class OverlappingItems<Result> {
  readonly #total: number;
  readonly #run: (index: number, item: OrderedItem) => Promise<Result>;
  readonly #services = new Services();
  /** The items that were started early, in order. */
  readonly #early: { readonly item: OrderedItem; readonly result: Promise<Result> }[] = [];
  #next = 0;
  /** The latest item lets the next one start. */
  #mayStartNext = false;
  /** After one item was too early, the others would most likely be so too. */
  #isInOrder = false;

  constructor(total: number, run: (index: number, item: OrderedItem) => Promise<Result>) {
    this.#total = total;
    this.#run = run;
  }

  /** Call it for each index in order, once the item before has been dealt with. */
  async resultOf(index: number): Promise<Result> {
    const early = this.#early.shift();
    if (early) {
      early.item.noteEarlierEnded();
      this.#startAhead();
      try {
        return await early.result;
      } catch (error) {
        if (!(error instanceof TooEarly)) throw error;
      }
    }
    return this.#run(index, this.#itemAt(index, false));
  }

  #itemAt(index: number, isEarly: boolean): OrderedItem {
    this.#next = index + 1;
    this.#mayStartNext = false;
    return new OrderedItem(this.#total, this.#services, isEarly, () => {
      if (index + 1 === FIRST_BATCH) setImmediate(() => this.#startAfter(index));
      else this.#startAfter(index);
    });
  }

  #startAfter(index: number): void {
    if (this.#next !== index + 1) return;
    this.#mayStartNext = true;
    this.#startAhead();
  }

  #startAhead(): void {
    const index = this.#next;
    if (!this.#mayStartNext || this.#isInOrder || index === this.#total || this.#early.length === WINDOW) return;
    const item = this.#itemAt(index, true);
    const result = this.#run(index, item);
    this.#early.push({ item, result });
    // An item that is skipped never reaches its module.
    result.then(
      () => item.startNext(),
      () => {
        this.#isInOrder = true;
      },
    );
  }
}

/** How many of a task's writes may be under way at once. */
export async function parallelAt({ run, scope }: Place, templar: Templar): Promise<number> {
  const given = await templar.variable('runbook_parallel');
  if (given !== undefined && !/^[1-9]\d*$/.test(str(given))) {
    throw new RunbookError('argument', `\`runbook_parallel\` must be a whole number above 0, not \`${str(given)}\``);
  }
  const parallel = given === undefined ? (run.options.parallel ?? run.project.config.parallel) : Number(str(given));
  const throttle = parallel > 1 ? await settingOf(scope, 'throttle', amountOf, templar) : undefined;
  return Math.min(parallel, Math.ceil(throttle || parallel));
}
