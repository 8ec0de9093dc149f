// One call of a module: its context, its time limit, and the keys that every result has.

import { problemError, RunbookError } from '../../data/errors.ts';
import type { Environment } from '../../data/files.ts';
import { DictNode, type SourceNode } from '../../data/node.ts';
import { toValue } from '../../data/plain.ts';
import { str, typeName } from '../../data/python.ts';
import type { Dict, Key, Value } from '../../data/value.ts';
import { isDict, isList } from '../../data/value.ts';
import { isLiteral } from '../../playbook/load-context.ts';
import type { Task } from '../../playbook/tree.ts';
import { startTimer } from '../../system/cancellation.ts';
import type { Templar } from '../../template/api.ts';
import { OMIT, UndefinedError } from '../../template/markers.ts';
import { type Arguments, renderArguments } from '../arguments/render.ts';
import { writtenArguments } from '../arguments/written.ts';
import { missing } from '../handoff/names.ts';
import type { TaskCall } from '../handoff/tasks.ts';
import { moduleHandOff, refusalOf, remainingProblems, remoteHandOff, runInAnsible } from '../handoff/tasks.ts';
import { quotedAt } from '../masking/no-log.ts';
import type { AnsibleRunner } from '../module.ts';
import { ActionError, type Effect, type Module, type ModuleContext, ModuleFailure } from '../module.ts';
import { outsideRescue } from '../play/journal.ts';
import { amountOf, flagOf, settingOf } from '../variables/keywords.ts';
import { type Place, taskContext } from '../variables/place.ts';
import { gapsAt } from './gaps.ts';
import type { HostTask } from './host-task.ts';
import { jobs } from './jobs.ts';
import { amend, failureFrom, failureOf, type Outcome, outcomeOf, timedOut } from './outcome.ts';
import { parallelAt } from './overlap.ts';
import { computeInTime, TaskTimeout, timeoutAt } from './timeout.ts';

/** The part of a module's context that all its attempts share. */
type Prepared = Omit<ModuleContext, 'request' | 'summarize'>;

/** One of runbook's, a plugin's, or Ansible's. As in Ansible, the project's own Python hides a built-in module. */
export async function findModule(name: string, place: Place): Promise<Module | undefined> {
  const { catalog, ansibleNames } = place.run.project;
  const { collections } = place.scope;
  const known = catalog.module(name, collections);
  if (known && !catalog.plugins.isForeign('module', name)) return known;
  if (known) return (await ansibleNames.module(name, place, () => undefined)) ?? known;
  await catalog.loadCollectionsFor(name, collections, place);
  return catalog.module(name, collections) ?? ansibleNames.module(name, place, (other) => catalog.module(other, []));
}

/** Renders all that the call needs, once, however often `until` repeats it. */
export async function prepareCall(task: Task, hostTask: HostTask, templar: Templar): Promise<() => Promise<Outcome>> {
  const { place } = hostTask;
  const { run, scope } = place;
  const name = str(await templar.render(task.action));
  const module = await findModule(name, place);
  hostTask.lacksModule = !module && isLiteral(task.action);
  if (!module) throw problemError(await missing('module', name, place, task.action.origin));
  if (module.undoes && !scope.rescuedJournal) throw problemError(outsideRescue(name, task));
  const remote = module.runsOnController ? undefined : await remoteHandOff(place, templar, hostTask.delegate);
  const refusal = remote && (await refusalOf(remote, module, place));
  if (refusal) throw problemError(refusal);

  const rendered = await computeInTime(place, templar, (limited) => renderArguments(task, module, place, limited));
  const handOff = remote ?? (await moduleHandOff(module, rendered.problems, place));
  const [problem, ...others] = remainingProblems(rendered.problems, handOff, place);
  if (problem) {
    hostTask.noteNotStarted();
    return async () => ({ ...failureOf(problem, ...others), isFinal: module.runsOnController });
  }

  const environment = await environmentAt(place, templar);
  const host = hostTask.host.name;
  const isCheckRun = run.options.checkMode ?? false;
  const checkMode = (await settingOf(scope, 'check_mode', flagOf, templar)) ?? isCheckRun;
  const ownKeyword = task.inherited.settings.get('check_mode');
  const { journal } = scope;
  // V8 is slow to add keys after a spread, and then slow to read the result, so the hot paths avoid that form.
  const context: Prepared = Object.assign(taskContext(place, templar, environment && { ...run.env, ...environment }), {
    host,
    checkMode,
    isCheckRun,
    // Under `--check`, a template there may only be passing the flag on.
    isRehearsal: checkMode && ownKeyword !== undefined && (!isCheckRun || isLiteral(ownKeyword)),
    diffMode: hostTask.showsDiff,
    isNoLog: hostTask.isNoLog,
    verbosity: run.verbosity,
    earlierEffects: hostTask.earlierEffects,
    journal: journal && ((record) => journal.add(hostTask, record)),
    hasPeers: (place.play?.batch.length ?? 0) > 1,
    rescued: module.undoes ? scope.rescuedJournal?.of(host) : undefined,
    gaps: () => gapsAt(place, [...writtenArguments(task, module, scope, run.project.catalog), ...scope.environment]),
    noteChange: (change) => void hostTask.changes.push(change),
    progress: (message) => hostTask.progress(message),
    prompt: async (question, { echo }) => run.options.prompt?.(question, echo, run.signal),
    warn: (message) => hostTask.warn(message),
  } satisfies Partial<Prepared>);
  if (context.checkMode && !module.supportsCheckMode && !handOff) {
    const msg = `\`${name}\` does not support check mode`;
    return async () => outcomeOf({ changed: false, skipped: true, msg, failed: false });
  }
  const timeout = await timeoutAt(place, templar);
  const asyncLimit = (await amountOf(task.async, templar)) ?? 0;
  const poll = asyncLimit > 0 ? await amountOf(task.poll, templar) : undefined;
  // A job on another host must outlive its connection, so Ansible starts and polls it.
  const job = remote && asyncLimit > 0 ? { async: Math.ceil(asyncLimit), poll } : undefined;
  // A time limit would run while the item waits for its turn, and a second attempt has no place in the order.
  const isPlain = !handOff && timeout <= 0 && asyncLimit <= 0 && task.until.length === 0 && !task.retries;
  const overlaps = module.overlaps && isPlain && isLiteral(task.action);
  if (!overlaps) place.loopItem?.requireEarlierEnded();
  if (module.overlaps)
    Object.assign(context, {
      parallel: await parallelAt(place, templar),
      loopItem: overlaps ? place.loopItem : undefined,
    });
  hostTask.handOff = handOff;
  hostTask.isJournaled = context.isRehearsal || (!handOff && Boolean(module.journalsWrites || module.runsOnController));
  if (handOff) run.omissions.add({ cause: 'handed-over', action: module.names[0], origin: task.origin });
  const { trusted } = rendered;
  const runner = handOff
    ? handedOver(module, rendered, { handOff, hostTask, environment: environment ?? {}, trusted, job })
    : module;
  const call = (signal: AbortSignal): Promise<Outcome> => callModule(runner, rendered, context, signal);
  if (asyncLimit <= 0 || job) return () => withinLimit(timeout, run.signal, call, 'timeout');
  if (module.runsOnController) throw new RunbookError('argument', `\`${name}\` cannot run with \`async\``, task.async);
  return () => runAsJob(withinLimit(asyncLimit, run.signal, call, 'async'), poll !== 0, place);
}

function handedOver(module: Module, { given }: Arguments, call: TaskCall): Pick<Module, 'run' | 'summarize'> {
  return {
    run(args, context) {
      const run: AnsibleRunner = (name, options) => runInAnsible(name, options, call, context);
      return module.handOver?.(args, given, context, run) ?? run(module.names[0], given);
    },
  };
}

async function callModule(
  module: Pick<Module, 'run' | 'summarize' | 'runsOnController'>,
  { args, given, trusted }: Arguments,
  context: Prepared,
  signal: AbortSignal,
): Promise<Outcome> {
  const effects: Effect[] = [];
  const warnings: string[] = [];
  const warn = (message: string): void => {
    warnings.push(message);
    context.warn(message);
  };
  let summary: string | undefined;
  const summarize = (text: string): void => {
    summary = text;
  };
  const afterModule = context.fileSystem.beforeModule?.(given, context.directory);
  try {
    const result = await module.run(args, {
      request: (effect) => effects.push(effect),
      summarize,
      ...context,
      signal,
      templar: context.templar.until(signal),
      warn,
    });
    const isUnreachable = effects.some(({ type }) => type === 'unreachable');
    return {
      result: completed(toValue(result), warnings),
      effects,
      trusted,
      summary,
      isUnreachable,
      isFinal: isUnreachable,
    };
  } catch (error) {
    if (error instanceof RunbookError) summary ??= module.summarize?.(error, args);
    const isFinal = module.runsOnController || error instanceof ActionError;
    if (!(error instanceof ModuleFailure)) return { ...failureFrom(error, signal), summary, isFinal };
    const result = toValue({ ...error.result, failed: true });
    return { result: completed(result, warnings), effects, trusted, summary };
  } finally {
    afterModule?.();
  }
}

function completed(returned: Dict, warnings: readonly string[]): Dict {
  const result = new Map<Key, Value>(returned);
  if (warnings.length > 0) result.set('warnings', [...new Set(warnings)]);
  for (const stream of ['stdout', 'stderr']) {
    const text = result.get(stream);
    if (typeof text !== 'string' || result.has(`${stream}_lines`)) continue;
    result.set(`${stream}_lines`, text === '' ? [] : text.replace(/(\r\n|[\r\n])$/, '').split(/\r\n|[\r\n]/));
  }
  if (!result.has('failed')) result.set('failed', (result.get('rc') ?? 0) !== 0);
  if (!result.has('changed')) result.set('changed', false);
  return result;
}

async function withinLimit(
  seconds: number,
  signal: AbortSignal,
  call: (signal: AbortSignal) => Promise<Outcome>,
  keyword: 'timeout' | 'async',
): Promise<Outcome> {
  if (seconds <= 0) return call(signal);
  const limit = new AbortController();
  // A plugin may ignore its signal, so the limit does not wait for the call to give up.
  const expired = new Promise<Outcome>((resolve) =>
    limit.signal.addEventListener('abort', () => resolve(expiry(keyword, seconds))),
  );
  const timer = startTimer(seconds * 1000, () => limit.abort());
  try {
    return await Promise.race([expired, call(AbortSignal.any([signal, limit.signal]))]);
  } finally {
    clearTimeout(timer);
  }
}

function expiry(keyword: 'timeout' | 'async', period: number): Outcome {
  if (keyword === 'async') {
    return failureOf({
      code: 'timeout',
      message: `async task did not complete within the requested time - ${period}s`,
    });
  }
  return timedOut(new TaskTimeout(period));
}

async function runAsJob(work: Promise<Outcome>, waits: boolean, { run }: Place): Promise<Outcome> {
  const { id } = run.services.get(jobs).start(
    work.then(({ result }) => result),
    run.crash,
  );
  const job = { started: true, finished: waits, ansible_job_id: id };
  return waits ? amend(await work, job) : outcomeOf({ failed: false, ...job, changed: true });
}

/** What the `environment` keywords around a task set. Undefined if there are none. */
async function environmentAt(place: Place, templar: Templar): Promise<Environment | undefined> {
  const { run, scope } = place;
  if (scope.environment.length === 0) return undefined;
  const environment: Record<string, string> = {};
  for (const node of scope.environment.flatMap(byEntry)) {
    const value = await renderUnlessAwaitingFacts(node, templar, place);
    for (const part of isList(value) ? value : [value]) {
      if (isDict(part)) for (const [name, setting] of part) environment[str(name)] = str(setting);
      else if (part !== OMIT && part !== null && part !== '') {
        const message = `\`environment\` must be a mapping, so this ${typeName(part)} is left out`;
        run.warn(quotedAt(place, { code: 'structure', message, origin: node.origin }));
      }
    }
  }
  return environment;
}

const byEntry = (node: SourceNode): SourceNode[] =>
  node instanceof DictNode ? Array.from(node.entries, (entry) => new DictNode(new Map([entry]), node.origin)) : [node];

/** A play's `PATH: "{{ ansible_env.PATH }}:/opt/bin"` also applies to the task that gathers that fact. */
async function renderUnlessAwaitingFacts(node: SourceNode, templar: Templar, { play }: Place): Promise<Value> {
  try {
    return await templar.render(node);
  } catch (error) {
    const name = error instanceof UndefinedError ? error.missing : undefined;
    // `env` may be `ansible_facts.env`. If it is not, the play's next task fails.
    if (name === 'ansible_env' || (name === 'env' && play?.gathersFacts)) return OMIT;
    throw error;
  }
}
