// A task, or one item of its loop, on one host: the keywords that apply there, and the events that report it.

import type { Problem } from '../../data/errors.ts';
import { RunbookError } from '../../data/errors.ts';
import { literalValue } from '../../data/node.ts';
import { str } from '../../data/python.ts';
import type { Value } from '../../data/value.ts';
import { holdsTemplate } from '../../playbook/load-context.ts';
import type { Templar } from '../../template/api.ts';
import type { Change, Listener, TaskInfo } from '../events.ts';
import type { HandOff } from '../handoff/names.ts';
import { censorProblem, censorResult, censorWarning } from '../masking/no-log.ts';
import { describeReads } from '../masking/reads.ts';
import type { Effect } from '../module.ts';
import { withRoleName } from '../play/selection.ts';
import type { Runnable } from '../play/walk.ts';
import type { Host, Run } from '../run.ts';
import { flagOf, settingOf, textOf, textsOf, titleOf } from '../variables/keywords.ts';
import type { Place } from '../variables/place.ts';
import { templarAt } from '../variables/place.ts';
import type { Scope } from '../variables/scope.ts';
import { type Outcome, statusOf } from './outcome.ts';

export class HostTask {
  /** It gains the delegate once that is known. */
  place: Place;
  readonly host: Host;
  readonly task: TaskInfo;
  readonly emit: Listener;
  delegate: string | undefined;
  showsDiff = false;
  ignoresErrors = false;
  ignoresUnreachable = false;
  /** Ansible would have refused the whole playbook, so neither `ignore_errors` nor `rescue` forgives this. */
  lacksModule = false;
  /** What the earlier items of the loop asked for, which happens only when the loop has ended. */
  earlierEffects: readonly Effect[] = [];
  /** Why Ansible has run it, if it has. */
  handOff: HandOff | undefined;
  /** What `notify` names. For a loop, that of every item that ran. */
  notifications: string[] = [];
  /** Of all its attempts. */
  readonly changes: Change[] = [];
  /** Its module has entered its own writes in the journal, or makes none. */
  isJournaled = true;
  /** Stays on if the keyword cannot be evaluated, so that a mistake there shows no secret. */
  isNoLog: boolean;

  constructor(place: Place, host: Host, task: TaskInfo, emit: Listener) {
    this.place = place;
    this.host = host;
    this.task = task;
    this.emit = emit;
    this.isNoLog = place.scope.settings.has('no_log') || place.run.project.config.noLog;
  }

  /** Reads the keywords that matter even if the task is skipped or cannot start. */
  async readNoLog(templar: Templar): Promise<void> {
    const { scope, run } = this.place;
    this.isNoLog = (await settingOf(scope, 'no_log', flagOf, templar)) ?? run.project.config.noLog;
  }

  async readIgnoreErrors(templar: Templar): Promise<void> {
    this.ignoresErrors = (await settingOf(this.place.scope, 'ignore_errors', flagOf, templar)) ?? false;
  }

  /** Gives the templar for the rest of the task, which sees the delegate's connection variables. */
  async readDelegate(templar: Templar): Promise<Templar> {
    const { scope } = this.place;
    const node = scope.settings.get('delegate_to');
    if (!node || this.place.delegate !== undefined) return templar;
    const delegate = await settingOf(scope, 'delegate_to', textOf, templar);
    if (delegate === '' && holdsTemplate(node))
      throw new RunbookError('argument', '`delegate_to` gives an empty name', node);
    if (!delegate) return templar;
    this.place = { ...this.place, delegate };
    return templarAt(this.place);
  }

  async readKeywords(templar: Templar): Promise<void> {
    const { scope, run } = this.place;
    this.delegate = this.place.delegate;
    this.ignoresUnreachable = (await settingOf(scope, 'ignore_unreachable', flagOf, templar)) ?? false;
    this.showsDiff = (await settingOf(scope, 'diff', flagOf, templar)) ?? run.diffMode;
    this.notifications = (await settingOf(scope, 'notify', textsOf, templar)) ?? [];
  }

  noteNotStarted(): void {
    const { action, origin } = this.task;
    this.place.run.omissions.add({ cause: 'not-started', action, origin });
  }

  progress(message: string): void {
    if (!this.isNoLog) this.place.run.emit({ type: 'progress', task: this.task, host: this.host.name, message });
  }

  warn(message: string): void {
    const { run, origin } = this.place;
    const problem: Problem = { code: 'failed', message, origin };
    run.warn(this.isNoLog ? censorWarning(problem) : problem);
  }

  /** The parts that item and result events share. */
  describe(outcome: Outcome) {
    const { result, effects, problem: known, summary, isUnreachable } = outcome;
    const { task, delegate, isNoLog, handOff } = this;
    const status = statusOf(outcome);
    // A program's output may hold a Secret, of which a later task shows one value.
    this.place.run.secrets.addFoundIn(result, 1);
    const problem = status === 'failed' ? this.#problemOf(known, result.get('msg'), isUnreachable) : undefined;
    const reads = problem && !isNoLog && effects.find((effect) => effect.type === 'show-reads')?.reads;
    return {
      task,
      host: this.host.name,
      delegate,
      status,
      unreachable: isUnreachable,
      handedOver: handOff && `${handOff.kind} ${handOff.name}`,
      result: isNoLog ? censorResult(result) : result,
      show: !isNoLog && effects.some((effect) => effect.type === 'show-result'),
      diff: this.showsDiff && !isNoLog ? result.get('diff') : undefined,
      changes: isNoLog ? this.changes.map((change) => ({ ...change, diff: undefined })) : this.changes,
      problem: problem && isNoLog ? censorProblem(problem, result, summary) : problem,
      summary: problem && summary,
      reads: reads ? describeReads(reads, this.place) : undefined,
    };
  }

  #problemOf(known: Problem | undefined, msg: Value | undefined, isUnreachable = false): Problem {
    const {
      code = isUnreachable ? 'connection' : 'failed',
      message = str(msg ?? '') || 'the task failed',
      hint,
    } = known ?? {};
    return { code, message, hint, origin: known?.origin ?? this.task.origin };
  }
}

export async function startTask(leaf: Runnable, scope: Scope, templar: Templar, run: Run): Promise<TaskInfo> {
  const action = str(leaf.action.value);
  const title = leaf.name && (await titleOf(leaf.name, templar, run));
  const name =
    leaf.kind === 'include' && leaf.of === 'role'
      ? title || `${action} : ${str(literalValue(leaf.target))}`
      : withRoleName(title || action, scope);
  const task = {
    id: run.nextTaskId(),
    name,
    action,
    origin: leaf.origin,
    handler: scope.handler,
    depth: scope.trail.length,
  };
  run.emit({ type: 'task', task });
  return task;
}
