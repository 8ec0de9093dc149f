// Calls the loader from within a run, and makes what it loaded known to the play.

import { type Problem, RunbookError } from '../../data/errors.ts';
import { LIMITS } from '../../data/limits.ts';
import type { MaybePromise } from '../../data/maybe.ts';
import { attempt, chain, isPending } from '../../data/maybe.ts';
import type { SourceNode } from '../../data/node.ts';
import { literalValue } from '../../data/node.ts';
import { repr } from '../../data/python.ts';
import type { Dict, Value } from '../../data/value.ts';
import { findIncludedFile, loadTaskFile } from '../../playbook/includes.ts';
import { NOTHING_INHERITED } from '../../playbook/keywords.ts';
import type { LoadContext } from '../../playbook/load-context.ts';
import { loadRoleByOptions } from '../../playbook/roles.ts';
import { type Include, qualifiedName, type RoleLocation, type Step } from '../../playbook/tree.ts';
import { unlessAborted } from '../../system/cancellation.ts';
import type { Variables } from '../../template/api.ts';
import { layered, replacing } from '../variables/layers.ts';
import { type Place, templarAt } from '../variables/place.ts';
import { enter, type Scope } from '../variables/scope.ts';
import type { PlayState } from './state.ts';
import { walk } from './walk.ts';

/** Every fault of one load. They end the run, as a fault in the playbook itself does. */
export class LoadError extends RunbookError {
  readonly problems: readonly Problem[];

  constructor(problems: readonly [Problem, ...Problem[]]) {
    super(problems[0].code, problems[0].message, problems[0]);
    this.problems = problems;
  }
}

/** Interrupts the loader, which cannot wait, at a value that a lookup or a plugin has yet to give. */
class Waiting {
  readonly done: Promise<unknown>;

  constructor(done: Promise<unknown>) {
    this.done = done;
  }
}

/** Starts `load` again after each wait. It then gets the values that it had before, so no lookup runs twice. */
export async function loadAt<Loaded>(place: Place, load: (context: LoadContext) => Loaded): Promise<Loaded> {
  const answers: (() => Value)[] = [];
  const note = (value: Value) => answers.push(() => value);
  const noteFailure = (error: unknown) =>
    answers.push(() => {
      throw error;
    });
  for (;;) {
    let asked = 0;
    const render = (node: SourceNode, context: LoadContext): Value => {
      if (asked === answers.length) {
        const noted = attempt(() => chain(renderWhileLoading(node, context, place), note), noteFailure);
        if (isPending(noted)) throw new Waiting(noted);
      }
      return answers[asked++]?.() ?? null;
    };
    try {
      return load(loadContextAt(place, render));
    } catch (error) {
      if (!(error instanceof Waiting)) throw error;
      await error.done;
    }
  }
}

function renderWhileLoading(node: SourceNode, context: LoadContext, place: Place): MaybePromise<Value> {
  const { scope } = place;
  return templarAt({
    ...place,
    host: undefined,
    locals: layered(context.role && variablesOfRole(context.role), place.locals),
    directory: context.directory,
    scope: { ...scope, vars: layered(...context.variables, scope.vars) },
  }).render(node);
}

export function loadContextAt(place: Place, render: LoadContext['render'] = literalValue): LoadContext {
  const { run, scope, directory } = place;
  const { files, config, cwd } = run.project;
  const { collections, trail } = scope;
  return {
    files,
    config,
    cwd,
    pipCollectionPaths: () => run.project.ansible.pipCollectionPaths(),
    directory,
    importers: place.play?.definition.importers ?? [],
    role: scope.frame?.role,
    collections,
    trail,
    variables: [],
    problems: [],
    render,
  };
}

/** A role that is being loaded has no frame yet, from which these would be read. */
const variablesOfRole = (role: RoleLocation): Variables =>
  new Map(Object.entries({ role_name: role.name, role_path: role.path, ansible_role_name: qualifiedName(role) }));

export interface Included {
  /** A file's path or a role's name. */
  readonly target: string;
  readonly steps: readonly Step[];
  readonly problems: readonly Problem[];
}

/** What has been loaded before, so that it is not loaded again. */
export type LoadedSteps = Map<string, readonly Step[]>;

/** Throws if the file or role is not there. Faults inside it are returned. */
export const loadIncluded = (include: Include, name: string, values: Dict, place: Place, loaded: LoadedSteps) =>
  loadAt(place, (context) => loadTarget(include, name, values, place, loaded, context));

function loadTarget(
  include: Include,
  name: string,
  values: Dict,
  place: Place,
  loaded: LoadedSteps,
  context: LoadContext,
): Included {
  if (place.scope.trail.length >= LIMITS.includeDepth) {
    throw new RunbookError('limit', `includes are nested more than ${LIMITS.includeDepth} deep`, include);
  }
  const { problems, role, directory, importers, collections } = context;
  const target = include.of === 'tasks' ? findIncludedFile(name, include.target, context) : name;
  const key = [target, repr(values), role?.path, directory, importers, ...collections].join('\n');
  let steps = loaded.get(key) ?? [];
  if (loaded.has(key)) return { target, steps, problems };

  // A file that imports by a templated name may load differently the next time.
  let isReusable = true;
  const render: LoadContext['render'] = (...request) => {
    isReusable = false;
    return context.render(...request);
  };
  // Includes may recur, where imports may not.
  const inner = { ...context, render, trail: include.of === 'tasks' ? [...context.trail, target] : [] };
  try {
    const request = { values, inherited: NOTHING_INHERITED, isPublic: false };
    steps =
      include.of === 'tasks' ? loadTaskFile(target, inner) : [loadRoleByOptions(name, include.target, request, inner)];
  } catch (error) {
    if (!(error instanceof RunbookError) || error.code === 'not-found') throw error;
    problems.push(error);
  }
  if (isReusable && problems.length === 0) loaded.set(key, steps);
  place.run.reportFileWarnings();
  return { target, steps, problems };
}

/** What an include's tasks inherit: its surroundings, its variables and what it applies, but not its own keywords. */
export function scopeInside(include: Include, target: string, outer: Scope, item?: Variables): Scope {
  const { vars, collections } = include.inherited;
  // A role's parameters beat the variables that it gives to a role that it includes.
  const ofRole = include.of === 'role' ? outer.frame?.parameters : undefined;
  const parameters = replacing(item, ofRole, vars, outer.parameters);
  const scope = { ...enter(outer, { ...NOTHING_INHERITED, collections }), parameters, trail: [...outer.trail, target] };
  return include.apply ? enter(scope, include.apply) : scope;
}

/** Loads the plugins and handlers of every role among the steps, and makes the public ones' variables visible. */
export async function registerRoles(steps: readonly Step[], scope: Scope, play: PlayState): Promise<void> {
  for (const visit of walk(steps, scope)) {
    const { step } = visit;
    if (step.kind !== 'role') continue;
    await unlessAborted(play.run.project.catalog.plugins.load(step.role.path), play.run.signal);
    // A dependency's variables are shown through the role that depends on it, or not at all.
    if (!visit.scope.frame?.isDependency) play.publish(step);
    await play.handlers.add(step.role.handlers, visit.scope, play);
  }
}
