// Lists and dicts that hold a marker at some depth are remembered as provisional. Any other is plain data, which can
// be handed to a filter, or given as a result, without a look inside.
import { RunbookError } from '../data/errors.ts';
import { LIMITS } from '../data/limits.ts';
import { attempt, chain, type MaybePromise, mapInOrder } from '../data/maybe.ts';
import { type Dict, isDict, isList, type Key, type List, type Value } from '../data/value.ts';
import { Blank, Deferred, LazyDict, OMIT, Undefined } from './markers.ts';
import { TemplateObject } from './objects.ts';
import { isTuple, tuple } from './python/tuple.ts';
import { checkTextLength } from './text.ts';

const provisional = new WeakSet<List | Dict>();

export function isProvisional(value: Value): boolean {
  if (value === null || typeof value !== 'object') return false;
  if (isList(value) || isDict(value)) return provisional.has(value);
  return value === OMIT || value instanceof Undefined || value instanceof LazyDict || value instanceof TemplateObject;
}

export function markProvisional<T extends List | Dict>(container: T): T {
  provisional.add(container);
  return container;
}

/** The least that each container which a template built would take to print. Sharing can make that vast. */
const printedLengths = new WeakMap<List | Dict, number>();
const WORTH_REMEMBERING = 1000;

export function printedLength(value: Value): number {
  if (typeof value === 'string') return value.length;
  if (isList(value)) return printedLengths.get(value) ?? value.length;
  return isDict(value) ? (printedLengths.get(value) ?? value.size) : 1;
}

/** To be called on a container that has just been built. `depth` is how many of its levels may be new. */
export function track<T extends Value>(value: T, depth = 1): T {
  if (depth === 0 || !(isList(value) || isDict(value)) || provisional.has(value)) return value;
  let length = 0;
  let nests = false;
  for (const member of value.values()) {
    if (isProvisional(track(member, depth - 1))) provisional.add(value);
    length += 2 + printedLength(member);
    nests ||= typeof member === 'object';
  }
  checkTextLength(length);
  if (nests || length > WORTH_REMEMBERING) printedLengths.set(value, length);
  return value;
}

/** For the result of a filter or a method, which may have put the markers of its inputs at any depth. */
export const trackResult = (result: Value, inputs: List): Value =>
  track(result, inputs.some(isProvisional) ? LIMITS.yamlDepth : 1);

/** Turns an error into a value that fails when it is used. A limit is final. */
export function deferring(step: () => MaybePromise<Value>): MaybePromise<Value> {
  return attempt(step, (error) => {
    if (error instanceof RunbookError && error.code !== 'limit') return new Deferred(error);
    throw error;
  });
}

const zip = (keys: readonly Key[], members: List): [Key, Value][] => keys.map((key, at) => [key, members[at] ?? null]);

/** The members of a lazy dict, which may themselves be lazy. Any other value is given back. */
export function unfold(value: Value): MaybePromise<Value> {
  if (!(value instanceof LazyDict)) return value;
  const keys = value.keys();
  const members = mapInOrder(keys, (key) => deferring(() => chain(value.get(key), (member) => member ?? null)));
  return chain(members, (found) => track(new Map(zip(keys, found))));
}

function checkDepth(depth: number): void {
  if (depth <= LIMITS.yamlDepth) return;
  throw new RunbookError('limit', `a value is nested more than ${LIMITS.yamlDepth} levels deep, or contains itself`);
}

/** The value with no lazy dict in it. Its other markers stay. */
export function settle(value: Value, depth = 0): MaybePromise<Value> {
  if (value instanceof LazyDict) return chain(unfold(value), (dict) => settle(dict, depth));
  if (!(isList(value) || isDict(value)) || !provisional.has(value)) return value;
  checkDepth(depth);
  const members = [...value.values()];
  return chain(
    mapInOrder(members, (member) => settle(member, depth + 1)),
    (settled) => {
      if (settled.every((member, at) => member === members[at])) return value;
      if (isDict(value)) return track(new Map(zip([...value.keys()], settled)));
      return track(isTuple(value) ? tuple(settled) : settled);
    },
  );
}

/**
 * The value as plain data: without the members that are `omit`, and failing on what is undefined.
 * Functions and the like can be printed, but not kept.
 */
export function finish(value: Value, purpose: 'print' | 'keep' = 'keep', depth = 0): MaybePromise<Value> {
  if (!isProvisional(value) || value === OMIT) return value;
  if (value instanceof Blank) return '';
  if (value instanceof Undefined) value.fail();
  if (value instanceof LazyDict) return chain(unfold(value), (dict) => finish(dict, purpose, depth));
  if (value instanceof TemplateObject && purpose === 'keep') value.refuseAsData();
  if (!(isList(value) || isDict(value))) return value;
  checkDepth(depth);
  return chain(
    mapInOrder([...value.values()], (member) => finish(member, purpose, depth + 1)),
    (members) => (isList(value) ? listWithoutOmitted(members) : dictWithoutOmitted([...value.keys()], members)),
  );
}

export const listWithoutOmitted = (members: List): List => members.filter((member) => member !== OMIT);

export const dictWithoutOmitted = (keys: readonly Key[], members: List): Dict =>
  new Map(zip(keys, members).filter(([, member]) => member !== OMIT));
