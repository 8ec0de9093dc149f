import type { Value } from '../../../data/value.ts';
import { defineModule } from '../../../engine/module.ts';
import { schema as addHostSchema } from '../../generated/add_host.ts';
import { schema as groupBySchema } from '../../generated/group_by.ts';

export const addHost = defineModule({
  names: ['ansible.builtin.add_host'],
  schema: addHostSchema,
  supportsCheckMode: true,
  runsOnController: true,
  runsOnce: true,
  run({ name: written, groups: listed, ...given }, { request }) {
    const [, name = written, port] = /^([^:]+):(\d+)$/.exec(written) ?? [];
    const variables = new Map<string, Value>(Object.entries(given));
    if (port) variables.set('ansible_ssh_port', Number(port));
    const groups = listed.map((group) => group.trim());
    request({ type: 'add-host', name, groups, variables });
    return { changed: true, add_host: { host_name: name, groups, host_vars: variables } };
  },
});

export const groupBy = defineModule({
  names: ['ansible.builtin.group_by'],
  schema: groupBySchema,
  supportsCheckMode: true,
  runsOnController: true,
  async run({ key }, { request, host, templar }) {
    const group = key.replaceAll(' ', '-');
    const current = await templar.variable('group_names');
    request({ type: 'add-host', name: host, groups: [group], variables: new Map() });
    return { changed: !(Array.isArray(current) && current.includes(group)), add_group: group, parent_groups: ['all'] };
  },
});
