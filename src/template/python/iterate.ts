import { typeName } from '../../data/python.ts';
import { isDict, isList, type List, type Value } from '../../data/value.ts';
import { LazyDict, Undefined } from '../markers.ts';
import { withFewPieces } from '../text.ts';
import { refuse } from './errors.ts';

export const isIterable = (value: Value): boolean =>
  typeof value === 'string' || isList(value) || isDict(value) || value instanceof LazyDict;

/** What `for` walks over: a list's items, a dict's keys, or a string's characters. */
export function iterate(value: Value): List {
  if (isList(value)) return value;
  if (typeof value === 'string') return [...withFewPieces(value, /./gsu)];
  if (isDict(value) || value instanceof LazyDict) return [...value.keys()];
  if (value instanceof Undefined) value.fail();
  return refuse(`'${typeName(value)}' object is not iterable`);
}
