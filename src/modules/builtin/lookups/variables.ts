// The lookups that read the environment, variables and the inventory.
import { chain, mapInOrder } from '../../../data/maybe.ts';
import { str } from '../../../data/python.ts';
import { Graph } from '../../../playbook/inventory/graph.ts';
import { matchPattern } from '../../../playbook/inventory/patterns.ts';
import { Undefined } from '../../../template/markers.ts';
import { asDict, asList, param } from '../../../template/python/arguments.ts';
import { compilePattern } from '../../../template/python/regex.ts';
import { defineLookup, textsOf } from '../../lookup.ts';

const env = defineLookup(['ansible.builtin.env'], { default: param.value('') }, (terms, options, { environment }) =>
  textsOf(terms).map((term) => {
    const [name = ''] = term.trim().split(/\s/);
    return (Object.hasOwn(environment, name) ? environment[name] : undefined) ?? options.default;
  }),
);

const vars = defineLookup(
  ['ansible.builtin.vars'],
  { default: param.optional(param.value()) },
  (terms, options, { templar }) =>
    mapInOrder(textsOf(terms), (name) =>
      chain(templar.variable(name), (value) => {
        if (value !== undefined) return value;
        return options.default === undefined
          ? new Undefined(`No variable named '${name}' was found.`)
          : options.default;
      }),
    ),
);

const varnames = defineLookup(['ansible.builtin.varnames'], {}, (terms, _, { templar }) => {
  const names = [...new Set(templar.host.variables.keys())];
  const matching = mapInOrder(textsOf(terms), (pattern) => compilePattern(pattern).filter(names, templar.host.signal));
  return chain(matching, (found) => found.flat());
});

const inventoryHostnames = defineLookup(['ansible.builtin.inventory_hostnames'], {}, (terms, _, { templar }) =>
  chain(templar.variable('groups'), (groups = new Map()) => {
    const graph = new Graph();
    for (const [group, hosts] of asDict(groups, '`groups`')) {
      for (const host of asList(hosts, 'a group')) graph.addHost(str(host), str(group), []);
    }
    const localhost = (name: string) => (['localhost', '127.0.0.1', '::1'].includes(name) ? name : undefined);
    const patterns = textsOf(terms.flat()).flatMap((term) => (term.includes(',') ? term : term.split(/:(?![^[]*\])/)));
    return matchPattern(patterns.join(), { graph, localhost, warn: undefined });
  }),
);

export const variableLookups = [env, vars, varnames, inventoryHostnames];
