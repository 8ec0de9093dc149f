// Where ansible-operator keeps an object's runs.
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Target } from '../../kube/types.ts';

const folderIn = (root: string, { resource: { group, version, kind }, namespace = '', name }: Target): string =>
  join(root, 'ansible-operator', 'runner', group, version, kind, namespace, name);

export const runnerFolder = (target: Target): string => folderIn(tmpdir(), target);

/** No such file is written. Roles read their own group, version and kind from the parts of its path. */
export function inventoryVariables(target: Target): Map<string, string> {
  const folder = join(folderIn('/tmp', target), 'inventory');
  return new Map([
    ['inventory_dir', folder],
    ['inventory_file', join(folder, 'hosts')],
  ]);
}
