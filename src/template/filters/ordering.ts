// Filters that compare items: to sort them, to group them, or to treat lists as sets.
import { chain, mapInOrder } from '../../data/maybe.ts';
import { equals, str } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import type { Filter } from '../api.ts';
import { Undefined } from '../markers.ts';
import { order } from '../methods/collections.ts';
import { asDict, param } from '../python/arguments.ts';
import { distinct, iterate, memberTest, namedTuple, tuple } from '../python/collections.ts';
import { compareVersions, parseVersion } from '../python/version.ts';
import { define, type FilterTable } from './define.ts';
import { foldCase, keysOf, pluck } from './selection.ts';

/** Stable in both directions. Later columns break ties in earlier ones. */
export function sortBy<T>(items: readonly T[], columns: readonly List[], reverse = false): T[] {
  const compareRows = (left: number, right: number): number => {
    for (const column of columns) {
      const [a, b] = [column[left] ?? null, column[right] ?? null];
      const result = typeof a === 'object' && equals(a, b) ? 0 : order(a, b);
      if (result) return reverse ? -result : result;
    }
    return 0;
  };
  return Array.from(items, (item, at) => ({ item, at }))
    .sort((left, right) => compareRows(left.at, right.at))
    .map(({ item }) => item);
}

const extreme = (direction: 1 | -1): Filter =>
  define(iterate, { case_sensitive: param.flag(false), attribute: param.value(null) }, (items, args) =>
    chain(keysOf(items, args.attribute, args.case_sensitive), (keys) => {
      let best = 0;
      for (let at = 1; at < keys.length; at += 1) {
        if (order(keys[at] ?? null, keys[best] ?? null) * direction > 0) best = at;
      }
      return items.length === 0 ? new Undefined('No aggregated item, sequence was empty.') : (items[best] ?? null);
    }),
  );

function group(items: List, groupers: List, caseSensitive: boolean): List {
  const keys = foldCase(groupers, caseSensitive);
  const groups: { key: Value; grouper: Value; list: Value[] }[] = [];
  for (const at of sortBy([...items.keys()], [keys])) {
    const [key = null, grouper = null, item = null] = [keys[at], groupers[at], items[at]];
    const last = groups.at(-1);
    if (last && equals(last.key, key)) last.list.push(item);
    else groups.push({ key, grouper, list: [item] });
  }
  return groups.map(({ grouper, list }) => namedTuple({ grouper, list }));
}

// Lists as sets. Results keep the order of their inputs.

type Operation = (left: List, right: List) => List;

const union: Operation = (left, right) => [...left, ...right];
const intersect: Operation = (left, right) => left.filter(memberTest(right));
export const difference: Operation = (left, right) => {
  const isInRight = memberTest(right);
  return left.filter((item) => !isInRight(item));
};
const symmetricDifference: Operation = (left, right) => union(difference(left, right), difference(right, left));

const ofTwo = (operation: Operation): Filter =>
  define(iterate, { b: param.iterable() }, (left, { b }) => distinct(operation(left, b)));

const ofMany = (operation: Operation): Filter =>
  define(iterate, { others: param.rest, flatten: param.flag(false) }, (first, { others, flatten }) => {
    const given = [first, ...others.map(iterate)];
    const lists = flatten ? given.flat().map(iterate) : given;
    return lists.length === 0 ? [] : distinct(lists.reduce(operation));
  });

export const ORDERING_FILTERS: FilterTable = {
  sort: define(
    iterate,
    { reverse: param.flag(false), case_sensitive: param.flag(false), attribute: param.value(null) },
    (items, { reverse, case_sensitive, attribute }) => {
      const attributes: List = typeof attribute === 'string' ? attribute.split(',') : [attribute];
      const columns = mapInOrder(attributes, (each) => keysOf(items, each, case_sensitive));
      return chain(columns, (keys) => sortBy(items, keys, reverse));
    },
  ),
  dictsort: define(
    asDict,
    { case_sensitive: param.flag(false), by: param.choice('key', 'value'), reverse: param.flag(false) },
    (dict, { case_sensitive, by, reverse }) => {
      const keys = foldCase([...(by === 'key' ? dict.keys() : dict.values())], case_sensitive);
      return sortBy(Array.from(dict, tuple), [keys], reverse);
    },
  ),
  max: extreme(1),
  min: extreme(-1),
  groupby: define(
    iterate,
    { attribute: param.value(), default: param.value(null), case_sensitive: param.flag(false) },
    (items, args) =>
      chain(pluck(items, args.attribute, args.default), (keys) => group(items, keys, args.case_sensitive)),
  ),
  version_sort: define(iterate, { reverse: param.flag(false) }, (versions, { reverse }) =>
    versions
      .map((item) => ({ item, version: parseVersion(str(item)) }))
      .sort((left, right) => compareVersions(left.version, right.version) * (reverse ? -1 : 1))
      .map(({ item }) => item),
  ),

  unique: define(iterate, { case_sensitive: param.flag(false), attribute: param.value(null) }, (items, args) =>
    chain(keysOf(items, args.attribute, args.case_sensitive), (keys) => distinct(items, keys)),
  ),
  union: ofTwo(union),
  intersect: ofTwo(intersect),
  difference: ofTwo(difference),
  symmetric_difference: ofTwo(symmetricDifference),
  lists_union: ofMany(union),
  lists_intersect: ofMany(intersect),
  lists_difference: ofMany(difference),
  lists_symmetric_difference: ofMany(symmetricDifference),
};
