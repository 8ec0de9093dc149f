import { parseBoolean } from '../../../data/python.ts';
import type { Value } from '../../../data/value.ts';
import { defineModule } from '../../../engine/module.ts';
import { isVariableName } from '../../../playbook/shapes.ts';
import { schema } from '../../generated/set_fact.ts';

/** With text-valued results, Ansible reads these four words as booleans. */
const asClassic = (value: Value): Value =>
  typeof value === 'string' && /^(true|false|yes|no)$/i.test(value) ? (parseBoolean(value) ?? value) : value;

export const setFact = defineModule({
  names: ['ansible.builtin.set_fact'],
  schema,
  supportsCheckMode: true,
  runsOnController: true,
  check: (args) =>
    Object.keys(args)
      .filter((name) => !isVariableName(name))
      .map((name) => ({
        code: 'argument',
        message: `\`${name}\` cannot be the name of a variable`,
        hint: 'use letters, digits and `_`',
        path: [name],
      })),
  run({ cacheable, ...given }, { request, templar }) {
    const entries = Object.entries(given);
    if (entries.length === 0) return { failed: true, msg: '`set_fact` needs at least one variable' };
    const variables = new Map(templar.host.native ? entries : entries.map(([name, value]) => [name, asClassic(value)]));
    request({ type: 'set-facts', variables });
    if (cacheable) {
      request({ type: 'gather-facts', facts: new Map(Array.from(variables, ([name, value]) => [name, () => value])) });
    }
    return { ansible_facts: variables };
  },
});
