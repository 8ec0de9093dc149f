import { chain, type MaybePromise } from '../../data/maybe.ts';
import { compare, equals, repr, typeName } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import { editableList } from '../drafts.ts';
import { settle } from '../provisional.ts';
import { type Bound, param, type Signature } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { checkItemCount } from '../text.ts';
import { type Method, type Methods, method } from './define.ts';

/** Whether each item equals a value. */
const matches = (list: List, value: Value): MaybePromise<boolean[]> =>
  chain(settle(value), (wanted) => chain(settle(list), (items) => (items as List).map((item) => equals(item, wanted))));

function indexOf(list: List, value: Value, start = 0, stop = list.length): MaybePromise<number> {
  return chain(matches(list, value), (found) => {
    const at = found.slice(0, stop).indexOf(true, start);
    return at < 0 ? refuse(`${repr(value)} is not in list`) : at;
  });
}

const BOUND = param.optional(param.integer());

export const LIST_METHODS: Methods<List> = {
  index: method({ value: param.value(), start: BOUND, stop: BOUND }, (list, { value, start, stop }) =>
    indexOf(list, value, start, stop),
  ),
  count: method({ value: param.value() }, (list, { value }) =>
    chain(matches(list, value), (found) => found.filter(Boolean).length),
  ),
  copy: method({}, (list) => [...list]),
};

/** A method that changes the list and, like most of Python's, gives `None`. */
function edit<S extends Signature>(signature: S, change: (list: Value[], args: Bound<S>) => unknown): Method<List> {
  return method(signature, (self, args) => {
    const list = editableList(self);
    return chain(change(list, args), () => {
      checkItemCount(list.length);
      return null;
    });
  });
}

const order = (a: Value, b: Value): number =>
  compare(a, b) ?? refuse(`'${typeName(a)}' and '${typeName(b)}' cannot be put in order`);

const checkIndex = (list: List, index: number): number =>
  list.at(index) === undefined ? refuse(`index ${index} is out of range for a list of ${list.length}`) : index;

export const LIST_EDITS: Methods<List> = {
  append: edit({ value: param.value() }, (list, { value }) => list.push(value)),
  extend: edit({ items: param.iterable() }, (list, { items }) => {
    for (const item of [...items]) list.push(item);
  }),
  insert: edit({ index: param.integer(), value: param.value() }, (list, args) =>
    list.splice(args.index, 0, args.value),
  ),
  remove: edit({ value: param.value() }, (list, { value }) => chain(indexOf(list, value), (at) => list.splice(at, 1))),
  clear: edit({}, (list) => list.splice(0)),
  reverse: edit({}, (list) => list.reverse()),
  sort: edit({ reverse: param.flag(false) }, (list, { reverse }) => list.sort(reverse ? (a, b) => order(b, a) : order)),
  pop: method(
    { index: param.integer(-1) },
    (list, { index }) => editableList(list).splice(checkIndex(list, index), 1)[0] ?? null,
  ),
  __setitem__: edit({ index: param.integer(), value: param.value() }, (list, { index, value }) =>
    list.splice(checkIndex(list, index), 1, value),
  ),
};
