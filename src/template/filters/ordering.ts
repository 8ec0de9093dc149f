// Filters that compare items.
import { chain, mapInOrder } from '../../data/maybe.ts';
import { compare, equals, str, typeName } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import type { Filter } from '../contracts.ts';
import { Undefined } from '../markers.ts';
import { asDict, param } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { iterate } from '../python/iterate.ts';
import { namedTuple, tuple } from '../python/tuple.ts';
import { compareVersions } from '../python/version.ts';
import { foldCase, keysOf, pluck } from './attributes.ts';
import { define, type FilterTable } from './define.ts';

function order(left: Value, right: Value): number {
  const result = compare(left, right);
  if (result !== undefined) return result;
  if (right instanceof Undefined) right.fail();
  return refuse(`'${typeName(left)}' and '${typeName(right)}' cannot be put in order`);
}

/** Stable in both directions. Later columns settle ties in earlier ones. */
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
    versions.toSorted((left, right) => compareVersions(str(left), str(right)) * (reverse ? -1 : 1)),
  ),
};
