// The names that every template has, unless a variable hides them.
import { DateTime } from '../../data/datetime.ts';
import { RunbookError } from '../../data/errors.ts';
import { attempt, chain, type MaybePromise } from '../../data/maybe.ts';
import { isTruthy, str } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import type { Keywords } from '../api.ts';
import { finalize, track } from '../containers.ts';
import { Callable, OMIT, requireDefined, TemplateObject, Undefined } from '../markers.ts';
import { buildDict } from '../methods/collections.ts';
import { attributeOf } from '../methods/index.ts';
import { asInteger, asText, type Bound, bindArguments, param, type Signature } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { checkItemCount } from '../text.ts';
import type { TemplateInstance } from './frame.ts';
import { capture, Frame, type Output } from './frame.ts';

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
  if (name === 'lookup' || name === 'query' || name === 'q') return new LookupFunction(name, frame.instance);
  return FUNCTIONS.find((known) => known.name === name);
}

/** What a template may read without any variable, if only inside a loop, a macro or a block. */
export const GLOBAL_NAMES: readonly string[] = [
  ...'omit self lookup query q loop super caller varargs kwargs'.split(' '),
  ...FUNCTIONS.map(({ name }) => name),
];

const blockFunction = (frame: Frame, name: string, level: number): Callable =>
  new Callable('function', name, () => capture((_, output) => runBlock(frame, output, name, level), frame));

/** Runs a block as the template at `level` defines it, counting from the most derived. */
export function runBlock(outer: Frame, output: Output, name: string, level: number): MaybePromise<unknown> {
  const instance = outer.instance.inheritance.filter(({ program }) => program.blocks.has(name))[level];
  const block = instance?.program.blocks.get(name);
  if (!instance || !block) return new Undefined(`there is no parent block called '${name}'`).fail();
  if (block.required && level === 0) refuse(`required block '${name}' not found`);
  const frame = new Frame(instance, outer);
  frame.locals.set('super', blockFunction(outer, name, level + 1));
  return instance.context.descend(() => instance.locating(() => block.execute(frame, output)));
}

/** `self`, through which a template calls its blocks. */
function selfReference({ instance, top }: Frame): TemplateObject {
  const names = instance.inheritance.flatMap(({ program }) => [...program.blocks.keys()]);
  const blocks = names.map((name) => [name, blockFunction(top, name, 0)] as const);
  return new TemplateObject('TemplateReference', blocks);
}

// `lookup`, `query` and `q`: what happens before and after the host runs a lookup.

class LookupFunction extends Callable {
  override readonly acceptsUndefined = true;

  constructor(name: string, instance: TemplateInstance) {
    super('function', name, (args, keywords) => lookUp(instance, args, keywords, name !== 'lookup'));
  }
}

function lookUp(
  instance: TemplateInstance,
  [first = null, ...terms]: List,
  keywords: Keywords,
  asList: boolean,
): MaybePromise<Value> {
  const { context, at } = instance;
  const name = asText(requireDefined(first), 'the name of the lookup');
  const options = new Map(keywords);
  const wantList = asList || isTruthy(options.get('wantlist') ?? false);
  const errors = options.get('errors');
  options.delete('wantlist');
  options.delete('errors');
  const recover = (error: unknown): Value => {
    const final = !(error instanceof RunbookError) || ['undefined', 'unsupported', 'limit'].includes(error.code);
    if (final || (errors !== 'warn' && errors !== 'ignore')) throw error;
    if (errors === 'warn') context.host.warn(`The lookup '${name}' failed: ${error.message}`, instance.originAt(at));
    return wantList ? [] : null;
  };
  const given = track([track(terms), track(options)]);
  const { hasReadData } = context;
  const isAuthored = (text: string) => !hasReadData || instance.text.includes(text);
  context.noteData();
  return chain(finalize(given), (finished) => {
    const run = () => context.host.lookup(name, ...(finished as [List, Keywords]), context.templar, isAuthored);
    return attempt(() => chain(run(), (results) => (wantList ? results : joinResults(results))), recover);
  });
}

/** One result is itself, and several strings are joined by commas. */
function joinResults(results: List): Value {
  if (results.length === 1) return results[0] ?? null;
  return results.length > 0 && results.every((result) => typeof result === 'string') ? results.join(',') : results;
}
