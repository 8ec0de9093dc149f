// What one play knows while it runs on one batch of hosts.

import { RunbookError } from '../../data/errors.ts';
import type { SourceNode } from '../../data/node.ts';
import { str } from '../../data/python.ts';
import { holdsTemplate } from '../../playbook/load-context.ts';
import { findVarsFile, missingVarsFile } from '../../playbook/project-files.ts';
import { exportsOf, type Play, type Role, type RoleCall, type Step } from '../../playbook/tree.ts';
import type { Binding, Variables } from '../../template/api.ts';
import type { Host, Run } from '../run.ts';
import { layered, NO_VARIABLES } from '../variables/layers.ts';
import type { Place } from '../variables/place.ts';
import { templarAt } from '../variables/place.ts';
import { enter, type Scope, TOP } from '../variables/scope.ts';
import { Handlers } from './handlers.ts';

export class PlayState {
  readonly run: Run;
  readonly definition: Play;
  readonly scope: Scope;
  /** The play's own, and the answers to its prompts. */
  readonly vars: Variables;
  readonly handlers = new Handlers();
  /** The roles named in the play itself, and those included as public so far. */
  readonly roles: Role[] = [];
  /** For each identity of a role call, the hosts on which it has run. */
  readonly completedRoles = new Map<string, Set<Host>>();
  /** Hosts that met `meta: end_host`, `end_batch` or `end_play`. */
  readonly ended = new Set<Host>();
  /** A host has its own only where the names of the files are templates. */
  readonly varsFiles = new Map<Host | undefined, Variables>();
  /** Steps and role calls that includes have loaded, so that a loop loads each once. */
  readonly loaded = new Map<string, readonly Step[]>();
  publicRoleVars = NO_VARIABLES;
  publicRoleDefaults = NO_VARIABLES;
  name = '';
  hosts: readonly Host[] = [];
  batch: readonly Host[] = [];
  /** The play's own task that gathers facts is under way. */
  gathersFacts = false;
  /** Later batches do not start. */
  isOver = false;

  constructor(run: Run, definition: Play, answers: ReadonlyMap<string, Binding> = new Map()) {
    this.run = run;
    this.definition = definition;
    this.scope = enter(TOP, definition.inherited);
    this.vars = layered(answers, definition.vars);
  }

  varsFilesOf(host: Host | undefined): Variables | undefined {
    return this.varsFiles.get(host) ?? this.varsFiles.get(undefined);
  }

  place(scope = this.scope, host?: Host, origin = this.definition.origin): Place {
    return { run: this.run, directory: this.definition.directory, scope, play: this, host, origin };
  }

  /** Shows a role's variables to the rest of the play. */
  publish({ role, isPublic }: RoleCall): void {
    if (!isPublic || this.roles.includes(role)) return;
    this.roles.push(role);
    this.publicRoleVars = layered(...exportsOf(role, 'vars'), this.publicRoleVars);
    this.publicRoleDefaults = layered(...exportsOf(role, 'defaults'), this.publicRoleDefaults);
  }
}

/** Ansible reads `vars_files` before each task, so a task may write one, and facts may complete its name. */
export async function readVarsFiles(play: PlayState, hosts: readonly Host[]): Promise<void> {
  const isPerHost = hosts.length > 0 && play.definition.varsFiles.flat().some(holdsTemplate);
  for (const host of isPerHost ? hosts : [undefined]) {
    play.varsFiles.set(host, NO_VARIABLES);
    for (const alternatives of play.definition.varsFiles) {
      const variables = await readVarsFile(alternatives, play, host, hosts.length > 0);
      if (variables) play.varsFiles.set(host, layered(variables, play.varsFiles.get(host)));
    }
  }
}

async function readVarsFile(
  alternatives: readonly SourceNode[],
  play: PlayState,
  host: Host | undefined,
  warns: boolean,
) {
  const { run, definition } = play;
  const templar = templarAt({ ...play.place(play.scope, host), namesVarsFile: true });
  const names: string[] = [];
  for (const node of alternatives) {
    try {
      names.push(str(await templar.render(node)));
    } catch (error) {
      if (!(error instanceof RunbookError) || error.code !== 'undefined') throw error;
      // Facts are the only thing that can still define it.
      if (host?.facts.has('module_setup'))
        throw new RunbookError(
          'not-found',
          `the name of a variables file cannot be worked out: ${error.message}`,
          error,
        );
      if (host && !play.gathersFacts) run.warn({ ...error, message: `this file is passed over: ${error.message}` });
      return undefined;
    }
    const path = findVarsFile(names.slice(-1), definition.directory, run.project.files);
    if (path !== undefined) return run.project.files.readVariables(path);
  }
  // Ansible passes over a file that is missing, so that is only a warning.
  if (warns) run.warn(missingVarsFile(names, definition.directory, alternatives[0]?.origin));
  return undefined;
}
