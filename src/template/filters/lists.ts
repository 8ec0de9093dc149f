// Filters that measure, cut and combine lists.
import { chain } from '../../data/maybe.ts';
import { str, typeName } from '../../data/python.ts';
import { float, isDict, isFloat, isList, type List, numberOf, type Value } from '../../data/value.ts';
import type { Filter } from '../api.ts';
import { printedLength } from '../containers.ts';
import { requireDefined, Undefined } from '../markers.ts';
import { add } from '../operators.ts';
import { param } from '../python/arguments.ts';
import { isIterable, iterate, tuple } from '../python/collections.ts';
import { refuse } from '../python/errors.ts';
import { characters, checkItemCount, checkTextLength, joinText } from '../text.ts';
import { asIs, define, type FilterTable, lazy } from './define.ts';
import { pluck } from './selection.ts';

const length = lazy(
  define(asIs, {}, (value) => {
    if (typeof value === 'string') return characters(value).length;
    if (isDict(value)) return value.size;
    return isIterable(value) ? iterate(value).length : refuse(`object of type '${typeName(value)}' has no len()`);
  }),
);

const end = (at: number, which: string): Filter =>
  lazy(
    define(iterate, {}, (items) =>
      items.length === 0 ? new Undefined(`No ${which} item, sequence was empty.`) : (items.at(at) ?? null),
    ),
  );

const isNullWord = (item: Value): boolean => item === null || item === 'None' || item === 'null';

export function flatten(items: List, levels: number, skipNulls: boolean): List {
  const flat: Value[] = [];
  const take = (list: List, left: number): void => {
    for (const item of list) {
      requireDefined(item);
      if (isList(item) && left >= 1) take(item, left - 1);
      else if (!(skipNulls && isNullWord(item))) checkItemCount(flat.push(item));
    }
  };
  take(items, levels);
  return flat;
}

function batch(items: List, size: number, filler: Value): List {
  if (size < 1) refuse('`linecount` must be at least 1');
  if (filler !== null) checkItemCount(size);
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => {
    const row = items.slice(at * size, (at + 1) * size);
    return filler === null ? row : row.concat(Array(size - row.length).fill(filler));
  });
}

function slice(items: List, count: number, filler: Value): List {
  if (count === 0) refuse('`slices` must not be 0');
  checkItemCount(count);
  const [size, longer] = [Math.floor(items.length / count), items.length % count];
  const start = (at: number) => at * size + Math.min(at, longer);
  return Array.from({ length: count }, (_, at) => {
    const column = items.slice(start(at), start(at + 1));
    return filler !== null && at >= longer ? [...column, filler] : column;
  });
}

function sum(terms: List, start: Value): Value {
  if (typeof start === 'string') refuse('strings cannot be summed', 'use the `join` filter');
  // Adding lists two at a time would copy the total again for each.
  if (isList(start) && terms.every(isList)) {
    checkItemCount(terms.reduce((count, term) => count + term.length, start.length));
    return [...start, ...terms.flat()];
  }
  const total = terms.reduce((left, term) => add(left, term), start);
  return isFloat(total) ? float(compensatedSum([start, ...terms].map((term) => Number(numberOf(term))))) : total;
}

/** Neumaier's method, which Python uses so that ten times 0.1 is 1.0. */
function compensatedSum(terms: readonly number[]): number {
  let [total, lost] = [0, 0];
  for (const term of terms) {
    const next = total + term;
    lost += Math.abs(total) >= Math.abs(term) ? total - next + term : term - next + total;
    total = next;
  }
  return Number.isFinite(lost) ? total + lost : total;
}

// Python's `zip` and `itertools`.

const lengths = (lists: readonly List[]): number[] => lists.map((list) => list.length);

function zip(lists: readonly List[], length: number, filler: Value): List {
  checkItemCount(length * lists.length);
  return Array.from({ length }, (_, at) =>
    tuple(lists.map((list) => (at < list.length ? (list[at] ?? null) : filler))),
  );
}

function product(lists: readonly List[]): List {
  const count = lengths(lists).reduce((total, length) => total * length, 1);
  checkItemCount(count * lists.length);
  return Array.from({ length: count }, (_, row) => {
    let period = count;
    const pick = (list: List): Value => {
      period /= list.length;
      return list[Math.floor(row / period) % list.length] ?? null;
    };
    return tuple(lists.map(pick));
  });
}

/** Every way to draw `size` items, in the order of their positions. */
function draws(items: List, size: number, { ordered }: { ordered: boolean }): List {
  if (size < 0) refuse('`r` must not be negative');
  if (size > items.length) return [];
  let count = 1;
  const factors = ordered ? size : Math.min(size, items.length - size);
  for (let at = 0; at < factors; at += 1) count = (count * (items.length - at)) / (ordered ? 1 : at + 1);
  checkItemCount(count * size);

  const rows: List[] = [];
  const extend = (drawn: List, left: List): void => {
    if (drawn.length === size) rows.push(tuple(drawn));
    else if (drawn.length === size - 1) for (const item of left) rows.push(tuple([...drawn, item]));
    else if (drawn.length + left.length >= size) {
      for (const [at, item] of left.entries())
        extend([...drawn, item], ordered ? left.toSpliced(at, 1) : left.slice(at + 1));
    }
  };
  extend([], items);
  return rows;
}

export const LIST_FILTERS: FilterTable = {
  length,
  count: length,
  first: end(0, 'first'),
  last: end(-1, 'last'),
  list: lazy(define(iterate, {}, (items) => [...items])),
  reverse: lazy(
    define(asIs, {}, (value) =>
      typeof value === 'string' ? [...value].reverse().join('') : iterate(value).toReversed(),
    ),
  ),
  join: define(iterate, { d: param.printed(''), attribute: param.value(null) }, (items, { d, attribute }) =>
    chain(pluck(items, attribute), (parts) => joinText(parts.map(str), d)),
  ),
  sum: define(iterate, { attribute: param.value(null), start: param.value(0) }, (items, { attribute, start }) =>
    chain(pluck(items, attribute), (terms) => sum(terms, start)),
  ),
  batch: define(iterate, { linecount: param.integer(), fill_with: param.value(null) }, (items, args) =>
    batch(items, args.linecount, args.fill_with),
  ),
  slice: define(iterate, { slices: param.integer(), fill_with: param.value(null) }, (items, args) =>
    slice(items, args.slices, args.fill_with),
  ),
  flatten: define(iterate, { levels: param.optional(param.number()), skip_nulls: param.flag(true) }, (items, args) =>
    flatten(items, args.levels ?? Number.POSITIVE_INFINITY, args.skip_nulls),
  ),
  accumulate: define(iterate, {}, (items) => {
    const totals: Value[] = [];
    let printed = 0;
    for (const item of items) {
      const total = totals.length === 0 ? item : add(totals.at(-1) ?? null, item);
      totals.push(total);
      printed += printedLength(total);
      checkTextLength(printed);
    }
    return totals;
  }),

  zip: define(iterate, { others: param.rest, strict: param.flag(false) }, (first, { others, strict }) => {
    const lists = [first, ...others.map(iterate)];
    if (strict && lists.some((list) => list.length !== first.length)) refuse('the lists differ in length');
    return zip(lists, Math.min(...lengths(lists)), null);
  }),
  zip_longest: define(iterate, { others: param.rest, fillvalue: param.value(null) }, (first, { others, fillvalue }) => {
    const lists = [first, ...others.map(iterate)];
    return zip(lists, Math.max(...lengths(lists)), fillvalue);
  }),
  product: define(iterate, { others: param.rest, repeat: param.integer(1) }, (first, { others, repeat }) => {
    if (repeat < 0) refuse('`repeat` must not be negative');
    const lists = [first, ...others.map(iterate)];
    checkItemCount(repeat);
    return product(Array.from({ length: repeat }, () => lists).flat());
  }),
  permutations: define(iterate, { r: param.optional(param.integer()) }, (items, { r }) =>
    draws(items, r ?? items.length, { ordered: true }),
  ),
  combinations: define(iterate, { r: param.integer() }, (items, { r }) => draws(items, r, { ordered: false })),
};
