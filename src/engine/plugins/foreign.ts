// The border with other people's JavaScript: what it throws and returns is checked here.
import { isDate, isMap, isSet } from 'node:util/types';
import { type ErrorCode, isRunbookError, messageOf, problemError, RunbookError } from '../../data/errors.ts';
import { LIMITS } from '../../data/limits.ts';
import { attempt, type MaybePromise } from '../../data/maybe.ts';
import { int, PyObject, type Value } from '../../data/value.ts';
import { asKey } from '../../template/python/hashing.ts';

/** A plugin's exception is its failure, and not a bug of ours. */
export const guard = <T>(subject: string, code: ErrorCode, step: () => MaybePromise<T>): MaybePromise<T> =>
  attempt(step, (cause) => {
    throw isRunbookError(cause)
      ? problemError(cause)
      : new RunbookError(code, `${subject}: ${messageOf(cause)}`, { cause });
  });

export function fromForeign(thing: unknown, depth = 0): Value {
  if (thing === null || thing === undefined) return null;
  if (typeof thing === 'string' || typeof thing === 'number' || typeof thing === 'boolean') return thing;
  if (typeof thing === 'bigint') return int(thing);
  if (typeof thing !== 'object') throw new Error(`a ${typeof thing} cannot be a result`);
  if (depth > LIMITS.yamlDepth) throw new Error('its result contains itself, or is nested too deeply');
  if (thing instanceof PyObject) return thing;
  if (isDate(thing)) return thing.toISOString();
  const convert = (member: unknown) => fromForeign(member, depth + 1);
  if (Array.isArray(thing) || isSet(thing)) return Array.from(thing, convert);
  const entries = isMap(thing) ? [...thing] : Object.entries(thing).filter(([, member]) => member !== undefined);
  return new Map(entries.map(([key, member]) => [asKey(convert(key)), convert(member)]));
}
