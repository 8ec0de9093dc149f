// Compiles statements to closures.
import { chain, eachInOrder, type MaybePromise, mapInOrder } from '../../data/maybe.ts';
import { equals } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import { checkpoint, type Keywords } from '../api.ts';
import { deferErrors, resolveLazy, track } from '../containers.ts';
import { Callable, EmptyUndefined, TemplateObject, Undefined } from '../markers.ts';
import { iterate, tuple } from '../python/collections.ts';
import { refuse } from '../python/errors.ts';
import type { MacroDefinition, Of, Statement, Target } from '../syntax/ast.ts';
import { compileComposition } from './composition.ts';
import {
  type Compiler,
  compileAll,
  compileApplication,
  compileCall,
  compileExpression,
  compileTest,
} from './expressions.ts';
import type { Evaluate, Execute, Frame } from './frame.ts';
import { capture, type Output } from './frame.ts';

export function compileBody(nodes: readonly Statement[], compiler: Compiler): Execute {
  const steps = nodes.map((node) => compileStatement(node, compiler));
  const [first] = steps;
  return first && steps.length === 1 ? first : (frame, output) => eachInOrder(steps, (step) => step(frame, output));
}

function assign(frame: Frame, target: Target, value: Value): void {
  frame.instance.at = target.at;
  if (target.type === 'name') frame.locals.set(target.name, value);
  else if (target.type === 'member') {
    const owner = frame.local(target.namespace);
    if (owner instanceof TemplateObject && owner.typeName === 'Namespace') owner.attributes.set(target.name, value);
    else refuse('cannot assign attribute on non-namespace object', 'make it with `namespace()`, or call `.update()`');
  } else {
    const [items, wanted] = [iterate(value), target.targets.length];
    if (items.length > wanted) refuse(`too many values to unpack (expected ${wanted})`);
    if (items.length < wanted) refuse(`not enough values to unpack (expected ${wanted}, got ${items.length})`);
    for (const [at, part] of target.targets.entries()) assign(frame, part, items[at] ?? null);
  }
}

function compileStatement(node: Statement, compiler: Compiler): Execute {
  switch (node.type) {
    case 'text':
      return (frame, output) => output.writeText(node.text, frame, node.at);
    case 'output': {
      const value = compileExpression(node.value, compiler);
      return (frame, output) => output.discards || output.print(value, frame, node.at);
    }
    case 'if': {
      const test = compileTest(node.test, compiler);
      const [body, otherwise] = [compileBody(node.body, compiler), compileBody(node.otherwise, compiler)];
      return (frame, output) => chain(test(frame), (holds) => (holds ? body : otherwise)(frame, output));
    }
    case 'for':
      return compileLoop(node, compiler);
    case 'set': {
      const value = compileExpression(node.value, compiler);
      return (frame) => chain(value(frame), (result) => assign(frame, node.target, result));
    }
    case 'capture':
      return compileCapture(node, compiler);
    case 'with':
      return compileWith(node, compiler);
    case 'macro': {
      const create = compileMacro(node.macro, compiler);
      return (frame) => frame.locals.set(node.macro.name, create(frame));
    }
    case 'call': {
      const createCaller = compileMacro(node.caller, compiler);
      const call = compileCall(node, compiler, (frame) => new Map([['caller', createCaller(frame)]]));
      return (frame, output) => output.print(call, frame, node.at);
    }
    default:
      return compileComposition(node, compiler);
  }
}

function compileCapture({ target, filters, body, at }: Of<Statement, 'capture'>, compiler: Compiler): Execute {
  const execute = compileBody(body, compiler);
  const steps = filters.map((filter) => compileApplication(filter, compiler));
  const filtered: Evaluate = (frame) => {
    const inner = frame.child();
    let result = deferErrors(() => capture(execute, inner));
    for (const step of steps) result = chain(result, (value) => step(inner, value));
    return result;
  };
  if (!target) return (frame, output) => output.print(filtered, frame, at);
  return (frame) => chain(filtered(frame), (value) => assign(frame, target, value));
}

function compileWith({ bindings, body }: Of<Statement, 'with'>, compiler: Compiler): Execute {
  const values = compileAll(
    bindings.map(([, value]) => value),
    compiler,
  );
  const execute = compileBody(body, compiler);
  return (frame, output) =>
    chain(values(frame), (results) => {
      const inner = frame.child();
      for (const [at, [target]] of bindings.entries()) assign(inner, target, results[at] ?? null);
      return execute(inner, output);
    });
}

// `{% for %}` and its `loop` variable.

class Loop extends Callable {
  readonly #items: List;
  readonly #depth: number;
  #lastSeen: Value = null;
  index = 0;

  constructor(items: List, depth: number, recurse: (items: Value) => MaybePromise<Value>) {
    super('LoopContext', 'loop', ([nested = null]) => recurse(nested));
    this.#items = items;
    this.#depth = depth;
  }

  override attribute(name: string): Value | undefined {
    const { index } = this;
    const { length } = this.#items;
    switch (name) {
      case 'index':
        return index + 1;
      case 'index0':
        return index;
      case 'revindex':
        return length - index;
      case 'revindex0':
        return length - index - 1;
      case 'first':
        return index === 0;
      case 'last':
        return index === length - 1;
      case 'length':
        return length;
      case 'depth':
        return this.#depth + 1;
      case 'depth0':
        return this.#depth;
      case 'previtem':
        return index > 0 ? this.#items[index - 1] : new Undefined('there is no previous item');
      case 'nextitem':
        return index < length - 1 ? this.#items[index + 1] : new Undefined('there is no next item');
      case 'cycle':
        return new Callable('method', name, (choices) => this.#cycle(choices));
      case 'changed':
        return new Callable('method', name, (values) => this.#changed(values));
      default:
        return undefined;
    }
  }

  #cycle(choices: List): Value {
    return choices.length === 0 ? refuse('no items for cycling given') : (choices[this.index % choices.length] ?? null);
  }

  #changed(values: List): MaybePromise<boolean> {
    return chain(resolveLazy(track([...values])), (seen) => {
      const changed = !equals(seen, this.#lastSeen);
      this.#lastSeen = seen;
      return changed;
    });
  }
}

function compileLoop(node: Of<Statement, 'for'>, compiler: Compiler): Execute {
  const source = compileExpression(node.items, compiler);
  const filter = node.filter && compileTest(node.filter, compiler);
  const [body, otherwise] = [compileBody(node.body, compiler), compileBody(node.otherwise, compiler)];

  const withItem = <T>(frame: Frame, item: Value, step: (inner: Frame) => MaybePromise<T>): MaybePromise<T> => {
    const inner = frame.child();
    assign(inner, node.target, item);
    return chain(checkpoint(frame.instance.context.host), () => step(inner));
  };

  const select = (frame: Frame, iterable: Value): MaybePromise<List> => {
    frame.instance.at = node.items.at;
    const all = iterable instanceof EmptyUndefined ? [] : iterate(iterable);
    if (!filter) return all;
    const verdicts = mapInOrder(all, (item) => withItem(frame, item, filter));
    return chain(verdicts, (kept) => all.filter((_, at) => kept[at]));
  };

  const run = (frame: Frame, output: Output, iterable: Value, depth: number): MaybePromise<unknown> =>
    chain(select(frame, iterable), (items) => {
      if (items.length === 0) return otherwise(frame.child(), output);
      const loop = new Loop(items, depth, (nested) => {
        if (!node.recursive) refuse("the loop must be marked 'recursive' to be called");
        return frame.instance.context.descend(() => capture((_, inner) => run(frame, inner, nested, depth + 1), frame));
      });
      return eachInOrder(items, (item, index) =>
        withItem(frame, item, (inner) => {
          loop.index = index;
          inner.locals.set('loop', loop);
          return body(inner, output);
        }),
      );
    });

  return (frame, output) => chain(source(frame), (iterable) => run(frame, output, iterable, 0));
}

// `{% macro %}`, and the body of a `{% call %}`.

class Macro extends Callable {
  override readonly acceptsUndefined = true;
}

/** Gives a function that makes the macro, closed over a frame. */
function compileMacro(macro: MacroDefinition, compiler: Compiler): (frame: Frame) => Callable {
  const body = compileBody(macro.body, compiler);
  const parameters = macro.parameters.map(({ name, fallback }) => ({
    name,
    fallback: fallback
      ? compileExpression(fallback, compiler)
      : () => new Undefined(`parameter '${name}' was not provided`),
  }));
  const execute: Execute = (frame, output) => {
    const unset = parameters.filter(({ name }) => !frame.locals.has(name));
    const filled = eachInOrder(unset, ({ name, fallback }) =>
      chain(fallback(frame), (value) => frame.locals.set(name, value)),
    );
    return chain(filled, () => body(frame, output));
  };
  return (outer) => {
    const callable = new Macro('Macro', macro.name, (args, keywords) =>
      outer.instance.context.descend(() => capture(execute, bindMacroArguments(macro, outer.child(), args, keywords))),
    );
    callable.attributes.set('name', macro.name).set('arguments', tuple(parameters.map(({ name }) => name)));
    return callable;
  };
}

function bindMacroArguments(
  { name, parameters, reads }: MacroDefinition,
  frame: Frame,
  args: List,
  keywords: Keywords,
): Frame {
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
