// What one play knows while it runs on one batch of hosts.

import { RunbookError } from '../../data/errors.ts';
import { mapInOrder } from '../../data/maybe.ts';
import { str } from '../../data/python.ts';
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
  /** Hosts for which a name in `vars_files` could not be worked out yet. */
  readonly awaitingVarsFiles = new Set<Host | undefined>();
  readonly varsFiles = new Map<Host | undefined, Variables>();
  /** Steps and role calls that includes have loaded, so that a loop loads each once. */
  readonly loaded = new Map<string, readonly Step[]>();
  publicRoleVars = NO_VARIABLES;
  publicRoleDefaults = NO_VARIABLES;
  name = '';
  hosts: readonly Host[] = [];
  batch: readonly Host[] = [];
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

/** Reads `vars_files` for a host, or for the play as a whole. A name that is still undefined is tried again later.
 * Ansible passes over a file that is missing, so that is only a warning. */
export async function readVarsFiles(play: PlayState, host: Host | undefined): Promise<void> {
  const { run, definition } = play;
  play.awaitingVarsFiles.delete(host);
  play.varsFiles.set(host, NO_VARIABLES);
  for (const alternatives of definition.varsFiles) {
    const templar = templarAt(play.place(play.scope, host));
    let names: string[];
    try {
      names = (await mapInOrder(alternatives, (name) => templar.render(name))).map(str);
    } catch (error) {
      if (!(error instanceof RunbookError) || error.code !== 'undefined') throw error;
      play.awaitingVarsFiles.add(host);
      continue;
    }
    const path = findVarsFile(names, definition.directory);
    if (path !== undefined)
      play.varsFiles.set(host, layered(run.project.files.readVariables(path), play.varsFiles.get(host)));
    else if (host) run.warn(missingVarsFile(names, definition.directory, alternatives[0]?.origin));
  }
}
