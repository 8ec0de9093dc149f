// Filters that choose a value, or apply an attribute, a filter or a test to each item.
import { chain, type MaybePromise, mapInOrder } from '../../data/maybe.ts';
import { isTruthy, str, typeName } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import { isList, numberOf } from '../../data/value.ts';
import { getItem } from '../access.ts';
import type { Call, Filter } from '../api.ts';
import { printedLength } from '../containers.ts';
import { isStrictUndefined, Undefined } from '../markers.ts';
import { attributeOf } from '../methods/index.ts';
import { asText, bindArguments, param } from '../python/arguments.ts';
import { isTuple, iterate } from '../python/collections.ts';
import { refuse } from '../python/errors.ts';
import { checkTextLength } from '../text.ts';
import { acceptsUndefined, asIs, define, type FilterTable, lazy } from './define.ts';

function follow(value: Value, path: List, from = 0): MaybePromise<Value> {
  const step = path[from];
  if (step === undefined || value instanceof Undefined) return value;
  return chain(getItem(value, step), (member) => follow(member, path, from + 1));
}

function pathOf(attribute: Value): List {
  if (typeof attribute !== 'string') return attribute === null ? [] : [attribute];
  return attribute.split('.').map((step) => (/^\d+$/.test(step) ? Number(step) : step));
}

/** Each item's attribute, such as `metadata.name`. With no attribute, the items themselves. */
export function pluck(items: List, attribute: Value, fallback: Value = null): MaybePromise<List> {
  if (attribute === null) return items;
  const path = pathOf(attribute);
  const orFallback = (member: Value) => (fallback !== null && member instanceof Undefined ? fallback : member);
  return mapInOrder(items, (item) => chain(follow(item, path), orFallback));
}

export const foldCase = (keys: List, caseSensitive: boolean): List =>
  caseSensitive ? keys : keys.map((key) => (typeof key === 'string' ? key.toLowerCase() : key));

/** What items are compared by. */
export const keysOf = (items: List, attribute: Value, caseSensitive: boolean): MaybePromise<List> =>
  chain(pluck(items, attribute), (keys) => foldCase(keys, caseSensitive));

const TRUE_WORDS = new Set(['yes', 'on', 'true', '1']);

const orDefault = acceptsUndefined(
  define(asIs, { default_value: param.value(''), boolean: param.flag(false) }, (value, { default_value, boolean }) =>
    value instanceof Undefined || (boolean && !isTruthy(value)) ? default_value : value,
  ),
);

/** Jinja takes anything false, such as `None`, for an empty list here. */
const itemsOf = (input: Value): List => (isTruthy(input) ? iterate(input) : []);

function map(input: Value, { args, keywords, applyFilter }: Call): MaybePromise<List> {
  const [name, ...rest] = args;
  if (name !== undefined) {
    const filter = asText(name, 'the name of the filter');
    let length = 0;
    const counted = (result: Value): Value => {
      length += printedLength(result);
      checkTextLength(length);
      return result;
    };
    return mapInOrder(itemsOf(input), (item) => chain(applyFilter(filter, item, rest, keywords), counted));
  }
  const options = bindArguments({ attribute: param.value(), default: param.value(null) }, args, keywords);
  return pluck(itemsOf(input), options.attribute, options.default);
}

function selector(wanted: boolean, { byAttribute }: { byAttribute: boolean }): Filter {
  return lazy({
    run(input, call) {
      const [attribute, name, ...rest] = byAttribute ? call.args : [null, ...call.args];
      if (attribute === undefined) refuse('the name of an attribute is missing');
      const test = name === undefined ? undefined : asText(name, 'the name of the test');
      const passes = (value: Value) =>
        test === undefined ? isTruthy(value) : call.applyTest(test, value, rest, call.keywords);
      const items = itemsOf(input);
      const verdicts = chain(pluck(items, attribute), (values) => mapInOrder(values, passes));
      return chain(verdicts, (passed) => items.filter((_, at) => passed[at] === wanted));
    },
  });
}

export const SELECTION_FILTERS: FilterTable = {
  map: lazy({ run: map }),
  select: selector(true, { byAttribute: false }),
  reject: selector(false, { byAttribute: false }),
  selectattr: selector(true, { byAttribute: true }),
  rejectattr: selector(false, { byAttribute: true }),
  extract: lazy(
    define(asIs, { container: param.value(), morekeys: param.value(null) }, (key, { container, morekeys }) =>
      follow(container, [key, ...(isList(morekeys) ? morekeys : morekeys === null ? [] : [morekeys])]),
    ),
  ),
  attr: lazy(
    define(
      asIs,
      { name: param.text() },
      (owner, { name }) =>
        attributeOf(owner, name) ?? new Undefined(`object of type '${typeName(owner)}' has no attribute '${name}'`),
    ),
  ),

  default: orDefault,
  d: orDefault,
  mandatory: acceptsUndefined(
    define(asIs, { msg: param.value(null) }, (value, { msg }) => {
      if (!(value instanceof Undefined)) return value;
      return refuse(msg === null ? `Mandatory variable not defined: ${value.reason}` : str(msg));
    }),
  ),
  ternary: acceptsUndefined(
    define(asIs, { true_val: param.value(), false_val: param.value(), none_val: param.value(null) }, (value, args) => {
      if (isStrictUndefined(value)) return value;
      if (value === null && args.none_val !== null) return args.none_val;
      return isTruthy(value) ? args.true_val : args.false_val;
    }),
  ),
  bool: lazy(
    define(asIs, {}, (value) =>
      typeof value === 'string' ? TRUE_WORDS.has(value.toLowerCase()) : numberOf(value) === 1,
    ),
  ),
  type_debug: acceptsUndefined(define(asIs, {}, (value) => (isTuple(value) ? 'tuple' : typeName(value)))),
};
