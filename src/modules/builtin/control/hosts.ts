import { equals } from '../../../data/python.ts';
import { type Dict, isDict, isList, type Value } from '../../../data/value.ts';
import { defineModule } from '../../../engine/module.ts';
import type { Templar } from '../../../template/api.ts';
import { LazyDict } from '../../../template/markers.ts';
import { schema as addHostSchema } from '../../generated/add_host.ts';
import { schema as groupBySchema } from '../../generated/group_by.ts';

export const addHost = defineModule({
  names: ['ansible.builtin.add_host'],
  schema: addHostSchema,
  supportsCheckMode: true,
  runsOnController: true,
  runsOnce: true,
  async run({ name: written, groups: listed, ...given }, { request, templar }) {
    const [, name = written, port] = /^([^:]+):(\d+)$/.exec(written) ?? [];
    const variables = new Map<string, Value>(Object.entries(given));
    if (port) variables.set('ansible_ssh_port', Number(port));
    const groups = listed.map((group) => group.trim());
    request({ type: 'add-host', name, groups, variables });
    const changed = !(await isAlreadyThere(name, groups, variables, templar));
    return { changed, add_host: { host_name: name, groups, host_vars: variables } };
  },
});

async function isAlreadyThere(name: string, groups: readonly string[], variables: Dict, templar: Templar) {
  const members = await templar.variable('groups');
  const isIn = (group: string): boolean => {
    const hosts = isDict(members) ? members.get(group) : undefined;
    return isList(hosts) && hosts.includes(name);
  };
  const hostvars = await templar.lazyVariable('hostvars');
  const current = hostvars instanceof LazyDict && ['all', ...groups].every(isIn) ? await hostvars.get(name) : undefined;
  if (!(current instanceof LazyDict)) return false;
  for (const [key, value] of variables) if (!equals((await current.get(key)) ?? null, value)) return false;
  return true;
}

export const groupBy = defineModule({
  names: ['ansible.builtin.group_by'],
  schema: groupBySchema,
  supportsCheckMode: true,
  runsOnController: true,
  async run({ key, parents: listed }, { request, templar }) {
    const dashed = (name: string): string => name.replaceAll(' ', '-');
    const [group, parents] = [dashed(key), listed.map(dashed)];
    const current = await templar.variable('group_names');
    const isIn = (name: string): boolean => name === 'all' || (isList(current) && current.includes(name));
    request({ type: 'join-group', group, parents });
    return { changed: ![group, ...parents].every(isIn), add_group: group, parent_groups: parents };
  },
});
