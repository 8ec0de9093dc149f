// Takes a task's outcome into the run: the recap, registered results, facts and notifications.

import { problemError } from '../../data/errors.ts';
import type { SourceNode } from '../../data/node.ts';
import { DictNode, ListNode, ScalarNode } from '../../data/node.ts';
import type { Origin } from '../../data/origin.ts';
import { toValue } from '../../data/plain.ts';
import { str } from '../../data/python.ts';
import { type Dict, isDict, isList, type Key, type Value } from '../../data/value.ts';
import type { Leaf, Task, VariableNodes } from '../../playbook/tree.ts';
import type { Binding } from '../../template/api.ts';
import { quotedAt } from '../masking/no-log.ts';
import { expressionsIn, readsHidden } from '../masking/reads.ts';
import type { Host } from '../run.ts';
import { producedBy } from '../task/attempts.ts';
import { applyEffects } from '../task/effects.ts';
import type { HostTask } from '../task/host-task.ts';
import type { HostOutcome } from '../task/on-host.ts';
import { has, type Outcome, statusOf } from '../task/outcome.ts';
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
  const ignores = outcome.isUnreachable ? hostTask.ignoresUnreachable : hostTask.ignoresErrors;
  const ignored = status === 'failed' && ignores && !hostTask.lacksModule;
  const rescued = status === 'failed' && !ignored && scope.rescued && !hostTask.lacksModule && !outcome.isUnreachable;
  if (status === 'changed') notify(hostTask, play);
  const described = hostTask.describe(looped ? { ...outcome, result: withoutItems(result) } : outcome);
  run.emit({ type: 'result', ...described, ignored, rescued, looped, silent: silent && status === 'ok' });

  if (hostTask.isNoLog || run.hiddenByNoLog.size > 0)
    hideVariablesSetBy(leaf, hostTask, [outcome, ...parts.map((part) => part.outcome)]);
  if (leaf.register !== undefined) {
    const binding = withIncludedTemplates(result, parts, leaf.origin);
    for (const recipient of recipients) {
      recipient.assigned.set(leaf.register, binding);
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
    host.count(rescued ? 'rescued' : 'failed');
    if (rescued) await prepareRescue(leaf, result, place, recipients);
    else host.failed = true;
    return true;
  }
  if (ignored) host.count('ignored');
  if (ignored || !silent) host.count('ok');
  if (has(result, 'changed')) host.count('changed');
  if (ignored) return false;
  for (const part of parts) applyEffects(part.outcome, await factReceivers(part.hostTask, recipients), run);
  return false;
}

function hideVariablesSetBy(leaf: Leaf, { isNoLog, place }: HostTask, outcomes: readonly Outcome[]): void {
  const setsFacts = outcomes.some(({ effects }) => effects.some(({ type }) => type === 'set-facts'));
  const sources = setsFacts && 'args' in leaf ? [(leaf as Task).args, leaf.loop?.source ?? []].flat() : [];
  if (!isNoLog && !sources.some((node) => readsHidden(expressionsIn(node), place))) return;
  for (const outcome of outcomes)
    for (const name of producedBy(leaf, outcome).keys()) place.run.hiddenByNoLog.add(name);
}

/** The result of `include_vars` holds the file's variables as written, so they are rendered when they are read. */
function withIncludedTemplates(result: Dict, parts: HostOutcome['parts'], origin: Origin): Binding {
  const included = new Map<Value | undefined, VariableNodes>();
  for (const { outcome } of parts) {
    for (const effect of outcome.effects)
      if (effect.type === 'include-vars') included.set(outcome.result.get('ansible_facts'), effect.variables);
  }
  const entry = (key: Key, value: SourceNode) => [key, { key: new ScalarNode(key, origin), value }] as const;
  const convert = (value: Value): SourceNode => {
    if (isList(value)) return new ListNode(value.map(convert), origin);
    if (!isDict(value)) return new ScalarNode(value, origin, 'unsafe');
    const written = included.get(value);
    const entries = Array.from(value, ([key, member]) => entry(key, written?.get(str(key)) ?? convert(member)));
    return new DictNode(new Map(entries), origin);
  };
  return included.size === 0 ? result : convert(result);
}

/** Who gets the result of a task with `run_once`: the whole batch, also the hosts that did not come this way. */
export const sharersOf = ({ batch }: PlayState): readonly Host[] => batch.filter((host) => !host.isUnreachable);

const withoutItems = (result: Dict): Dict => new Map([...result].filter(([key]) => key !== 'results'));

export async function prepareRescue(leaf: Leaf, result: Dict, place: Place, hosts: readonly Host[]): Promise<void> {
  const name = leaf.name ? await unmaskedTitleOf(leaf.name, templarAt(place)) : '';
  const task = toValue({ name, action: leaf.action.value, tags: place.scope.tags, register: leaf.register ?? null });
  for (const host of hosts) host.assigned.set('ansible_failed_task', task).set('ansible_failed_result', result);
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
    if (handlers.has(topic)) handlers.notify(host, topic);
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
