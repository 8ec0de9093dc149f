// The playbook or role of a watch: found, loaded and checked at start-up.
import { basename, dirname, join, resolve } from 'node:path';
import { didYouMean, type Problem, RunbookError } from '../../data/errors.ts';
import { isDirectory, isFile, listDirectory } from '../../data/files.ts';
import { examine, execute, type PlaybookLoader, type RunStatus, reportFindings } from '../../engine/execute.ts';
import type { Project } from '../../engine/project.ts';
import type { Run } from '../../engine/run.ts';
import type { LoadContext } from '../../playbook/load-context.ts';
import { loadPlaybook, playbookOfRole } from '../../playbook/plays.ts';
import { similarFileHint } from '../../playbook/project-files.ts';
import { findCollection, splitQualified } from '../../playbook/role-paths.ts';
import type { Entrypoint } from './watches.ts';

export type Program = (run: Run) => Promise<RunStatus>;

/** `preview` reports the findings. Undefined if one of them is fatal. */
export async function loadProgram(entrypoint: Entrypoint, preview: Run): Promise<Program | undefined> {
  const load = (entrypoint.type === 'playbook' ? playbookLoader : roleLoader)(entrypoint, preview.project);
  // The name of an import may come from a resource's spec. Such a playbook is put together anew for each run.
  let isTemplated = false;
  const noting: PlaybookLoader = (context) =>
    load({
      ...context,
      render(node, at) {
        isTemplated = true;
        return context.render(node, at);
      },
    });
  const { playbooks, findings } = await examine(preview, [noting]);
  const awaitsSpec = ({ code }: Problem) => isTemplated && code === 'undefined';
  const certain = findings.filter(({ problem }) => !awaitsSpec(problem));
  if (reportFindings(preview, certain)) return undefined;
  if (!isTemplated) return (run) => execute(run, playbooks);
  return async (run) => {
    const examined = await examine(run, [load]);
    const fatal = examined.findings.filter(({ isFatal }) => isFatal);
    return reportFindings(run, fatal) ?? execute(run, examined.playbooks);
  };
}

export function playbookLoader({ name, origin }: Entrypoint, { cwd }: Project): PlaybookLoader {
  const path = resolve(cwd, name);
  if (isFile(path)) return (context) => loadPlaybook(path, context);
  throw new RunbookError('not-found', `the playbook ${path} does not exist`, { origin, hint: similarFileHint(path) });
}

export function roleLoader({ name, origin }: Entrypoint, { cwd, config }: Project): PlaybookLoader {
  const qualified = splitQualified(name);
  if (qualified && findCollection(qualified.collection, { config, directory: cwd })) {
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
