// Which hosts and tasks a run takes: patterns, `--limit`, `order`, `serial`, tags and `--start-at-task`.

import { randomInt } from 'node:crypto';
import type { Problem } from '../../data/errors.ts';
import { didYouMean, problemError, RunbookError } from '../../data/errors.ts';
import { literalValue } from '../../data/node.ts';
import { compareText, repr, str } from '../../data/python.ts';
import { isList, type Value } from '../../data/value.ts';
import { qualifiedName } from '../../playbook/tree.ts';
import { wildcard } from '../../system/wildcards.ts';
import type { Templar } from '../../template/api.ts';
import type { Host, Run } from '../run.ts';
import { textOf } from '../variables/keywords.ts';
import type { Scope } from '../variables/scope.ts';
import type { PlayState } from './state.ts';
import type { Runnable } from './walk.ts';

const ORDERS: Readonly<Record<string, (names: string[]) => string[]>> = {
  inventory: (names) => names,
  reverse_inventory: (names) => names.toReversed(),
  sorted: (names) => names.toSorted(compareText),
  reverse_sorted: (names) => names.toSorted(compareText).reverse(),
  shuffle: (names) => Array.from({ length: names.length }).flatMap(() => names.splice(randomInt(names.length), 1)),
};

const asItems = (value: Value): readonly Value[] => (isList(value) ? value.flatMap(asItems) : [value]);

export async function patternOf({ definition }: PlayState, templar: Templar): Promise<string> {
  return asItems(await templar.render(definition.hosts))
    .map(str)
    .join(',');
}

export async function selectHosts(play: PlayState, templar: Templar, { quiet = false } = {}): Promise<Host[]> {
  const { run, definition } = play;
  const { inventory, options } = run;
  const { hostPatternMismatch, localhostWarning } = run.project.config;
  const warn = (message: string): void => {
    const problem: Problem = { code: 'not-found', message, origin: definition.hosts.origin };
    if (hostPatternMismatch === 'error') throw problemError(problem);
    if (hostPatternMismatch === 'warning') run.warn(problem);
  };
  const matched = inventory.match(await patternOf(play, templar), quiet ? undefined : warn);
  if (!quiet && localhostWarning && matched.length === 0 && inventory.match('all').length === 0) {
    const message = 'the inventory is empty, so this play has no hosts';
    const hint = 'give an inventory with -i, or write `hosts: localhost`';
    run.warn({ code: 'not-found', message, origin: definition.hosts.origin, hint });
  }
  const allowed = options.limit ? new Set(inventory.match(options.limit, quiet ? undefined : warn)) : undefined;
  const order = (await textOf(definition.order, templar)) ?? 'inventory';
  const arrange = Object.hasOwn(ORDERS, order) ? ORDERS[order] : undefined;
  if (!arrange) {
    const hint = didYouMean(order, Object.keys(ORDERS));
    throw new RunbookError('structure', `\`${order}\` is not an order of hosts`, {
      origin: definition.order?.origin,
      hint,
    });
  }
  return arrange(matched.filter((name) => allowed?.has(name) ?? true)).map((name) => run.host(name));
}

/** For a play without hosts. False if the cause may be a mistyped name, or an inventory that was not given. */
export async function namesEmptyGroups(play: PlayState, templar: Templar): Promise<boolean> {
  const { inventory } = play.run;
  const pattern = await patternOf(play, templar);
  const mismatches: string[] = [];
  inventory.match(pattern, (message) => mismatches.push(message));
  return pattern.trim() !== '' && mismatches.length === 0 && inventory.match('all').length > 0;
}

export async function batchesOf({ definition, hosts }: PlayState, templar: Templar): Promise<Host[][]> {
  const serial = definition.serial ? asItems(await templar.render(definition.serial)) : [];
  const sizes = serial.map((value) => {
    const [, amount, percent] = /^\s*(-?\d+(?:\.\d+)?)\s*(%?)\s*$/.exec(str(value)) ?? [];
    if (amount === undefined) {
      const origin = definition.serial?.origin;
      throw new RunbookError('structure', `${repr(value)} is not a number or a percentage`, { origin });
    }
    return percent ? Math.floor((Number(amount) / 100) * hosts.length) || 1 : Math.floor(Number(amount));
  });
  const batches: Host[][] = [];
  for (const rest = [...hosts]; rest.length > 0; ) {
    const size = sizes[batches.length] ?? sizes.at(-1) ?? 0;
    batches.push(rest.splice(0, size > 0 ? size : rest.length));
  }
  return batches;
}

export function isSelected(tags: readonly string[], { tags: only, skipTags }: Run): boolean {
  const own = tags.length > 0 ? tags : ['untagged'];
  const isTagged = tags.length > 0 && !(tags.length === 1 && tags[0] === 'untagged');
  const [always, never] = [own.includes('always'), own.includes('never')];
  const isWanted =
    always ||
    own.some((tag) => only.includes(tag)) ||
    (!never && (only.includes('all') || (isTagged && only.includes('tagged'))));
  if (skipTags.includes('all')) return isWanted && always && !skipTags.includes('always');
  return isWanted && !own.some((tag) => skipTags.includes(tag)) && !(isTagged && skipTags.includes('tagged'));
}

export const withRoleName = (name: string, { frame }: Scope): string =>
  frame ? `${qualifiedName(frame.role)} : ${name}` : name;

export const writtenName = ({ name, action }: Runnable): string => str(literalValue(name ?? action));

/** `--start-at-task` takes a name, with or without the role's, and `*` and `?` as wildcards. */
export function hasName(step: Runnable, scope: Scope, wanted: string): boolean {
  const pattern = wildcard(wanted.replaceAll('[', '[[]'));
  const name = writtenName(step);
  return [name, withRoleName(name, scope)].some((candidate) => pattern.test(candidate));
}
