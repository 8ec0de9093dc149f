import type { V1Deployment, V1DeploymentSpec } from '@kubernetes/client-node';
import { fieldsOf, modelOf } from '../declaring/models.ts';
import type { DeployOptions } from '../resource.ts';
import { defineKind } from '../resource.ts';
import { countAt, failedUnless, isObserved } from './shared/states.ts';

export class Deployment extends defineKind({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  namespaced: true,
  model: modelOf<V1Deployment>(),
  parameters: fieldsOf<V1DeploymentSpec>({
    selector: 'required mapping',
    template: 'required mapping',
    replicas: 'integer',
    minReadySeconds: 'integer',
    paused: 'boolean',
    progressDeadlineSeconds: 'integer',
    revisionHistoryLimit: 'integer',
    strategy: 'mapping',
  }),
  readiness: {
    ready: {
      when: 'every replica is updated and available, and no old one is left',
      test: (deployment) =>
        isObserved(deployment) &&
        ['replicas', 'updatedReplicas', 'availableReplicas'].every(
          (key) => countAt(deployment.status, key) === deployment.spec?.replicas,
        ),
    },
    failed: failedUnless('Progressing', 'ProgressDeadlineExceeded'),
  },
}) {
  async scale(replicas: number, options?: DeployOptions): Promise<void> {
    await this.update({ spec: { replicas } }, options);
  }
}
