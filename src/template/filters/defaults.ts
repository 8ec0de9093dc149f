// Filters that choose a value, or say what it is.
import { isTruthy, str, typeName } from '../../data/python.ts';
import { numberOf } from '../../data/value.ts';
import { isMissing, Undefined } from '../markers.ts';
import { param } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { isTuple } from '../python/tuple.ts';
import { asIs, define, type FilterTable, lazy, lenient } from './define.ts';

const TRUE_WORDS = new Set(['yes', 'on', 'true', '1']);

const orDefault = lenient(
  define(asIs, { default_value: param.value(''), boolean: param.flag(false) }, (value, { default_value, boolean }) =>
    value instanceof Undefined || (boolean && !isTruthy(value)) ? default_value : value,
  ),
);

export const DEFAULT_FILTERS: FilterTable = {
  default: orDefault,
  d: orDefault,
  mandatory: lenient(
    define(asIs, { msg: param.value(null) }, (value, { msg }) => {
      if (!(value instanceof Undefined)) return value;
      return refuse(msg === null ? `Mandatory variable not defined: ${value.reason}` : str(msg));
    }),
  ),
  ternary: lenient(
    define(asIs, { true_val: param.value(), false_val: param.value(), none_val: param.value(null) }, (value, args) => {
      if (isMissing(value)) return value;
      if (value === null && args.none_val !== null) return args.none_val;
      return isTruthy(value) ? args.true_val : args.false_val;
    }),
  ),
  bool: lazy(
    define(asIs, {}, (value) =>
      typeof value === 'string' ? TRUE_WORDS.has(value.toLowerCase()) : numberOf(value) === 1,
    ),
  ),
  type_debug: lenient(define(asIs, {}, (value) => (isTuple(value) ? 'tuple' : typeName(value)))),
};
