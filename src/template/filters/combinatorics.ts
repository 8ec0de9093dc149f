// Python's `zip` and `itertools`.
import type { List, Value } from '../../data/value.ts';
import { param } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { iterate } from '../python/iterate.ts';
import { tuple } from '../python/tuple.ts';
import { checkItemCount } from '../text.ts';
import { define, type FilterTable } from './define.ts';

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

export const COMBINATORIC_FILTERS: FilterTable = {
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
