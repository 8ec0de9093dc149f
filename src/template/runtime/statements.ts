// Compiles statements to closures.
import { chain, type MaybePromise, mapInOrder } from '../../data/maybe.ts';
import type { Value } from '../../data/value.ts';
import { TemplateObject } from '../objects.ts';
import { deferring } from '../provisional.ts';
import { refuse } from '../python/errors.ts';
import { iterate } from '../python/iterate.ts';
import type { Of, Statement, Target } from '../syntax/ast.ts';
import { compileApplication, compileCall } from './calls.ts';
import { compileComposition } from './composition.ts';
import { type Compiler, compileAll, compileExpression, compileTest } from './expressions.ts';
import type { Execute, Frame } from './frame.ts';
import { compileLoop } from './loops.ts';
import { compileMacro } from './macros.ts';
import { Output } from './output.ts';

export function compileBody(nodes: readonly Statement[], compiler: Compiler): Execute {
  const steps = nodes.map((node) => compileStatement(node, compiler));
  const [first] = steps;
  return first && steps.length === 1 ? first : (frame, output) => mapInOrder(steps, (step) => step(frame, output));
}

/** Runs a body for its value, as a macro or a block `set` does. */
export function capture(body: Execute, frame: Frame): MaybePromise<Value> {
  const { unit } = frame;
  const output = new Output();
  return unit.locating(() => chain(body(frame, output), () => unit.context.join(output)));
}

export function assign(frame: Frame, target: Target, value: Value): void {
  frame.unit.at = target.at;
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
  const write = (frame: Frame, output: Output, value: Value) => {
    frame.unit.at = node.at;
    output.write(value);
  };
  switch (node.type) {
    case 'text':
      return (_, output) => output.writeText(node.text);
    case 'output': {
      const value = compileExpression(node.value, compiler);
      return (frame, output) => output.discards || chain(value(frame), (result) => write(frame, output, result));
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
      return (frame, output) => chain(call(frame), (result) => write(frame, output, result));
    }
    default:
      return compileComposition(node, compiler);
  }
}

function compileCapture({ target, filters, body }: Of<Statement, 'capture'>, compiler: Compiler): Execute {
  const execute = compileBody(body, compiler);
  const steps = filters.map((filter) => compileApplication(filter, compiler));
  return (frame, output) => {
    const inner = frame.child();
    let result = deferring(() => capture(execute, inner));
    for (const step of steps) result = chain(result, (value) => step(inner, value));
    return chain(result, (value) => (target ? assign(frame, target, value) : output.write(value)));
  };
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
