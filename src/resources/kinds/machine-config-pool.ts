import type { KubeObject } from '../../kube/types.ts';
import { param } from '../declaring/parameters.ts';
import type * as models from '../models/openshift.ts';
import type { DeployOptions } from '../resource.ts';
import { defineKind } from '../resource.ts';
import { describeTrue, isTrue, valueAt } from '../status.ts';
import { conditionGoal } from '../waiting/goals.ts';
import { guarded } from '../waiting/readiness.ts';
import type { WaitOptions } from '../waiting/wait.ts';
import { countOrPercentage, labelSelector, objectName, text } from './shared/parameters.ts';
import { countAt } from './shared/states.ts';

const named = param.openObject({ name: objectName });

const readiness = {
  ready: {
    when: 'Updated, and `updatedMachineCount` equals `machineCount`',
    test: (pool: unknown) =>
      isTrue(pool, 'Updated') && countAt(pool, 'status.updatedMachineCount') === countAt(pool, 'status.machineCount'),
  },
  failed: {
    when: 'Degraded',
    cause: (pool: unknown) =>
      isTrue(pool, 'Degraded') ? describeTrue(pool, 'Degraded', 'NodeDegraded', 'RenderDegraded') : undefined,
  },
  explain: (pool: unknown) => (valueAt(pool, 'spec.paused') ? ['It is paused, so no machine will be updated.'] : []),
};

export class MachineConfigPool extends defineKind({
  apiVersion: 'machineconfiguration.openshift.io/v1',
  kind: 'MachineConfigPool',
  namespaced: false,
  model: param.model<models.MachineConfigPool>(),
  parameters: {
    machineConfigSelector: labelSelector,
    nodeSelector: labelSelector,
    configuration: param.openObject({ name: text, source: param.list(named) }),
    /** 0 acts as 1. It is `paused` that stops updates. */
    maxUnavailable: countOrPercentage,
    paused: param.boolean(),
    osImageStream: named,
    pinnedImageSets: param.list(named),
  },
  readiness,
}) {
  async pause(): Promise<void> {
    await this.update({ spec: { paused: true } });
  }

  async resume(options?: DeployOptions): Promise<void> {
    await this.update({ spec: { paused: false } }, options);
  }

  /** Until an update has begun. It fails at once if the pool is degraded. */
  waitUpdating(options: WaitOptions = {}): Promise<KubeObject & models.MachineConfigPool> {
    return this.waitFor(guarded(conditionGoal('Updating', 'True'), readiness), options);
  }
}
