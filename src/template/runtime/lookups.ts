// `lookup`, `query` and `q`: what happens before and after the host runs a lookup.
import { RunbookError } from '../../data/errors.ts';
import { attempt, chain, type MaybePromise } from '../../data/maybe.ts';
import { isTruthy } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import type { Keywords } from '../contracts.ts';
import { present } from '../markers.ts';
import { Callable } from '../objects.ts';
import { finish, track } from '../provisional.ts';
import { asText } from '../python/arguments.ts';
import type { Unit } from './frame.ts';

export class LookupFunction extends Callable {
  override readonly acceptsUndefined = true;

  constructor(name: string, unit: Unit) {
    super('function', name, (args, keywords) => lookUp(unit, args, keywords, name !== 'lookup'));
  }
}

function lookUp(unit: Unit, [first = null, ...terms]: List, keywords: Keywords, asList: boolean): MaybePromise<Value> {
  const { context, at } = unit;
  const name = asText(present(first), 'the name of the lookup');
  const options = new Map(keywords);
  const wantList = asList || isTruthy(options.get('wantlist') ?? false);
  const errors = options.get('errors');
  options.delete('wantlist');
  options.delete('errors');
  const recover = (error: unknown): Value => {
    const final = !(error instanceof RunbookError) || ['undefined', 'unsupported', 'limit'].includes(error.code);
    if (final || (errors !== 'warn' && errors !== 'ignore')) throw error;
    if (errors === 'warn') context.host.warn(`The lookup '${name}' failed: ${error.message}`, unit.originAt(at));
    return wantList ? [] : null;
  };
  const given = track([track(terms), track(options)]);
  context.noteData();
  return chain(finish(given), (finished) => {
    const run = () => context.host.lookup(name, ...(finished as [List, Keywords]), context.templar);
    return attempt(() => chain(run(), (results) => (wantList ? results : condense(results))), recover);
  });
}

/** One result is itself, and several strings are joined by commas. */
function condense(results: List): Value {
  if (results.length === 1) return results[0] ?? null;
  return results.length > 0 && results.every((result) => typeof result === 'string') ? results.join(',') : results;
}
