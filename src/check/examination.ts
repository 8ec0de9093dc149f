// Takes playbooks, roles and task files through preflight, with further checks at each step.
import type { Problem, Severity } from '../data/errors.ts';
import { examine, type PlaybookLoader } from '../engine/execute.ts';
import type { ExaminedStep } from '../engine/preflight/preflight.ts';
import { templatesIn } from '../engine/preflight/templates.ts';
import type { Run } from '../engine/run.ts';
import { framesOf } from '../engine/variables/scope.ts';
import { loadPlaybook } from '../playbook/plays.ts';
import type { Play } from '../playbook/tree.ts';
import { Diagnostics } from './diagnostics.ts';
import { roleLoader, taskFileLoader } from './loaders.ts';
import { type Manifest, manifestsOf } from './manifests/documents.ts';
import { literalText, writtenOptions } from './options.ts';
import { roleOf, taskFilesOf } from './targets.ts';
import { TemplateCheck } from './templates.ts';
import { watchedBy } from './watches.ts';

type Grade = (problem: Problem) => Severity;

/** A resource's spec may bring any variable. */
const inOperator: Grade = ({ code }) => (code === 'undefined' ? 'warning' : 'error');

/** The play that calls a role may bring variables and handlers. */
const inRole: Grade = ({ code, message }) =>
  code === 'undefined' || (code === 'not-found' && message.startsWith('no handler')) ? 'warning' : 'error';

/** Nor is it known in which folder the playbook of a lone task file is. */
const inLoneFile: Grade = ({ code }) => (code === 'undefined' || code === 'not-found' ? 'warning' : 'error');

export class Examination {
  readonly playbooks = new Set<string>();
  readonly roles = new Set<string>();
  /** Each of these by its place, since many ways can lead to one. */
  readonly tasks = new Set<string>();
  readonly manifests = new Map<string, Manifest>();
  readonly #run: Run;
  readonly #diagnostics: Diagnostics;
  readonly #reachedFiles = new Set<string>();
  /** Roles of which any task file may run. */
  readonly #wholeRoles = new Set<string>();

  constructor(run: Run, diagnostics: Diagnostics) {
    this.#run = run;
    this.#diagnostics = diagnostics;
  }

  async playbook(path: string): Promise<void> {
    if (this.playbooks.has(path)) return;
    this.playbooks.add(path);
    await this.#examine(
      (context) => loadPlaybook(path, context),
      () => 'error',
    );
  }

  async watches(path: string): Promise<void> {
    for (const { playbook, load } of watchedBy(path, this.#run.project, this.#diagnostics)) {
      if (playbook) this.playbooks.add(playbook);
      const plays = await this.#examine(load, inOperator);
      for (const step of plays.flatMap(({ sections }) => sections.flat())) {
        if (!playbook && step.kind === 'role') this.#wholeRoles.add(step.role.path);
      }
    }
  }

  async role(path: string): Promise<void> {
    this.#wholeRoles.add(path);
    if (this.roles.has(path)) return;
    this.roles.add(path);
    await this.#examine(roleLoader(path), inRole, new Set(this.#reachedFiles));
  }

  async taskFile(path: string): Promise<void> {
    if (this.#reachedFiles.has(path)) return;
    await this.#examine(taskFileLoader(path), roleOf(path) ? inRole : inLoneFile, new Set(this.#reachedFiles));
  }

  /** Comes last, so that each file is seen where it is used, if it is. */
  async unreachedTaskFiles(): Promise<void> {
    for (const role of this.#wholeRoles) for (const file of taskFilesOf(role)) await this.taskFile(file);
  }

  /** `judged` has the files that were seen in their true surroundings, and get no second opinion. */
  async #examine(load: PlaybookLoader, grade: Grade, judged: ReadonlySet<string> = new Set()): Promise<Play[]> {
    const found = new Diagnostics();
    const templates = new TemplateCheck(found);
    const inspect = (examined: ExaminedStep) => this.#step(examined, templates, found);
    const { playbooks, findings } = await examine(this.#run, [load], { thorough: true, inspect });
    for (const { problem, stage } of findings) found.add(stage === 'unwritten' ? 'warning' : 'error', problem);
    for (const { severity, problem } of found.all) {
      if (problem.origin && judged.has(problem.origin.file)) continue;
      this.#diagnostics.add(severity === 'error' ? grade(problem) : severity, problem);
    }
    return playbooks.flatMap(({ plays }) => plays);
  }

  async #step(examined: ExaminedStep, templates: TemplateCheck, found: Diagnostics): Promise<void> {
    const { step, place } = examined;
    const { file, offset } = step.origin;
    await this.#run.breathe();
    this.#reachedFiles.add(file);
    this.tasks.add(`${file} ${offset}`);
    for (const { role } of framesOf(place.scope)) this.roles.add(role.path);
    const role = place.scope.frame?.role;
    const hidesTarget = step.kind === 'include' && step.of === 'tasks' && !templatesIn(step.target).next().done;
    if (role && hidesTarget) this.#wholeRoles.add(role.path);

    const options = writtenOptions(examined);
    await templates.step(examined, options);
    const manifests = manifestsOf(examined, options, found);
    // A deletion sends no more than the object's name.
    if (literalText(options.get('state')) === 'absent') return;
    for (const manifest of manifests) {
      const { origin } = manifest.node;
      this.manifests.set(`${origin.file} ${origin.offset} ${manifest.apiVersion} ${manifest.kind}`, manifest);
    }
  }
}
