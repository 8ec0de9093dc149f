// `runbook check`, short of its flags and its output.

import { maskProblem } from '../engine/masking/events.ts';
import type { RunOptions } from '../engine/run.ts';
import { secretObserver } from '../kube/secrets.ts';
import type { Config } from '../playbook/config.ts';
import type { Runner } from '../runner/runner.ts';
import { type Diagnostic, Diagnostics } from './diagnostics.ts';
import { Examination } from './examination.ts';
import { checkManifests } from './manifests/cluster.ts';
import { type Missing, missingIn } from './missing.ts';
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
  const examination = new Examination(run, diagnostics);
  await examineAll(targets, examination);
  run.reportFileWarnings();
  const scope = { signal: options.signal, observers: [secretObserver(run.secrets.add)] };
  const client = options.checksManifests ? (await runner.cluster.connections.client()).with(scope) : undefined;
  const manifests = client && (await checkManifests([...examination.manifests.values()], client, diagnostics));
  const shown = diagnostics.all.map(({ severity, problem }) => ({
    severity,
    problem: options.showSecrets ? problem : maskProblem(problem, run.secrets, run.project.files),
  }));
  const { playbooks, roles, tasks } = examination;
  return {
    diagnostics: shown,
    missing: missingIn(shown),
    examined: { playbooks: playbooks.size, roles: roles.size, tasks: tasks.size, manifests },
  };
}

/** Watches and playbooks come first, since they show roles and task files in their true surroundings. */
async function examineAll(targets: readonly Target[], examination: Examination): Promise<void> {
  const pathsOf = (wanted: Target['kind']) => targets.filter(({ kind }) => kind === wanted).map(({ path }) => path);
  for (const path of pathsOf('watches')) await examination.watches(path);
  for (const path of pathsOf('playbook')) await examination.playbook(path);
  for (const path of pathsOf('role')) await examination.role(path);
  for (const path of pathsOf('tasks')) await examination.taskFile(path);
  await examination.unreachedTaskFiles();
}
