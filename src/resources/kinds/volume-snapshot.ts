import * as models from '../models/snapshotter.ts';
import { withCause } from '../status.ts';
import { modelled } from './shared/modelled.ts';
import { RETRY_SECONDS } from './shared/states.ts';

export class VolumeSnapshot extends modelled(models.VolumeSnapshot, {
  ready: { when: '`status.readyToUse`', test: ({ status }) => status?.readyToUse === true },
  stuck: { when: 'still an `error`', after: RETRY_SECONDS, test: ({ status }) => Boolean(status?.error) },
  explain: ({ status }) => [withCause('It is not ready to use', status?.error?.message)],
}) {}
