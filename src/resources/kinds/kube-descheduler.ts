import { param } from '../declaring/parameters.ts';
import type * as models from '../models/descheduler.ts';
import { defineKind } from '../resource.ts';
import { waitForOther } from '../waiting/readiness.ts';
import { Deployment } from './deployment.ts';
import { count } from './shared/parameters.ts';
import { failedOn } from './shared/states.ts';

const LIFECYCLE = ['LongLifecycle', 'DevPreviewLongLifecycle'] as const;
const KUBEVIRT = ['KubeVirtRelieveAndMigrate', 'DevKubeVirtRelieveAndMigrate'] as const;

const profile = param.oneOf(
  'AffinityAndTaints',
  'TopologyAndDuplicates',
  'SoftTopologyAndDuplicates',
  'LifecycleAndUtilization',
  'CompactAndScale',
  'EvictPodsWithLocalStorage',
  'EvictPodsWithPVC',
  ...LIFECYCLE,
  ...KUBEVIRT,
);

/** The rule that a profile goes with none of some others. */
const excludes = (one: string, ...others: string[]) => ({
  [`in \`profiles\`, ${one} excludes ${others.join(', ')}`]: ({ profiles = [] }: { profiles?: readonly string[] }) =>
    !profiles.includes(one) || !others.some((other) => profiles.includes(other)),
});

const logLevel = param.oneOf('Normal', 'Debug', 'Trace', 'TraceAll').default('Normal');

export class KubeDescheduler extends defineKind({
  apiVersion: 'operator.openshift.io/v1',
  kind: 'KubeDescheduler',
  namespaced: true,
  fixedName: 'cluster',
  defaultNamespace: 'openshift-kube-descheduler-operator',
  model: param.model<models.KubeDescheduler>(),
  parameters: {
    deschedulingIntervalSeconds: param.integer().min(1).default(3600),
    profiles: param.list(profile).default(['AffinityAndTaints']),
    mode: param.oneOf('Automatic', 'Predictive').default('Predictive'),
    managementState: param.oneOf('Managed', 'Unmanaged', 'Force', 'Removed').default('Managed'),
    logLevel,
    operatorLogLevel: logLevel,
    profileCustomizations: param.model(),
    evictionLimits: param.object({ node: count, total: count }),
    observedConfig: param.model(),
    unsupportedConfigOverrides: param.model(),
  },
  rules: {
    '`profiles` must name no profile twice': ({ profiles = [] }) => new Set(profiles).size === profiles.length,
    ...excludes('TopologyAndDuplicates', 'SoftTopologyAndDuplicates', 'CompactAndScale'),
    ...excludes('LifecycleAndUtilization', ...LIFECYCLE, ...KUBEVIRT),
    ...excludes('CompactAndScale', 'LifecycleAndUtilization', ...LIFECYCLE, ...KUBEVIRT),
    ...excludes('KubeVirtRelieveAndMigrate', 'DevKubeVirtRelieveAndMigrate', ...LIFECYCLE),
    ...excludes('DevKubeVirtRelieveAndMigrate', ...LIFECYCLE),
  },
  readiness: {
    failed: failedOn('TargetConfigControllerDegraded'),
    followUp: {
      when: 'Deployment `descheduler` is ready',
      wait: ({ metadata: { namespace } }, client, options) =>
        waitForOther(Deployment.definition, { name: 'descheduler', namespace }, client, options),
    },
  },
}) {}
