// `value.name`, `value[key]` and `value[a:b]`. Only own members and the fixed tables of methods can be reached.
import { didYouMean } from '../data/errors.ts';
import { chain, type MaybePromise } from '../data/maybe.ts';
import { repr, typeName } from '../data/python.ts';
import { isDict, isFloat, isList, type List, numberOf, type Value } from '../data/value.ts';
import { copyMembersIfMutable, track } from './containers.ts';
import { EmptyUndefined, LazyDict, Undefined } from './markers.ts';
import { memberOf } from './methods/collections.ts';
import { attributeOf } from './methods/index.ts';
import { asInteger } from './python/arguments.ts';
import { isTuple, tuple } from './python/collections.ts';
import { refuse } from './python/errors.ts';
import { characters, limitMatches } from './text.ts';

function absent(owner: Value, key: Value): Undefined {
  const reason = `object of type '${typeName(owner)}' has no attribute ${repr(key)}`;
  if (typeof key !== 'string' || !(isDict(owner) || owner instanceof LazyDict)) return new Undefined(reason);
  return new Undefined(reason, key, () => didYouMean(key, Array.from(owner.keys(), String)));
}

function itemOf(owner: Value, key: Value): MaybePromise<Value | undefined> {
  copyMembersIfMutable(owner);
  if (isDict(owner) || owner instanceof LazyDict) return memberOf(owner, key);
  const index = isFloat(key) ? undefined : numberOf(key);
  if (index === undefined) return undefined;
  if (isList(owner)) return owner.at(Number(index));
  return typeof owner === 'string' ? characters(owner).at(Number(index)) : undefined;
}

const passOn = (missing: Undefined): Undefined => (missing instanceof EmptyUndefined ? missing.fail() : missing);

/** An item comes before an attribute of the same name. */
export function getItem(owner: Value, key: Value): MaybePromise<Value> {
  if (owner instanceof Undefined) return passOn(owner);
  if (key instanceof Undefined) return key;
  return chain(itemOf(owner, key), (item) => {
    const found = item === undefined && typeof key === 'string' ? attributeOf(owner, key) : item;
    return found === undefined ? absent(owner, key) : found;
  });
}

/** An attribute comes before an item of the same name, so `result.items` is a method. */
export function getAttribute(owner: Value, name: string): MaybePromise<Value> {
  if (owner instanceof Undefined) return passOn(owner);
  const attribute = attributeOf(owner, name);
  if (attribute !== undefined) return attribute;
  return chain(itemOf(owner, name), (item) => (item === undefined ? absent(owner, name) : item));
}

export function getSlice(owner: Value, bounds: List): Value {
  if (owner instanceof Undefined) return passOn(owner);
  const [start, stop, step = 1] = bounds.map((bound) =>
    bound === null ? undefined : asInteger(bound, 'a slice index'),
  );
  if (step === 0) refuse('slice step cannot be zero');
  if (typeof owner === 'string') {
    const text = characters(owner);
    return step === 1 && text === owner
      ? owner.slice(start, stop)
      : sliceOf([...limitMatches(owner, /./gsu)], start, stop, step).join('');
  }
  if (!isList(owner)) return refuse(`'${typeName(owner)}' object cannot be sliced`);
  const items = sliceOf(owner, start, stop, step);
  return track(isTuple(owner) ? tuple(items) : items);
}

export function sliceOf<T>(
  items: readonly T[],
  start: number | undefined,
  stop: number | undefined,
  step: number,
): T[] {
  if (step > 0) return items.slice(start, stop).filter((_, at) => at % step === 0);
  // Counted from the other end, an index is its own complement.
  const [from, to] = [start, stop].map((index) => (index === undefined ? undefined : -index - 1));
  return sliceOf(items.toReversed(), from, to, -step);
}
