// A task's arguments as written: `module_defaults`, `args` and the module's own, with bare text taken apart.
import { type Problem, RunbookError } from '../../data/errors.ts';
import { DictNode, type Entry, ListNode, type ScalarNode, type SourceNode } from '../../data/node.ts';
import type { Origin } from '../../data/origin.ts';
import { str } from '../../data/python.ts';
import { mappingNode } from '../../playbook/actions.ts';
import { parseKeyValues } from '../../playbook/key-values.ts';
import { withoutKeys } from '../../playbook/keywords.ts';
import { holdsTemplate } from '../../playbook/load-context.ts';
import { isNull, isText } from '../../playbook/shapes.ts';
import type { Task } from '../../playbook/tree.ts';
import type { Catalog } from '../catalog.ts';
import type { Module } from '../module.ts';
import type { OptionSchema } from '../schema.ts';
import type { Scope } from '../variables/scope.ts';
import { optionsOf } from './normalize.ts';
import type { ArgumentFinding } from './validate.ts';

/** Weakest first. Each is a mapping, or a template that must give one. */
export function writtenArguments(task: Task, module: Module, scope: Scope, catalog: Catalog): SourceNode[] {
  const own = task.args.flatMap((node, index) =>
    isText(node) && index === task.args.length - 1 ? fromText(node, module) : [node],
  );
  if (scope.moduleDefaults.size === 0) return own;
  const defaults = [...scope.moduleDefaults].filter(([, node]) => !isNull(node));
  const inGroup = (key: string): boolean =>
    module.groups?.some((group) => key === `group/${group}` || key === `group/${group.split('.').at(-1)}`) ?? false;
  const ofGroups = defaults.filter(([key]) => inGroup(key)).map(([, node]) => node);
  const ofModule = defaults.findLast(
    ([key]) => module.names.includes(key) || catalog.module(key, scope.collections) === module,
  );
  const nearer = [...(ofModule ? [ofModule[1]] : []), ...own];
  return [...takenFromGroups(ofGroups, nearer, module), ...nearer];
}

function takenFromGroups(ofGroups: SourceNode[], nearer: readonly SourceNode[], module: Module): SourceNode[] {
  const { joinsGroupsWith, schema } = module;
  if (joinsGroupsWith === undefined) return ofGroups;
  if (!nearer.some((layer) => entryFor(layer, joinsGroupsWith, schema.definition))) return [];
  const { names } = optionsOf(schema.definition);
  return ofGroups.map((node) => (node instanceof DictNode ? withoutKeys(node, (key) => !names.has(key)) : node));
}

/** Options that are a way of giving the bare text itself stay part of it. */
const isInlineOption = (name: string, { freeForm, schema }: Module): boolean =>
  name !== freeForm && name !== 'argv' && optionsOf(schema.definition).names.has(name);

const parsedTexts = new WeakMap<ScalarNode, { readonly module: Module; readonly nodes: SourceNode[] }>();

function fromText(text: ScalarNode & { value: string }, module: Module): SourceNode[] {
  const known = parsedTexts.get(text);
  if (known?.module === module) return known.nodes;
  const { freeForm } = module;
  // Where the bare text is a file's name, as for `include_vars`, `file=` is an option like any other.
  const isCommand = freeForm === 'cmd';
  const { options, rest } = parseKeyValues(text, (name) => !isCommand || isInlineOption(name, module));
  if (rest && !freeForm && !holdsTemplate(rest)) {
    throw new RunbookError('argument', 'this module takes named options, and no bare text', {
      origin: rest.origin,
      hint: 'write the options as a mapping, or as name=value with quotes around a value that holds blanks',
    });
  }
  const bare = rest && freeForm ? mappingNode(freeForm, rest) : rest;
  const nodes = bare ? [bare, options] : [options];
  parsedTexts.set(text, { module, nodes });
  return nodes;
}

function entryFor(node: SourceNode, name: string, schema: OptionSchema): Entry | undefined {
  if (!(node instanceof DictNode)) return undefined;
  const { names } = optionsOf(schema);
  return [...node.entries.values()].findLast(({ key }) => (names.get(str(key.value)) ?? key.value) === name);
}

export interface OptionProblem extends Problem {
  /** The innermost option on the finding's path. */
  readonly option: string | undefined;
}

/** Follows a finding's path as far as the arguments were written out. */
export function locate(
  finding: ArgumentFinding,
  written: readonly SourceNode[],
  root: OptionSchema,
  fallback: Origin,
): OptionProblem {
  const { code, message, hint, path, offset, atKey } = finding;
  let node = written.findLast((layer) => entryFor(layer, String(path[0]), root));
  let origin = fallback;
  let schema = root;
  for (const [index, step] of path.entries()) {
    const entry = node && entryFor(node, String(step), schema);
    const next = node instanceof ListNode && typeof step === 'number' ? node.items[step] : entry?.value;
    if (!next) break;
    origin = atKey && entry && index === path.length - 1 ? entry.key.origin : next.origin;
    node = next;
    schema = (typeof step === 'number' ? schema.items : schema.properties?.[step]) ?? {};
  }
  if (offset !== undefined && isText(node) && !holdsTemplate(node)) origin = node.origin.within(node.value, offset);
  return { code, message, hint, origin, option: path.findLast((step) => typeof step === 'string') };
}
