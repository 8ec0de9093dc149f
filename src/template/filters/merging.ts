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

function merge(base: Dict, over: Dict, options: MergeOptions): Dict {
  // Ansible does not double the lists of two equal dicts, and roles rely on that to stay idempotent.
  if (equals(base, over)) return over;
  const merged = new Map(base);
  for (const [key, value] of over) merged.set(key, mergeMember(base.get(key), present(value), options));
  return merged;
}

function mergeMember(base: Value | undefined, over: Value, options: MergeOptions): Value {
  if (options.recursive && isDict(base) && isDict(over)) return merge(base, over, options);
  return isList(base) && isList(over) ? LIST_MERGES[options.list_merge](base, over) : over;
}

const mergeAll = (dicts: readonly Dict[], options: MergeOptions): Dict =>
  dicts.reduceRight((over, base) => merge(base, over, options));

function mergeLists(lists: readonly List[], index: string, options: MergeOptions): List {
  const groups = new Map<Key, Dict[]>();
  for (const item of lists.flat()) {
    const dict = asDict(item, 'each item');
    const member = dict.get(index);
    if (member !== undefined) groups.set(asKey(member), [...(groups.get(asKey(member)) ?? []), dict]);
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
