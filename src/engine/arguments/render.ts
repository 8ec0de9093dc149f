// A task's arguments at run time: rendered, merged, converted and checked.

import { RunbookError } from '../../data/errors.ts';
import { DictNode, nodeOf, type SourceNode } from '../../data/node.ts';
import { str, typeName } from '../../data/python.ts';
import type { Dict } from '../../data/value.ts';
import { isDict, type Key, type Value } from '../../data/value.ts';
import { holdsTemplate } from '../../playbook/load-context.ts';
import type { Task } from '../../playbook/tree.ts';
import { plainOf, type Templar, Trusted } from '../../template/api.ts';
import { OMIT } from '../../template/markers.ts';
import type { Module } from '../module.ts';
import type { Place } from '../variables/place.ts';
import { optionsOf } from './normalize.ts';
import { validateArguments } from './validate.ts';
import { locate, type OptionProblem, writtenArguments } from './written.ts';

export interface Arguments {
  readonly args: unknown;
  /** As they were rendered: with no conversion and no default. */
  readonly given: Dict;
  readonly problems: readonly OptionProblem[];
  /** The options that were made from authors' text alone. */
  readonly trusted: ReadonlySet<Key>;
}

export function isUnrendered(key: Key, { schema: { definition } }: Module): boolean {
  const name = optionsOf(definition).names.get(str(key));
  return name !== undefined && definition.properties?.[name]?.['x-unrendered'] === true;
}

const NO_NAMES: ReadonlySet<string> = new Set();

export async function renderArguments(task: Task, module: Module, place: Place, templar: Templar): Promise<Arguments> {
  const { run, scope } = place;
  const written = writtenArguments(task, module, scope, run.project.catalog);
  const given = new Map<Key, Value>();
  const unrendered = new Map<string, SourceNode>();
  const trusted = new Set<Key>();
  const take = (key: Key, rendered: Trusted | Value): void => {
    if (plainOf(rendered) === OMIT) {
      // It also hides what `module_defaults` or `args` gave.
      given.delete(key);
      return;
    }
    given.set(key, plainOf(rendered));
    if (rendered instanceof Trusted) trusted.add(key);
    else trusted.delete(key);
  };
  for (const layer of written) {
    const mapping = layer instanceof DictNode ? layer : await packedArguments(layer, templar);
    for (const { key, value } of mapping.entries.values()) {
      const name = holdsTemplate(key) ? str(await templar.render(key)) : str(key.value);
      if (isUnrendered(name, module)) unrendered.set(name, value);
      take(name, unrendered.has(name) ? true : await templar.renderTracked(value));
    }
  }

  const owner = str(task.action.value);
  const state = { env: run.env, templated: [], addSecret: run.secrets.add };
  const { args, findings } = validateArguments(owner, given, module.schema, state);
  for (const [name, node] of unrendered) args[optionsOf(module.schema.definition).names.get(name) ?? name] = node;
  const all = findings.length > 0 ? findings : (module.check?.(args, NO_NAMES) ?? []);
  const problems = all.map((finding) => locate(finding, written, module.schema.definition, task.action.origin));
  return { args, given, problems, trusted };
}

/** Arguments that one template gives. They have been rendered, so they are marked never to be rendered again. */
async function packedArguments(node: SourceNode, templar: Templar): Promise<DictNode> {
  const value = await templar.render(node);
  const mapping = value === null || value === OMIT ? new Map() : value;
  const packed = isDict(mapping) ? nodeOf(mapping, node.origin, 'unsafe') : undefined;
  if (packed instanceof DictNode) return packed;
  throw new RunbookError('argument', `the arguments must be a mapping, but this gives a ${typeName(value)}`, node);
}
