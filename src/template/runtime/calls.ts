// Compiles calls of functions, methods, macros, filters and tests.
import { chain, type MaybePromise } from '../../data/maybe.ts';
import { typeName } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import type { Keywords } from '../contracts.ts';
import { Deferred, isMissing, present } from '../markers.ts';
import { Callable } from '../objects.ts';
import { deferring, trackResult, unfold } from '../provisional.ts';
import { asDict, asText } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import { iterate } from '../python/iterate.ts';
import type { Application, Arguments, Expression, Of } from '../syntax/ast.ts';
import { type Compiler, compileAll, compileExpression, placed } from './expressions.ts';
import { applyExtension, findExtension } from './extensions.ts';
import type { Evaluate, Frame } from './frame.ts';

type Given = readonly [args: List, keywords: Keywords];

const NO_KEYWORDS: Keywords = new Map();
const NOTHING: Given = [[], NO_KEYWORDS];

function compileArguments(node: Arguments, compiler: Compiler): (frame: Frame) => MaybePromise<Given> {
  const { positional, named, spread, spreadNamed } = node;
  const operands = [...positional, spread, ...named.map(([, value]) => value), spreadNamed].filter((one) => !!one);
  if (operands.length === 0) return () => NOTHING;
  const evaluate = compileAll(operands, compiler);
  if (operands.length === positional.length) return (frame) => chain(evaluate(frame), (args) => [args, NO_KEYWORDS]);
  return (frame) =>
    chain(evaluate(frame), (values): MaybePromise<Given> => {
      const rest = values.slice(positional.length);
      const args = [...values.slice(0, positional.length), ...(spread ? iterate(rest.shift() ?? null) : [])];
      const keywords = new Map(named.map(([name], at) => [name, rest[at] ?? null]));
      if (!spreadNamed) return [args, keywords];
      return chain(unfold(rest.at(-1) ?? null), (more) => [args, withKeywords(keywords, more)]);
    });
}

function withKeywords(keywords: Map<string, Value>, more: Value): Keywords {
  for (const [key, value] of asDict(more, 'what follows `**`')) {
    const name = asText(key, 'the name of an argument');
    if (keywords.has(name)) refuse(`the argument \`${name}\` is given twice`);
    keywords.set(name, value);
  }
  return keywords;
}

/** As in Ansible, a call that fails gives a value that fails when it is used. */
function perform(frame: Frame, at: number, step: () => MaybePromise<Value>): MaybePromise<Value> {
  const { unit } = frame;
  unit.at = at;
  return chain(deferring(step), (result) => {
    if (result instanceof Deferred) result.error.origin ??= unit.originAt(at);
    return placed(result, frame, at);
  });
}

function invoke(callee: Value, args: List, keywords: Keywords): MaybePromise<Value> {
  if (!(callee instanceof Callable)) return refuse(`'${typeName(present(callee))}' object is not callable`);
  const inputs = [...args, ...keywords.values()];
  const missing = callee.acceptsUndefined ? undefined : inputs.find(isMissing);
  return missing ?? chain(callee.invoke(args, keywords), (result) => trackResult(result, inputs));
}

/** `extra` gives the keywords that a `{% call %}` block adds. */
export function compileCall(
  node: Pick<Of<Expression, 'call'>, 'target' | 'args' | 'at'>,
  compiler: Compiler,
  extra?: (frame: Frame) => Keywords,
): Evaluate {
  const [target, given] = [compileExpression(node.target, compiler), compileArguments(node.args, compiler)];
  return (frame) =>
    chain(target(frame), (callee) =>
      chain(given(frame), ([args, keywords]) => {
        if (isMissing(callee)) return callee;
        const all = extra ? new Map([...keywords, ...extra(frame)]) : keywords;
        return perform(frame, node.at, () => invoke(callee, args, all));
      }),
    );
}

export function compileApplication(
  { kind, name, args, at }: Application,
  compiler: Compiler,
): (frame: Frame, input: Value) => MaybePromise<Value> {
  const given = compileArguments(args, compiler);
  return (frame, input) =>
    chain(given(frame), ([values, keywords]) => {
      const { context } = frame.unit;
      frame.unit.at = at;
      const extension = findExtension(context.host, kind, name);
      return perform(frame, at, () => applyExtension(context, extension, input, values, keywords));
    });
}
