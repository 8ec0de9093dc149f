// Tests of what a value is.
import { isTruthy, parseBoolean, str } from '../../data/python.ts';
import { isDict, isFloat, isInt, numberOf, type Value } from '../../data/value.ts';
import type { Test } from '../contracts.ts';
import { asIs, define, lazy, lenient, type TestTable } from '../filters/define.ts';
import { wasJustEscaped } from '../filters/html.ts';
import { callMethod } from '../filters/text.ts';
import { LazyDict, Undefined } from '../markers.ts';
import { Callable } from '../objects.ts';
import { param } from '../python/arguments.ts';
import { isIterable, iterate } from '../python/iterate.ts';

/** As in Ansible 2.18, an undefined value is of no type, where 2.19 fails. */
const is = (holds: (value: Value) => boolean): Test => lenient(define(asIs, {}, holds));

const truth = (wanted: boolean): Test =>
  lazy(
    define(asIs, { convert_bool: param.flag(false) }, (value, { convert_bool }) => {
      const spelled = convert_bool ? parseBoolean(value) : undefined;
      return (spelled ?? isTruthy(value)) === wanted;
    }),
  );

const nan = define(asIs, {}, Number.isNaN);

export const TYPE_TESTS: TestTable = {
  defined: is((value) => !(value instanceof Undefined)),
  undefined: is((value) => value instanceof Undefined),
  none: is((value) => value === null),
  true: is((value) => value === true),
  false: is((value) => value === false),
  boolean: is((value) => typeof value === 'boolean'),
  integer: is(isInt),
  float: is(isFloat),
  number: is((value) => numberOf(value) !== undefined),
  string: is((value) => typeof value === 'string'),
  mapping: is((value) => isDict(value) || value instanceof LazyDict),
  iterable: lazy(define(asIs, {}, isIterable)),
  sequence: is(isIterable),
  callable: is((value) => value instanceof Callable),
  escaped: define(asIs, {}, (value, _, { templar }) => wasJustEscaped(value, templar)),
  nan,
  isnan: nan,
  lower: define(str, {}, (text) => callMethod(text, 'islower') === true),
  upper: define(str, {}, (text) => callMethod(text, 'isupper') === true),
  truthy: truth(true),
  falsy: truth(false),
  all: define(iterate, {}, (items) => items.every(isTruthy)),
  any: define(iterate, {}, (items) => items.some(isTruthy)),
};
