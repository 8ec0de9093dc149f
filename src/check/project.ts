// Takes playbooks, roles and task files through preflight, with further checks at each step.

import { existsSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import type { Problem, Severity } from '../data/errors.ts';
import { RunbookError } from '../data/errors.ts';
import { nodeOf, type SourceNode } from '../data/node.ts';
import { Origin } from '../data/origin.ts';
import { type LooseObject, toValue } from '../data/plain.ts';
import { loadAndCheck, type PlaybookLoader } from '../engine/execute.ts';
import { loadContextAt } from '../engine/play/loading.ts';
import type { PlayState } from '../engine/play/state.ts';
import type { CheckedStep } from '../engine/preflight/preflight.ts';
import { hasTemplates } from '../engine/preflight/templates.ts';
import type { Project } from '../engine/project.ts';
import type { Run } from '../engine/run.ts';
import { framesOf } from '../engine/variables/scope.ts';
import { playbookLoader, roleLoader } from '../operator/config/kinds.ts';
import { type Entrypoint, readWatches } from '../operator/config/watches.ts';
import { loadConfig } from '../playbook/config.ts';
import { NOTHING_INHERITED } from '../playbook/keywords.ts';
import type { LoadContext } from '../playbook/load-context.ts';
import { loadPlaybook, parsePlay } from '../playbook/plays.ts';
import { findRole } from '../playbook/role-paths.ts';
import { asMapping } from '../playbook/shapes.ts';
import type { Play, Playbook } from '../playbook/tree.ts';
import { NO_PASSWORD_HINT } from '../playbook/vault.ts';
import { Assignments, assignmentsOf, hidesAssignments, includedBy } from './assignments.ts';
import { Diagnostics } from './diagnostics.ts';
import { HostsCheck } from './hosts.ts';
import type { ManifestTask } from './manifests/reader.ts';
import { locateSrc, Manifests, sendsManifests } from './manifests/sources.ts';
import { checkDocumentedOptions, literalText, writtenOptions } from './options.ts';
import { filesAmongTasksOf, holdsTasks, roleOf, tasksFolderOf } from './targets.ts';
import { TemplateCheck } from './templates.ts';
import { VariableNames } from './variable-names.ts';
import type { Verdicts } from './verdicts.ts';

const isMissingHandler = ({ code, message }: Problem): boolean =>
  code === 'not-found' && message.startsWith('no handler');

type SeverityRule = (problem: Problem) => Severity;

const inPlaybook: SeverityRule = () => 'error';

/** A resource's spec may bring any variable. */
const inOperator: SeverityRule = ({ code }) => (code === 'undefined' ? 'warning' : 'error');

/** The play that calls a role may bring variables and handlers. */
const inRole: SeverityRule = (problem) =>
  problem.code === 'undefined' || isMissingHandler(problem) ? 'warning' : 'error';

/** A lone task file also lacks its playbook's folder, so a file that it names may well exist. */
const inLoneFile: SeverityRule = ({ code }) => (code === 'undefined' || code === 'not-found' ? 'warning' : 'error');

/** What one pass through preflight gathers. */
interface Pass {
  readonly isPlaybook: boolean;
  readonly found: Diagnostics;
  readonly templates: TemplateCheck;
  readonly assignments: Assignments;
  readonly manifestTasks: ManifestTask[];
  /** For each depth of includes, the `when` of the last include there. */
  readonly includeConditions: (readonly SourceNode[])[];
}

export class ProjectCheck {
  readonly playbooks = new Set<string>();
  readonly roles = new Set<string>();
  /** Keyed by file and offset, since many includes can lead to one task. */
  readonly tasks = new Set<string>();
  readonly manifests = new Manifests();
  readonly names = new VariableNames();
  readonly hosts = new HostsCheck();
  readonly #plays = new WeakSet<PlayState>();
  readonly #run: Run;
  readonly #diagnostics: Diagnostics;
  readonly #verdicts: Verdicts;
  /** Each with the number of the check that first reached it. */
  readonly #reachedFiles = new Map<string, number>();
  #checks = 0;
  /** Roles of which any task file may run. */
  readonly #wholeRoles = new Set<string>();
  readonly #roleSearches = new Set<string>();

  constructor(run: Run, diagnostics: Diagnostics, verdicts: Verdicts) {
    this.#run = run;
    this.#verdicts = verdicts;
    this.#diagnostics = diagnostics;
  }

  async playbook(path: string): Promise<void> {
    if (this.playbooks.has(path)) return;
    this.playbooks.add(path);
    await this.#check((context) => loadPlaybook(path, context), inPlaybook);
  }

  async watches(path: string): Promise<void> {
    for (const { playbook, load } of watchedBy(path, this.#run.project, this.#diagnostics)) {
      if (playbook) this.playbooks.add(playbook);
      const plays = await this.#check(load, inOperator);
      for (const step of plays.flatMap(({ sections }) => sections.flat())) {
        if (!playbook && step.kind === 'role') this.#wholeRoles.add(step.role.path);
      }
    }
  }

  async role(path: string): Promise<void> {
    this.#wholeRoles.add(path);
    if (this.roles.has(path)) return;
    this.roles.add(path);
    await this.#check(playWithRole(path), inRole, { skipsCheckedFiles: true });
  }

  async taskFile(path: string): Promise<void> {
    if (this.#reachedFiles.has(path)) return;
    await this.#check(playWithTaskFile(path), roleOf(path) ? inRole : inLoneFile, { skipsCheckedFiles: true });
  }

  /** Comes last, so that each file is seen where it is used, if it is. */
  async unreachedTaskFiles(): Promise<void> {
    for (const role of this.#wholeRoles) {
      for (const file of filesAmongTasksOf(role)) {
        if (!this.#reachedFiles.has(file) && holdsTasks(file)) await this.taskFile(file);
      }
    }
  }

  /** `skipsCheckedFiles` drops the findings in files that have been checked already, within the play that uses them. */
  async #check(load: PlaybookLoader, severityOf: SeverityRule, { skipsCheckedFiles = false } = {}): Promise<Play[]> {
    this.#checks += 1;
    const wasChecked = (file: string) => (this.#reachedFiles.get(file) ?? this.#checks) < this.#checks;
    const found = new Diagnostics();
    const templates = new TemplateCheck(found, this.names);
    const isPlaybook = severityOf === inPlaybook;
    const pass: Pass = {
      isPlaybook,
      found,
      templates,
      assignments: new Assignments(),
      manifestTasks: [],
      includeConditions: [],
    };
    const inspect = (checked: CheckedStep) => this.#step(checked, pass);
    const { playbooks, findings } = await loadAndCheck(this.#run, [load], { thorough: true, inspect });
    for (const { problem, stage } of findings) found.add(stage === 'unwritten' ? 'warning' : 'error', problem);
    // Only now is it known which variables the tasks change.
    for (const task of pass.manifestTasks) await this.manifests.add(task);
    for (const { severity, problem } of found.all) {
      if (skipsCheckedFiles && problem.origin && wasChecked(problem.origin.file)) continue;
      const isError = severity === 'error' && !this.#mayNeedVault(problem);
      this.#diagnostics.add(isError ? severityOf(problem) : 'warning', problem);
    }
    return playbooks.flatMap(({ plays }) => plays);
  }

  /** A vault that stays closed may hold a variable or a handler. */
  #mayNeedVault(problem: Problem): boolean {
    if (problem.code === 'vault') return problem.hint === NO_PASSWORD_HINT;
    const { locked } = this.#run.project.files;
    if (problem.code === 'undefined') return locked.size > 0;
    return isMissingHandler(problem) && [...locked].some((path) => path.includes('/handlers/'));
  }

  async #play(play: PlayState, { isPlaybook, found, assignments }: Pass): Promise<void> {
    this.#plays.add(play);
    const { hosts, definition } = play;
    if (isPlaybook) await this.hosts.play(play);
    for (const name of definition.prompts.flatMap((prompt) => literalText(prompt.get('name')) ?? [])) {
      this.names.define([name]);
      assignments.add([name, undefined]);
    }
    for (const { name } of hosts.length > 0 ? hosts : [this.#run.host('localhost')]) {
      const layers = found.attempt(() => this.#run.inventory.layers(name, definition.directory));
      for (const layer of layers ?? []) this.names.define(layer.keys());
    }
  }

  async #step(checked: CheckedStep, pass: Pass): Promise<void> {
    const { step, place } = checked;
    const { found, assignments } = pass;
    if (place.play && !this.#plays.has(place.play)) await this.#play(place.play, pass);
    const { file, offset } = step.origin;
    await this.#run.yieldToEventLoop();
    if (!this.#reachedFiles.has(file)) this.#reachedFiles.set(file, this.#checks);
    this.tasks.add(`${file} ${offset}`);
    this.#noteRoles(checked);
    const role = place.scope.frame?.role;
    const hidesTarget = step.kind === 'include' && step.of === 'tasks' && hasTemplates(step.target);
    if (role && hidesTarget) this.#wholeRoles.add(role.path);

    const options = writtenOptions(checked);
    const included = includedBy(checked, options, found);
    await pass.templates.step(checked, options, included);
    await checkDocumentedOptions(checked, found);
    this.hosts.step(checked, options);
    this.names.defineDeclared(checked, options);
    const guarded = withIncludeConditions(checked, pass);
    if (sendsManifests(checked)) {
      locateSrc(checked, options, found);
      const assigned = assignments.soFar();
      const hasAllVariables = pass.isPlaybook && !assignments.isPartial;
      pass.manifestTasks.push({ checked: guarded, options, assigned, hasAllVariables, found });
    }
    assignments.isPartial ||= hidesAssignments(checked, options, included);
    for (const assignment of assignmentsOf(guarded, options, included)) {
      assignments.add(assignment);
      this.names.define([assignment[0]]);
    }
  }

  #noteRoles({ step, place }: CheckedStep): void {
    for (const { role, parent } of framesOf(place.scope)) {
      this.roles.add(role.path);
      if (parent) this.#verdicts.noteUse(parent.role.path, role.path);
    }
    // Preflight follows a role only from the first place that includes it.
    const name = step.kind === 'include' && step.of === 'role' ? literalText(step.target) : undefined;
    const user = place.scope.frame?.role;
    if (!name || !user) return;
    const search = [name, user.path, place.directory, place.play?.definition.importers, place.scope.collections].join(
      '\n',
    );
    if (this.#roleSearches.has(search)) return;
    this.#roleSearches.add(search);
    const used = new Diagnostics().attempt(() => findRole(name, step.origin, loadContextAt(place)));
    if (used) this.#verdicts.noteUse(user.path, used.path);
  }
}

/** A task does not inherit the `when` of an include, but it runs only if that held. */
function withIncludeConditions(checked: CheckedStep, { includeConditions }: Pass): CheckedStep {
  const { step, place } = checked;
  const { trail, when } = place.scope;
  if (step.kind === 'include') includeConditions[trail.length] = when;
  const outer = includeConditions.slice(0, trail.length).flat();
  if (outer.length === 0) return checked;
  return { ...checked, place: { ...place, scope: { ...place.scope, when: [...outer, ...when] } } };
}

/** Preflight checks plays, so a role or a task file is put into one. */
function playbookOf(path: string, task: LooseObject, context: LoadContext): Playbook {
  const node = nodeOf(toValue({ hosts: 'localhost', tasks: [task] }), new Origin({ name: path, text: '' }), 'unsafe');
  return { path, plays: [parsePlay(asMapping(node, 'a play'), NOTHING_INHERITED, context)] };
}

function playWithRole(role: string, tasksFrom = 'main'): PlaybookLoader {
  const parent = dirname(role);
  const directory = basename(parent) === 'roles' ? dirname(parent) : role;
  return (context) => {
    const config = { ...context.config, rolesPath: [parent, ...context.config.rolesPath] };
    const [collection] = [...config.checkouts].find(([, root]) => parent === join(root, 'roles')) ?? [];
    const name = collection ? `${collection}.${basename(role)}` : basename(role);
    const task = { import_role: { name, tasks_from: tasksFrom } };
    return playbookOf(role, task, { ...context, config, directory });
  };
}

/** Within its role, if it has one. */
function playWithTaskFile(file: string): PlaybookLoader {
  const role = roleOf(file);
  if (role) return playWithRole(role, relative(join(role, 'tasks'), file));
  const directory = dirname(tasksFolderOf(file) ?? file);
  return (context) => playbookOf(file, { import_tasks: { file } }, { ...context, directory });
}

interface Watched {
  /** Undefined for a role. */
  readonly playbook: string | undefined;
  readonly load: PlaybookLoader;
}

/** Where the operator image has the project. */
const IMAGE_HOME = /^(\/opt\/ansible|\$\{HOME\})\//;

/** The playbooks and roles that a watches file names, found as the operator would from that file's folder. */
function watchedBy(path: string, project: Project, diagnostics: Diagnostics): Watched[] {
  const watches = diagnostics.attempt(() =>
    readWatches(path, { ...project.env, HOME: undefined }, (problem) => diagnostics.add('warning', problem)),
  );
  if (watches?.length && diagnostics.attempt(() => pinsTemplateMode(path, project)) === false)
    diagnostics.add('warning', unpinnedMode(path));
  return (watches ?? [])
    .flatMap(({ entrypoint, finalizer }) => (finalizer ? [entrypoint, finalizer.entrypoint] : [entrypoint]))
    .flatMap((entrypoint) => find(entrypoint, { ...project, cwd: dirname(path) }, diagnostics) ?? []);
}

/** The ansible.cfg beside the watches file is the operator's, wherever the check was started. */
const pinsTemplateMode = (watchesFile: string, { config, env }: Project): boolean =>
  config.isNativeChosen || loadConfig({ cwd: dirname(watchesFile), env }).isNativeChosen;

const unpinnedMode = (watchesFile: string): Problem => ({
  code: 'usage',
  message:
    'this operator does not set `jinja2_native`, so its templates keep their types here and give text in the image',
  origin: new Origin({ name: watchesFile, text: '' }),
  hint: 'write `jinja2_native = False` under `[defaults]` in an ansible.cfg beside this file, as ansible-operator has it',
});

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
