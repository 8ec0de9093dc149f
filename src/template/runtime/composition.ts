// Templates that use one another: `include`, `import`, `extends` and `block`.
import { RunbookError } from '../../data/errors.ts';
import { chain, type MaybePromise } from '../../data/maybe.ts';
import { isList, type Value } from '../../data/value.ts';
import { Undefined } from '../markers.ts';
import { Callable, TemplateObject } from '../objects.ts';
import { asText } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import type { Of, Statement } from '../syntax/ast.ts';
import { type Compiler, compileExpression } from './expressions.ts';
import { type Execute, Frame, type Unit } from './frame.ts';
import { Output } from './output.ts';
import { capture, compileBody } from './statements.ts';

type Loading = Of<Statement, 'extends' | 'include' | 'import' | 'from'>;

/** Runs the template of a frame, and then the one that it extends, if any. */
export function runTemplate(frame: Frame, output: Output): MaybePromise<unknown> {
  const { unit } = frame;
  return unit.locating(() =>
    chain(unit.program.execute(frame, output), () => {
      const { parent } = unit;
      if (!parent) return undefined;
      output.discards = false;
      return unit.context.descend(() => runTemplate(frame.continuedIn(parent), output));
    }),
  );
}

export function compileComposition(node: Loading | Of<Statement, 'block'>, compiler: Compiler): Execute {
  if (node.type === 'block') {
    compiler.blocks.set(node.name, { execute: compileBody(node.body, compiler), required: node.required });
    return (frame, output) => output.discards || runBlock(node.scoped ? frame : frame.top, output, node.name, 0);
  }
  const template = compileExpression(node.template, compiler);
  return (frame, output) =>
    chain(template(frame), (names) => {
      frame.unit.at = node.template.at;
      const other = load(frame.unit, names, node.type === 'include' && node.ignoreMissing);
      if (!other) return undefined;
      if (node.type === 'extends') return extend(frame.unit, other, output);
      const inner = node.withContext ? new Frame(other, frame) : new Frame(other, undefined, false);
      const own = new Output();
      return chain(
        other.context.descend(() => runTemplate(inner, own)),
        () => {
          if (node.type === 'include') for (const piece of own.pieces) output.write(piece);
          else bindImports(node, frame, inner);
        },
      );
    });
}

function load({ context }: Unit, given: Value, optional: boolean): Unit | undefined {
  const candidates = isList(given) ? given.filter((name) => !(name instanceof Undefined)) : [given];
  const names = candidates.map((name) => asText(name, 'the name of a template'));
  const unit = context.load(names);
  if (unit || optional) return unit;
  const hint = "a template's name is relative to its search path, and cannot hold `..`";
  throw new RunbookError('not-found', `could not find the template '${names.join("' or '")}'`, { hint });
}

function extend(unit: Unit, parent: Unit, output: Output): void {
  if (unit.parent) refuse('a template can extend only one other');
  unit.parent = parent;
  unit.lineage.push(parent);
  parent.lineage = unit.lineage;
  output.discards = true;
}

function bindImports(node: Of<Statement, 'import' | 'from'>, frame: Frame, module: Frame): void {
  const exported = new Map([...module.locals].filter(([name]) => !name.startsWith('_')));
  if (node.type === 'import') {
    frame.locals.set(node.alias, new TemplateObject('TemplateModule', exported));
    return;
  }
  for (const [name, alias] of node.names) {
    const value = exported.get(name);
    frame.locals.set(alias, value === undefined ? new Undefined(`the template does not export '${name}'`) : value);
  }
}

const blockFunction = (frame: Frame, name: string, level: number): Callable =>
  new Callable('function', name, () => capture((_, output) => runBlock(frame, output, name, level), frame));

/** Runs a block as the template at `level` defines it, counting from the most derived. */
function runBlock(outer: Frame, output: Output, name: string, level: number): MaybePromise<unknown> {
  const unit = outer.unit.lineage.filter(({ program }) => program.blocks.has(name))[level];
  const block = unit?.program.blocks.get(name);
  if (!unit || !block) return new Undefined(`there is no parent block called '${name}'`).fail();
  if (block.required && level === 0) refuse(`required block '${name}' not found`);
  const frame = new Frame(unit, outer);
  frame.locals.set('super', blockFunction(outer, name, level + 1));
  return unit.context.descend(() => unit.locating(() => block.execute(frame, output)));
}

/** `self`, through which a template calls its blocks. */
export function selfReference({ unit, top }: Frame): TemplateObject {
  const names = unit.lineage.flatMap(({ program }) => [...program.blocks.keys()]);
  const blocks = names.map((name) => [name, blockFunction(top, name, 0)] as const);
  return new TemplateObject('TemplateReference', blocks);
}
