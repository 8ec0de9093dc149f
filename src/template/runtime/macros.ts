// `{% macro %}`, and the body of a `{% call %}`.
import { chain, mapInOrder } from '../../data/maybe.ts';
import type { List } from '../../data/value.ts';
import type { Keywords } from '../contracts.ts';
import { Undefined } from '../markers.ts';
import { Callable } from '../objects.ts';
import { track } from '../provisional.ts';
import { refuse } from '../python/errors.ts';
import { tuple } from '../python/tuple.ts';
import type { MacroDefinition } from '../syntax/ast.ts';
import { type Compiler, compileExpression } from './expressions.ts';
import type { Execute, Frame } from './frame.ts';
import { capture, compileBody } from './statements.ts';

class Macro extends Callable {
  override readonly acceptsUndefined = true;
}

/** Gives a function that makes the macro, closed over a frame. */
export function compileMacro(macro: MacroDefinition, compiler: Compiler): (frame: Frame) => Callable {
  const body = compileBody(macro.body, compiler);
  const parameters = macro.parameters.map(({ name, fallback }) => ({
    name,
    fallback: fallback
      ? compileExpression(fallback, compiler)
      : () => new Undefined(`parameter '${name}' was not provided`),
  }));
  const execute: Execute = (frame, output) => {
    const unset = parameters.filter(({ name }) => !frame.locals.has(name));
    const filled = mapInOrder(unset, ({ name, fallback }) =>
      chain(fallback(frame), (value) => frame.locals.set(name, value)),
    );
    return chain(filled, () => body(frame, output));
  };
  return (outer) => {
    const callable = new Macro('Macro', macro.name, (args, keywords) =>
      outer.unit.context.descend(() => capture(execute, bind(macro, outer.child(), args, keywords))),
    );
    callable.attributes.set('name', macro.name).set('arguments', tuple(parameters.map(({ name }) => name)));
    return callable;
  };
}

function bind({ name, parameters, reads }: MacroDefinition, frame: Frame, args: List, keywords: Keywords): Frame {
  const { locals } = frame;
  const unused = new Map(keywords);
  for (const [at, parameter] of parameters.entries()) {
    const value = at < args.length ? args[at] : unused.get(parameter.name);
    if (at >= args.length) unused.delete(parameter.name);
    if (value !== undefined) locals.set(parameter.name, value);
  }
  const takes = (special: string) => reads.has(special) && parameters.every((known) => known.name !== special);
  if (takes('caller')) {
    locals.set('caller', unused.get('caller') ?? new Undefined('No caller defined'));
    unused.delete('caller');
  }
  if (takes('kwargs')) locals.set('kwargs', track(unused));
  else for (const extra of unused.keys()) refuse(`macro '${name}' takes no keyword argument '${extra}'`);
  if (takes('varargs')) locals.set('varargs', track(tuple(args.slice(parameters.length))));
  else if (args.length > parameters.length)
    refuse(`macro '${name}' takes not more than ${parameters.length} argument(s)`);
  return frame;
}
