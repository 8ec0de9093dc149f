// Templates that use one another: `include`, `import`, `extends` and `block`.
import { RunbookError } from '../../data/errors.ts';
import { chain, type MaybePromise } from '../../data/maybe.ts';
import { isList, type Value } from '../../data/value.ts';
import { TemplateObject, Undefined } from '../markers.ts';
import { asText } from '../python/arguments.ts';
import { refuse } from '../python/errors.ts';
import type { Of, Statement } from '../syntax/ast.ts';
import { type Compiler, compileExpression } from './expressions.ts';
import { type Execute, Frame, Output, type TemplateInstance } from './frame.ts';
import { runBlock } from './globals.ts';
import { compileBody } from './statements.ts';

type Loading = Of<Statement, 'extends' | 'include' | 'import' | 'from'>;

/** Runs the template of a frame, and then the one that it extends, if any. */
export function runTemplate(frame: Frame, output: Output): MaybePromise<unknown> {
  const { instance } = frame;
  return instance.locating(() =>
    chain(instance.program.execute(frame, output), () => {
      const { parent } = instance;
      if (!parent) return undefined;
      output.discards = false;
      return instance.context.descend(() => runTemplate(frame.continuedIn(parent), output));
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
      frame.instance.at = node.template.at;
      const other = load(frame.instance, names, node.type === 'include' && node.ignoreMissing);
      if (!other) return undefined;
      if (node.type === 'extends') return extend(frame.instance, other, output);
      const inner = node.withContext ? new Frame(other, frame) : new Frame(other, undefined, false);
      const run = (own: Output) => other.context.descend(() => runTemplate(inner, own));
      if (node.type === 'include') return output.include(run);
      return chain(run(new Output()), () => bindImports(node, frame, inner));
    });
}

function load({ context }: TemplateInstance, given: Value, optional: boolean): TemplateInstance | undefined {
  const candidates = isList(given) ? given.filter((name) => !(name instanceof Undefined)) : [given];
  const names = candidates.map((name) => asText(name, 'the name of a template'));
  const instance = context.load(names);
  if (instance || optional) return instance;
  const hint = "a template's name is relative to its search path, and cannot hold `..`";
  throw new RunbookError('not-found', `could not find the template '${names.join("' or '")}'`, { hint });
}

function extend(instance: TemplateInstance, parent: TemplateInstance, output: Output): void {
  if (instance.parent) refuse('a template can extend only one other');
  instance.parent = parent;
  instance.inheritance.push(parent);
  parent.inheritance = instance.inheritance;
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
