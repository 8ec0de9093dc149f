import { setTimeout as sleep } from 'node:timers/promises';
import { defineModule } from '../../engine/module.ts';
import { schema } from '../generated/wait_for.ts';
import { K8S_GROUPS } from '../kubernetes/names.ts';
import { checkWait } from './check.ts';
import { waitOnHost } from './host.ts';
import { previewObjects, waitOnObjects } from './objects.ts';

export const waitFor = defineModule({
  names: ['ansible.builtin.wait_for'],
  schema,
  groups: K8S_GROUPS,
  joinsGroupsWith: 'kind',
  supportsCheckMode: true,
  check: checkWait,
  async run(args, context) {
    const { kind, delay } = args;
    if (context.checkMode) {
      const preview = kind === undefined ? {} : await previewObjects(kind, args, context);
      return { ...preview, skipped: true, msg: 'remote module (wait_for) does not support check mode' };
    }
    const start = performance.now();
    if (delay > 0) await sleep(delay * 1000, undefined, { signal: context.signal });
    const outcome = await (kind === undefined ? waitOnHost(args, context) : waitOnObjects(kind, args, context));
    // A timer can fire a millisecond early.
    return { ...outcome, changed: false, elapsed: Math.floor((performance.now() - start + 5) / 1000) };
  },
});
