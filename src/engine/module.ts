// The contracts of modules and lookups. Each is a plain value: arguments and a context go in, a result comes out.

import { messageWithHint, type Problem, RunbookError } from '../data/errors.ts';
import type { Environment, FileSystem } from '../data/files.ts';
import type { MaybePromise } from '../data/maybe.ts';
import type { SourceNode } from '../data/node.ts';
import type { Loose, LooseObject } from '../data/plain.ts';
import type { Dict, List, Value } from '../data/value.ts';
import type { Config } from '../playbook/config.ts';
import type { Keywords, Reads, Templar } from '../template/api.ts';
import type { Change } from './events.ts';
import type { JournalEntry } from './play/journal.ts';
import type { CompiledSchema } from './schema.ts';
import type { Gaps } from './task/gaps.ts';

export interface Module<Args = unknown> {
  /** Fully qualified names, the current one first. The last part of each works alone too. */
  readonly names: readonly [string, ...string[]];
  readonly schema: CompiledSchema<Args>;
  /** The option that takes bare text, as `cmd` does in `command: echo hello`. */
  readonly freeForm?: string;
  /** The `module_defaults` groups that it is in, such as `kubernetes.core.k8s`. */
  readonly groups?: readonly string[];
  /** It is in its groups only where this option is written, and takes from them only the options that it has. */
  readonly joinsGroupsWith?: string;
  /** True if `run` obeys `context.checkMode`. Otherwise the task is skipped in check mode. */
  readonly supportsCheckMode?: boolean;
  /** True if it runs for the first host alone, and the others share the result. */
  readonly runsOnce?: boolean;
  /** True if it acts on the machine that runs the play whatever the host is, and so needs no connection. */
  readonly runsOnController?: boolean;
  /** True if `run` obeys `context.loopItem` and `context.parallel`. */
  readonly overlaps?: boolean;
  /** True if `run` enters its writes in `context.journal`. Of any other module, the journal only names a task that changed. */
  readonly journalsWrites?: boolean;
  /** True if `run` reads `context.rescued`, and so belongs in a `rescue`. */
  readonly undoes?: boolean;
  /**
   * What a schema cannot say. At the task it gets all arguments. In preflight it gets the literal ones, and the
   * names of those that are templates; within a dict, a member that is a template is `OMIT`.
   */
  check?(args: Partial<Args>, templated: ReadonlySet<string>): readonly ArgumentProblem[];
  /** To fail, throw a `RunbookError`, or return `failed: true` with a `msg`. Any other error is a bug, and ends the run. */
  run(args: Args, context: ModuleContext): MaybePromise<ModuleResult>;
  /** For a module that does part of its work here even when Ansible does the rest. `run` calls a module of Ansible's. */
  handOver?(args: NoInfer<Args>, given: Dict, context: ModuleContext, run: AnsibleRunner): Promise<ModuleResult>;
  /** What `no_log` may show of an error that `run` threw, unless `run` has called `context.summarize`. */
  summarize?(error: RunbookError, args: NoInfer<Args>): string | undefined;
}

export type AnsibleRunner = (module: string, args: Dict) => Promise<ModuleResult>;

/** A failure with keys of its own, such as `rc`, which are registered beside `msg`. */
export class ModuleFailure extends RunbookError {
  override readonly name = 'ModuleFailure';
  readonly fields: LooseObject;

  constructor(message: string, fields: LooseObject = {}, cause?: unknown, hint?: string) {
    super('failed', message, { cause, hint });
    this.fields = fields;
  }

  get result(): ModuleResult {
    return { ...this.fields, msg: messageWithHint(this) };
  }
}

/**
 * A fault in what the playbook brings to a task, such as a missing `src` or a template that does not render. Ansible
 * meets these before the module runs, so there is no result for `failed_when` or `until` to judge.
 */
export class ActionError extends RunbookError {}

export interface ArgumentProblem extends Omit<Problem, 'origin'> {
  /** The option and the way into it, such as `['label_selectors', 0]`. */
  readonly path: readonly (string | number)[];
  /** The place within that option's text. */
  readonly offset?: number;
}

/** What `register` gets. Plain objects become dicts, and `undefined` properties are left out. */
export interface ModuleResult extends LooseObject {
  readonly changed?: boolean;
  readonly failed?: boolean;
  readonly skipped?: boolean;
  readonly msg?: Loose;
  /** `before` and `after`, as text or as mappings, with optional `before_header` and `after_header`; or a list. */
  readonly diff?: Loose;
}

/** What modules and lookups can both reach. */
export interface TaskContext {
  readonly signal: AbortSignal;
  /** The task's variables, and templates over them. */
  readonly templar: Templar;
  /** Relative paths start here: the playbook's folder. */
  readonly directory: string;
  /** The run's environment. For a module, the task's `environment` is on top. */
  readonly environment: Environment;
  /** What a child process gets. The sandbox and the operator put their own kubeconfig in it. */
  childEnvironment(): Promise<Environment>;
  /** The task's roles, its file's folder and the playbook's folder, nearest first. */
  readonly searchPath: readonly string[];
  /** Looks in `subfolder` (`files`, `templates`, `vars`) of each search folder, then in the folder itself. */
  findFile(subfolder: string, name: string): string | undefined;
  /** Where the project's own files are looked for and read. */
  readonly fileSystem: FileSystem;
  /** A file's content, decrypted if it is a vault. */
  readFile(path: string): Buffer;
  /** The settings of ansible.cfg and the environment. */
  readonly config: Config;
  /** The `ansible_managed` setting, for template files. */
  readonly managedNotice: string;
  /** The module of the task whose `with_` loop is being worked out. */
  readonly loopAction: string | undefined;
  service<Service>(key: ServiceKey<Service>): Service;
  /** Tells the run of a value that must not be shown. `key` is its name in a Secret. */
  addSecret(secret: string, key?: string): void;
  warn(message: string): void;
}

export interface ModuleContext extends TaskContext {
  readonly host: string;
  readonly checkMode: boolean;
  /** The run was started with `--check`. */
  readonly isCheckRun: boolean;
  /** The task's own keyword put it in check mode, so no run would make its changes. */
  readonly isRehearsal: boolean;
  readonly diffMode: boolean;
  readonly isNoLog: boolean;
  readonly verbosity: number;
  /** What the earlier items of the task's loop have requested. It happens when the loop has ended. */
  readonly earlierEffects?: readonly Effect[];
  /** For a module that `overlaps`: how many of its writes may be under way at once. */
  readonly parallel?: number | undefined;
  /** For a module that `overlaps`, in a loop whose items may overlap. */
  readonly loopItem?: LoopItem | undefined;
  /** Keeps a record for the `rescue` of each block around the task. Undefined if none of them can read it. */
  readonly journal: ((record: object) => void) | undefined;
  /** Other hosts run the same tasks beside this one. */
  readonly hasPeers: boolean;
  /** For a module that `undoes`, in a `rescue`: what all hosts did in its block, in order. */
  readonly rescued: readonly JournalEntry[] | undefined;
  /** Where the run so far has done less than its playbooks say. */
  gaps(): Gaps;
  /** Tells the output of a change. It is reported even if the task then fails. */
  noteChange(change: Change): void;
  /** Says what the task is doing or waiting for just now. */
  progress(message: string): void;
  /** Says what failed and how, with no value that could be secret. `no_log` shows this in place of the message. */
  summarize(failure: string): void;
  /** Asks the person at the terminal. Undefined if there is none. */
  prompt(question: string, options: { readonly echo: boolean }): Promise<string | undefined>;
  /** Asks the engine for something that happens if the task succeeds. */
  request(effect: Effect): void;
}

/** The module may have been called before the earlier items have ended. It sees to the order of what it does. */
export interface LoopItem {
  /** How many items the loop has. */
  readonly total: number;
  /** What the items of this loop share. */
  readonly services: Services;
  /** Resolves when all earlier items have ended. Undefined if they have. */
  readonly earlier: Promise<void> | undefined;
  /** Lets the next item start. The module must render nothing after this. */
  startNext(): void;
}

export type Effect =
  | { readonly type: 'set-facts'; readonly variables: Dict }
  | { readonly type: 'gather-facts'; readonly facts: ReadonlyMap<string, () => Value> }
  | { readonly type: 'include-vars'; readonly variables: ReadonlyMap<string, SourceNode> }
  | { readonly type: 'add-host'; readonly name: string; readonly groups: readonly string[]; readonly variables: Dict }
  /** Puts the task's host in a group. */
  | { readonly type: 'join-group'; readonly group: string; readonly parents: readonly string[] }
  /** Output shows the result even without `-v`. */
  | { readonly type: 'show-result' }
  /** If the task fails, output shows these values, which a condition has read. */
  | { readonly type: 'show-reads'; readonly reads: Reads }
  /** The host could not be reached. Unlike the others, this counts although the task has not succeeded. */
  | { readonly type: 'unreachable' }
  /** Ends the whole run here, without an error. */
  | { readonly type: 'end-run' };

export interface Lookup {
  /** Fully qualified names, the current one first. The last part of each works alone too. */
  readonly names: readonly [string, ...string[]];
  /** In a `with_` loop, a term that names an undefined variable is left out, where it would fail the task. */
  readonly skipsUndefined?: boolean;
  /** True of a call that runbook cannot answer whole, and that therefore goes to Ansible if that is installed. */
  needsAnsible?(terms: List, options: Keywords): boolean;
  run(terms: List, options: Keywords, context: TaskContext): MaybePromise<readonly Loose[]>;
}

/** Gives `run` and `check` the argument type of the schema. */
export const defineModule = <Args>(module: Module<Args>): Module<Args> => module;

/** Names something that modules share during a run, such as connections, without the engine knowing what it is. */
export interface ServiceKey<Service> {
  /** Makes the run's own on first use, unless the caller provided one. Without it, the caller must. */
  create?(): Service;
}

export class Services {
  readonly #instances = new Map<ServiceKey<unknown>, unknown>();

  provide<Service>(key: ServiceKey<Service>, service: Service): this {
    this.#instances.set(key, service);
    return this;
  }

  get<Service>(key: ServiceKey<Service>): Service {
    if (!this.#instances.has(key)) {
      if (!key.create) throw new Error('the run was opened without a service that it needs');
      this.#instances.set(key, key.create());
    }
    return this.#instances.get(key) as Service;
  }
}
