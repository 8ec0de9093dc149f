// All that a task inherits from the play, roles, blocks and includes around it.
import type { SourceNode } from '../../data/node.ts';
import {
  exportsOf,
  type Inherited,
  type Role,
  type RoleCall,
  type Setting,
  type VariableNodes,
} from '../../playbook/tree.ts';
import type { Variables } from '../../template/api.ts';
import type { Journal } from '../play/journal.ts';
import type { Host } from '../run.ts';
import { layered, NO_VARIABLES, replacing } from './layers.ts';

/** One call of a role, under way. */
interface RoleFrame {
  readonly role: Role;
  readonly parameters: VariableNodes;
  readonly parent: RoleFrame | undefined;
  /** The parent has it among its `dependencies`, and did not include it. */
  readonly isDependency: boolean;
  /** Hosts that met `meta: end_role`. */
  readonly ended: Set<Host>;
  /** Hosts on which a task was not skipped. */
  readonly ran: Set<Host>;
}

export interface Scope extends Omit<Inherited, 'vars'> {
  /** Of blocks, imports and tasks. */
  readonly vars: Variables;
  readonly roleVars: Variables;
  readonly roleDefaults: Variables;
  /** Of roles and includes: stronger than facts. */
  readonly parameters: Variables;
  /** The scope around the nearest one that has settings of its own. */
  readonly overridden: Scope | undefined;
  readonly frame: RoleFrame | undefined;
  /** The files that were included on the way here. */
  readonly trail: readonly string[];
  /** A `rescue` will catch a failure here. */
  readonly rescued: boolean;
  /** Of the nearest block around that keeps one. */
  readonly journal: Journal | undefined;
  /** In a `rescue`, the journal of its block. */
  readonly rescuedJournal: Journal | undefined;
  /** One host runs this for the whole batch. */
  readonly runsOnce: boolean;
  /** Hosts that have failed run this too, as they do `always`. */
  readonly cleaningUp: boolean;
  readonly handler: boolean;
}

export const TOP: Scope = {
  when: [],
  tags: [],
  environment: [],
  moduleDefaults: new Map(),
  collections: [],
  settings: new Map(),
  vars: NO_VARIABLES,
  roleVars: NO_VARIABLES,
  roleDefaults: NO_VARIABLES,
  parameters: NO_VARIABLES,
  overridden: undefined,
  frame: undefined,
  trail: [],
  rescued: false,
  journal: undefined,
  rescuedJournal: undefined,
  runsOnce: false,
  cleaningUp: false,
  handler: false,
};

const join = <Item>(first: readonly Item[], second: readonly Item[]): readonly Item[] =>
  second.length === 0 ? first : [...first, ...second];

const overlay = <Name extends string | Setting>(
  outer: ReadonlyMap<Name, SourceNode>,
  inner: ReadonlyMap<Name, SourceNode>,
): ReadonlyMap<Name, SourceNode> => (inner.size === 0 ? outer : new Map([...outer, ...inner]));

export function enter(scope: Scope, inherited: Inherited): Scope {
  return {
    ...scope,
    when: join(scope.when, inherited.when),
    tags: join(scope.tags, inherited.tags),
    environment: join(scope.environment, inherited.environment),
    moduleDefaults: overlay(scope.moduleDefaults, inherited.moduleDefaults),
    collections: join(inherited.collections, scope.collections),
    settings: overlay(scope.settings, inherited.settings),
    overridden: inherited.settings.size === 0 ? scope.overridden : scope,
    vars: inherited.vars.size === 0 ? scope.vars : replacing(inherited.vars, scope.vars),
  };
}

export function enterRole(outer: Scope, { role, inherited, parameters, isIncluded }: RoleCall): Scope {
  const scope = enter(outer, { ...inherited, vars: new Map() });
  const isDependency = !isIncluded && outer.frame !== undefined;
  const [, ...dependencyDefaults] = exportsOf(role, 'defaults');
  return {
    ...scope,
    collections: join(role.collections, scope.collections),
    roleVars: layered(inherited.vars, ...exportsOf(role, 'vars'), outer.roleVars),
    roleDefaults: layered(role.defaults, outer.roleDefaults, ...dependencyDefaults),
    parameters: parameters.size === 0 ? outer.parameters : layered(parameters, outer.parameters),
    frame: { role, parameters, parent: outer.frame, isDependency, ended: new Set(), ran: new Set() },
  };
}

/** The roles that a scope is in, innermost first. */
export function framesOf({ frame }: Scope): RoleFrame[] {
  const frames: RoleFrame[] = [];
  for (let at = frame; at; at = at.parent) frames.push(at);
  return frames;
}
