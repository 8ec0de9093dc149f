import { isJsonObject, type JsonObject } from '../../data/plain.ts';
import { param } from '../declaring/parameters.ts';
import type * as models from '../models/openshift.ts';
import type { DeployOptions } from '../resource.ts';
import { defineKind } from '../resource.ts';
import { textAt, valueAt, withCause } from '../status.ts';
import { count, labelSelector, objectName, text } from './shared/parameters.ts';
import { countAt } from './shared/states.ts';

const PREFIX = 'machine.openshift.io/cluster-api-';

export class MachineSet extends defineKind({
  apiVersion: 'machine.openshift.io/v1beta1',
  kind: 'MachineSet',
  namespaced: true,
  model: param.model<models.MachineSet>(),
  parameters: {
    clusterName: objectName.at(null),
    replicas: count.default(1),
    /** The cloud provider's settings for a machine. */
    providerSpec: param.model().at('spec.template.spec.providerSpec.value'),
    machineRole: text.default('worker').at(null),
    machineType: text.default('worker').at(null),
    deletePolicy: param.oneOf('Random', 'Newest', 'Oldest'),
    minReadySeconds: count,
    /** More of the selector. */
    selector: labelSelector,
    /** More of the machines' template, such as taints. */
    template: param.model(),
  },
  derive({ clusterName, machineRole, machineType }, { name }) {
    const cluster = { [`${PREFIX}cluster`]: clusterName };
    const purpose = { [`${PREFIX}machine-role`]: machineRole, [`${PREFIX}machine-type`]: machineType };
    const membership = { [`${PREFIX}machineset`]: name };
    return {
      'metadata.labels': { ...cluster, ...purpose },
      'spec.selector.matchLabels': { ...cluster, ...membership },
      'spec.template.metadata.labels': { ...cluster, ...purpose, ...membership },
    };
  },
  readiness: {
    timeout: 300,
    ready: {
      when: '`status.readyReplicas` equals `spec.replicas`',
      test: (set) => countAt(set, 'status.readyReplicas') === countAt(set, 'spec.replicas'),
    },
    failed: {
      when: '`status.errorReason` is set',
      cause({ status }) {
        const reason = textAt(status, 'errorReason');
        return reason && withCause(reason, textAt(status, 'errorMessage'));
      },
    },
  },
}) {
  async scale(replicas: number, options?: DeployOptions): Promise<void> {
    await this.update({ spec: { replicas } }, options);
  }

  async replicas(): Promise<{ desired: number; ready: number; available: number }> {
    const set = await this.instance();
    return {
      desired: countAt(set, 'spec.replicas'),
      ready: countAt(set, 'status.readyReplicas'),
      available: countAt(set, 'status.availableReplicas'),
    };
  }

  /** As the parameter of that name takes it, so that one set can be modelled on another. */
  async providerSpec(): Promise<JsonObject | undefined> {
    const value = valueAt(await this.instance(), 'spec.template.spec.providerSpec.value');
    return isJsonObject(value) ? value : undefined;
  }
}
