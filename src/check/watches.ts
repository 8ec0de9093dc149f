// The playbooks and roles that a watches file names, found as the operator would find them from that file's folder.
import { existsSync } from 'node:fs';
import { dirname, isAbsolute, resolve } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import type { PlaybookLoader } from '../engine/execute.ts';
import type { Project } from '../engine/project.ts';
import { playbookLoader, roleLoader } from '../operator/config/kinds.ts';
import { type Entrypoint, readWatches } from '../operator/config/watches.ts';
import type { Diagnostics } from './diagnostics.ts';

interface Watched {
  /** Undefined for a role. */
  readonly playbook: string | undefined;
  readonly load: PlaybookLoader;
}

/** Where the operator image has the project. */
const IMAGE_HOME = /^(\/opt\/ansible|\$\{HOME\})\//;

export function watchedBy(path: string, project: Project, diagnostics: Diagnostics): Watched[] {
  const watches = diagnostics.attempt(() =>
    readWatches(path, { ...project.env, HOME: undefined }, (problem) => diagnostics.add('warning', problem)),
  );
  return (watches ?? [])
    .flatMap(({ entrypoint, finalizer }) => (finalizer ? [entrypoint, finalizer.entrypoint] : [entrypoint]))
    .flatMap((entrypoint) => find(entrypoint, { ...project, cwd: dirname(path) }, diagnostics) ?? []);
}

function find(entrypoint: Entrypoint, project: Project, diagnostics: Diagnostics): Watched | undefined {
  const { cwd } = project;
  const isPlaybook = entrypoint.type === 'playbook';
  const inProject = entrypoint.name.replace(IMAGE_HOME, '');
  const name = existsSync(resolve(cwd, inProject)) ? inProject : entrypoint.name;
  try {
    const load = (isPlaybook ? playbookLoader : roleLoader)({ ...entrypoint, name }, project);
    return {
      playbook: isPlaybook ? resolve(cwd, name) : undefined,
      load: (context) => load({ ...context, cwd, directory: cwd }),
    };
  } catch (error) {
    if (!(error instanceof RunbookError)) throw error;
    // The image may have what this machine lacks.
    diagnostics.add(isAbsolute(name) || name.includes('${') ? 'warning' : 'error', error);
    return undefined;
  }
}
