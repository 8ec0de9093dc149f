import { resolve } from 'node:path';
import { type Problem, RunbookError } from '../../data/errors.ts';
import type { RunEvent } from '../../engine/events.ts';
import type { Project } from '../../engine/project.ts';
import { Run, type RunOptions } from '../../engine/run.ts';
import { layered } from '../../engine/variables/layers.ts';
import type { VariableNodes } from '../../playbook/tree.ts';
import { loadProgram, type Program } from './program.ts';
import { DEFAULTS, type KindSettings, kindSettings, type Settings } from './settings.ts';
import { type Entrypoint, readWatches, type Watch } from './watches.ts';

/** A watch that is ready to run. */
export interface WatchedKind extends Watch, KindSettings {
  readonly reconcile: Program;
  readonly finalize: Program | undefined;
}

/** `onEvent` gets every finding, as a warning or an error. Any error makes this throw, once all have been told. */
export async function loadKinds(
  project: Project,
  { watchesFile = DEFAULTS.watchesFile }: Settings,
  runOptions: RunOptions,
  onEvent: (event: RunEvent) => void,
): Promise<WatchedKind[]> {
  const warn = (problem: Problem) => onEvent({ type: 'warning', problem });
  const faults: Problem[] = [];
  const listen = (event: RunEvent): void => {
    if (event.type === 'error') faults.push(event.problem);
    onEvent(event);
  };
  const load = (entrypoint: Entrypoint, ...vars: VariableNodes[]) => {
    const extraVars = layered(...vars, runOptions.extraVars);
    return loadProgram(entrypoint, new Run(project, { ...runOptions, extraVars, onEvent: listen }));
  };

  const kinds: WatchedKind[] = [];
  for (const watch of readWatches(resolve(project.cwd, watchesFile), project.env, warn)) {
    const { entrypoint, vars, finalizer } = watch;
    const reconcile = await load(entrypoint, vars);
    const finalize = finalizer && (await load(finalizer.entrypoint, finalizer.vars, vars));
    const settings = kindSettings(watch, project.env, (message) => warn({ code: 'usage', message }));
    if (reconcile) kinds.push({ ...watch, ...settings, reconcile, finalize });
  }
  const [fault] = faults;
  if (fault) throw new RunbookError('structure', `the operator cannot start: ${fault.message}`, fault);
  return kinds;
}
