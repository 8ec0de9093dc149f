// `meta` tasks, which steer the play and count for nothing in the recap.

import { RunbookError } from '../../data/errors.ts';
import type { Meta } from '../../playbook/tree.ts';
import { resetConnection } from '../handoff/tasks.ts';
import type { Host } from '../run.ts';
import { HostTask, startTask } from '../task/host-task.ts';
import { outcomeOf, skippedBy } from '../task/outcome.ts';
import { firstFalse } from '../variables/keywords.ts';
import { templarAt } from '../variables/place.ts';
import type { Scope } from '../variables/scope.ts';
import type { PlayState } from './state.ts';
import { flushHandlers } from './steps.ts';
import { endsEarly } from './walk.ts';

type Directive = Meta['directive'];

/** The others are decided by the first host, for all. */
const FOR_EACH_HOST: readonly Directive[] = ['noop', 'reset_connection', 'end_host', 'end_role', 'flush_handlers'];
const UNCONDITIONAL: readonly Directive[] = ['noop', 'reset_connection', 'refresh_inventory'];

export async function runMeta(
  meta: Meta,
  hosts: readonly Host[],
  scope: Scope,
  play: PlayState,
): Promise<readonly Host[]> {
  const { run } = play;
  const chosen: Host[] = [];
  for (const host of FOR_EACH_HOST.includes(meta.directive) ? hosts : hosts.slice(0, 1)) {
    const place = play.place(scope, host, meta.origin);
    const templar = templarAt(place);
    const hostTask = new HostTask(place, host, await startTask(meta, scope, templar, run), run.emit);
    const skipping = UNCONDITIONAL.includes(meta.directive) ? undefined : await firstFalse(scope.when, templar);
    const outcome = skipping ? skippedBy(skipping) : outcomeOf({ changed: false, msg: meta.directive });
    run.emit({ type: 'result', ...hostTask.describe(outcome), ignored: false, looped: false, silent: !skipping });
    if (!skipping) chosen.push(host);
    if (meta.directive === 'reset_connection') await resetConnection(hostTask, templar);
  }
  if (chosen.length === 0) return [];
  if (meta.directive !== 'flush_handlers') {
    await applyMeta(meta, chosen, scope, play);
    return [];
  }
  if (scope.handler) throw new RunbookError('structure', 'a handler cannot flush handlers', meta);
  return flushHandlers(chosen, scope, play);
}

async function applyMeta(meta: Meta, chosen: readonly Host[], { frame }: Scope, play: PlayState): Promise<void> {
  const { run, batch, ended } = play;
  const affected = FOR_EACH_HOST.includes(meta.directive) ? chosen : batch;
  if (endsEarly(meta) && affected.some(({ recap }) => recap?.rescued))
    run.omissions.add({ cause: 'gave-up', action: meta.directive, origin: meta.origin });
  switch (meta.directive) {
    case 'end_host':
      for (const host of chosen) ended.add(host);
      break;
    case 'end_role':
      if (!frame) throw new RunbookError('structure', '`end_role` is outside any role', meta);
      for (const host of chosen) frame.ended.add(host);
      break;
    case 'end_play':
    case 'end_batch':
      play.isOver = meta.directive === 'end_play';
      for (const host of batch) ended.add(host);
      break;
    case 'clear_facts':
      for (const host of batch) host.facts.clear();
      break;
    case 'clear_host_errors':
      // They take part in later plays, but not in the rest of this one.
      for (const host of play.hosts.filter(({ failed }) => failed)) {
        host.failed = host.isUnreachable = false;
        ended.add(host);
      }
      break;
    case 'refresh_inventory':
      await run.refreshInventory();
      // A host that has left the inventory leaves the play too.
      for (const host of batch) if (!run.inventory.has(host.name)) ended.add(host);
      break;
    default:
  }
}
