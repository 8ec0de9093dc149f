// The variables that tasks set while a playbook runs.

import { RunbookError } from '../data/errors.ts';
import type { SourceNode } from '../data/node.ts';
import { str } from '../data/python.ts';
import { endsEarly } from '../engine/play/walk.ts';
import type { CheckedStep } from '../engine/preflight/preflight.ts';
import { hasTemplates } from '../engine/preflight/templates.ts';
import { TOP } from '../engine/variables/scope.ts';
import { roleOptionsOf } from '../playbook/includes.ts';
import { holdsTemplate } from '../playbook/load-context.ts';
import { given } from '../playbook/shapes.ts';
import type { VariableNodes } from '../playbook/tree.ts';
import type { Variables } from '../template/api.ts';
import { DeferredError } from '../template/markers.ts';
import type { Diagnostics } from './diagnostics.ts';
import { literalText, locateFile, type Options, writtenEntries } from './options.ts';

/** The value is undefined where only the run knows it. */
export type Assignment = readonly [name: string, value: SourceNode | undefined];

/** Why a template cannot be rendered yet. Neither `default` nor `is defined` takes it for an undefined variable. */
export class NotKnown extends RunbookError {
  constructor(subject: string) {
    super('template', `only the run knows ${subject}`);
  }
}

/** What `include_vars` reads from a file that is named literally. */
export function includedBy(checked: CheckedStep, options: Options, found: Diagnostics): VariableNodes | undefined {
  const node = checked.module?.names[0] === 'ansible.builtin.include_vars' ? options.get('file') : undefined;
  const name = literalText(node)?.replace(/\n+$/, '');
  if (!node || !name) return undefined;
  const path = locateFile({ subfolder: 'vars', name, origin: node.origin }, checked, found);
  const { files } = checked.place.run.project;
  return path === undefined ? undefined : found.attempt(() => files.readVariables(path), node.origin);
}

export function assignmentsOf(checked: CheckedStep, options: Options, included?: VariableNodes): Assignment[] {
  const { step, module, place } = checked;
  const { loop, register } = step;
  const control = (keyword: string) => literalText(given(loop?.control, keyword));
  const holder = module?.names[0] === 'ansible.builtin.include_vars' ? literalText(options.get('name')) : undefined;
  const unknown = [register, holder, loop && (control('loop_var') ?? 'item'), control('index_var')];
  const facts = module?.names[0] === 'ansible.builtin.set_fact' ? writtenEntries(checked) : [];
  // A later task, where the value is rendered here, does not have this task's own variables.
  const hasOwnVariables = place.scope.vars !== TOP.vars || place.scope.parameters !== TOP.parameters;
  const factOf = (value: SourceNode) => (hasOwnVariables && hasTemplates(value) ? undefined : value);
  const written = [
    ...facts.map(({ key, value }) => [str(key.value), factOf(value)] as const),
    ...((!holder && included) || []),
  ];
  const isSure = !loop && place.scope.when.length === 0;
  return [
    ...unknown.flatMap((name) => (name ? [[name, undefined] as const] : [])),
    ...written.map(([name, value]) => [name, isSure ? value : undefined] as const),
  ];
}

/** Whether the step may set variables whose names are not known, or keep later tasks from running with the known values. */
export function hidesAssignments(checked: CheckedStep, options: Options, included?: VariableNodes): boolean {
  const { step, module } = checked;
  if (step.kind === 'meta') return endsEarly(step);
  if (step.kind === 'include') return [step.target, roleOptionsOf(step)].some(hasTemplates);
  if (module?.names[0] === 'ansible.builtin.include_vars') return !included && !literalText(options.get('name'));
  if (module?.names[0] !== 'ansible.builtin.set_fact') return false;
  const entries = writtenEntries(checked);
  return entries.length === 0 || entries.some(({ key }) => holdsTemplate(key));
}

/** Of one playbook. */
export class Assignments {
  /** An earlier step `hidesAssignments`. */
  isPartial = false;
  readonly #byName = new Map<string, { readonly value: SourceNode | undefined; readonly position: number }>();

  add([name, value]: Assignment): void {
    const earlier = this.#byName.get(name);
    if (!earlier) this.#byName.set(name, { value, position: this.#byName.size });
    else if (earlier.value !== value) this.#byName.set(name, { ...earlier, value: undefined });
  }

  /** For the task at hand. A variable is known if just one task sets it, always, and that task comes earlier. */
  soFar(): Variables {
    const position = this.#byName.size;
    const get = (name: string) => {
      const assigned = this.#byName.get(name);
      if (!assigned) return undefined;
      return (assigned.position < position && assigned.value) || new DeferredError(new NotKnown(`\`${name}\``));
    };
    return { get, keys: () => this.#byName.keys() };
  }
}
