import { RunbookError } from '../../../data/errors.ts';
import { literalValue, type SourceNode } from '../../../data/node.ts';
import { str } from '../../../data/python.ts';
import type { Value } from '../../../data/value.ts';
import { defineModule } from '../../../engine/module.ts';
import { holdsTemplate } from '../../../playbook/load-context.ts';
import type { Templar } from '../../../template/api.ts';
import { schema } from '../../generated/debug.ts';

export const debug = defineModule({
  names: ['ansible.builtin.debug'],
  schema,
  supportsCheckMode: true,
  runsOnController: true,
  async run({ msg = 'Hello world!', var: expression, verbosity }, context) {
    if (verbosity > context.verbosity) return { skipped_reason: 'Verbosity threshold not met.', skipped: true };
    context.request({ type: 'show-result' });
    if (!expression) return { msg };
    const { templar } = context;
    const name = str(holdsTemplate(expression) ? await templar.render(expression) : literalValue(expression));
    return { [name]: await valueOrReason(expression, templar) };
  },
});

/** `debug` reports an undefined variable, and does not fail on it. */
async function valueOrReason(expression: SourceNode, templar: Templar): Promise<Value> {
  try {
    return await templar.evaluate(expression);
  } catch (error) {
    if (!(error instanceof RunbookError) || error.code !== 'undefined') throw error;
    return templar.host.native ? `<< error 1 - ${error.message} >>` : 'VARIABLE IS NOT DEFINED!';
  }
}
