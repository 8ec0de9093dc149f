// `{% for %}` and its `loop` variable.
import { chain, type MaybePromise, mapInOrder } from '../../data/maybe.ts';
import { equals } from '../../data/python.ts';
import type { List, Value } from '../../data/value.ts';
import { Blank, Undefined } from '../markers.ts';
import { Callable } from '../objects.ts';
import { settle, track } from '../provisional.ts';
import { refuse } from '../python/errors.ts';
import { iterate } from '../python/iterate.ts';
import type { Of, Statement } from '../syntax/ast.ts';
import { type Compiler, compileExpression, compileTest } from './expressions.ts';
import type { Execute, Frame } from './frame.ts';
import type { Output } from './output.ts';
import { assign, capture, compileBody } from './statements.ts';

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
    return chain(settle(track([...values])), (seen) => {
      const changed = !equals(seen, this.#lastSeen);
      this.#lastSeen = seen;
      return changed;
    });
  }
}

export function compileLoop(node: Of<Statement, 'for'>, compiler: Compiler): Execute {
  const source = compileExpression(node.items, compiler);
  const filter = node.filter && compileTest(node.filter, compiler);
  const [body, otherwise] = [compileBody(node.body, compiler), compileBody(node.otherwise, compiler)];

  const frameFor = (frame: Frame, item: Value): Frame => {
    const inner = frame.child();
    assign(inner, node.target, item);
    return inner;
  };

  const select = (frame: Frame, iterable: Value): MaybePromise<List> => {
    frame.unit.at = node.items.at;
    const all = iterable instanceof Blank ? [] : iterate(iterable);
    if (!filter) return all;
    const verdicts = mapInOrder(all, (item) => filter(frameFor(frame, item)));
    return chain(verdicts, (kept) => all.filter((_, at) => kept[at]));
  };

  const run = (frame: Frame, output: Output, iterable: Value, depth: number): MaybePromise<unknown> =>
    chain(select(frame, iterable), (items) => {
      if (items.length === 0) return otherwise(frame.child(), output);
      const loop = new Loop(items, depth, (nested) => {
        if (!node.recursive) refuse("the loop must be marked 'recursive' to be called");
        return frame.unit.context.descend(() => capture((_, inner) => run(frame, inner, nested, depth + 1), frame));
      });
      return mapInOrder(items, (item, index) => {
        const inner = frameFor(frame, item);
        loop.index = index;
        inner.locals.set('loop', loop);
        return body(inner, output);
      });
    });

  return (frame, output) => chain(source(frame), (iterable) => run(frame, output, iterable, 0));
}
