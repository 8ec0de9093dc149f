import type { V1Pod, V1PodSpec } from '@kubernetes/client-node';
import type { ExecOptions, ExecResult } from '../../kube/exec.ts';
import { fieldsOf, modelOf } from '../declaring/models.ts';
import { defineKind } from '../resource.ts';
import { isTrue } from '../status.ts';
import { failedInPhase, phaseOf } from './shared/states.ts';

export interface LogOptions {
  /** Needed if the pod has several. */
  readonly container?: string | undefined;
  /** The log of the container's last run. */
  readonly previous?: boolean | undefined;
  readonly sinceSeconds?: number | undefined;
  readonly tailLines?: number | undefined;
  readonly timestamps?: boolean | undefined;
}

export class Pod extends defineKind({
  apiVersion: 'v1',
  kind: 'Pod',
  namespaced: true,
  model: modelOf<V1Pod>(),
  parameters: fieldsOf<V1PodSpec>({
    containers: 'required mappings',
    activeDeadlineSeconds: 'integer',
    affinity: 'mapping',
    automountServiceAccountToken: 'boolean',
    dnsConfig: 'mapping',
    dnsPolicy: 'string',
    enableServiceLinks: 'boolean',
    ephemeralContainers: 'mappings',
    hostAliases: 'mappings',
    hostIPC: 'boolean',
    hostNetwork: 'boolean',
    hostPID: 'boolean',
    hostUsers: 'boolean',
    hostname: 'string',
    hostnameOverride: 'string',
    imagePullSecrets: 'mappings',
    initContainers: 'mappings',
    nodeName: 'string',
    nodeSelector: 'string map',
    os: 'mapping',
    overhead: 'string map',
    preemptionPolicy: 'string',
    priority: 'integer',
    priorityClassName: 'string',
    readinessGates: 'mappings',
    resourceClaims: 'mappings',
    resources: 'mapping',
    restartPolicy: 'string',
    runtimeClassName: 'string',
    schedulerName: 'string',
    schedulingGates: 'mappings',
    securityContext: 'mapping',
    serviceAccount: 'string',
    serviceAccountName: 'string',
    setHostnameAsFQDN: 'boolean',
    shareProcessNamespace: 'boolean',
    subdomain: 'string',
    terminationGracePeriodSeconds: 'integer',
    tolerations: 'mappings',
    topologySpreadConstraints: 'mappings',
    volumes: 'mappings',
  }),
  readiness: {
    ready: { when: 'Ready, or phase Succeeded', test: (pod) => isTrue(pod, 'Ready') || phaseOf(pod) === 'Succeeded' },
    failed: { ...failedInPhase('Failed'), final: true },
  },
}) {
  logs(options: LogOptions = {}): Promise<string> {
    return this.readText('log', { ...options });
  }

  /** Runs a program, with no shell. One that exits with an error is a result, not an exception. */
  async exec(
    command: readonly string[],
    options: Pick<ExecOptions, 'container' | 'stdin' | 'stdout'> = {},
  ): Promise<ExecResult> {
    const [{ client, target }, { exec }] = await Promise.all([this.locate(), import('../../kube/exec.ts')]);
    return exec(client, { ...options, namespace: target.namespace ?? '', pod: target.name, command });
  }
}
