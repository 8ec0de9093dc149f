import { equals } from '../../data/python.ts';
import { type Dict, isDict, isList, type Key, type List, type Value } from '../../data/value.ts';
import { present } from '../markers.ts';
import { asDict, asList, asText, type Bound, param } from '../python/arguments.ts';
import { asKey, memberTest } from '../python/hashing.ts';
import { asIs, define, type FilterTable } from './define.ts';
import { flatten } from './lists.ts';
import { sortBy } from './ordering.ts';

function without(items: List, unwanted: List): List {
  const isUnwanted = memberTest(unwanted);
  return items.filter((item) => !isUnwanted(item));
}

const LIST_MERGES = {
  replace: (_: List, over: List) => over,
  keep: (base: List) => base,
  append: (base: List, over: List) => [...base, ...over],
  prepend: (base: List, over: List) => [...over, ...base],
  append_rp: (base: List, over: List) => [...without(base, over), ...over],
  prepend_rp: (base: List, over: List) => [...over, ...without(base, over)],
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
  const members = new Map<Key, Value[]>();
  for (const dict of [...differing, last]) {
    for (const [key, value] of dict) gather(members, key, present(value));
  }
  return new Map(Array.from(members, ([key, values]) => [key, mergeMembers(values, options)]));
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

export const MERGING_FILTERS: FilterTable = {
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
