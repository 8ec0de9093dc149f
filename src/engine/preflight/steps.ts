// What is wrong with one step, as far as can be seen without running it.

import { type Problem, RunbookError } from '../../data/errors.ts';
import { DictNode, ListNode, ScalarNode, type SourceNode } from '../../data/node.ts';
import type { Origin } from '../../data/origin.ts';
import { str } from '../../data/python.ts';
import type { Key, Value } from '../../data/value.ts';
import { isDict, isList } from '../../data/value.ts';
import { holdsTemplate, isLiteral } from '../../playbook/load-context.ts';
import { isNull, oneOrMany } from '../../playbook/shapes.ts';
import type { Loop, Setting, Task } from '../../playbook/tree.ts';
import { OMIT } from '../../template/markers.ts';
import type { Path } from '../arguments/normalize.ts';
import { isUnrendered } from '../arguments/render.ts';
import type { ArgumentFinding } from '../arguments/validate.ts';
import { validateArguments } from '../arguments/validate.ts';
import { locate, type OptionProblem, writtenArguments } from '../arguments/written.ts';
import { missing } from '../handoff/names.ts';
import { moduleHandOff, remainingProblems } from '../handoff/tasks.ts';
import type { Module } from '../module.ts';
import type { Runnable } from '../play/walk.ts';
import type { Run } from '../run.ts';
import { findModule } from '../task/invoke.ts';
import { amountOf, flagOf, type Reader } from '../variables/keywords.ts';
import { type Place, templarAt } from '../variables/place.ts';
import {
  checkName,
  findingsOf,
  hasTemplates,
  type InspectedTemplate,
  inspectNode,
  type TemplateFinding,
  templatesIn,
} from './templates.ts';

const FLAGS: readonly Setting[] = [
  'any_errors_fatal',
  'become',
  'check_mode',
  'delegate_facts',
  'diff',
  'ignore_errors',
  'ignore_unreachable',
  'no_log',
  'run_once',
];

interface StepReport {
  readonly module: Module | undefined;
  readonly problems: readonly TemplateFinding[];
  readonly templates: readonly InspectedTemplate[];
}

class StepCheck {
  readonly problems: TemplateFinding[] = [];
  readonly inspected: InspectedTemplate[] = [];
  readonly place: Place;

  constructor(place: Place) {
    this.place = place;
  }

  add(problem: Problem): void {
    this.problems.push({ problem, isReached: true });
  }

  async templates(nodes: Iterable<SourceNode | undefined>, isReached = true): Promise<void> {
    for (const node of nodes) for (const text of templatesIn(node)) await this.#inspect(text, 'template', isReached);
  }

  /** Reads the keywords that hold no template, as the run will. */
  async values(nodes: readonly (SourceNode | undefined)[], read: Reader<unknown>): Promise<void> {
    for (const node of nodes) {
      if (!node || (node instanceof ScalarNode && !isLiteral(node)) || hasTemplates(node)) continue;
      try {
        await read(node, templarAt(this.place));
      } catch (error) {
        if (!(error instanceof RunbookError)) throw error;
        this.add(error);
      }
    }
  }

  /** Only the first of a list is sure to be evaluated. */
  async conditions(nodes: readonly SourceNode[]): Promise<void> {
    for (const [index, node] of nodes.entries()) {
      await this.#inspect(node, 'condition', index === 0);
      if (!(node instanceof DictNode) || node.entries.size === 0) continue;
      const message = 'YAML reads this condition as a mapping, which is always true';
      const hint = 'put quotes around a condition that holds `: `';
      this.problems.push({ problem: { code: 'structure', message, hint, origin: node.origin }, isReached: false });
    }
  }

  async #inspect(node: SourceNode, form: 'template' | 'condition', isReached: boolean): Promise<void> {
    const template = inspectNode(node, form);
    if (!template) return;
    this.inspected.push(template);
    if (!template.error && template.uses.length === 0) return;
    for (const finding of await findingsOf(template, this.place)) {
      this.problems.push({ ...finding, isReached: isReached && finding.isReached });
    }
  }
}

export async function checkStep(step: Runnable, place: Place): Promise<StepReport> {
  const { scope } = place;
  const check = new StepCheck(place);
  await check.conditions(scope.when);
  await check.templates([...step.inherited.vars.values(), step.name, ...scope.settings.values()], false);
  await check.values(
    FLAGS.map((flag) => scope.settings.get(flag)),
    flagOf,
  );
  await check.values([scope.settings.get('throttle'), scope.settings.get('timeout')], amountOf);
  if (step.listen.length > 0 && !scope.handler) {
    const hint = 'move the task under `handlers`';
    check.add({ code: 'structure', message: 'only a handler can `listen`', origin: step.origin, hint });
  }
  if (step.loop) await checkLoop(step.loop, check);
  if (step.kind === 'include') await check.templates([step.target]);
  const module = step.kind === 'task' ? await checkTask(step, check) : undefined;
  return { module, problems: check.problems, templates: check.inspected };
}

async function checkLoop({ source, lookup }: Loop, check: StepCheck): Promise<void> {
  await check.templates([source]);
  if (!lookup) {
    if (!(source instanceof DictNode) && (!isLiteral(source) || isNull(source))) return;
    const hint = source instanceof DictNode ? 'use `with_dict`' : `for a variable, write "{{ ${str(source.value)} }}"`;
    return check.add({ code: 'argument', message: '`loop` needs a list', origin: source.origin, hint });
  }
  const problem = await checkName('lookup', str(lookup.value), check.place, lookup.origin);
  if (problem) check.add(problem);
}

async function checkTask(task: Task, check: StepCheck): Promise<Module | undefined> {
  const { place } = check;
  const { catalog } = place.run.project;
  for (const conditions of [task.changedWhen, task.failedWhen, task.until]) await check.conditions(conditions);
  await check.values([task.retries, task.delay, task.async, task.poll], amountOf);
  await check.templates([task.action, task.retries, ...place.scope.environment]);
  if (!isLiteral(task.action)) return undefined;
  const name = str(task.action.value);
  const module = await findModule(name, place);
  if (!module) {
    check.add(await missing('module', name, place, task.action.origin));
    return undefined;
  }
  try {
    const written = writtenArguments(task, module, place.scope, catalog);
    for (const layer of written) await checkTemplatesOf(layer, module, check);
    const { problems, omissible } = checkArgumentsOnce(task, module, written, place.run);
    const handOff = await moduleHandOff(module, problems, place);
    if (handOff) place.run.options.onHandOff?.(handOff, place);
    for (const problem of remainingProblems(problems, handOff, place))
      check.problems.push({ problem, isReached: !omissible.has(problem.origin) });
  } catch (error) {
    if (!(error instanceof RunbookError)) throw error;
    check.add(error);
  }
  return module;
}

async function checkTemplatesOf(layer: SourceNode, module: Module, check: StepCheck): Promise<void> {
  if (!(layer instanceof DictNode)) return check.templates([layer]);
  for (const [key, { value }] of layer.entries) {
    if (isUnrendered(key, module)) await check.conditions(oneOrMany(value));
    else await check.templates([value]);
  }
}

const isUnknown = (node: SourceNode): boolean =>
  !(node instanceof DictNode || node instanceof ListNode || isLiteral(node));

/** Leaves out what cannot be known yet: a list's templated items, and members with a templated key. */
function knownPart(node: SourceNode): SourceNode {
  if (node instanceof ListNode)
    return new ListNode(node.items.filter((item) => !isUnknown(item)).map(knownPart), node.origin);
  if (!(node instanceof DictNode)) return node;
  const entries = [...node.entries].filter(([, { key }]) => !holdsTemplate(key));
  return new DictNode(
    new Map(entries.map(([name, { key, value }]) => [name, { key, value: knownPart(value) }])),
    node.origin,
  );
}

function knownValue(node: SourceNode): Value {
  if (node instanceof ListNode) return node.items.map(knownValue);
  if (node instanceof DictNode)
    return new Map(Array.from(node.entries, ([key, { value }]) => [key, knownValue(value)]));
  return isUnknown(node) ? OMIT : node.value;
}

const hasUnknownItem = (node: SourceNode): boolean => node instanceof ListNode && node.items.some(isUnknown);

interface ArgumentReport {
  readonly module: Module;
  readonly written: readonly SourceNode[];
  readonly problems: readonly OptionProblem[];
  /** The places of the problems that go away if a template gives `omit`. */
  readonly omissible: ReadonlySet<Origin | undefined>;
}

/** For each run, by the node that names a task's module. */
const argumentReports = new WeakMap<Run, WeakMap<SourceNode, ArgumentReport>>();

/** Many plays and includes can lead to one task, and its arguments differ only by `module_defaults`. */
function checkArgumentsOnce(task: Task, module: Module, written: readonly SourceNode[], run: Run): ArgumentReport {
  const reports = argumentReports.get(run) ?? new WeakMap<SourceNode, ArgumentReport>();
  argumentReports.set(run, reports);
  const known = reports.get(task.action);
  const isSame = known?.written.length === written.length && known.written.every((node, at) => node === written[at]);
  if (isSame && known.module === module) return known;
  const report = { module, written, ...checkWrittenArguments(task, module, written, run) };
  reports.set(task.action, report);
  return report;
}

/** Checks those of a task's arguments that are not templates. */
function checkWrittenArguments(task: Task, module: Module, written: readonly SourceNode[], run: Run) {
  const given = new Map<Key, Value>();
  const layers = written.map(knownPart);
  const partlyKnown: string[] = [];
  let isPartial = false;
  for (const [index, layer] of layers.entries()) {
    const whole = written[index];
    if (!(layer instanceof DictNode && whole instanceof DictNode)) {
      // A template that gives a whole mapping may override anything before it.
      isPartial = true;
      given.clear();
      continue;
    }
    isPartial ||= layer.entries.size < whole.entries.size;
    for (const [key, { value }] of layer.entries) {
      given.set(key, isUnrendered(key, module) ? OMIT : knownValue(value));
      if (hasUnknownItem(whole.get(key) ?? value)) partlyKnown.push(str(key));
    }
  }
  const templated: Path[] = [];
  const state = { env: run.env, templated, addSecret: run.secrets.add };
  const { args, findings } = validateArguments(str(task.action.value), given, module.schema, state, isPartial);
  for (const [name] of templated.filter((path) => path.length === 1)) delete args[String(name)];
  const unknown = new Set([...templated.map(([name]) => String(name)), ...partlyKnown]);
  const all = findings.length > 0 || isPartial ? findings : (module.check?.(args, unknown) ?? []);
  const located = (finding: ArgumentFinding) => locate(finding, layers, module.schema.definition, task.action.origin);
  // An unknown option is no fault if its template gives `omit`.
  const omissible = findings.filter(({ atKey, path }) => atKey && valueAt(given, path) === OMIT);
  return { problems: all.map(located), omissible: new Set(omissible.map((finding) => located(finding).origin)) };
}

function valueAt(value: Value | undefined, [step, ...rest]: Path): Value | undefined {
  if (step === undefined) return value;
  return valueAt(isDict(value) ? value.get(step) : isList(value) ? value[Number(step)] : undefined, rest);
}
