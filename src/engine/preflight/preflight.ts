// Goes through playbooks without running them, following the includes whose names are written out.

import { basename } from 'node:path';
import { type Problem, RunbookError, unlessBug } from '../../data/errors.ts';
import { DictNode, ListNode, literalValue, type SourceNode } from '../../data/node.ts';
import { parseBoolean, str } from '../../data/python.ts';
import { isDict } from '../../data/value.ts';
import { roleOptionsOf } from '../../playbook/includes.ts';
import { isLiteral } from '../../playbook/load-context.ts';
import { findVarsFile, missingVarsFile } from '../../playbook/project-files.ts';
import { oneOrMany } from '../../playbook/shapes.ts';
import type { Include, Loop, Play, Playbook, Setting, Step } from '../../playbook/tree.ts';
import { refusalOf, remoteHandOff } from '../handoff/tasks.ts';
import { withoutSourceLine } from '../masking/no-log.ts';
import type { Module } from '../module.ts';
import { outsideRescue } from '../play/journal.ts';
import { type LoadedSteps, loadIncluded, registerRoles, scopeInside } from '../play/loading.ts';
import { preparePlay } from '../play/play.ts';
import { hasName, isSelected, selectHosts } from '../play/selection.ts';
import type { PlayState } from '../play/state.ts';
import { endsEarly, isRunnable, type Runnable, walk } from '../play/walk.ts';
import type { Run } from '../run.ts';
import { type Place, templarAt } from '../variables/place.ts';
import { enter, type Scope } from '../variables/scope.ts';
import { Mentions } from './mentions.ts';
import { checkStep } from './steps.ts';
import { hasTemplates, type InspectedTemplate } from './templates.ts';

export interface PreflightOptions {
  /** Looks at tasks that tags or `--start-at-task` leave out, too. */
  readonly thorough?: boolean | undefined;
  /** Called for each step, for checks that keep their own findings. */
  readonly inspect?: ((checked: CheckedStep) => Promise<void>) | undefined;
}

export interface CheckedStep {
  readonly step: Runnable;
  readonly module: Module | undefined;
  readonly place: Place;
  /** The step's own templates and conditions. */
  readonly templates: readonly InspectedTemplate[];
  /** Whether an earlier task has this word in its arguments, and so may create a file of that name. */
  wasMentioned(word: string): boolean;
}

export async function preflight(
  run: Run,
  playbooks: readonly Playbook[],
  loadProblems: readonly Problem[],
  options: PreflightOptions,
): Promise<Finding[]> {
  const check = new Preflight(run, options);
  for (const problem of loadProblems) check.findings.add(problem, true, 'load');
  for (const play of playbooks.flatMap(({ plays }) => plays)) await check.play(play);
  return check.findings.all;
}

/** No task has run yet that could change a role, so all plays share what is loaded. */
const loadedRoles = new WeakMap<Run, LoadedSteps>();

class Preflight {
  readonly findings = new Findings();
  readonly #run: Run;
  readonly #options: PreflightOptions;
  readonly #mentions: Mentions;
  readonly #loadedRoles: LoadedSteps;
  /** An earlier task runs a program, which may fetch or write a file or role that is missing now. */
  #mayHaveWritten = false;
  #startAt: string | undefined;
  /** The rest are reset for each play. */
  #mayHaveEnded = false;
  #hasUnknownHandlers = false;
  #notifications: SourceNode[] = [];
  readonly #followed = new Set<string>();
  readonly #refusals = new Set<string>();

  constructor(run: Run, options: PreflightOptions) {
    this.#run = run;
    this.#options = options;
    this.#mentions = new Mentions(run);
    this.#loadedRoles = loadedRoles.get(run) ?? new Map();
    loadedRoles.set(run, this.#loadedRoles);
    this.#startAt = run.startAt;
  }

  async play(definition: Play): Promise<void> {
    this.#mayHaveEnded = this.#hasUnknownHandlers = false;
    this.#notifications = [];
    this.#followed.clear();
    this.#refusals.clear();
    const prepare = (part: Play) => preparePlay(this.#run, part).catch((error: unknown) => this.#note(error));
    // A variables file that cannot be read must not hide the faults of the tasks.
    const play = (await prepare(definition)) ?? (await prepare({ ...definition, varsFiles: [] }));
    if (!play) return;
    // Hosts that a pattern cannot name yet may be added by an earlier play.
    play.hosts = (await selectHosts(play, templarAt(play.place()), { quiet: true }).catch(unlessBug)) ?? [];
    play.batch = play.hosts;
    const hasHosts = play.hosts.length > 0;
    await this.#steps(definition.sections.flat(), play.scope, hasHosts, play);
    // After the steps, because the play's own tasks may write the file.
    this.#checkVarsFiles(definition);
    for (const { step, scope } of play.handlers.all) await this.#step(step, scope, false, play);
    if (this.#hasUnknownHandlers) return;
    for (const topic of this.#notifications.filter(isLiteral)) {
      const name = str(topic.value);
      if (play.handlers.matching(name).length === 0)
        this.findings.add(play.handlers.missing(name, topic.origin), false);
    }
  }

  #note(error: unknown): undefined {
    if (!(error instanceof RunbookError)) throw error;
    this.findings.add(error, true, 'load');
    return undefined;
  }

  #checkVarsFiles({ varsFiles, directory }: Play): void {
    for (const alternatives of varsFiles) {
      const names = alternatives.filter(isLiteral).map(({ value }) => str(value));
      if (names.length < alternatives.length || findVarsFile(names, directory, this.#run.project.files) !== undefined)
        continue;
      if (names.some((name) => this.#mentions.has(basename(name)))) continue;
      this.findings.add(missingVarsFile(names, directory, alternatives[0]?.origin), false);
    }
  }

  async #steps(steps: readonly Step[], scope: Scope, isCertain: boolean, play: PlayState): Promise<void> {
    for (const visit of walk(steps, scope)) {
      if (isRunnable(visit)) await this.#step(visit.step, visit.scope, isCertain && !visit.isInRescue, play);
    }
  }

  async #step(step: Runnable, outer: Scope, isCertain: boolean, play: PlayState): Promise<void> {
    const scope = enter(outer, step.inherited);
    if (this.#startAt !== undefined && hasName(step, scope, this.#startAt)) this.#startAt = undefined;
    const isWanted = scope.handler || (this.#startAt === undefined && isSelected(scope.tags, this.#run));
    if (!isWanted && !this.#options.thorough) return;
    const runs = isCertain && isWanted && !this.#mayHaveEnded && isReached(step, scope);
    const isFatal = runs && !isFailureHandled(step, scope);
    const place = play.place(scope, undefined, step.origin);

    const { module, problems, templates } = await checkStep(step, place);
    const shown = mayBeOn(scope, 'no_log') ? withoutSourceLine : (problem: Problem) => problem;
    for (const { problem, isReached } of problems) this.findings.add(shown(problem), isFatal && isReached);
    await this.#options.inspect?.({ step, module, place, templates, wasMentioned: (word) => this.#mentions.has(word) });
    this.#notifications.push(...oneOrMany(scope.settings.get('notify')));
    this.#mayHaveEnded ||= endsEarly(step);
    if (step.kind === 'include') await this.#follow(step, outer, place, runs, play);
    if (step.kind !== 'task') return;
    // A task that is certain to run is in no `rescue`. A role or a file that is checked alone may be meant for one.
    if (module?.undoes && runs && !scope.frame && step.origin.file === play.definition.origin.file) {
      this.findings.add(outsideRescue(str(step.action.value), step), isFatal);
    }
    if (module && !module.runsOnController) await this.#checkConnections(module, place, isFatal, play);
    this.#mayHaveWritten ||= module?.freeForm === 'cmd';
    this.#mentions.add(step.args);
  }

  async #checkConnections(module: Module, place: Place, isFatal: boolean, { hosts }: PlayState): Promise<void> {
    const delegate = place.scope.settings.get('delegate_to');
    if (delegate && !isLiteral(delegate)) return;
    const { thorough } = this.#options;
    for (const host of hosts.length === 0 && thorough ? [this.#run.host('localhost')] : hosts) {
      const at = { ...place, host };
      const remote = await remoteHandOff(at, templarAt(at), delegate && str(delegate.value), thorough).catch(unlessBug);
      const refusal = remote && (await refusalOf(remote, module, at));
      if (remote && !refusal) this.#run.options.onHandOff?.(remote, at);
      // Each host is reported once, since every later task on it would say the same.
      if (!refusal || this.#refusals.has(`${refusal.message} ${isFatal}`)) continue;
      if (this.#mentions.has('ansible_connection') || this.#mentions.has('ansible_become')) continue;
      this.findings.add(refusal, isFatal);
      this.#refusals.add(`${refusal.message} ${isFatal}`);
    }
  }

  async #follow(include: Include, outer: Scope, place: Place, isCertain: boolean, play: PlayState): Promise<void> {
    const written = roleOptionsOf(include);
    const options = literalValue(written);
    if (!isLiteral(include.target) || hasTemplates(written) || !isDict(options)) {
      // What it brings may define a handler, or end the play.
      this.#hasUnknownHandlers = this.#mayHaveEnded = true;
      return;
    }
    const name = str(include.target.value);
    const mayBeRewritten = include.of === 'tasks' && this.#mentions.has(basename(name));
    const runs = isCertain && !mayBeRewritten;
    const loaded = include.of === 'role' ? this.#loadedRoles : play.loaded;
    try {
      const { target, steps, problems } = await loadIncluded(include, name, options, place, loaded);
      // The name of an import in it may hold a loop's item, which only the run knows.
      for (const problem of problems.filter(({ code }) => code !== 'undefined')) {
        this.findings.add(problem, runs, mayBeRewritten ? 'unwritten' : 'task');
      }
      const key = `${target} ${str(options)} ${runs} ${outer.rescued}`;
      if (this.#followed.has(key)) return;
      this.#followed.add(key);
      const inner = scopeInside(include, target, outer);
      await registerRoles(steps, inner, play);
      await this.#steps(steps, inner, runs, play);
    } catch (error) {
      if (!(error instanceof RunbookError)) throw error;
      if (this.#mentions.has(basename(name))) return;
      const mayBeWritten = include.of === 'tasks' && this.#mayHaveWritten;
      this.findings.add(error, runs && !outer.rescued && !this.#mayHaveWritten, mayBeWritten ? 'unwritten' : 'task');
    }
  }
}

const isAlways = (condition: SourceNode): boolean => isLiteral(condition) && condition.value === true;

/** A lookup may give nothing even from a literal list, unless it is one of those that pass their items on. */
function hasItems({ source, lookup }: Loop): boolean {
  const passesItemsOn = !lookup || lookup.value === 'items' || lookup.value === 'list';
  return (
    passesItemsOn &&
    source instanceof ListNode &&
    source.items.some((item) => isLiteral(item) || item instanceof DictNode)
  );
}

const isReached = ({ loop }: Runnable, scope: Scope): boolean =>
  scope.when.every(isAlways) && !scope.handler && (!loop || hasItems(loop));

function mayBeOn({ settings }: Scope, flag: Setting): boolean {
  const node = settings.get(flag);
  return node !== undefined && !(isLiteral(node) && parseBoolean(node.value) === false);
}

function isFailureHandled(step: Runnable, scope: Scope): boolean {
  return scope.rescued || mayBeOn(scope, 'ignore_errors') || (step.kind === 'task' && step.failedWhen.length > 0);
}

export interface Finding {
  readonly problem: Problem;
  /** The run is certain to meet it, and to fail there. */
  readonly isFatal: boolean;
  /** `load`: Ansible too would stop before its first task. `unwritten`: an earlier task may yet write the file. */
  readonly stage: 'load' | 'task' | 'unwritten';
}

/** Each problem once, however many ways lead to it, in the order of the files and their lines. */
class Findings {
  readonly #byFile = new Map<string | undefined, Map<string, Finding>>();

  add(problem: Problem, isFatal: boolean, stage: Finding['stage'] = 'task'): void {
    const inFile = this.#byFile.get(problem.origin?.file) ?? new Map<string, Finding>();
    const key = `${problem.origin} ${problem.message}`;
    if (!inFile.get(key)?.isFatal) inFile.set(key, { problem, isFatal, stage });
    this.#byFile.set(problem.origin?.file, inFile);
  }

  get all(): Finding[] {
    const byPlace = ({ problem: { origin: a } }: Finding, { problem: { origin: b } }: Finding): number =>
      a && b ? a.line - b.line || a.column - b.column : 0;
    return [...this.#byFile.values()].flatMap((inFile) => [...inFile.values()].sort(byPlace));
  }
}
