// The functions of the JMESPath specification.
import { dumpJson } from '../../../data/json.ts';
import { equals } from '../../../data/python.ts';
import { float, isDict, isFloat, isList, type List, numberOf, type Value } from '../../../data/value.ts';
import { asDict, asList, asNumber, asText, type Reader } from '../../python/arguments.ts';
import { refuse, wrongType } from '../../python/errors.ts';
import { iterate } from '../../python/iterate.ts';
import { asIs } from '../define.ts';
import { floatOf } from '../numbers.ts';
import { sortBy } from '../ordering.ts';

type Expression = (value: Value) => Value;
type Argument = Value | Expression;
type Check<T> = (argument: Argument, subject: string) => T;
type Builtin = (args: readonly Argument[], name: string) => Value;

const data =
  <T>(read: Reader<T>): Check<T> =>
  (argument, subject) =>
    typeof argument === 'function' ? refuse(`${subject} cannot be an expression`) : read(argument, subject);

const expression: Check<Expression> = (argument, subject) =>
  typeof argument === 'function' ? argument : wrongType(subject, 'an expression that starts with &', argument);

const any = data(asIs);
const text = data(asText);
const list = data(asList);
const dict = data(asDict);
const number = data(asNumber);

/** A function with one argument for each check. */
const builtin =
  <T extends unknown[]>(checks: { [At in keyof T]: Check<T[At]> }, run: (...args: T) => Value): Builtin =>
  (args, name) => {
    if (args.length !== checks.length) refuse(`${name}() takes ${checks.length} arguments, not ${args.length}`);
    return run(...(checks.map((check, at) => check(args[at] ?? null, `argument ${at + 1} of ${name}()`)) as T));
  };

function typeOf(value: Value): string {
  if (value === null) return 'null';
  if (typeof value === 'boolean') return 'boolean';
  if (numberOf(value) !== undefined) return 'number';
  return isList(value) ? 'array' : isDict(value) ? 'object' : 'string';
}

function sorted(items: List, by: Expression = (item) => item, reverse = false): List {
  const keys = items.map((item) => by(item));
  const odd = keys.find((key) => !['number', 'string'].includes(typeOf(key)));
  return odd === undefined
    ? sortBy(items, [keys], reverse)
    : wrongType('what is compared', 'a number or a string', odd);
}

const total = (items: List): number => items.reduce<number>((sum, item) => sum + asNumber(item, 'each item'), 0);

function toNumber(value: Value): Value {
  if (typeof value !== 'string') return typeOf(value) === 'number' ? value : null;
  const parsed = floatOf(value);
  return parsed === undefined ? null : /[.e]/i.test(value) ? float(parsed) : parsed;
}

const FUNCTIONS: Readonly<Record<string, Builtin>> = {
  abs: builtin([number], Math.abs),
  ceil: builtin([number], Math.ceil),
  floor: builtin([number], Math.floor),
  sum: builtin([list], (items) => (items.some(isFloat) ? float(total(items)) : total(items))),
  avg: builtin([list], (items) => (items.length === 0 ? null : float(total(items) / items.length))),
  contains: builtin([any, any], (whole, part) =>
    typeof whole === 'string'
      ? whole.includes(asText(part, 'what contains() looks for'))
      : asList(whole, 'what contains() looks in').some((item) => equals(item, part)),
  ),
  starts_with: builtin([text, text], (whole, part) => whole.startsWith(part)),
  ends_with: builtin([text, text], (whole, part) => whole.endsWith(part)),
  join: builtin([text, list], (glue, items) => items.map((item) => asText(item, 'each item')).join(glue)),
  keys: builtin([dict], (members) => [...members.keys()]),
  values: builtin([dict], (members) => [...members.values()]),
  length: builtin([any], (value) => iterate(value).length),
  map: builtin([expression, list], (apply, items) => items.map((item) => apply(item))),
  reverse: builtin([any], (value) =>
    typeof value === 'string' ? [...value].reverse().join('') : asList(value, 'what is reversed').toReversed(),
  ),
  sort: builtin([list], (items) => sorted(items)),
  sort_by: builtin([list, expression], (items, by) => sorted(items, by)),
  min: builtin([list], (items) => sorted(items)[0] ?? null),
  min_by: builtin([list, expression], (items, by) => sorted(items, by)[0] ?? null),
  max: builtin([list], (items) => sorted(items, undefined, true)[0] ?? null),
  max_by: builtin([list, expression], (items, by) => sorted(items, by, true)[0] ?? null),
  to_array: builtin([any], (value) => (isList(value) ? value : [value])),
  to_number: builtin([any], toNumber),
  to_string: builtin([any], (value) =>
    typeof value === 'string' ? value : dumpJson(value, { separators: [',', ':'] }),
  ),
  type: builtin([any], typeOf),
  merge: (args) => new Map(args.flatMap((each) => [...dict(each, 'each argument of merge()')])),
  not_null: (args) => any(args.find((each) => each !== null) ?? null, 'an argument of not_null()'),
};

export function callFunction(name: string, args: readonly Argument[]): Value {
  const found = Object.hasOwn(FUNCTIONS, name) ? FUNCTIONS[name] : undefined;
  return found ? found(args, name) : refuse(`JMESPath has no function ${name}()`);
}
