// Filters that build dicts, or take them apart.
import { chain, type MaybePromise, mapInOrder } from '../../data/maybe.ts';
import { repr, str } from '../../data/python.ts';
import { type Dict, isDict, isList, type Key, type List, type Value } from '../../data/value.ts';
import { LazyDict, Undefined } from '../markers.ts';
import { asDict, asList, param } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { asKey } from '../python/hashing.ts';
import { iterate } from '../python/iterate.ts';
import { tuple } from '../python/tuple.ts';
import { asIs, define, type FilterTable, lazy, lenient } from './define.ts';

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

export const DICT_FILTERS: FilterTable = {
  items: lenient(
    define(asIs, {}, (input) =>
      input instanceof Undefined ? [] : mapEntries(input, (key, value) => tuple([key, value])),
    ),
  ),
  dict2items: lazy(
    define(asIs, NAMES, (input, { key_name, value_name }) =>
      mapEntries(input, (key, value) => new Map<Key, Value>().set(asKey(key_name), key).set(asKey(value_name), value)),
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
};
