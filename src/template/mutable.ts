// Values are shared and must never change, but templates call `append` and `update`. A template that does so works on
// mutable copies, which last for one evaluation. They are shallow: a level is copied when the template reads it.
import { chain, type MaybePromise } from '../data/maybe.ts';
import { type Dict, isDict, isList, type Key, type List, type Value } from '../data/value.ts';
import { readMembers, recordMarkers } from './containers.ts';
import { LazyDict } from './markers.ts';
import { isTuple } from './python/collections.ts';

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
