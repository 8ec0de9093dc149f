// The kinds of Forklift whose parameters are generated.
import * as models from '../models/forklift.ts';
import { describeTrue } from '../status.ts';
import { modelled } from './shared/modelled.ts';
import { condition, FORKLIFT_TIMEOUT, forkliftBlocker } from './shared/states.ts';

export class Plan extends modelled(models.Plan, {
  timeout: FORKLIFT_TIMEOUT,
  ready: condition('Ready'),
  failed: {
    when: `Failed, Archived, or ${forkliftBlocker.when}`,
    cause: (plan) => describeTrue(plan, 'Failed', 'Archived') ?? forkliftBlocker.cause(plan),
  },
}) {}

export class Provider extends modelled(models.Provider, {
  timeout: FORKLIFT_TIMEOUT,
  ready: condition('Ready'),
  failed: forkliftBlocker,
}) {}
