// The objects that tasks created, changed and deleted: their diffs, and their count for each cluster.

import { isDict } from '../data/value.ts';
import type { Change } from '../engine/events.ts';
import { formatDiff } from './diff.ts';
import type { StatusEvent } from './result.ts';
import { oneLine, type Paint } from './text.ts';

export const objectOf = ({ kind, namespace, name }: Change): string =>
  `${kind} ${namespace ? `${namespace}/` : ''}${name}`;

/** Empty without `--diff`. */
export function formatChange(change: Change, paint: Paint): string[] {
  const { action, diff } = change;
  if (!isDict(diff)) return [];
  const name = objectOf(change);
  const headers = [
    ['before_header', action === 'created' ? `${name} (absent)` : name],
    ['after_header', action === 'deleted' ? `${name} (absent)` : name],
  ] as const;
  const lines = formatDiff(new Map([...diff, ...headers]), paint);
  return lines.length > 0
    ? lines
    : [paint('dim', `${oneLine(name)}: only hidden fields or the server's bookkeeping differ`)];
}

/** The module's own diff, unless the changes show the same. */
export function formatOwnDiff({ status, diff, changes }: StatusEvent, paint: Paint): string[] {
  return status === 'changed' && diff && !changes.some(({ isInResult }) => isInResult) ? formatDiff(diff, paint) : [];
}

/** A write is shown even if its task then failed. */
export const formatDiffs = (event: StatusEvent, paint: Paint): string[] => [
  ...formatOwnDiff(event, paint),
  ...event.changes.flatMap((change) => formatChange(change, paint)),
];

export const ACTIONS = ['created', 'changed', 'deleted'] as const;

type ClusterCount = Readonly<Record<Change['action'], number>> & Pick<Change, 'cluster' | 'checkMode'>;

/** Counts objects, and not writes: one that is created and then edited has been created. */
export class ChangeTally {
  readonly #clusters = new Map<string, Record<Change['action'], Set<string>> & Pick<Change, 'cluster' | 'checkMode'>>();

  add({ changes }: StatusEvent): void {
    for (const change of changes) {
      if (change.isRehearsal) continue;
      const { cluster, checkMode, action, apiVersion } = change;
      const key = `${checkMode} ${cluster}`;
      const objects = this.#clusters.get(key) ?? {
        cluster,
        checkMode,
        created: new Set(),
        changed: new Set(),
        deleted: new Set(),
      };
      this.#clusters.set(key, objects);
      const object = `${apiVersion.replace(/[^/]*$/, '')}${objectOf(change)}`;
      if (action !== 'changed' || !objects.created.has(object)) objects[action].add(object);
    }
  }

  get counts(): ClusterCount[] {
    return Array.from(this.#clusters.values(), ({ cluster, checkMode, created, changed, deleted }) => ({
      cluster,
      checkMode,
      created: created.size,
      changed: changed.size,
      deleted: deleted.size,
    }));
  }
}
