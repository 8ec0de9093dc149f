import { equals } from '../../../data/python.ts';
import { type Dict, isDict, isList, type Value } from '../../../data/value.ts';
import type { ModuleContext } from '../../../engine/module.ts';
import { defineModule } from '../../../engine/module.ts';
import { groupNameOf } from '../../../playbook/inventory/graph.ts';
import { finalize } from '../../../template/containers.ts';
import { LazyDict } from '../../../template/markers.ts';
import { schema as addHostSchema } from '../../generated/add_host.ts';
import { schema as groupBySchema } from '../../generated/group_by.ts';

export const addHost = defineModule({
  names: ['ansible.builtin.add_host'],
  schema: addHostSchema,
  supportsCheckMode: true,
  runsOnController: true,
  runsOnce: true,
  async run({ name: written, groups: listed, ...given }, context) {
    const [, name = written, port] = /^([^:]+):(\d+)$/.exec(written) ?? [];
    const variables = new Map<string, Value>(Object.entries(given));
    if (port) variables.set('ansible_ssh_port', Number(port));
    const groups = listed.map((group) => groupNameOf(group.trim(), context.config));
    context.request({ type: 'add-host', name, groups, variables });
    const changed = !(await isAlreadyThere(name, groups, variables, context));
    return { changed, add_host: { host_name: name, groups, host_vars: variables } };
  },
});

async function isAlreadyThere(name: string, groups: readonly string[], variables: Dict, context: ModuleContext) {
  const { templar, earlierEffects = [] } = context;
  const earlier = earlierEffects.flatMap((effect) =>
    effect.type === 'add-host' && effect.name === name ? effect : [],
  );
  const members = await templar.variable('groups');
  const isIn = (group: string): boolean => {
    const hosts = isDict(members) ? members.get(group) : undefined;
    if (isList(hosts) && hosts.includes(name)) return true;
    return earlier.some((added) => group === 'all' || added.groups.includes(group));
  };
  if (!['all', ...groups].every(isIn)) return false;
  const hostvars = await templar.lazyVariable('hostvars');
  const current = hostvars instanceof LazyDict ? await hostvars.get(name) : undefined;
  const pending = new Map(earlier.flatMap((added) => [...added.variables]));
  for (const [key, value] of variables) {
    const old = pending.has(key) || !(current instanceof LazyDict) ? pending.get(key) : await current.get(key);
    if (old === undefined || !equals(await finalize(old), value)) return false;
  }
  return true;
}

export const groupBy = defineModule({
  names: ['ansible.builtin.group_by'],
  schema: groupBySchema,
  supportsCheckMode: true,
  runsOnController: true,
  async run({ key, parents: listed }, { request, templar, config, earlierEffects = [] }) {
    const dashed = (name: string): string => groupNameOf(name.replaceAll(' ', '-'), config);
    const [group, parents] = [dashed(key), listed.map(dashed)];
    const current = await templar.variable('group_names');
    const joined = earlierEffects.flatMap((effect) =>
      effect.type === 'join-group' ? [effect.group, ...effect.parents] : [],
    );
    const isIn = (name: string): boolean => ['all', ...joined, ...(isList(current) ? current : [])].includes(name);
    request({ type: 'join-group', group, parents });
    return { changed: ![group, ...parents].every(isIn), add_group: group, parent_groups: parents };
  },
});
