import { type Problem, RunbookError } from '../data/errors.ts';
import { type JsonObject, type LooseObject, toJson, toValue } from '../data/plain.ts';
import { str } from '../data/python.ts';
import type { HostRecap, RunEvent } from '../engine/events.ts';
import { checkAndExecute, EXIT_CODES, playbookAt, type RunStatus, recapOf } from '../engine/execute.ts';
import type { ModuleDefinition } from '../engine/plugins/javascript.ts';
import type { Run } from '../engine/run.ts';
import { loadConfig } from '../playbook/config.ts';
import type { EventProblem, PlayEvent } from '../report/event-types.ts';
import { eventToJson, problemToJson } from '../report/json.ts';
import { logOf } from '../report/log.ts';
import { type Runner, type RunnerOptions, withRunner } from '../runner/runner.ts';

export interface PlayOptions {
  /** Relative paths and ansible.cfg are looked for here. The default is the process's. */
  readonly cwd?: string;
  /** The run's environment, in place of the process's. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** They outrank all other variables. They are data: braces in them are never rendered. */
  readonly extraVars?: LooseObject;
  readonly inventory?: readonly string[];
  readonly limit?: string;
  readonly tags?: readonly string[];
  readonly skipTags?: readonly string[];
  readonly check?: boolean;
  readonly diff?: boolean;
  /** An unknown field in a manifest fails its task. */
  readonly strict?: boolean;
  readonly forks?: number;
  /** How many writes of one Kubernetes task may be under way at once. */
  readonly parallel?: number;
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly vaultPassword?: string;
  /** Modules of the caller's own. They win over built-in ones of the same name. */
  readonly modules?: readonly ModuleDefinition[];
  /** False hands nothing to the installed Ansible. */
  readonly ansible?: boolean;
  /** Cancels the run, which then resolves with the status `cancelled`. */
  readonly signal?: AbortSignal;
  /** Gets each event as `--output json` prints it, with secrets masked. */
  readonly onEvent?: (event: PlayEvent) => void;
}

export interface PlayResult {
  readonly status: RunStatus;
  /** What `runbook play` would exit with. */
  readonly exitCode: number;
  /** By host. */
  readonly recap: Readonly<Record<string, Readonly<HostRecap>>>;
  /** By host and name. These are the true values, with no secret masked. */
  readonly registered: Readonly<Record<string, Readonly<Record<string, JsonObject>>>>;
  /** Why the status is not `ok`: the faults in the playbook, or the failures of tasks. */
  readonly errors: readonly EventProblem[];
}

function problemIn(event: RunEvent): Problem | undefined {
  if (event.type === 'error') return event.problem;
  return event.type === 'result' && !event.ignored ? event.problem : undefined;
}

/** Runs playbooks as `runbook play` does, without printing. It rejects if the run cannot be set up, or on a bug. */
export async function play(playbooks: string | readonly string[], options: PlayOptions = {}): Promise<PlayResult> {
  const { cwd = process.cwd(), env = process.env, kubeconfig, context, vaultPassword, strict } = options;
  const paths = [playbooks].flat();
  if (paths.length === 0) throw new RunbookError('usage', '`play` needs a playbook');
  const config = loadConfig({ cwd, env });
  const runnerOptions: RunnerOptions = {
    cwd,
    env,
    config,
    log: logOf(config, cwd, env),
    cluster: { kubeconfig, context, scope: { strict } },
    modules: options.modules,
    ansible: { isForbidden: options.ansible === false },
    inventorySources: options.inventory,
    vaultSecrets: vaultPassword === undefined ? undefined : [{ password: vaultPassword }],
  };
  return withRunner(runnerOptions, (runner) => playWith(runner, paths, options));
}

async function playWith(runner: Runner, paths: readonly string[], options: PlayOptions): Promise<PlayResult> {
  const errors: EventProblem[] = [];
  const run = runner.newRun({
    extraVars: new Map(Array.from(toValue(options.extraVars ?? {}), ([name, value]) => [str(name), value])),
    limit: options.limit,
    tags: options.tags,
    skipTags: options.skipTags,
    checkMode: options.check,
    diffMode: options.diff,
    forks: options.forks,
    parallel: options.parallel === undefined ? undefined : checkedParallel(options.parallel),
    signal: options.signal,
    onEvent(event) {
      const problem = problemIn(event);
      if (problem) errors.push(problemToJson(problem));
      options.onEvent?.(eventToJson(event));
    },
  });
  const status = await checkAndExecute(run, paths.map(playbookAt));
  return {
    status,
    exitCode: EXIT_CODES[status],
    recap: Object.fromEntries(recapOf(run)),
    registered: registeredOf(run),
    errors: status === 'ok' ? [] : errors,
  };
}

function registeredOf({ hosts }: Run): PlayResult['registered'] {
  const byHost = Array.from(hosts, ([name, { registered }]) => {
    return [name, Object.fromEntries(Array.from(registered, ([variable, result]) => [variable, toJson(result)]))];
  });
  return Object.fromEntries(byHost);
}

function checkedParallel(parallel: number): number {
  if (Number.isInteger(parallel) && parallel > 0) return parallel;
  throw new RunbookError('usage', `\`parallel\` must be a whole number above 0, not ${parallel}`);
}
