import type { KubeObject } from '../../kube/types.ts';
import { param } from '../declaring/parameters.ts';
import type * as models from '../models/forklift.ts';
import { defineKind } from '../resource.ts';
import { describeTrue, isTrue } from '../status.ts';
import { conditionGoal } from '../waiting/goals.ts';
import { guarded } from '../waiting/readiness.ts';
import type { WaitOptions } from '../waiting/wait.ts';
import { reference, text } from './shared/parameters.ts';
import { FORKLIFT_TIMEOUT, forkliftBlocker } from './shared/states.ts';

const SUCCESS_TIMEOUT = 600;

const readiness = {
  timeout: FORKLIFT_TIMEOUT,
  ready: {
    when: 'Ready (accepted) or Succeeded (done)',
    test: (migration: unknown) => isTrue(migration, 'Ready') || isTrue(migration, 'Succeeded'),
  },
  failed: {
    when: `Failed, Canceled, or ${forkliftBlocker.when}`,
    final: true,
    cause: (migration: unknown) => describeTrue(migration, 'Failed', 'Canceled') ?? forkliftBlocker.cause(migration),
  },
};

export class Migration extends defineKind({
  apiVersion: 'forklift.konveyor.io/v1beta1',
  kind: 'Migration',
  namespaced: true,
  model: param.model<models.Migration>(),
  parameters: {
    plan: reference.required(),
    /** When a warm migration switches over. */
    cutover: param.date(),
    /** The virtual machines to leave out. */
    cancel: param.list(param.object({ id: text, name: text, namespace: text, type: text })),
    resumeConversion: param.boolean(),
    vmCutover: param.list(param.object({ id: text.required(), cutover: param.date().required() })),
  },
  readiness,
}) {
  /** Until the migration is done. It fails as soon as the migration does. */
  waitSucceeded(options: WaitOptions = {}): Promise<KubeObject & models.Migration> {
    const goal = guarded(conditionGoal('Succeeded', 'True'), readiness);
    return this.waitFor(goal, { ...options, timeout: options.timeout ?? SUCCESS_TIMEOUT });
  }
}
