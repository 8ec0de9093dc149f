// Running a filter or a test, with the rules for undefined and lazy inputs.
import { RunbookError } from '../../data/errors.ts';
import { attempt, chain, type MaybePromise, mapInOrder } from '../../data/maybe.ts';
import { isTruthy } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import { type ExtensionKind, findBuiltin, shortName, unknownExtension } from '../builtins.ts';
import type { Call, Filter, Keywords, TemplateHost } from '../contracts.ts';
import { Blank, Deferred, isMissing } from '../markers.ts';
import { isProvisional, settle, trackResult } from '../provisional.ts';
import { checkTextLength } from '../text.ts';
import type { Context } from './frame.ts';

/** With text-valued results, what these give stays text, whatever it spells. */
const TEXT_FILTERS = new Set(['string', 'to_json', 'to_nice_json', 'to_yaml', 'to_nice_yaml']);

interface Found {
  readonly kind: ExtensionKind;
  readonly name: string;
  readonly extension: Filter;
}

export function findExtension(host: TemplateHost, kind: ExtensionKind, name: string): Found {
  const extension = (kind === 'filter' ? host.findFilter(name) : host.findTest(name)) ?? findBuiltin(kind, name);
  if (!extension) throw unknownExtension(kind, name);
  return { kind, name, extension };
}

/** Only an undefined value can be made good by `default`; any other error stands. */
const isError = (value: Value): boolean => value instanceof Deferred && value.error.code !== 'undefined';

export function applyExtension(
  context: Context,
  found: Found,
  input: Value,
  args: List,
  keywords: Keywords,
): MaybePromise<Value> {
  const inputs = [input, ...args, ...keywords.values()];
  if (!inputs.some(isProvisional)) return run(context, found, inputs, args, keywords);
  const { acceptsUndefined, acceptsLazy } = found.extension;
  if (isError(input)) return input;
  const missing = acceptsUndefined ? undefined : inputs.find(isMissing);
  if (missing) return missing;
  const prepare = (value: Value) => {
    if (value instanceof Blank && !acceptsUndefined) return '';
    return acceptsLazy ? value : settle(value);
  };
  return chain(mapInOrder(inputs, prepare), (ready) => {
    const named = new Map([...keywords.keys()].map((name, at) => [name, ready[1 + args.length + at] ?? null]));
    return run(context, found, ready, ready.slice(1, 1 + args.length), named);
  });
}

function run(context: Context, found: Found, inputs: List, args: List, keywords: Keywords): MaybePromise<Value> {
  const { kind, name, extension } = found;
  const [input = null] = inputs;
  const apply = (otherKind: ExtensionKind, other: string, ...given: [Value, List, Keywords]) =>
    applyExtension(context, findExtension(context.host, otherKind, other), ...given);
  const call: Call = {
    args,
    keywords,
    templar: context.templar,
    applyFilter: (...given) => apply('filter', ...given),
    applyTest: (...given) => chain(apply('test', ...given), isTruthy),
    settle: (value) => settle(value),
  };
  const outcome = attempt(
    () => extension.run(input, call),
    (error) => {
      throw attributed(error, found);
    },
  );
  return chain(outcome, (result) => {
    if (typeof result !== 'string') return result === input ? result : trackResult(result, inputs);
    checkTextLength(result.length);
    if (!context.host.native && kind === 'filter' && TEXT_FILTERS.has(shortName(name))) context.keepAsText(result);
    return result;
  });
}

/** Names the filter in an error that is its own. */
function attributed(error: unknown, { kind, name }: Found): unknown {
  if (!(error instanceof RunbookError) || error.origin || error.code === 'undefined') return error;
  return new RunbookError(error.code, `The ${kind} '${name}' failed: ${error.message}`, {
    hint: error.hint,
    cause: error,
  });
}
