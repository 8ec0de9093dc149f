// Filters that apply an attribute, a filter or a test to each item.
import { chain, type MaybePromise, mapInOrder } from '../../data/maybe.ts';
import { isTruthy, typeName } from '../../data/python.ts';
import { isList, type List, type Value } from '../../data/value.ts';
import type { Call, Filter } from '../contracts.ts';
import { Undefined } from '../markers.ts';
import { attributeOf } from '../methods/index.ts';
import { printedLength } from '../provisional.ts';
import { asText, bindArguments, param } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { iterate } from '../python/iterate.ts';
import { checkTextLength } from '../text.ts';
import { follow, pluck } from './attributes.ts';
import { asIs, define, type FilterTable, lazy } from './define.ts';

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
};
