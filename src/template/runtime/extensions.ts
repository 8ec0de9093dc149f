// Running a filter or a test, with the rules for undefined and lazy inputs.
import { RunbookError } from '../../data/errors.ts';
import { attempt, chain, type MaybePromise, mapInOrder } from '../../data/maybe.ts';
import { isTruthy } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import { type Call, checkpoint, type Filter, type Keywords, type TemplateHost } from '../api.ts';
import { type ExtensionKind, findBuiltin, shortName, unknownExtension } from '../builtins.ts';
import { hasMarkers, resolveLazy, trackResult } from '../containers.ts';
import { DeferredError, EmptyUndefined, isStrictUndefined } from '../markers.ts';
import { checkTextLength } from '../text.ts';
import type { Context } from './frame.ts';

/** With `jinja2_native` off, what these give stays text, whatever it spells. */
const TEXT_FILTERS = new Set(['string', 'to_json', 'to_nice_json', 'to_yaml', 'to_nice_yaml']);

interface NamedExtension {
  readonly kind: ExtensionKind;
  readonly name: string;
  readonly extension: Filter;
}

export function findExtension(host: TemplateHost, kind: ExtensionKind, name: string): NamedExtension {
  const plugin = kind === 'filter' ? host.findFilter(name) : host.findTest(name);
  const extension = plugin ?? findBuiltin(kind, name) ?? host.findInAnsible?.(kind, name);
  if (!extension) throw unknownExtension(kind, name);
  return { kind, name, extension };
}

/** `default` replaces only an undefined value, not any other error. */
const isError = (value: Value): boolean => value instanceof DeferredError && value.error.code !== 'undefined';

export function applyExtension(
  context: Context,
  found: NamedExtension,
  input: Value,
  args: List,
  keywords: Keywords,
): MaybePromise<Value> {
  const inputs = [input, ...args, ...keywords.values()];
  if (!inputs.some(hasMarkers)) return run(context, found, inputs, args, keywords);
  const { acceptsUndefined, acceptsLazy } = found.extension;
  if (isError(input)) return input;
  const missing = acceptsUndefined ? undefined : inputs.find(isStrictUndefined);
  if (missing) return missing;
  const prepare = (value: Value) => {
    if (value instanceof EmptyUndefined && !acceptsUndefined) return '';
    return acceptsLazy ? value : resolveLazy(value);
  };
  return chain(mapInOrder(inputs, prepare), (ready) => {
    const named = new Map([...keywords.keys()].map((name, at) => [name, ready[1 + args.length + at] ?? null]));
    return run(context, found, ready, ready.slice(1, 1 + args.length), named);
  });
}

function run(
  context: Context,
  found: NamedExtension,
  inputs: List,
  args: List,
  keywords: Keywords,
): MaybePromise<Value> {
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
    settle: (value) => resolveLazy(value),
  };
  const returned = chain(checkpoint(context.host), () =>
    attempt(
      () => extension.run(input, call),
      (error) => {
        throw withExtensionName(error, found);
      },
    ),
  );
  return chain(returned, (result) => {
    if (typeof result !== 'string') return result === input ? result : trackResult(result, inputs);
    checkTextLength(result.length);
    if (!context.host.native && kind === 'filter' && TEXT_FILTERS.has(shortName(name))) context.keepAsText(result);
    return result;
  });
}

/** Adds the filter's name to an error that the filter itself raised. */
function withExtensionName(error: unknown, { kind, name }: NamedExtension): unknown {
  if (!(error instanceof RunbookError) || error.origin || error.code === 'undefined') return error;
  return new RunbookError(error.code, `The ${kind} '${name}' failed: ${error.message}`, {
    hint: error.hint,
    cause: error,
  });
}
