// One task on many hosts: side by side, and reported in inventory order.

import { literalValue } from '../../data/node.ts';
import { str } from '../../data/python.ts';
import type { Templar } from '../../template/contracts.ts';
import type { Listener, RunEvent, TaskInfo } from '../events.ts';
import type { Host, Run } from '../run.ts';
import { titleOf } from '../variables/keywords.ts';
import type { Scope } from '../variables/scope.ts';
import { withRoleName } from './selection.ts';
import type { Runnable } from './walk.ts';

export async function announce(leaf: Runnable, scope: Scope, templar: Templar, run: Run): Promise<TaskInfo> {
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

/**
 * Does `work` for up to `width` hosts at once. Only the earliest unfinished host's events go out as they happen;
 * the others' wait, and `finish` is called in order too.
 */
export async function fanOut<Result>(
  hosts: readonly Host[],
  width: number,
  run: Run,
  work: (host: Host, emit: Listener) => Promise<Result>,
  finish: (result: Result) => void | Promise<void>,
): Promise<void> {
  const [only] = hosts;
  if (only && hosts.length === 1) return finish(await work(only, run.emit));

  let free = Math.max(width, 1);
  const waiting: (() => void)[] = [];
  let current = 0;
  let isAbandoned = false;
  const lanes = hosts.map((host, index) => {
    const held: RunEvent[] = [];
    const emit: Listener = (event) => (index === current ? run.emit(event) : held.push(event));
    const start = async (): Promise<{ result: Result } | undefined> => {
      if (free > 0) free -= 1;
      else await new Promise<void>((resolve) => waiting.push(resolve));
      try {
        return isAbandoned ? undefined : { result: await work(host, emit) };
      } finally {
        waiting.shift()?.();
      }
    };
    return { held, done: start() };
  });
  const settled = Promise.allSettled(lanes.map(({ done }) => done));
  try {
    for (const [index, { held, done }] of lanes.entries()) {
      current = index;
      for (const event of held.splice(0)) run.emit(event);
      const finished = await done;
      if (finished) await finish(finished.result);
    }
  } finally {
    isAbandoned = true;
    await settled;
  }
}
