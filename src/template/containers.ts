// Lists and dicts during an evaluation. Those that hold a marker at any depth are recorded when they are built, so that
// plain data, however large, can be passed to a filter or returned without being searched.
import { RunbookError } from '../data/errors.ts';
import { LIMITS, NESTED_TOO_DEEP } from '../data/limits.ts';
import { attempt, chain, type MaybePromise, mapInOrder } from '../data/maybe.ts';
import { type Dict, isDict, isList, type Key, type List, type Value } from '../data/value.ts';
import { DeferredError, EmptyUndefined, LazyDict, OMIT, TemplateObject, Undefined } from './markers.ts';
import { isTuple, tuple } from './python/collections.ts';
import { checkTextLength } from './text.ts';

const withMarkers = new WeakSet<List | Dict>();

export function hasMarkers(value: Value): boolean {
  if (value === null || typeof value !== 'object') return false;
  if (isList(value) || isDict(value)) return withMarkers.has(value);
  return value === OMIT || value instanceof Undefined || value instanceof LazyDict || value instanceof TemplateObject;
}

function recordMarkers<T extends List | Dict>(container: T): T {
  withMarkers.add(container);
  return container;
}

/** A lower bound on the printed length of each container. One that repeats a shared member can be huge in print. */
const printedLengths = new WeakMap<List | Dict, number>();
const WORTH_REMEMBERING = 1000;

export function printedLength(value: Value): number {
  if (typeof value === 'string') return value.length;
  if (isList(value)) return printedLengths.get(value) ?? value.length;
  return isDict(value) ? (printedLengths.get(value) ?? value.size) : 1;
}

/** A lower bound on the depth of each container that holds others. */
const depths = new WeakMap<object, number>();

/** Filters such as `batch` and `zip` put new lists inside their results. This many members of those are looked at. */
const UNRECORDED_MEMBERS = 64;

/** Refuses a new container that is too deep. A loop can nest a value further than any text could. */
export function checkNesting<T extends List | Dict>(container: T): T {
  let budget = UNRECORDED_MEMBERS;
  const depthOf = (outer: List | Dict): number => {
    let inner = 0;
    for (const member of outer.values()) {
      if (outer !== container && budget-- <= 0) break;
      if (isList(member) || isDict(member))
        inner = Math.max(inner, depths.get(member) ?? (budget > 0 && isList(member) ? depthOf(member) : 1));
    }
    if (inner > 0) depths.set(outer, 1 + inner);
    return 1 + inner;
  };
  if (depthOf(container) > LIMITS.yamlDepth) throw new RunbookError('limit', NESTED_TOO_DEEP);
  return container;
}

/** Records the markers and checks the size of a new container. `depth` is how many of its levels may be new. */
export function track<T extends Value>(value: T, depth = 1): T {
  if (depth === 0 || !(isList(value) || isDict(value)) || withMarkers.has(value)) return value;
  let length = 0;
  let nests = false;
  for (const member of value.values()) {
    if (hasMarkers(track(member, depth - 1))) withMarkers.add(value);
    length += 2 + printedLength(member);
    nests ||= typeof member === 'object';
  }
  checkTextLength(length);
  if (nests) checkNesting(value);
  if (nests || length > WORTH_REMEMBERING) printedLengths.set(value, length);
  return value;
}

/** `track` for two lists joined. A part that was measured is not searched again, so a list can grow item by item. */
export function trackJoined(joined: List, ...parts: readonly List[]): List {
  if (!parts.some((part) => printedLengths.has(part)) || parts.some(hasMarkers)) return track(joined);
  let [length, depth] = [0, 1];
  for (const part of parts) {
    const measured = printedLengths.has(part) ? part : track([...part]);
    if (hasMarkers(measured)) return track(joined);
    length += printedLengths.get(measured) ?? measured.reduce<number>((sum, item) => sum + 2 + printedLength(item), 0);
    depth = Math.max(depth, depths.get(measured) ?? 1);
  }
  checkTextLength(length);
  printedLengths.set(joined, length);
  if (depth > 1) depths.set(joined, depth);
  return joined;
}

/** For the result of a filter or a method, which may have put the markers of its inputs at any depth. */
export const trackResult = (result: Value, inputs: List): Value =>
  track(result, inputs.some(hasMarkers) ? LIMITS.yamlDepth : 1);

/** Turns an error into a value that fails when it is used. Passing a limit still fails at once. */
export function deferErrors(step: () => MaybePromise<Value>): MaybePromise<Value> {
  return attempt(step, (error) => {
    if (error instanceof RunbookError && error.code !== 'limit') return new DeferredError(error);
    throw error;
  });
}

const zip = (keys: readonly Key[], members: List): [Key, Value][] => keys.map((key, at) => [key, members[at] ?? null]);

/** The members of a lazy dict, which may themselves be lazy. Any other value is given back. */
export function readMembers(value: Value): MaybePromise<Value> {
  if (!(value instanceof LazyDict)) return value;
  const keys = value.keys();
  const members = mapInOrder(keys, (key) => deferErrors(() => chain(value.get(key), (member) => member ?? null)));
  return chain(members, (found) => track(new Map(zip(keys, found))));
}

function checkDepth(depth: number): void {
  if (depth <= LIMITS.yamlDepth) return;
  throw new RunbookError('limit', `a value is nested more than ${LIMITS.yamlDepth} levels deep, or contains itself`);
}

/** The value with no lazy dict in it. Its other markers stay. */
export function resolveLazy(value: Value, depth = 0): MaybePromise<Value> {
  if (value instanceof LazyDict) return chain(readMembers(value), (dict) => resolveLazy(dict, depth));
  if (!(isList(value) || isDict(value)) || !withMarkers.has(value)) return value;
  checkDepth(depth);
  const members = [...value.values()];
  return chain(
    mapInOrder(members, (member) => resolveLazy(member, depth + 1)),
    (resolved) => {
      if (resolved.every((member, at) => member === members[at])) return value;
      if (isDict(value)) return track(new Map(zip([...value.keys()], resolved)));
      return track(isTuple(value) ? tuple(resolved) : resolved);
    },
  );
}

/**
 * The value as plain data: without the members that are `omit`, and failing on what is undefined.
 * Functions and the like can be printed, but not kept.
 */
export function finalize(value: Value, purpose: 'print' | 'keep' = 'keep', depth = 0): MaybePromise<Value> {
  if (!hasMarkers(value) || value === OMIT) return value;
  if (value instanceof EmptyUndefined) return '';
  if (value instanceof Undefined) value.fail();
  if (value instanceof LazyDict) return chain(readMembers(value), (dict) => finalize(dict, purpose, depth));
  if (value instanceof TemplateObject && purpose === 'keep') value.refuseAsData();
  if (!(isList(value) || isDict(value))) return value;
  checkDepth(depth);
  return chain(
    mapInOrder([...value.values()], (member) => finalize(member, purpose, depth + 1)),
    (members) => (isList(value) ? listWithoutOmitted(members) : dictWithoutOmitted([...value.keys()], members)),
  );
}

export const listWithoutOmitted = (members: List): List => members.filter((member) => member !== OMIT);

export const dictWithoutOmitted = (keys: readonly Key[], members: List): Dict =>
  new Map(zip(keys, members).filter(([, member]) => member !== OMIT));

// Values are shared and must never change, but templates call `append` and `update`. A template that does so works on
// mutable copies, which last for one evaluation. They are shallow: a level is copied when the template reads it.

/** The mutable copies, each with whether its members have been copied too. */
const copies = new WeakMap<List | Dict, boolean>();

/** The mutable copy of a lazy dict. It stays lazy until it is changed. */
export class MutableLazyDict extends LazyDict {
  readonly #base: LazyDict;
  readonly #members = new Map<Key, Value>();
  #mutated: Map<Key, Value> | undefined;

  constructor(base: LazyDict) {
    super();
    this.#base = base;
  }

  override keys(): readonly Key[] {
    return this.#mutated ? [...this.#mutated.keys()] : this.#base.keys();
  }

  override has(key: Key): boolean {
    return (this.#mutated ?? this.#base).has(key);
  }

  override get(key: Key): MaybePromise<Value | undefined> {
    if (this.#mutated) return this.#mutated.get(key);
    if (this.#members.has(key)) return this.#members.get(key);
    return chain(this.#base.get(key), (member) =>
      member === undefined ? undefined : this.#members.set(key, mutableCopy(member)).get(key),
    );
  }

  toMutableMap(): MaybePromise<Map<Key, Value>> {
    if (this.#mutated) return this.#mutated;
    return chain(readMembers(this), (members) => {
      this.#mutated = mutableDict(members as Dict);
      return this.#mutated;
    });
  }
}

function register<T extends List | Dict>(copy: T): T {
  copies.set(copy, false);
  return recordMarkers(copy);
}

/** The list itself if it is already a mutable copy, or else a new one. */
export const mutableList = (list: List): Value[] => (copies.has(list) ? (list as Value[]) : register([...list]));

export const mutableDict = (dict: Dict): Map<Key, Value> =>
  copies.has(dict) ? (dict as Map<Key, Value>) : register(new Map(dict));

export function mutableCopy(value: Value): Value {
  if (isList(value)) return isTuple(value) ? value : mutableList(value);
  if (isDict(value)) return mutableDict(value);
  return value instanceof LazyDict && !(value instanceof MutableLazyDict) ? new MutableLazyDict(value) : value;
}

const isMutable = (value: Value): value is List | Dict => (isList(value) || isDict(value)) && copies.has(value);

/** The value as it is now, whatever the template changes in it later. */
export function snapshot(value: Value): Value {
  if (!isMutable(value)) return value;
  return recordMarkers(isList(value) ? [...value] : new Map(value));
}

/** To be called before a member is read, since whoever reads it may go on to change it. */
export function copyMembersIfMutable(value: Value): void {
  if (isMutable(value)) withMutableMembers(value);
}

/** A mutable copy whose members are mutable too, so that a change to one of them shows in the whole. */
export function withMutableMembers(value: Value): Value {
  const copy = mutableCopy(value);
  if (!isMutable(copy) || copies.get(copy)) return copy;
  copies.set(copy, true);
  if (isList(copy)) for (const [at, item] of copy.entries()) mutableList(copy)[at] = mutableCopy(item);
  else for (const [key, member] of copy) mutableDict(copy).set(key, mutableCopy(member));
  return copy;
}
