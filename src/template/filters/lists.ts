import { chain } from '../../data/maybe.ts';
import { str, typeName } from '../../data/python.ts';
import { float, isDict, isFloat, isList, type List, numberOf, type Value } from '../../data/value.ts';
import type { Filter } from '../contracts.ts';
import { present, Undefined } from '../markers.ts';
import { add } from '../operators.ts';
import { param } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { isIterable, iterate } from '../python/iterate.ts';
import { characters, checkItemCount, joinText } from '../text.ts';
import { pluck } from './attributes.ts';
import { asIs, define, type FilterTable, lazy } from './define.ts';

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
      present(item);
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
    for (const item of items) totals.push(totals.length === 0 ? item : add(totals.at(-1) ?? null, item));
    return totals;
  }),
};
