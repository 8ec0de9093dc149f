// The methods of `list` and `dict`.
import { chain, type MaybePromise } from '../../data/maybe.ts';
import { compare, equals, repr, typeName } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import { type Dict, isDict, type Key, numberOf } from '../../data/value.ts';
import type { Keywords } from '../api.ts';
import { MutableLazyDict, mutableDict, mutableList, readMembers, resolveLazy, track } from '../containers.ts';
import type { LazyDict } from '../markers.ts';
import { Undefined } from '../markers.ts';
import { type Bound, type Method, type Methods, method, param, type Signature } from '../python/arguments.ts';
import { asKey, iterate, tuple } from '../python/collections.ts';
import { refuse } from '../python/errors.ts';
import { checkItemCount } from '../text.ts';

/** Whether each item equals a value. */
const matches = (list: List, value: Value): MaybePromise<boolean[]> =>
  chain(resolveLazy(value), (wanted) =>
    chain(resolveLazy(list), (items) => (items as List).map((item) => equals(item, wanted))),
  );

function indexOf(list: List, value: Value, start = 0, stop = list.length): MaybePromise<number> {
  return chain(matches(list, value), (found) => {
    const at = found.slice(0, stop).indexOf(true, start);
    return at < 0 ? refuse(`${repr(value)} is not in list`) : at;
  });
}

const BOUND = param.optional(param.integer());

export const LIST_METHODS: Methods<List> = {
  index: method({ value: param.value(), start: BOUND, stop: BOUND }, (list, { value, start, stop }) =>
    indexOf(list, value, start, stop),
  ),
  count: method({ value: param.value() }, (list, { value }) =>
    chain(matches(list, value), (found) => found.filter(Boolean).length),
  ),
  copy: method({}, (list) => [...list]),
};

/** A method that changes the list and, like most of Python's, gives `None`. */
function listMutator<S extends Signature>(
  signature: S,
  change: (list: Value[], args: Bound<S>) => unknown,
): Method<List> {
  return method(signature, (self, args) => {
    const list = mutableList(self);
    return chain(change(list, args), () => {
      checkItemCount(list.length);
      return null;
    });
  });
}

export function order(left: Value, right: Value): number {
  const result = compare(left, right);
  if (result !== undefined) return result;
  if (right instanceof Undefined) right.fail();
  return refuse(`'${typeName(left)}' and '${typeName(right)}' cannot be put in order`);
}

const checkIndex = (list: List, index: number): number =>
  list.at(index) === undefined ? refuse(`index ${index} is out of range for a list of ${list.length}`) : index;

export const MUTATING_LIST_METHODS: Methods<List> = {
  append: listMutator({ value: param.value() }, (list, { value }) => list.push(value)),
  extend: listMutator({ items: param.iterable() }, (list, { items }) => {
    for (const item of [...items]) list.push(item);
  }),
  insert: listMutator({ index: param.integer(), value: param.value() }, (list, args) =>
    list.splice(args.index, 0, args.value),
  ),
  remove: listMutator({ value: param.value() }, (list, { value }) =>
    chain(indexOf(list, value), (at) => list.splice(at, 1)),
  ),
  clear: listMutator({}, (list) => list.splice(0)),
  reverse: listMutator({}, (list) => list.reverse()),
  sort: listMutator({ reverse: param.flag(false) }, (list, { reverse }) =>
    list.sort(reverse ? (a, b) => order(b, a) : order),
  ),
  pop: method(
    { index: param.integer(-1) },
    (list, { index }) => mutableList(list).splice(checkIndex(list, index), 1)[0] ?? null,
  ),
  __setitem__: listMutator({ index: param.integer(), value: param.value() }, (list, { index, value }) =>
    list.splice(checkIndex(list, index), 1, value),
  ),
};

type Mapping = Dict | LazyDict;

export function memberOf(mapping: Mapping, key: Value): MaybePromise<Value | undefined> {
  const scalar = typeof key === 'object' && key !== null ? numberOf(key) : key;
  return scalar === undefined ? undefined : mapping.get(scalar);
}

export const hasKey = (mapping: Mapping, key: Value): boolean => mapping.has(asKey(key));

const membersOf = (mapping: Mapping): MaybePromise<Dict> => readMembers(mapping) as MaybePromise<Dict>;

function pairOf(item: Value, at: number): [Key, Value] {
  const pair = iterate(item);
  if (pair.length !== 2) refuse(`dictionary update sequence element #${at} has length ${pair.length}; 2 is required`);
  return [asKey(pair[0] ?? null), pair[1] ?? null];
}

/** What Python's `dict(...)` makes of its arguments. */
export function buildDict(args: List, keywords: Keywords): MaybePromise<Dict> {
  if (args.length > 1) refuse(`expected at most 1 positional argument, got ${args.length}`);
  const [source = []] = args;
  return chain(
    readMembers(source),
    (base) => new Map([...(isDict(base) ? base : iterate(base).map(pairOf)), ...keywords]),
  );
}

const KEY_OR_DEFAULT = { key: param.value(), default: param.value(null) };

export const DICT_METHODS: Methods<Mapping> = {
  keys: method({}, (self) => [...self.keys()]),
  values: method({}, (self) => chain(membersOf(self), (dict) => [...dict.values()])),
  items: method({}, (self) => chain(membersOf(self), (dict) => Array.from(dict, (pair) => track(tuple(pair))))),
  get: method(KEY_OR_DEFAULT, (self, args) =>
    chain(self.get(asKey(args.key)), (member) => (member === undefined ? args.default : member)),
  ),
  copy: method({}, (self) => chain(membersOf(self), (dict) => new Map(dict))),
  fromkeys: method(
    { keys: param.iterable(), value: param.value(null) },
    (_, { keys, value }) => new Map(keys.map((key) => [asKey(key), value])),
  ),
};

function dictMutator<S extends Signature>(
  signature: S,
  change: (dict: Map<Key, Value>, args: Bound<S>) => MaybePromise<Value>,
): Method<Mapping> {
  return method(signature, (self, args) => {
    const copy = self instanceof MutableLazyDict ? self.toMutableMap() : chain(membersOf(self), mutableDict);
    return chain(copy, (dict) => change(dict, args));
  });
}

export const MUTATING_DICT_METHODS: Methods<Mapping> = {
  update: dictMutator({ args: param.rest, keywords: param.keywords }, (dict, { args, keywords }) =>
    chain(buildDict(args, keywords), (changes) => {
      for (const [key, value] of changes) dict.set(key, value);
      return null;
    }),
  ),
  setdefault: dictMutator(KEY_OR_DEFAULT, (dict, args) => {
    const key = asKey(args.key);
    if (!dict.has(key)) dict.set(key, args.default);
    return dict.get(key) ?? null;
  }),
  pop: dictMutator({ key: param.value(), default: param.ifGiven }, (dict, args) => {
    const key = asKey(args.key);
    const value = dict.has(key) ? dict.get(key) : args.default;
    dict.delete(key);
    return value === undefined ? refuse(`there is no key ${repr(key)} to pop`) : value;
  }),
  popitem: dictMutator({}, (dict) => {
    const last = [...dict].at(-1) ?? refuse('the dictionary is empty');
    dict.delete(last[0]);
    return tuple(last);
  }),
  clear: dictMutator({}, (dict) => {
    dict.clear();
    return null;
  }),
  __setitem__: dictMutator({ key: param.value(), value: param.value() }, (dict, { key, value }) => {
    dict.set(asKey(key), value);
    return null;
  }),
};
