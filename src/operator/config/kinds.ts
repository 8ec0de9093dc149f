import { basename, dirname, join, resolve } from 'node:path';
import { didYouMean, type Problem, RunbookError } from '../../data/errors.ts';
import { isDirectory, isFile, listDirectory, similarFileHint } from '../../data/files.ts';
import type { Listener } from '../../engine/events.ts';
import { execute, loadAndCheck, type PlaybookLoader, type RunStatus, reportFindings } from '../../engine/execute.ts';
import { maskProblem } from '../../engine/masking/events.ts';
import type { Project } from '../../engine/project.ts';
import type { Run, RunOptions } from '../../engine/run.ts';
import { layered } from '../../engine/variables/layers.ts';
import type { LoadContext } from '../../playbook/load-context.ts';
import { loadPlaybook, playbookOfRole } from '../../playbook/plays.ts';
import { findInstalledCollection, splitQualified } from '../../playbook/role-paths.ts';
import type { VariableNodes } from '../../playbook/tree.ts';
import type { Runner } from '../../runner/runner.ts';
import { DEFAULTS, type KindSettings, kindSettings, type OperatorSettings } from './settings.ts';
import { type Entrypoint, readWatches, type Watch } from './watches.ts';

/** A watch that is ready to run. */
export interface WatchedKind extends Watch, KindSettings {
  readonly reconcile: LoadedPlaybook;
  readonly finalize: LoadedPlaybook | undefined;
}

export interface LoadedPlaybook {
  /** The first finding that every run would meet. */
  readonly fault: Problem | undefined;
  execute(run: Run): Promise<RunStatus>;
}

/** `onEvent` gets every finding, as a warning or an error. A fault in a playbook is its kind's alone. */
export async function loadKinds(
  runner: Runner,
  { watchesFile = DEFAULTS.watchesFile }: OperatorSettings,
  runOptions: RunOptions,
  onEvent: Listener,
): Promise<WatchedKind[]> {
  const { project } = runner;
  const warn = (problem: Problem) => onEvent({ type: 'warning', problem });
  const load = (entrypoint: Entrypoint, ...vars: VariableNodes[]) => {
    const extraVars = layered(...vars, runOptions.extraVars);
    return loadEntrypoint(entrypoint, runner.newRun({ ...runOptions, extraVars, onEvent }));
  };

  const kinds: WatchedKind[] = [];
  for (const watch of readWatches(resolve(project.cwd, watchesFile), project.env, warn)) {
    const { entrypoint, vars, finalizer } = watch;
    const reconcile = await load(entrypoint, vars);
    const finalize = finalizer && (await load(finalizer.entrypoint, finalizer.vars, vars));
    const settings = kindSettings(watch, project.env, (message) => warn({ code: 'usage', message }));
    kinds.push({ ...watch, ...settings, reconcile, finalize });
  }
  return kinds;
}

/** An operator that can reconcile nothing must not take the place of one that can. */
export function requireRunnableKind(kinds: readonly WatchedKind[]): void {
  const fault = kinds[0]?.reconcile.fault;
  if (fault && kinds.every(({ reconcile }) => reconcile.fault)) {
    throw new RunbookError('structure', `the operator cannot start: ${fault.message}`, fault);
  }
}

/** `preflightRun` reports the findings. */
async function loadEntrypoint(entrypoint: Entrypoint, preflightRun: Run): Promise<LoadedPlaybook> {
  const { project, secrets } = preflightRun;
  const load = (entrypoint.type === 'playbook' ? playbookLoader : roleLoader)(entrypoint, project);
  // The name of an import may come from a resource's spec. Such a playbook is put together anew for each run.
  let isTemplated = false;
  const detectingTemplates: PlaybookLoader = (context) =>
    load({
      ...context,
      render(node, at) {
        isTemplated = true;
        return context.render(node, at);
      },
    });
  const { playbooks, findings } = await loadAndCheck(preflightRun, [detectingTemplates]);
  const awaitsSpec = ({ code }: Problem) => isTemplated && code === 'undefined';
  const certain = findings.filter(({ problem }) => !awaitsSpec(problem));
  reportFindings(preflightRun, certain);
  const fault = certain.find(({ isFatal }) => isFatal)?.problem;
  if (!isTemplated && !fault) return { fault, execute: (run) => execute(run, playbooks) };
  return {
    fault: fault && maskProblem(fault, secrets, project.files),
    async execute(run) {
      const checked = await loadAndCheck(run, [load]);
      const fatal = checked.findings.filter(({ isFatal }) => isFatal);
      return reportFindings(run, fatal) ?? execute(run, checked.playbooks);
    },
  };
}

export function playbookLoader({ name, origin }: Entrypoint, { cwd }: Project): PlaybookLoader {
  const path = resolve(cwd, name);
  if (isFile(path)) return (context) => loadPlaybook(path, context);
  throw new RunbookError('not-found', `the playbook ${path} does not exist`, { origin, hint: similarFileHint(path) });
}

export function roleLoader({ name, origin }: Entrypoint, { cwd, config, ansible }: Project): PlaybookLoader {
  const qualified = splitQualified(name);
  const search = { config, directory: cwd, pipCollectionPaths: () => ansible.pipCollectionPaths() };
  if (qualified && findInstalledCollection(qualified.collection, search)) {
    return (context) => playbookOfRole(name, context);
  }
  const folders = [...config.rolesPath.flatMap((folder) => [folder, join(folder, 'roles')]), join(cwd, 'roles'), cwd];
  const path = folders.map((folder) => resolve(folder, name)).find(isDirectory);
  if (!path) {
    const present = folders.filter(isDirectory);
    const hint = didYouMean(name, present.flatMap(listDirectory)) ?? `looked in ${[...new Set(present)].join(', ')}`;
    throw new RunbookError('not-found', `the role \`${name}\` was not found`, { origin, hint });
  }
  // Its short name reads better in the log, unless that would find another role.
  const namesake = join(cwd, 'roles', basename(path));
  const reference = namesake !== path && isDirectory(namesake) ? path : basename(path);
  const besideRole = (context: LoadContext): LoadContext => ({
    ...context,
    config: { ...config, rolesPath: [dirname(path), ...config.rolesPath] },
  });
  return (context) => playbookOfRole(reference, besideRole(context));
}
