// Compiles expressions to closures.
import { didYouMean } from '../../data/errors.ts';
import { chain, type MaybePromise, mapInOrder } from '../../data/maybe.ts';
import { isTruthy, repr, str, typeName } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import { getAttribute, getItem, getSlice } from '../access.ts';
import type { Keywords } from '../api.ts';
import { deferErrors, readMembers, resolveLazy, track, trackResult, withMutableMembers } from '../containers.ts';
import {
  Callable,
  DeferredError,
  EmptyUndefined,
  isStrictUndefined,
  LazyDict,
  requireDefined,
  Undefined,
} from '../markers.ts';
import { applySign, COMPARISONS, operate } from '../operators.ts';
import { asDict, asText } from '../python/arguments.ts';
import { asKey, iterate, tuple } from '../python/collections.ts';
import { refuse } from '../python/errors.ts';
import type { Application, Arguments, Expression, Of } from '../syntax/ast.ts';
import { joinText } from '../text.ts';
import { applyExtension, findExtension } from './extensions.ts';
import type { Block, Evaluate, Frame } from './frame.ts';
import { findGlobal } from './globals.ts';

/** The state of one compilation. */
export interface Compiler {
  /** Whether the template may change a list or a dict. */
  readonly mutates: boolean;
  /** In a condition, the variables and members that are read are noted. */
  readonly notesReads: boolean;
  readonly blocks: Map<string, Block>;
}

export function compileExpression(node: Expression, compiler: Compiler): Evaluate {
  const path = compiler.notesReads && pathOf(node);
  if (path) return noting(path, compileExpression(node, { ...compiler, notesReads: false }));
  const evaluate = compileNode(node, compiler);
  return compiler.mutates && node.type !== 'constant'
    ? (frame) => chain(evaluate(frame), withMutableMembers)
    : evaluate;
}

/** Such as `pods.resources[0]`. Undefined for anything but a variable or a member of one. */
function pathOf(node: Expression): string | undefined {
  if (node.type === 'name') return node.name;
  const owner = (node.type === 'attribute' || node.type === 'item') && pathOf(node.target);
  if (!owner) return undefined;
  if (node.type === 'attribute') return `${owner}.${node.name}`;
  const key = node.key.type === 'constant' ? repr(node.key.value) : pathOf(node.key);
  return key && `${owner}[${key}]`;
}

const noting =
  (path: string, evaluate: Evaluate): Evaluate =>
  (frame) =>
    chain(evaluate(frame), (value) => {
      frame.instance.context.noteRead(path, value);
      return value;
    });

export function compileAll(nodes: readonly Expression[], compiler: Compiler): (frame: Frame) => MaybePromise<List> {
  const parts = nodes.map((node) => compileExpression(node, compiler));
  return (frame) => mapInOrder(parts, (part) => part(frame));
}

export function compileTest(node: Expression, compiler: Compiler): (frame: Frame) => MaybePromise<boolean> {
  const evaluate = compileExpression(node, compiler);
  return (frame) => chain(evaluate(frame), isTruthy);
}

/** Records where an undefined value arose, for its error. */
function locateUndefined(value: Value, { instance }: Frame, at: number): Value {
  if (value instanceof Undefined) value.locate ??= () => instance.originAt(at);
  return value;
}

function compileNode(node: Expression, compiler: Compiler): Evaluate {
  const { at } = node;
  /** Evaluates the operands, and then an operation whose errors belong to this node. */
  const operation = (operands: Expression[], run: (values: List) => MaybePromise<Value>): Evaluate => {
    const evaluate = compileAll(operands, compiler);
    return (frame) =>
      chain(evaluate(frame), (values) => {
        frame.instance.at = at;
        return chain(run(values), (result) => locateUndefined(result, frame, at));
      });
  };
  switch (node.type) {
    case 'constant':
      return () => node.value;
    case 'embedded':
      return ({ instance }) => instance.context.renderEmbedded(node.text, instance.originAt(at));
    case 'name':
      return compileName(node, compiler);
    case 'list':
      return operation(node.items, (items) => track(items));
    case 'tuple':
      return operation(node.items, (items) => track(tuple(items)));
    case 'dict':
      return operation(node.entries.flat(), (values) => track(new Map(node.entries.map((_, n) => entryOf(values, n)))));
    case 'concat':
      return operation(node.items, (items) => chain(resolveAll(items), (resolved) => joinText(resolved.map(str))));
    case 'attribute':
      return operation([node.target], ([owner = null]) => getAttribute(owner, node.name));
    case 'item':
      return operation([node.target, node.key], ([owner = null, key = null]) => getItem(owner, key));
    case 'slice':
      return operation([node.target, ...node.bounds], ([owner = null, ...bounds]) => getSlice(owner, bounds));
    case 'not':
      return operation([node.operand], ([value = null]) => !isTruthy(value));
    case 'sign':
      return operation([node.operand], ([value = null]) => applySign(node.negative, value));
    case 'binary':
      return operation([node.left, node.right], (values) =>
        // Only formatting looks inside its operands.
        chain(node.operator === '%' ? resolveAll(values) : values, ([left = null, right = null]) =>
          operate(node.operator, left, right),
        ),
      );
    case 'call':
      return compileCall(node, compiler);
    case 'apply': {
      const [input, apply] = [compileExpression(node.input, compiler), compileApplication(node.application, compiler)];
      return (frame) => chain(input(frame), (value) => apply(frame, value));
    }
    case 'and':
    case 'or': {
      const [left, right] = [compileExpression(node.left, compiler), compileExpression(node.right, compiler)];
      const decisive = node.type === 'or';
      return (frame) => chain(left(frame), (value) => (isTruthy(value) === decisive ? value : right(frame)));
    }
    case 'compare':
      return compileComparison(node, compiler);
    case 'choice': {
      const [test, whenTrue] = [compileTest(node.test, compiler), compileExpression(node.whenTrue, compiler)];
      const whenFalse = node.whenFalse ? compileExpression(node.whenFalse, compiler) : () => new EmptyUndefined();
      return (frame) => chain(test(frame), (holds) => (holds ? whenTrue : whenFalse)(frame));
    }
  }
}

const resolveAll = (values: List): MaybePromise<List> => mapInOrder(values, (value) => resolveLazy(value));
const entryOf = (values: List, n: number) => [asKey(values[2 * n] ?? null), values[2 * n + 1] ?? null] as const;

function compileName({ name, at }: Of<Expression, 'name'>, { mutates }: Compiler): Evaluate {
  const otherwise = (frame: Frame): Value => {
    const known = () => [...frame.localNames(), ...frame.instance.context.host.variables.keys()];
    return findGlobal(name, frame) ?? new Undefined(`'${name}' is undefined`, name, () => didYouMean(name, known()));
  };
  return (frame) => {
    const local = frame.local(name);
    if (local !== undefined) return local;
    frame.instance.at = at;
    const found = frame.seesVariables ? frame.instance.context.variable(name, mutates) : undefined;
    return chain(found, (value) => locateUndefined(value === undefined ? otherwise(frame) : value, frame, at));
  };
}

/** `a < b < c` evaluates each operand once, and stops at the first link that is false. */
function compileComparison(node: Of<Expression, 'compare'>, compiler: Compiler): Evaluate {
  const first = compileExpression(node.first, compiler);
  const links = node.links.map((link) => ({ ...link, operand: compileExpression(link.operand, compiler) }));
  const follow = (frame: Frame, left: Value, index: number): MaybePromise<boolean> => {
    const link = links[index];
    if (!link) return true;
    return chain(link.operand(frame), (right) => {
      const keysSuffice = right instanceof LazyDict && link.operator.endsWith('in');
      return chain(keysSuffice ? [left, right] : resolveAll([left, right]), ([a = null, b = null]) => {
        frame.instance.at = link.at;
        return COMPARISONS[link.operator](a, b) && follow(frame, right, index + 1);
      });
    });
  };
  return (frame) => chain(first(frame), (left) => follow(frame, left, 0));
}

// Compiles calls of functions, methods, macros, filters and tests.

type CallArguments = readonly [args: List, keywords: Keywords];

const NO_KEYWORDS: Keywords = new Map();
const NO_ARGUMENTS: CallArguments = [[], NO_KEYWORDS];

function compileArguments(node: Arguments, compiler: Compiler): (frame: Frame) => MaybePromise<CallArguments> {
  const { positional, named, spread, spreadNamed } = node;
  const operands = [...positional, spread, ...named.map(([, value]) => value), spreadNamed].filter((one) => !!one);
  if (operands.length === 0) return () => NO_ARGUMENTS;
  const evaluate = compileAll(operands, compiler);
  if (operands.length === positional.length) return (frame) => chain(evaluate(frame), (args) => [args, NO_KEYWORDS]);
  return (frame) =>
    chain(evaluate(frame), (values): MaybePromise<CallArguments> => {
      const rest = values.slice(positional.length);
      const args = [...values.slice(0, positional.length), ...(spread ? iterate(rest.shift() ?? null) : [])];
      const keywords = new Map(named.map(([name], at) => [name, rest[at] ?? null]));
      if (!spreadNamed) return [args, keywords];
      return chain(readMembers(rest.at(-1) ?? null), (more) => [args, withKeywords(keywords, more)]);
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
function callAt(frame: Frame, at: number, step: () => MaybePromise<Value>): MaybePromise<Value> {
  const { instance } = frame;
  instance.at = at;
  return chain(deferErrors(step), (result) => {
    if (result instanceof DeferredError) result.error.origin ??= instance.originAt(at);
    return locateUndefined(result, frame, at);
  });
}

function invoke(callee: Value, args: List, keywords: Keywords): MaybePromise<Value> {
  if (!(callee instanceof Callable)) return refuse(`'${typeName(requireDefined(callee))}' object is not callable`);
  const inputs = [...args, ...keywords.values()];
  const missing = callee.acceptsUndefined ? undefined : inputs.find(isStrictUndefined);
  return missing ?? chain(callee.invoke(args, keywords), (result) => trackResult(result, inputs));
}

/** `extra` gives the keywords that a `{% call %}` block adds. */
export function compileCall(
  node: Pick<Of<Expression, 'call'>, 'target' | 'args' | 'at'>,
  compiler: Compiler,
  extra?: (frame: Frame) => Keywords,
): Evaluate {
  // Of `out.stdout.find()`, it is `out.stdout` that is read, and not the method.
  const target = (compiler.notesReads ? compileNode : compileExpression)(node.target, compiler);
  const given = compileArguments(node.args, compiler);
  return (frame) =>
    chain(target(frame), (callee) =>
      chain(given(frame), ([args, keywords]) => {
        if (isStrictUndefined(callee)) return callee;
        const all = extra ? new Map([...keywords, ...extra(frame)]) : keywords;
        return callAt(frame, node.at, () => invoke(callee, args, all));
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
      const { context } = frame.instance;
      frame.instance.at = at;
      const extension = findExtension(context.host, kind, name);
      return callAt(frame, at, () => applyExtension(context, extension, input, values, keywords));
    });
}
