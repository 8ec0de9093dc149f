// Why a run may not have seen all that its playbooks declare. A module that deletes the rest must ask first.

import { unlessBug } from '../../data/errors.ts';
import { attempt } from '../../data/maybe.ts';
import { DictNode, type SourceNode } from '../../data/node.ts';
import { equals, str } from '../../data/python.ts';
import { isDict, isList, type Value } from '../../data/value.ts';
import type { Omission } from '../play/omissions.ts';
import { type Place, templarAt } from '../variables/place.ts';

export interface Gaps {
  /** The flag that has selected a part of the playbooks or of the hosts. */
  readonly flag: string | undefined;
  readonly failedHost: string | undefined;
  readonly omissions: readonly Omission[];
  /** A host of a later batch, for which none of these options and environment variables is known to differ. */
  laterHostWithSame(names: RegExp): Promise<string | undefined>;
}

/** `settings` are the task's arguments and environment, as written. */
export function gapsAt(place: Place, settings: readonly SourceNode[]): Gaps {
  const { tags, skipTags, options, hosts, omissions } = place.run;
  const selections = {
    '--tags': !tags.includes('all'),
    '--skip-tags': skipTags.length > 0,
    '--start-at-task': options.startAtTask,
    '--limit': options.limit,
  };
  return {
    flag: Object.entries(selections).find(([, isGiven]) => isGiven)?.[0],
    // The recap remembers a failure that `clear_host_errors` has cleared.
    failedHost: [...hosts.values()].find(({ failed, recap }) => failed || recap?.failed || recap?.unreachable)?.name,
    omissions: omissions.all,
    laterHostWithSame: (names) => laterHostWithSame(place, settings, names),
  };
}

async function laterHostWithSame(place: Place, settings: readonly SourceNode[], names: RegExp) {
  const { hosts = [], batch = [] } = place.play ?? {};
  const later = hosts.slice(hosts.findLastIndex((host) => batch.includes(host)) + 1);
  if (later.length === 0) return undefined;
  const own = [...(await valuesAt(place, settings, names))];
  for (const host of later) {
    const theirs = await valuesAt({ ...place, host }, settings, names);
    const differs = ([name, value]: [string, Value | undefined]) => {
      const other = theirs.get(name);
      return value !== undefined && other !== undefined && !equals(value, other);
    };
    if (!own.some(differs)) return host.name;
  }
  return undefined;
}

/** A value is undefined if it cannot be rendered, as when it reads a fact that the host has not set yet. */
async function valuesAt(place: Place, settings: readonly SourceNode[], names: RegExp) {
  const templar = templarAt(place);
  const render = (node: SourceNode) => attempt<Value | undefined>(() => templar.render(node), unlessBug);
  const values = new Map<string, Value | undefined>();
  for (const node of settings) {
    if (node instanceof DictNode) {
      for (const [name, { value }] of node.entries)
        if (names.test(str(name))) values.set(str(name), await render(value));
      continue;
    }
    const whole = (await render(node)) ?? null;
    for (const mapping of (isList(whole) ? whole : [whole]).filter(isDict))
      for (const [name, value] of mapping) if (names.test(str(name))) values.set(str(name), value);
  }
  return values;
}
