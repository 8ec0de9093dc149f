// The state of one run. Runs share nothing but their project.

import type { Problem } from '../data/errors.ts';
import type { Environment } from '../data/files.ts';
import type { SourceNode } from '../data/node.ts';
import type { Dict, Value } from '../data/value.ts';
import type { Inventory } from '../playbook/inventory/index.ts';
import { Stopwatch } from '../system/cancellation.ts';
import { Pacer } from '../system/pacer.ts';
import type { Binding, Variables } from '../template/api.ts';
import type { HostRecap, Listener, RunEvent } from './events.ts';
import type { HandOff } from './handoff/names.ts';
import { maskEvent } from './masking/events.ts';
import { Secrets } from './masking/secrets.ts';
import type { Services } from './module.ts';
import { Omissions } from './play/omissions.ts';
import type { Project } from './project.ts';
import type { Place } from './variables/place.ts';

export interface RunOptions {
  readonly extraVars?: Variables | undefined;
  readonly checkMode?: boolean | undefined;
  readonly diffMode?: boolean | undefined;
  readonly verbosity?: number | undefined;
  readonly tags?: readonly string[] | undefined;
  readonly skipTags?: readonly string[] | undefined;
  readonly limit?: string | undefined;
  readonly forks?: number | undefined;
  readonly parallel?: number | undefined;
  readonly connection?: string | undefined;
  readonly startAtTask?: string | undefined;
  readonly forceHandlers?: boolean | undefined;
  readonly showSecrets?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly onEvent?: Listener | undefined;
  /** Told of each thing that preflight finds will be handed to Ansible. */
  readonly onHandOff?: ((handOff: HandOff, place: Place) => void) | undefined;
  readonly prompt?: ((question: string, echo: boolean, signal: AbortSignal) => Promise<string>) | undefined;
}

/** How a run reaches the cluster. It has no default, so that no caller can leave the choice to the environment. */
export interface ClusterAccess {
  readonly services: Services;
  /** The environment of a program that a task starts, given the task's own. */
  childEnvironment(own: Environment): Promise<Environment>;
  /** What else Python's Kubernetes client needs to reach the chosen cluster, given a program's environment. */
  clusterVariables(environment: Environment): Environment;
  /** Throws if a call that is about to be handed to Ansible names a cluster that the run may not reach. */
  checkHandOff(module: string, args: Dict): void;
  /** The run may reach no other host. */
  readonly isSandboxed: boolean;
}

export class Host {
  readonly name: string;
  /** By their top-level names, such as `ansible_env`. Each is worked out when it is first read. */
  readonly facts = new Map<string, () => Value>();
  /** From `include_vars`. */
  readonly included = new Map<string, SourceNode>();
  /** From `set_fact` and `register`. */
  readonly assigned = new Map<string, Binding>();
  /** From `register` alone. */
  readonly registered = new Map<string, Dict>();
  recap: HostRecap | undefined;
  /** Also true of a host that is unreachable. */
  failed = false;
  isUnreachable = false;

  constructor(name: string) {
    this.name = name;
  }

  count(outcome: keyof HostRecap): void {
    this.recap ??= { ok: 0, changed: 0, unreachable: 0, failed: 0, skipped: 0, rescued: 0, ignored: 0 };
    this.recap[outcome] += 1;
  }
}

export class Run {
  readonly project: Project;
  readonly options: RunOptions;
  readonly env: Environment;
  readonly signal: AbortSignal;
  readonly services: Services;
  readonly childEnvironment: ClusterAccess['childEnvironment'];
  readonly clusterVariables: ClusterAccess['clusterVariables'];
  readonly checkHandOff: ClusterAccess['checkHandOff'];
  readonly isSandboxed: boolean;
  readonly secrets: Secrets;
  /** See `TemplateHost.keptAsText`. */
  readonly keptAsText = new Set<string>();
  /** The variables that a task with `no_log` has set or registered on any host, and the facts made from those. */
  readonly hiddenByNoLog = new Set<string>();
  readonly hosts = new Map<string, Host>();
  readonly omissions = new Omissions();
  readonly pacer = new Pacer();
  /** It stands still while a lookup waits for a program or a server. */
  readonly clock = new Stopwatch();
  readonly tags: readonly string[];
  readonly skipTags: readonly string[];
  readonly forks: number;
  readonly verbosity: number;
  readonly diffMode: boolean;
  inventory: Inventory;
  /** The name that `--start-at-task` gave, until a task has it. */
  startAt: string | undefined;
  /** A module asked for the run to end. */
  ended = false;
  readonly #inventoryChanges: ((inventory: Inventory) => void)[] = [];
  readonly #warned = new Set<string>();
  #bug: { readonly error: unknown } | undefined;
  #taskCount = 0;

  constructor(project: Project, access: ClusterAccess, options: RunOptions) {
    const { config } = project;
    this.project = project;
    this.options = options;
    this.env = project.env;
    this.signal = options.signal ?? new AbortController().signal;
    this.services = access.services;
    this.childEnvironment = access.childEnvironment;
    this.clusterVariables = access.clusterVariables;
    this.checkHandOff = access.checkHandOff;
    this.isSandboxed = access.isSandboxed;
    this.secrets = new Secrets(project.secrets);
    const tags = [...config.tagsRun, ...(options.tags ?? [])];
    this.tags = tags.length > 0 ? tags : ['all'];
    this.skipTags = [...config.tagsSkip, ...(options.skipTags ?? [])];
    this.forks = options.forks ?? config.forks;
    this.verbosity = options.verbosity ?? config.verbosity;
    this.diffMode = options.diffMode ?? config.diff;
    this.inventory = project.inventory.clone();
    this.startAt = options.startAtTask;
  }

  host(name: string): Host {
    const host = this.hosts.get(name) ?? new Host(name);
    this.hosts.set(name, host);
    return host;
  }

  changeInventory(change: (inventory: Inventory) => void): void {
    change(this.inventory);
    this.#inventoryChanges.push(change);
  }

  /** Reads the sources again, and keeps what tasks have added. */
  async refreshInventory(): Promise<void> {
    this.inventory = await this.project.readInventory();
    for (const change of this.#inventoryChanges) change(this.inventory);
  }

  nextTaskId(): number {
    this.#taskCount += 1;
    return this.#taskCount;
  }

  readonly emit = (event: RunEvent): void => {
    const { onEvent, showSecrets } = this.options;
    onEvent?.(maskEvent(event, showSecrets ? undefined : this.secrets, this.project.files));
  };

  /** Repeats are dropped. */
  readonly warn = (problem: Problem): void => {
    const key = `${problem.origin?.file} ${problem.origin?.offset} ${problem.message}`;
    if (this.#warned.has(key)) return;
    this.#warned.add(key);
    this.emit({ type: 'warning', problem });
  };

  reportFileWarnings(): void {
    for (const problem of this.project.warnings.splice(0)) this.warn(problem);
  }

  /** Tasks that never wait would otherwise hold up Ctrl-C, and an operator's other reconciles. */
  async yieldToEventLoop(): Promise<void> {
    await this.pacer.checkpoint(this.signal);
    this.signal.throwIfAborted();
    this.throwIfCrashed();
  }

  /** For an error in work that nothing awaits. It ends the run before the next task. */
  readonly crash = (error: unknown): void => {
    this.#bug ??= { error };
  };

  throwIfCrashed(): void {
    if (this.#bug) throw this.#bug.error;
  }
}
