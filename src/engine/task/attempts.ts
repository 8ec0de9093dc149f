// `until` and `retries`, with `changed_when` and `failed_when` applied to each attempt.

import { messageOf, RunbookError } from '../../data/errors.ts';
import { literalValue, type SourceNode } from '../../data/node.ts';
import { str } from '../../data/python.ts';
import type { Leaf, Task } from '../../playbook/tree.ts';
import { sleep } from '../../system/cancellation.ts';
import type { Binding, Reads, Templar } from '../../template/api.ts';
import { allHold, amountOf } from '../variables/keywords.ts';
import { variablesSetBy } from './effects.ts';
import type { HostTask } from './host-task.ts';
import { prepareCall } from './invoke.ts';
import { amend, has, type Outcome } from './outcome.ts';
import { computeInTime } from './timeout.ts';

const DEFAULT_RETRIES = 3;
const DEFAULT_DELAY_SECONDS = 5;

/** What conditions, and the next items of a loop, see of a result before the task has ended. */
export function producedBy({ register }: Leaf, outcome: Outcome): Map<string, Binding> {
  const variables = new Map(outcome.effects.flatMap((effect) => [...variablesSetBy(effect, outcome)]));
  return register === undefined ? variables : variables.set(register, outcome.result);
}

export function runAttempts(task: Task, hostTask: HostTask, templar: Templar): Promise<Outcome> {
  const { journal } = hostTask.place.scope;
  const attempts = attemptUntilDone(task, hostTask, templar);
  if (!journal) return attempts;
  return attempts.then((outcome) => {
    // What Ansible did before a failure is not known.
    const mayHaveChanged = has(outcome.result, 'changed') || (hostTask.handOff && has(outcome.result, 'failed'));
    if (mayHaveChanged && !hostTask.isJournaled) journal.add(hostTask);
    return outcome;
  });
}

type HoldsFor = (conditions: readonly SourceNode[], outcome: Outcome, reads?: Reads) => Promise<boolean>;

async function attemptUntilDone(task: Task, hostTask: HostTask, templar: Templar): Promise<Outcome> {
  const call = await prepareCall(task, hostTask, templar);
  const holdsFor: HoldsFor = (conditions, outcome, reads) =>
    computeInTime(hostTask.place, templar.with(producedBy(task, outcome)), (limited) =>
      allHold(conditions, limited, reads),
    );
  const retries = Math.trunc((await amountOf(task.retries, templar)) ?? (task.until.length > 0 ? DEFAULT_RETRIES : 0));
  if (retries <= 0) {
    const outcome = await call();
    // The conditions may read anything, so an item that was started early waits for its turn here.
    if (hostTask.place.loopItem?.earlier) await hostTask.place.loopItem.earlier;
    return applyResultConditions(task, outcome, holdsFor);
  }

  const delay = (await amountOf(task.delay, templar)) ?? DEFAULT_DELAY_SECONDS;
  for (let attempts = 1; ; attempts += 1) {
    const outcome = await applyResultConditions(task, amend(await call(), { attempts }), holdsFor);
    if (outcome.isFinal) return outcome;
    const reads: Reads = new Map();
    const isDone = task.until.length > 0 ? await holdsFor(task.until, outcome, reads) : !has(outcome.result, 'failed');
    if (isDone) return outcome;
    if (attempts > retries)
      return exhausted({ ...outcome, effects: [...outcome.effects, { type: 'show-reads', reads }] }, retries, task);
    hostTask.emit({
      type: 'retry',
      task: hostTask.task,
      host: hostTask.host.name,
      retriesLeft: retries - attempts + 1,
      until: hostTask.isNoLog ? [] : task.until.map((condition) => str(literalValue(condition))),
    });
    await sleep(delay * 1000, hostTask.place.run.signal);
    hostTask.place.run.throwIfCrashed();
  }
}

function exhausted(outcome: Outcome, retries: number, { until: [condition] }: Task): Outcome {
  const last = amend(outcome, { attempts: retries, failed: true });
  if (has(outcome.result, 'failed')) return last;
  const message = `\`until\` was still false after ${retries} retries`;
  return { ...last, problem: { code: 'timeout', message, origin: condition?.origin } };
}

async function applyResultConditions(task: Task, returned: Outcome, holdsFor: HoldsFor): Promise<Outcome> {
  const { changedWhen, failedWhen } = task;
  if (returned.isFinal || has(returned.result, 'skipped')) return returned;
  let outcome = returned;
  let key = 'changed_when_result';
  try {
    if (changedWhen.length > 0) outcome = amend(outcome, { changed: await holdsFor(changedWhen, outcome) });
    if (failedWhen.length === 0) return outcome;
    key = 'failed_when_result';
    const failed = await holdsFor(failedWhen, outcome);
    const decided = amend(outcome, { failed, failed_when_result: failed });
    if (!failed || has(outcome.result, 'failed')) return decided;
    const msg = str(outcome.result.get('msg') ?? '');
    const message = `\`failed_when\` is true${msg && `: ${msg}`}`;
    return {
      ...decided,
      problem: { code: 'failed', message, origin: failedWhen[0]?.origin },
      summary: '`failed_when` is true',
    };
  } catch (error) {
    if (!(error instanceof RunbookError)) throw error;
    // A condition often breaks because the module failed and returned less; that cause matters more.
    return { ...amend(outcome, { failed: true, [key]: messageOf(error) }), problem: outcome.problem ?? error };
  }
}
