// `runbook check`, short of its flags and its output.

import type { Problem } from '../data/errors.ts';
import { Origin } from '../data/origin.ts';
import { maskProblem } from '../engine/masking/events.ts';
import type { RunOptions } from '../engine/run.ts';
import { secretObserver } from '../kube/secrets.ts';
import type { Config } from '../playbook/config.ts';
import { NO_PASSWORD_HINT } from '../playbook/vault.ts';
import type { Runner } from '../runner/runner.ts';
import { type Diagnostic, Diagnostics } from './diagnostics.ts';
import { checkManifests } from './manifests/cluster.ts';
import { ProjectCheck } from './project.ts';
import { checkoutAround, operatorRolesFor, projectFoldersOf, type Target } from './targets.ts';
import type { RoleVerdict, Usage } from './verdicts.ts';
import { missingIn, Verdicts } from './verdicts.ts';

interface CheckOptions extends Pick<RunOptions, 'extraVars' | 'connection' | 'showSecrets' | 'signal'> {
  /** Holds manifests against the schemas of the runner's cluster. */
  readonly checksManifests?: boolean | undefined;
}

export interface CheckReport {
  readonly diagnostics: readonly Diagnostic[];
  /** Manifests that were not held against a schema, each with the reason. Empty without a server. */
  readonly unchecked: readonly Problem[];
  readonly handedOver: readonly Usage[];
  readonly missing: readonly Usage[];
  readonly roles: readonly RoleVerdict[];
  readonly examined: {
    readonly playbooks: number;
    readonly roles: number;
    readonly tasks: number;
    /** Undefined without a server. */
    readonly manifests: number | undefined;
  };
}

/** Roles are looked for where an operator's image would have them too, and a collection's checkout counts as installed. */
export const configFor = (config: Config, targets: readonly Target[]): Config => ({
  ...config,
  logPath: undefined,
  skipsLockedFiles: true,
  checkouts: new Map(targets.flatMap(({ path }) => checkoutAround(path))),
  rolesPath: [...new Set([...config.rolesPath, ...targets.flatMap(operatorRolesFor)])],
});

export async function check(runner: Runner, targets: readonly Target[], options: CheckOptions): Promise<CheckReport> {
  const diagnostics = new Diagnostics();
  const verdicts = new Verdicts();
  const run = runner.newRun({
    ...options,
    // All is masked at the end, when every secret is known.
    showSecrets: true,
    onEvent: (event) => event.type === 'warning' && diagnostics.add('warning', event.problem),
    onHandOff: verdicts.noteHandOff,
  });
  const projectCheck = new ProjectCheck(run, diagnostics, verdicts);
  await checkTargets(targets, projectCheck);
  const { names, hosts } = projectCheck;
  names.define(options.extraVars?.keys() ?? []);
  const doubts = [
    ...names.mistyped(projectFoldersOf(targets)),
    ...hosts.problems,
    ...[...run.project.files.locked].map(lockedFile),
    ...targets.flatMap((target) => (target.kind === 'unreadable' ? unreadableFile(target.path, target.error) : [])),
  ];
  for (const problem of doubts) diagnostics.add('warning', problem);
  run.reportFileWarnings();
  const scope = { signal: options.signal, observers: [secretObserver(run.secrets.add)] };
  const client = options.checksManifests ? (await runner.cluster.connections.client()).with(scope) : undefined;
  const manifests = client && (await checkManifests(projectCheck.manifests.all, client, diagnostics));
  const asShown = (problem: Problem) =>
    options.showSecrets ? problem : maskProblem(problem, run.secrets, run.project.files);
  const shown = diagnostics.all.map(({ severity, problem }) => ({ severity, problem: asShown(problem) }));
  const { playbooks, roles, tasks } = projectCheck;
  return {
    diagnostics: shown,
    unchecked: manifests ? [...projectCheck.manifests.unchecked, ...manifests.unchecked].map(asShown) : [],
    handedOver: verdicts.handedOver,
    missing: missingIn(shown),
    roles: verdicts.of(roles, shown),
    examined: { playbooks: playbooks.size, roles: roles.size, tasks: tasks.size, manifests: manifests?.checked },
  };
}

const lockedFile = (path: string): Problem => ({
  code: 'vault',
  message: 'this vault is not checked, since its password was not given',
  origin: new Origin({ name: path, text: '' }),
  hint: NO_PASSWORD_HINT,
});

/** It may have nothing to do with Ansible, so it is no error unless something includes it. */
const unreadableFile = (path: string, { code, message, hint }: Problem): Problem => ({
  code,
  message: `this file was not examined: ${message}`,
  origin: new Origin({ name: path, text: '' }),
  hint,
});

/** Watches and playbooks come first, so that roles and task files are checked with the variables that they will have. */
async function checkTargets(targets: readonly Target[], projectCheck: ProjectCheck): Promise<void> {
  const pathsOf = (wanted: Target['kind']) => targets.filter(({ kind }) => kind === wanted).map(({ path }) => path);
  for (const path of pathsOf('watches')) await projectCheck.watches(path);
  for (const path of pathsOf('playbook')) await projectCheck.playbook(path);
  for (const path of pathsOf('role')) await projectCheck.role(path);
  for (const path of pathsOf('tasks')) await projectCheck.taskFile(path);
  await projectCheck.unreachedTaskFiles();
}
