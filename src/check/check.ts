// `runbook check`, short of its flags and its output.
import { maskProblem } from '../engine/masking/events.ts';
import type { RunOptions } from '../engine/run.ts';
import { secretObserver } from '../kube/secrets.ts';
import type { Config } from '../playbook/config.ts';
import type { Runner } from '../runner/runner.ts';
import { type Diagnostic, Diagnostics } from './diagnostics.ts';
import { checkManifests } from './manifests/cluster.ts';
import { ProjectCheck } from './project.ts';
import { operatorRolesFor, type Target } from './targets.ts';

interface CheckOptions extends Pick<RunOptions, 'extraVars' | 'connection' | 'showSecrets' | 'signal'> {
  /** Holds manifests against the schemas of the runner's cluster. */
  readonly checksManifests?: boolean | undefined;
}

export interface CheckReport {
  readonly diagnostics: readonly Diagnostic[];
  readonly missing: readonly Missing[];
  readonly examined: {
    readonly playbooks: number;
    readonly roles: number;
    readonly tasks: number;
    /** Undefined without a server. */
    readonly manifests: number | undefined;
  };
}

/** Roles are looked for where an operator's image would have them, too. */
export const withOperatorRoles = (config: Config, targets: readonly Target[]): Config => ({
  ...config,
  rolesPath: [...new Set([...config.rolesPath, ...targets.flatMap(operatorRolesFor)])],
});

export async function check(runner: Runner, targets: readonly Target[], options: CheckOptions): Promise<CheckReport> {
  const diagnostics = new Diagnostics();
  const run = runner.newRun({
    ...options,
    // All is masked at the end, when every secret is known.
    showSecrets: true,
    onEvent: (event) => event.type === 'warning' && diagnostics.add('warning', event.problem),
  });
  const projectCheck = new ProjectCheck(run, diagnostics);
  await checkTargets(targets, projectCheck);
  run.reportFileWarnings();
  const scope = { signal: options.signal, observers: [secretObserver(run.secrets.add)] };
  const client = options.checksManifests ? (await runner.cluster.connections.client()).with(scope) : undefined;
  const manifests = client && (await checkManifests([...projectCheck.manifests.values()], client, diagnostics));
  const shown = diagnostics.all.map(({ severity, problem }) => ({
    severity,
    problem: options.showSecrets ? problem : maskProblem(problem, run.secrets, run.project.files),
  }));
  const { playbooks, roles, tasks } = projectCheck;
  return {
    diagnostics: shown,
    missing: missingIn(shown),
    examined: { playbooks: playbooks.size, roles: roles.size, tasks: tasks.size, manifests },
  };
}

/** Watches and playbooks come first, so that roles and task files are checked with the variables that they will have. */
async function checkTargets(targets: readonly Target[], projectCheck: ProjectCheck): Promise<void> {
  const pathsOf = (wanted: Target['kind']) => targets.filter(({ kind }) => kind === wanted).map(({ path }) => path);
  for (const path of pathsOf('watches')) await projectCheck.watches(path);
  for (const path of pathsOf('playbook')) await projectCheck.playbook(path);
  for (const path of pathsOf('role')) await projectCheck.role(path);
  for (const path of pathsOf('tasks')) await projectCheck.taskFile(path);
  await projectCheck.unreachedTaskFiles();
}

export interface Missing {
  /** Such as `module`, `filter`, `lookup` or `option`. */
  readonly kind: string;
  readonly name: string;
  readonly uses: number;
}

/** How every refusal by name is worded. */
const REFUSAL = /^runbook does not have the (\w+) `([^`]+)`(?: of `([^`]+)`$)?/;

/** The most used first. */
function missingIn(diagnostics: readonly Diagnostic[]): Missing[] {
  const counted = new Map<string, Missing>();
  for (const { problem } of diagnostics) {
    const [refusal, kind, name, owner] = REFUSAL.exec(problem.message) ?? [];
    if (!refusal || !kind || !name) continue;
    const uses = (counted.get(refusal)?.uses ?? 0) + 1;
    counted.set(refusal, { kind, name: owner ? `${name} of ${owner}` : name, uses });
  }
  return [...counted.values()].sort((a, b) => b.uses - a.uses);
}
