// One call of a module: its context, its time limit, and the keys that every result has.

import { problemError, RunbookError } from '../../data/errors.ts';
import type { Environment } from '../../data/files.ts';
import { toValue } from '../../data/plain.ts';
import { str, typeName } from '../../data/python.ts';
import { LONGEST_TIMER_MS } from '../../data/timers.ts';
import { type Dict, isDict, isList, type Key, type Value } from '../../data/value.ts';
import type { Task } from '../../playbook/tree.ts';
import type { Templar } from '../../template/contracts.ts';
import { OMIT } from '../../template/markers.ts';
import { type Arguments, renderArguments } from '../arguments/render.ts';
import type { Effect, Module, ModuleContext } from '../module.ts';
import { amountOf, flagOf } from '../variables/keywords.ts';
import { collectionFinder, type Place, taskContext } from '../variables/place.ts';
import { refusalAt } from './connection.ts';
import { jobs } from './jobs.ts';
import { amend, failureFrom, failureOf, type Outcome, outcomeOf } from './outcome.ts';
import type { Turn } from './turn.ts';

export async function findModule(name: string, place: Place): Promise<Module | undefined> {
  const { catalog } = place.run.project;
  const { collections } = place.scope;
  const known = catalog.module(name, collections);
  if (known) return known;
  await catalog.loadCollectionsFor(name, collections, collectionFinder(place));
  return catalog.module(name, collections);
}

/** Renders all that the call needs, once, however often `until` repeats it. */
export async function prepareCall(task: Task, turn: Turn, templar: Templar): Promise<() => Promise<Outcome>> {
  const { place } = turn;
  const { run, scope } = place;
  const name = str(await templar.render(task.action));
  const module = await findModule(name, place);
  if (!module) throw problemError(run.project.catalog.missing('module', name, task.action.origin));
  const refusal = module.runsOnController ? undefined : await refusalAt(place, templar, turn.delegate);
  if (refusal) throw problemError(refusal);

  const rendered = await renderArguments(task, module, place, templar);
  const [problem, ...others] = rendered.problems;
  if (problem) return async () => failureOf(problem, ...others);

  const context: Omit<ModuleContext, 'request' | 'summarize'> = {
    ...taskContext(place, templar, await environmentAt(place, templar)),
    host: turn.host.name,
    checkMode: (await flagOf(scope.settings.get('check_mode'), templar)) ?? run.options.checkMode ?? false,
    diffMode: turn.showsDiff,
    verbosity: run.verbosity,
    progress: (message) => turn.progress(message),
    prompt: async (question, { echo }) => run.options.prompt?.(question, echo, run.signal),
    warn: (message) => turn.warn(message),
  };
  if (context.checkMode && !module.supportsCheckMode) {
    const msg = `\`${name}\` does not support check mode`;
    return async () => outcomeOf({ changed: false, skipped: true, msg, failed: false });
  }
  const call = (signal: AbortSignal): Promise<Outcome> => callModule(module, rendered, { ...context, signal });
  const timeout = (await amountOf(scope.settings.get('timeout'), templar)) ?? run.project.config.taskTimeout;
  const asyncLimit = (await amountOf(task.async, templar)) ?? 0;
  if (asyncLimit <= 0) return () => withinLimit(timeout, run.signal, call);
  const waits = (await amountOf(task.poll, templar)) !== 0;
  return () => runAsJob(withinLimit(asyncLimit, run.signal, call), waits, place);
}

async function environmentAt({ run, scope }: Place, templar: Templar): Promise<Environment> {
  if (scope.environment.length === 0) return run.env;
  const environment = { ...run.env };
  for (const node of scope.environment) {
    const value = await templar.render(node);
    for (const part of isList(value) ? value : [value]) {
      if (isDict(part)) for (const [name, setting] of part) environment[str(name)] = str(setting);
      else if (part !== OMIT && part !== null && part !== '') {
        throw new RunbookError('structure', `\`environment\` must be a mapping, but is a ${typeName(part)}`, node);
      }
    }
  }
  return environment;
}

async function callModule(
  module: Module,
  { args, trusted }: Arguments,
  context: Omit<ModuleContext, 'request' | 'summarize'>,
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
  try {
    const result = await module.run(args, { ...context, request: (effect) => effects.push(effect), summarize, warn });
    return { result: completed(toValue(result), warnings), effects, trusted, summary };
  } catch (error) {
    return { ...failureFrom(error, context.signal), summary };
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
): Promise<Outcome> {
  if (seconds <= 0) return call(signal);
  const limit = new AbortController();
  const timedOut = amend(failureOf({ code: 'timeout', message: `Timed out after ${seconds} second(s).` }), {
    timedout: { period: seconds },
  });
  // A plugin may ignore its signal, so the limit does not wait for the call to give up.
  const expired = new Promise<Outcome>((resolve) => limit.signal.addEventListener('abort', () => resolve(timedOut)));
  const timer = setTimeout(() => limit.abort(), Math.min(seconds * 1000, LONGEST_TIMER_MS));
  try {
    return await Promise.race([expired, call(AbortSignal.any([signal, limit.signal]))]);
  } finally {
    clearTimeout(timer);
  }
}

async function runAsJob(work: Promise<Outcome>, waits: boolean, { run }: Place): Promise<Outcome> {
  const { id } = run.services.get(jobs).start(work.then(({ result }) => result));
  const job = { started: true, finished: waits, ansible_job_id: id };
  return waits ? amend(await work, job) : outcomeOf({ failed: false, ...job, changed: true });
}
