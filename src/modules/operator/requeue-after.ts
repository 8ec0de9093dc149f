import type { ServiceKey } from '../../engine/module.ts';
import { defineModule } from '../../engine/module.ts';
import { schema } from '../generated/requeue_after.ts';
import { notADuration, parseDuration } from './duration.ts';

/** Takes the milliseconds until the next reconcile. Only an operator provides it. */
export const requeue: ServiceKey<((delayMs: number) => void) | undefined> = { create: () => undefined };

export const requeueAfter = defineModule({
  names: ['operator_sdk.util.requeue_after'],
  schema,
  runsOnController: true,
  check: ({ time }) =>
    time === undefined || parseDuration(time) !== undefined
      ? []
      : [{ code: 'argument', message: notADuration('`time`', time), path: ['time'] }],
  run({ time }, context) {
    const schedule = context.service(requeue);
    if (schedule) {
      schedule(parseDuration(time) ?? 0);
      context.request({ type: 'end-run' });
    }
    return { period: time };
  },
});
