// Filters that build dicts, merge them, or take them apart.

import { chain, type MaybePromise, mapInOrder } from '../../data/maybe.ts';
import { equals, repr, str } from '../../data/python.ts';
import { type Dict, isDict, isList, type Key, type List, type Value } from '../../data/value.ts';
import { checkNesting } from '../containers.ts';
import { LazyDict, requireDefined, Undefined } from '../markers.ts';
import { asDict, asList, asText, type Bound, param } from '../python/arguments.ts';
import { asKey, iterate, tuple } from '../python/collections.ts';
import { refuse } from '../python/errors.ts';
import { acceptsUndefined, asIs, define, type FilterTable, lazy } from './define.ts';
import { flatten } from './lists.ts';
import { difference, sortBy } from './ordering.ts';

const NAMES = { key_name: param.value('key'), value_name: param.value('value') };

/** The members of a lazy dict stay as lazy as they are. */
function mapEntries(input: Value, build: (key: Key, value: Value) => Value): MaybePromise<List> {
  if (!(input instanceof LazyDict)) return Array.from(asDict(input, 'the input'), ([key, value]) => build(key, value));
  return mapInOrder(input.keys(), (key) => chain(input.get(key), (value) => build(key, value ?? null)));
}

const recordsOf = (input: Value, subject: string): List =>
  isDict(input) ? [...input.values()] : asList(input, subject);

function member(item: Value, name: Value): Value {
  const found = isList(item) && typeof name === 'number' ? item.at(name) : asDict(item, 'each item').get(asKey(name));
  return found === undefined ? refuse(`an item has no key ${repr(name)}`) : found;
}

function keyedBy(items: List, name: Value, overwrite: boolean): Dict {
  const keyed = new Map<Key, Value>();
  for (const item of items) {
    const key = asKey(member(item, name));
    if (!overwrite && keyed.has(key)) refuse(`more than one item has ${repr(key)} as its ${repr(name)}`);
    keyed.set(key, item);
  }
  return keyed;
}

function subelementsOf(item: Value, path: List, skipMissing: boolean): List {
  let value = item;
  for (const step of path) {
    if (skipMissing && isDict(value) && !value.has(asKey(step))) return [];
    value = member(value, step);
  }
  return asList(value, path.map(str).join('.'));
}

function pairOf(item: Value): [Key, Value] {
  const pair = iterate(item);
  return pair.length === 2 ? [asKey(pair[0] ?? null), pair[1] ?? null] : refuse('each item must be a key and a value');
}

const LIST_MERGES = {
  replace: (_: List, over: List) => over,
  keep: (base: List) => base,
  append: (base: List, over: List) => [...base, ...over],
  prepend: (base: List, over: List) => [...over, ...base],
  append_rp: (base: List, over: List) => [...difference(base, over), ...over],
  prepend_rp: (base: List, over: List) => [...over, ...difference(base, over)],
};

const MERGE = {
  others: param.rest,
  recursive: param.flag(false),
  list_merge: param.choice('replace', 'keep', 'append', 'prepend', 'append_rp', 'prepend_rp'),
};

type MergeOptions = Bound<typeof MERGE>;

/** Later dicts win. Members are gathered by key first, so that merging many dicts copies none of them twice. */
function mergeAll(dicts: readonly Dict[], options: MergeOptions): Dict {
  // Ansible does not double the lists of two equal dicts, and roles rely on that to stay idempotent.
  const last = dicts.at(-1) ?? new Map();
  const differing = dicts.slice(0, dicts.findLastIndex((dict) => !equals(dict, last)) + 1);
  const merged = new Map<Key, Value>();
  // Most keys are in one dict only, and need no list of their values.
  const repeated = new Map<Key, Value[]>();
  for (const dict of [...differing, last]) {
    for (const [key, member] of dict) {
      const value = requireDefined(member);
      const first = merged.get(key);
      if (first === undefined) merged.set(key, value);
      else if (repeated.has(key)) gather(repeated, key, value);
      else repeated.set(key, [first, value]);
    }
  }
  for (const [key, values] of repeated) merged.set(key, mergeMembers(values, options));
  return merged;
}

function mergeMembers(values: List, options: MergeOptions): Value {
  if (options.recursive && values.length > 1 && values.every(isDict)) return mergeAll(values, options);
  return values.reduceRight((over, base) => {
    if (options.recursive && isDict(base) && isDict(over)) return mergeAll([base, over], options);
    return isList(base) && isList(over) ? LIST_MERGES[options.list_merge](base, over) : over;
  });
}

function gather<T>(groups: Map<Key, T[]>, key: Key, item: T): void {
  const group = groups.get(key) ?? [];
  groups.set(key, group);
  group.push(item);
}

function mergeLists(lists: readonly List[], index: string, options: MergeOptions): List {
  const groups = new Map<Key, Dict[]>();
  for (const item of lists.flat()) {
    const dict = asDict(item, 'each item');
    const member = dict.get(index);
    if (member !== undefined) gather(groups, asKey(member), dict);
  }
  return sortBy([...groups.values()], [[...groups.keys()]]).map((dicts) => mergeAll(dicts, options));
}

export const DICT_FILTERS: FilterTable = {
  items: acceptsUndefined(
    define(asIs, {}, (input) =>
      input instanceof Undefined ? [] : mapEntries(input, (key, value) => tuple([key, value])),
    ),
  ),
  dict2items: lazy(
    define(asIs, NAMES, (input, { key_name, value_name }) =>
      mapEntries(input, (key, value) =>
        checkNesting(new Map<Key, Value>().set(asKey(key_name), key).set(asKey(value_name), value)),
      ),
    ),
  ),
  items2dict: define(
    asList,
    NAMES,
    (items, { key_name, value_name }) =>
      new Map(items.map((item) => [asKey(member(item, key_name)), member(item, value_name)])),
  ),
  rekey_on_member: define(
    recordsOf,
    { key: param.value(), duplicates: param.choice('error', 'overwrite') },
    (items, { key, duplicates }) => keyedBy(items, key, duplicates === 'overwrite'),
  ),
  subelements: define(recordsOf, { subelements: param.value(), skip_missing: param.flag(false) }, (items, args) => {
    const { subelements } = args;
    const path = typeof subelements === 'string' ? subelements.split('.') : asList(subelements, '`subelements`');
    return items.flatMap((item) => subelementsOf(item, path, args.skip_missing).map((each) => tuple([item, each])));
  }),
  dict: define(asIs, {}, (input) => (isDict(input) ? input : new Map(iterate(input).map(pairOf)))),
  dict_kv: define(asIs, { key: param.value() }, (value, { key }) => new Map([[asKey(key), value]])),
  groupby_as_dict: define(asList, { attribute: param.value() }, (items, { attribute }) =>
    keyedBy(items, attribute, false),
  ),
  counter: define(iterate, {}, (items) => {
    const counts = new Map<Key, number>();
    for (const key of items.map(asKey)) counts.set(key, (counts.get(key) ?? 0) + 1);
    return counts;
  }),

  combine: define(asIs, MERGE, (first, options) => {
    const terms = flatten([first, ...options.others], 1, true);
    if (terms.length < 2) return terms[0] ?? new Map();
    return mergeAll(
      terms.map((term) => asDict(term, 'each value to combine')),
      options,
    );
  }),
  lists_mergeby: define(asList, MERGE, (first, options) => {
    const index = asText(options.others.at(-1) ?? null, 'the last argument');
    const given = [first, ...options.others.slice(0, -1).map((list) => asList(list, 'each value to merge'))];
    const lists = given.flatMap((list) => (list.every(isList) ? list : [list]));
    return lists.length < 2 ? (lists[0] ?? []) : mergeLists(lists, index, options);
  }),
};
