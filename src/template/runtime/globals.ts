// The names that every template has, unless a variable hides them.
import { DateTime } from '../../data/datetime.ts';
import { chain, type MaybePromise } from '../../data/maybe.ts';
import { str } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import { OMIT, Undefined } from '../markers.ts';
import { buildDict } from '../methods/dicts.ts';
import { attributeOf } from '../methods/index.ts';
import { Callable, TemplateObject } from '../objects.ts';
import { asInteger, type Bound, bindArguments, param, type Signature } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { checkItemCount } from '../text.ts';
import { selfReference } from './composition.ts';
import type { Frame } from './frame.ts';
import { LookupFunction } from './lookups.ts';

function define<S extends Signature>(
  name: string,
  signature: S,
  run: (args: Bound<S>) => MaybePromise<Value>,
): Callable {
  return new Callable('function', name, (args, keywords) => run(bindArguments(signature, args, keywords)));
}

function range(bounds: List): List {
  if (bounds.length < 1 || bounds.length > 3) refuse(`range takes 1 to 3 arguments, not ${bounds.length}`);
  const numbers = bounds.map((bound) => asInteger(bound, 'an argument of range'));
  const [start = 0, stop = 0, step = 1] = numbers.length === 1 ? [0, ...numbers] : numbers;
  if (step === 0) refuse('the step of a range cannot be zero');
  const length = Math.max(Math.ceil((stop - start) / step), 0);
  checkItemCount(length, 'for one random number of a wide range, write `stop | random(start=...)`');
  return Array.from({ length }, (_, at) => start + at * step);
}

function cycler(items: List): TemplateObject {
  if (items.length === 0) refuse('a cycler needs at least one item');
  const object = new TemplateObject('Cycler', [['items', items]]);
  let position = 0;
  /** Gives the item that was current. */
  const moveTo = (next: number): Value => {
    const previous = items[position] ?? null;
    position = next % items.length;
    object.attributes.set('current', items[position] ?? null);
    return previous;
  };
  moveTo(0);
  const next = define('next', {}, () => moveTo(position + 1));
  const reset = define('reset', {}, () => chain(moveTo(0), () => null));
  object.attributes.set('next', next).set('reset', reset);
  return object;
}

function joiner(separator: Value): Callable {
  let calls = 0;
  return define('joiner', {}, () => (calls++ === 0 ? '' : separator));
}

function dictFunction(): Callable {
  const dict = new Callable('function', 'dict', buildDict);
  dict.attributes.set('fromkeys', attributeOf(new Map(), 'fromkeys') ?? null);
  return dict;
}

const FUNCTIONS = [
  define('range', { bounds: param.rest }, ({ bounds }) => range(bounds)),
  dictFunction(),
  new Callable('function', 'namespace', (args, keywords) =>
    chain(buildDict(args, keywords), (dict) => {
      const attributes = Array.from(dict, ([name, value]) => [str(name), value] as const);
      return new TemplateObject('Namespace', attributes);
    }),
  ),
  define('cycler', { items: param.rest }, ({ items }) => cycler(items)),
  define('joiner', { sep: param.value(', ') }, ({ sep }) => joiner(sep)),
  define('now', { utc: param.flag(false), fmt: param.optional(param.text()) }, ({ utc, fmt }) =>
    fmt ? DateTime.now(utc).strftime(fmt) : DateTime.now(utc),
  ),
  define(
    'undef',
    { hint: param.optional(param.text()) },
    ({ hint }) => new Undefined(hint || 'Mandatory variable has not been overridden'),
  ),
];

export function findGlobal(name: string, frame: Frame): Value | undefined {
  if (name === 'omit') return OMIT;
  if (name === 'self') return selfReference(frame);
  if (name === 'lookup' || name === 'query' || name === 'q') return new LookupFunction(name, frame.unit);
  return FUNCTIONS.find((known) => known.name === name);
}
