// Runs a module until its result is good enough, and lets the task's own conditions judge each result.

import { messageOf, RunbookError } from '../../data/errors.ts';
import type { SourceNode } from '../../data/node.ts';
import { str } from '../../data/python.ts';
import type { Leaf, Task } from '../../playbook/tree.ts';
import { sleep } from '../../system/cancellation.ts';
import type { Binding, Templar } from '../../template/contracts.ts';
import { allHold, amountOf } from '../variables/keywords.ts';
import { variablesSetBy } from './effects.ts';
import { prepareCall } from './invoke.ts';
import { amend, has, type Outcome } from './outcome.ts';
import type { Turn } from './turn.ts';

const DEFAULT_RETRIES = 3;
const DEFAULT_DELAY_SECONDS = 5;

/** What conditions, and the next items of a loop, see of a result before the task has ended. */
export function producedBy({ register }: Leaf, outcome: Outcome): Map<string, Binding> {
  const variables = new Map(outcome.effects.flatMap((effect) => [...variablesSetBy(effect, outcome)]));
  return register === undefined ? variables : variables.set(register, outcome.result);
}

export async function runAttempts(task: Task, turn: Turn, templar: Templar): Promise<Outcome> {
  const call = await prepareCall(task, turn, templar);
  const retries = Math.trunc((await amountOf(task.retries, templar)) ?? (task.until.length > 0 ? DEFAULT_RETRIES : 0));
  if (retries <= 0) return judge(task, await call(), templar);

  const delay = (await amountOf(task.delay, templar)) ?? DEFAULT_DELAY_SECONDS;
  for (let attempts = 1; ; attempts += 1) {
    const outcome = await judge(task, amend(await call(), { attempts }), templar);
    if (outcome.isFinal) return outcome;
    const isDone =
      task.until.length > 0
        ? await allHold(task.until, templar.with(producedBy(task, outcome)))
        : !has(outcome.result, 'failed');
    if (isDone) return outcome;
    if (attempts > retries) return exhausted(outcome, retries, task);
    turn.emit({ type: 'retry', task: turn.task, host: turn.host.name, retriesLeft: retries - attempts + 1 });
    await sleep(delay * 1000, turn.place.run.signal);
    turn.place.run.throwIfCrashed();
  }
}

function exhausted(outcome: Outcome, retries: number, { until: [condition] }: Task): Outcome {
  const spent = amend(outcome, { attempts: retries, failed: true });
  if (has(outcome.result, 'failed')) return spent;
  const message = `\`until\` was still false after ${retries} retries`;
  return { ...spent, problem: { code: 'timeout', message, origin: condition?.origin } };
}

async function judge(task: Task, returned: Outcome, templar: Templar): Promise<Outcome> {
  const { changedWhen, failedWhen } = task;
  if (returned.isFinal || has(returned.result, 'skipped')) return returned;
  let outcome = returned;
  let key = 'changed_when_result';
  const holds = (conditions: readonly SourceNode[]): Promise<boolean> =>
    allHold(conditions, templar.with(producedBy(task, outcome)));
  try {
    if (changedWhen.length > 0) outcome = amend(outcome, { changed: await holds(changedWhen) });
    if (failedWhen.length === 0) return outcome;
    key = 'failed_when_result';
    const failed = await holds(failedWhen);
    const judged = amend(outcome, { failed, failed_when_result: failed });
    if (!failed || has(outcome.result, 'failed')) return judged;
    const said = str(outcome.result.get('msg') ?? '');
    const message = `\`failed_when\` is true${said && `: ${said}`}`;
    return {
      ...judged,
      problem: { code: 'failed', message, origin: failedWhen[0]?.origin },
      summary: '`failed_when` is true',
    };
  } catch (error) {
    if (!(error instanceof RunbookError)) throw error;
    // A condition often breaks because the module failed and returned less; that cause matters more.
    return { ...amend(outcome, { failed: true, [key]: messageOf(error) }), problem: outcome.problem ?? error };
  }
}
