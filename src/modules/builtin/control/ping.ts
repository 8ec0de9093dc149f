import { defineModule } from '../../../engine/module.ts';
import { schema } from '../../generated/ping.ts';

export const ping = defineModule({
  names: ['ansible.builtin.ping'],
  schema,
  supportsCheckMode: true,
  run: ({ data }) => (data === 'crash' ? { failed: true, msg: 'boom' } : { ping: data }),
});
