import { defineModule } from '../../../engine/module.ts';
import { schema } from '../../generated/fail.ts';

export const fail = defineModule({
  names: ['ansible.builtin.fail'],
  schema,
  supportsCheckMode: true,
  runsOnController: true,
  run: ({ msg }) => ({ failed: true, msg }),
});
