// Lists as sets. Results keep the order of their inputs.
import { chain } from '../../data/maybe.ts';
import type { List } from '../../data/value.ts';
import type { Filter } from '../contracts.ts';
import { param } from '../python/arguments.ts';
import { distinct, memberTest } from '../python/hashing.ts';
import { iterate } from '../python/iterate.ts';
import { keysOf } from './attributes.ts';
import { define, type FilterTable } from './define.ts';

type Operation = (left: List, right: List) => List;

const union: Operation = (left, right) => [...left, ...right];
const intersect: Operation = (left, right) => left.filter(memberTest(right));
const difference: Operation = (left, right) => {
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

export const SET_FILTERS: FilterTable = {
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
