// Takes a task's outcome into the run: the recap, registered results, facts and notifications.

import { problemError } from '../../data/errors.ts';
import { toValue } from '../../data/plain.ts';
import type { Dict } from '../../data/value.ts';
import type { Leaf } from '../../playbook/tree.ts';
import { quotedAt } from '../masking/no-log.ts';
import type { Host } from '../run.ts';
import { applyEffects } from '../task/effects.ts';
import type { HostTask } from '../task/host-task.ts';
import type { HostOutcome } from '../task/on-host.ts';
import { has, statusOf } from '../task/outcome.ts';
import { amountOf, flagOf, unmaskedTitleOf } from '../variables/keywords.ts';
import { type Place, templarAt } from '../variables/place.ts';
import type { Scope } from '../variables/scope.ts';
import type { PlayState } from './state.ts';

/** `recipients` get the variables: the host itself or, under `run_once`, all. True if the host has failed. */
export async function record(
  leaf: Leaf,
  { hostTask, outcome, parts, looped }: HostOutcome,
  recipients: readonly Host[],
  play: PlayState,
  { silent = false } = {},
): Promise<boolean> {
  const { host, place } = hostTask;
  const { run, scope } = place;
  const { result } = outcome;
  const status = statusOf(outcome);
  const ignored = status === 'failed' && (outcome.isUnreachable ? hostTask.ignoresUnreachable : hostTask.ignoresErrors);
  if (status === 'changed') notify(hostTask, play);
  const described = hostTask.describe(looped ? { ...outcome, result: withoutItems(result) } : outcome);
  run.emit({ type: 'result', ...described, ignored, looped, silent: silent && status === 'ok' });

  if (leaf.register !== undefined) {
    for (const recipient of recipients) {
      recipient.assigned.set(leaf.register, result);
      recipient.registered.set(leaf.register, result);
    }
  }
  if (status === 'skipped') {
    host.count('skipped');
    return false;
  }
  for (let { frame } = scope; frame; frame = frame.isDependency ? undefined : frame.parent) frame.ran.add(host);
  if (outcome.isUnreachable && !ignored) {
    // Neither `rescue` nor `always` runs on it.
    host.count('unreachable');
    host.failed = host.isUnreachable = true;
    play.ended.add(host);
    return true;
  }
  if (status === 'failed' && !ignored) {
    host.count(scope.rescued ? 'rescued' : 'failed');
    if (scope.rescued) await prepareRescue(leaf, result, place, recipients);
    return true;
  }
  if (ignored) host.count('ignored');
  if (ignored || !silent) host.count('ok');
  if (has(result, 'changed')) host.count('changed');
  if (ignored) return false;
  for (const part of parts) applyEffects(part.outcome, await factReceivers(part.hostTask, recipients), run);
  return false;
}

const withoutItems = (result: Dict): Dict => new Map([...result].filter(([key]) => key !== 'results'));

export async function prepareRescue(leaf: Leaf, result: Dict, place: Place, hosts: readonly Host[]): Promise<void> {
  const name = leaf.name ? await unmaskedTitleOf(leaf.name, templarAt(place)) : '';
  const task = toValue({ name, action: leaf.action.value, tags: place.scope.tags, register: leaf.register ?? null });
  for (const { assigned } of hosts) assigned.set('ansible_failed_task', task).set('ansible_failed_result', result);
}

async function factReceivers({ place, delegate }: HostTask, recipients: readonly Host[]): Promise<readonly Host[]> {
  const keyword = place.scope.settings.get('delegate_facts');
  const toDelegate = keyword && delegate !== undefined && (await flagOf(keyword, templarAt(place)));
  return toDelegate ? [place.run.host(delegate)] : recipients;
}

function notify({ place, host, notifications: topics }: HostTask, { handlers }: PlayState): void {
  const { run, scope } = place;
  const node = scope.settings.get('notify');
  for (const topic of new Set(topics)) {
    if (handlers.matching(topic).length > 0) handlers.notify(host, topic);
    else if (run.project.config.errorOnMissingHandler)
      throw problemError(quotedAt(place, handlers.missing(topic, node?.origin)));
    else run.warn(quotedAt(place, handlers.missing(topic, node?.origin)));
  }
}

/** Widens a failure to other hosts, as `any_errors_fatal` and `max_fail_percentage` ask. */
export async function spreadFailure(
  failed: readonly Host[],
  hosts: readonly Host[],
  scope: Scope,
  play: PlayState,
): Promise<readonly Host[]> {
  if (failed.length === 0) return failed;
  const { run, batch, definition } = play;
  const templar = templarAt(play.place(scope, failed[0]));
  const isFatal = (await flagOf(scope.settings.get('any_errors_fatal'), templar)) ?? run.project.config.anyErrorsFatal;
  if (scope.rescued) return isFatal ? hosts : failed;
  for (const host of failed) host.failed = true;
  const tolerated = await amountOf(definition.maxFailPercentage, templar);
  const share = (100 * batch.filter((host) => host.failed && !host.isUnreachable).length) / batch.length;
  if (!isFatal && (tolerated === undefined || share <= tolerated)) return failed;
  for (const host of batch) host.failed = true;
  if (!isFatal) run.emit({ type: 'no-hosts', reason: 'none-left' });
  return hosts;
}
