import { literalValue, nodeOf, type SourceNode } from '../../../data/node.ts';
import { isList } from '../../../data/value.ts';
import { defineModule } from '../../../engine/module.ts';
import { isText, oneOrMany } from '../../../playbook/shapes.ts';
import { plainOf, type Reads, type Templar, Trusted } from '../../../template/api.ts';
import { schema } from '../../generated/assert.ts';

export const assert = defineModule({
  names: ['ansible.builtin.assert'],
  schema,
  supportsCheckMode: true,
  runsOnController: true,
  async run({ that, fail_msg, success_msg, quiet }, { templar, request }) {
    if (!quiet) request({ type: 'show-result' });
    for (const condition of await conditionsOf(that, templar)) {
      const reads: Reads = new Map();
      if (await templar.isTrue(condition, reads)) continue;
      request({ type: 'show-reads', reads });
      return { failed: true, evaluated_to: false, assertion: literalValue(condition), msg: fail_msg };
    }
    return { changed: false, msg: success_msg };
  },
});

/** `that: "{{ checks }}"` may stand for a list of conditions. Those that came from data are never evaluated. */
async function conditionsOf(that: SourceNode, templar: Templar): Promise<readonly SourceNode[]> {
  if (!isText(that) || !/^\{\{[^{}]*\}\}$/.test(that.value)) return oneOrMany(that);
  const rendered = await templar.renderTracked(that);
  const value = plainOf(rendered);
  return isList(value)
    ? oneOrMany(nodeOf(value, that.origin, rendered instanceof Trusted ? undefined : 'unsafe'))
    : [that];
}
