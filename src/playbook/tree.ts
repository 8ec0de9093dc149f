// A playbook once it is loaded: plain, read-only data, shared by every run of it.
import type { DictNode, ScalarNode, SourceNode } from '../data/node.ts';
import type { Origin } from '../data/origin.ts';

export type VariableNodes = ReadonlyMap<string, SourceNode>;

/** Keywords for which the nearest one wins. */
export const SETTINGS = [
  'any_errors_fatal',
  'become',
  'become_exe',
  'become_flags',
  'become_method',
  'become_user',
  'check_mode',
  'connection',
  'delegate_facts',
  'delegate_to',
  'diff',
  'ignore_errors',
  'ignore_unreachable',
  'no_log',
  'notify',
  'port',
  'remote_user',
  'run_once',
  'throttle',
  'timeout',
] as const;
export type Setting = (typeof SETTINGS)[number];

/** What a play, role, block or import hands down to the tasks in it. */
export interface Inherited {
  readonly when: readonly SourceNode[];
  readonly tags: readonly string[];
  readonly vars: VariableNodes;
  readonly environment: readonly SourceNode[];
  readonly moduleDefaults: ReadonlyMap<string, SourceNode>;
  readonly collections: readonly string[];
  readonly settings: ReadonlyMap<Setting, SourceNode>;
}

export interface Playbook {
  readonly path: string;
  readonly plays: readonly Play[];
}

export interface Play {
  readonly origin: Origin;
  /** The folder of the file that holds the play. */
  readonly directory: string;
  /** The folders of the playbooks that import that file. */
  readonly importers: readonly string[];
  readonly name: SourceNode | undefined;
  readonly hosts: SourceNode;
  readonly inherited: Inherited;
  readonly vars: VariableNodes;
  /** Each entry lists alternatives, of which the first that exists is read. */
  readonly varsFiles: readonly (readonly SourceNode[])[];
  readonly prompts: readonly DictNode[];
  readonly gatherFacts: SourceNode | undefined;
  readonly factsTask: Task;
  readonly serial: SourceNode | undefined;
  readonly order: SourceNode | undefined;
  readonly maxFailPercentage: SourceNode | undefined;
  readonly forceHandlers: SourceNode | undefined;
  /** `pre_tasks`; `roles` with `tasks`; `post_tasks`. Handlers run after each. */
  readonly sections: readonly (readonly Step[])[];
  readonly handlers: readonly Step[];
}

export type Step = Task | Include | Meta | Block | RoleCall;

/** What every step with a header of its own has. */
export interface Leaf {
  readonly origin: Origin;
  readonly name: SourceNode | undefined;
  /** The module or directive, as written. */
  readonly action: ScalarNode;
  readonly inherited: Inherited;
  readonly listen: readonly string[];
  readonly register: string | undefined;
  readonly loop: Loop | undefined;
}

export interface Loop {
  readonly source: SourceNode;
  /** The `items` of `with_items`. */
  readonly lookup: ScalarNode | undefined;
  readonly control: DictNode | undefined;
}

export interface Task extends Leaf {
  readonly kind: 'task';
  /** Mappings, or text, weakest first. How text is read depends on the module. */
  readonly args: readonly SourceNode[];
  readonly changedWhen: readonly SourceNode[];
  readonly failedWhen: readonly SourceNode[];
  readonly until: readonly SourceNode[];
  readonly retries: SourceNode | undefined;
  readonly delay: SourceNode | undefined;
  readonly async: SourceNode | undefined;
  readonly poll: SourceNode | undefined;
}

export interface Include extends Leaf {
  readonly kind: 'include';
  readonly of: 'tasks' | 'role';
  /** The file, or the role's name. */
  readonly target: SourceNode;
  readonly options: DictNode;
  readonly apply: Inherited | undefined;
}

export const META_DIRECTIVES = [
  'clear_facts',
  'clear_host_errors',
  'end_batch',
  'end_host',
  'end_play',
  'end_role',
  'flush_handlers',
  'noop',
  'refresh_inventory',
  'reset_connection',
] as const;

export interface Meta extends Leaf {
  readonly kind: 'meta';
  readonly directive: (typeof META_DIRECTIVES)[number];
}

/** A `block`, or the tasks of an `import_tasks`. */
export interface Block {
  readonly kind: 'block';
  readonly inherited: Inherited;
  readonly steps: readonly Step[];
  readonly rescue: readonly Step[];
  readonly always: readonly Step[];
}

/** An entry of `roles` or `dependencies`, an `import_role`, or what an `include_role` comes to. */
export interface RoleCall {
  readonly kind: 'role';
  readonly role: Role;
  readonly inherited: Inherited;
  readonly parameters: VariableNodes;
  /** False for an entry of `roles` or `dependencies`. */
  readonly isIncluded: boolean;
  /** Calls with the same identity run once a host and play, unless duplicates are allowed. */
  readonly identity: string;
  readonly allowsDuplicates: boolean;
  /** Whether the rest of the play sees the role's variables. */
  readonly isPublic: boolean;
  /** Checks the arguments against the role's specification. */
  readonly validation: Task | undefined;
}

export interface RoleLocation {
  /** As written, less any collection. */
  readonly name: string;
  readonly collection: { readonly name: string; readonly path: string } | undefined;
  readonly path: string;
}

export interface Role extends RoleLocation {
  readonly defaults: VariableNodes;
  readonly vars: VariableNodes;
  readonly collections: readonly string[];
  readonly dependencies: readonly RoleCall[];
  readonly steps: readonly Step[];
  readonly handlers: readonly Step[];
}

export const qualifiedName = ({ name, collection }: RoleLocation): string =>
  collection ? `${collection.name}.${name}` : name;

/** A role's variables of one kind, then those of the roles that it depends on. */
export function exportsOf(role: Role, kind: 'vars' | 'defaults'): VariableNodes[] {
  return [role[kind], ...role.dependencies.toReversed().flatMap((call) => exportsOf(call.role, kind))];
}
