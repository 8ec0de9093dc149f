import { chain, type MaybePromise } from '../../data/maybe.ts';
import { repr } from '../../data/python.ts';
import { type Dict, isDict, type Key, type List, numberOf, type Value } from '../../data/value.ts';
import type { Keywords } from '../contracts.ts';
import { editableDict, LazyDraft } from '../drafts.ts';
import type { LazyDict } from '../markers.ts';
import { track, unfold } from '../provisional.ts';
import { type Bound, param, type Signature } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { asKey } from '../python/hashing.ts';
import { iterate } from '../python/iterate.ts';
import { tuple } from '../python/tuple.ts';
import { type Method, type Methods, method } from './define.ts';

type Mapping = Dict | LazyDict;

export function memberOf(mapping: Mapping, key: Value): MaybePromise<Value | undefined> {
  const scalar = typeof key === 'object' && key !== null ? numberOf(key) : key;
  return scalar === undefined ? undefined : mapping.get(scalar);
}

export const hasKey = (mapping: Mapping, key: Value): boolean =>
  isDict(mapping) ? mapping.has(asKey(key)) : mapping.keys().includes(asKey(key));

const unfolded = (mapping: Mapping): MaybePromise<Dict> => unfold(mapping) as MaybePromise<Dict>;

function pairOf(item: Value, at: number): [Key, Value] {
  const pair = iterate(item);
  if (pair.length !== 2) refuse(`dictionary update sequence element #${at} has length ${pair.length}; 2 is required`);
  return [asKey(pair[0] ?? null), pair[1] ?? null];
}

/** What Python's `dict(...)` makes of its arguments. */
export function buildDict(args: List, keywords: Keywords): MaybePromise<Dict> {
  if (args.length > 1) refuse(`expected at most 1 positional argument, got ${args.length}`);
  const [source = []] = args;
  return chain(unfold(source), (base) => new Map([...(isDict(base) ? base : iterate(base).map(pairOf)), ...keywords]));
}

const KEY_OR_DEFAULT = { key: param.value(), default: param.value(null) };

export const DICT_METHODS: Methods<Mapping> = {
  keys: method({}, (self) => [...self.keys()]),
  values: method({}, (self) => chain(unfolded(self), (dict) => [...dict.values()])),
  items: method({}, (self) => chain(unfolded(self), (dict) => Array.from(dict, (pair) => track(tuple(pair))))),
  get: method(KEY_OR_DEFAULT, (self, args) =>
    chain(self.get(asKey(args.key)), (member) => (member === undefined ? args.default : member)),
  ),
  copy: method({}, (self) => chain(unfolded(self), (dict) => new Map(dict))),
  fromkeys: method(
    { keys: param.iterable(), value: param.value(null) },
    (_, { keys, value }) => new Map(keys.map((key) => [asKey(key), value])),
  ),
};

function edit<S extends Signature>(
  signature: S,
  change: (dict: Map<Key, Value>, args: Bound<S>) => MaybePromise<Value>,
): Method<Mapping> {
  return method(signature, (self, args) => {
    const draft = self instanceof LazyDraft ? self.edit() : chain(unfolded(self), editableDict);
    return chain(draft, (dict) => change(dict, args));
  });
}

export const DICT_EDITS: Methods<Mapping> = {
  update: edit({ args: param.rest, keywords: param.keywords }, (dict, { args, keywords }) =>
    chain(buildDict(args, keywords), (changes) => {
      for (const [key, value] of changes) dict.set(key, value);
      return null;
    }),
  ),
  setdefault: edit(KEY_OR_DEFAULT, (dict, args) => {
    const key = asKey(args.key);
    if (!dict.has(key)) dict.set(key, args.default);
    return dict.get(key) ?? null;
  }),
  pop: edit({ key: param.value(), default: param.ifGiven }, (dict, args) => {
    const key = asKey(args.key);
    const value = dict.has(key) ? dict.get(key) : args.default;
    dict.delete(key);
    return value === undefined ? refuse(`there is no key ${repr(key)} to pop`) : value;
  }),
  popitem: edit({}, (dict) => {
    const last = [...dict].at(-1) ?? refuse('the dictionary is empty');
    dict.delete(last[0]);
    return tuple(last);
  }),
  clear: edit({}, (dict) => {
    dict.clear();
    return null;
  }),
  __setitem__: edit({ key: param.value(), value: param.value() }, (dict, { key, value }) => {
    dict.set(asKey(key), value);
    return null;
  }),
};
