// Compiles expressions to closures.
import { didYouMean } from '../../data/errors.ts';
import { chain, type MaybePromise, mapInOrder } from '../../data/maybe.ts';
import { isTruthy, str } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import { getAttribute, getItem, getSlice } from '../access.ts';
import { openDraft } from '../drafts.ts';
import { Blank, LazyDict, Undefined } from '../markers.ts';
import { applySign, COMPARISONS, operate } from '../operators.ts';
import { settle, track } from '../provisional.ts';
import { asKey } from '../python/hashing.ts';
import { tuple } from '../python/tuple.ts';
import type { Expression, Of } from '../syntax/ast.ts';
import { joinText } from '../text.ts';
import { compileApplication, compileCall } from './calls.ts';
import type { Block, Evaluate, Frame } from './frame.ts';
import { findGlobal } from './globals.ts';

/** The state of one compilation. */
export interface Compiler {
  /** Whether the template may change a list or a dict. */
  readonly drafting: boolean;
  readonly blocks: Map<string, Block>;
}

export function compileExpression(node: Expression, compiler: Compiler): Evaluate {
  const evaluate = compileNode(node, compiler);
  return compiler.drafting && node.type !== 'constant' ? (frame) => chain(evaluate(frame), openDraft) : evaluate;
}

export function compileAll(nodes: readonly Expression[], compiler: Compiler): (frame: Frame) => MaybePromise<List> {
  const parts = nodes.map((node) => compileExpression(node, compiler));
  return (frame) => mapInOrder(parts, (part) => part(frame));
}

export function compileTest(node: Expression, compiler: Compiler): (frame: Frame) => MaybePromise<boolean> {
  const evaluate = compileExpression(node, compiler);
  return (frame) => chain(evaluate(frame), isTruthy);
}

/** Tells an undefined value where it arose. */
export function placed(value: Value, { unit }: Frame, at: number): Value {
  if (value instanceof Undefined) value.locate ??= () => unit.originAt(at);
  return value;
}

function compileNode(node: Expression, compiler: Compiler): Evaluate {
  const { at } = node;
  /** Evaluates the operands, and then an operation whose errors belong to this node. */
  const operation = (operands: Expression[], run: (values: List) => MaybePromise<Value>): Evaluate => {
    const evaluate = compileAll(operands, compiler);
    return (frame) =>
      chain(evaluate(frame), (values) => {
        frame.unit.at = at;
        return chain(run(values), (result) => placed(result, frame, at));
      });
  };
  switch (node.type) {
    case 'constant':
      return () => node.value;
    case 'embedded':
      return ({ unit }) => unit.context.renderEmbedded(node.text, unit.originAt(at));
    case 'name':
      return compileName(node, compiler);
    case 'list':
      return operation(node.items, (items) => track(items));
    case 'tuple':
      return operation(node.items, (items) => track(tuple(items)));
    case 'dict':
      return operation(node.entries.flat(), (values) => track(new Map(node.entries.map((_, n) => entryOf(values, n)))));
    case 'concat':
      return operation(node.items, (items) => chain(settleAll(items), (settled) => joinText(settled.map(str))));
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
        chain(node.operator === '%' ? settleAll(values) : values, ([left = null, right = null]) =>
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
      const whenFalse = node.whenFalse ? compileExpression(node.whenFalse, compiler) : () => new Blank();
      return (frame) => chain(test(frame), (holds) => (holds ? whenTrue : whenFalse)(frame));
    }
  }
}

const settleAll = (values: List): MaybePromise<List> => mapInOrder(values, (value) => settle(value));
const entryOf = (values: List, n: number) => [asKey(values[2 * n] ?? null), values[2 * n + 1] ?? null] as const;

function compileName({ name, at }: Of<Expression, 'name'>, { drafting }: Compiler): Evaluate {
  const otherwise = (frame: Frame): Value => {
    const known = () => [...frame.localNames(), ...frame.unit.context.host.variables.keys()];
    return findGlobal(name, frame) ?? new Undefined(`'${name}' is undefined`, () => didYouMean(name, known()));
  };
  return (frame) => {
    const local = frame.local(name);
    if (local !== undefined) return local;
    frame.unit.at = at;
    const found = frame.seesVariables ? frame.unit.context.variable(name, drafting) : undefined;
    return chain(found, (value) => placed(value === undefined ? otherwise(frame) : value, frame, at));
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
      return chain(keysSuffice ? [left, right] : settleAll([left, right]), ([a = null, b = null]) => {
        frame.unit.at = link.at;
        return COMPARISONS[link.operator](a, b) && follow(frame, right, index + 1);
      });
    });
  };
  return (frame) => chain(first(frame), (left) => follow(frame, left, 0));
}
