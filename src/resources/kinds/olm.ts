// The kinds of the Operator Lifecycle Manager whose parameters are generated.
import * as models from '../models/olm.ts';
import type { DeployOptions } from '../resource.ts';
import { conditionOf, describeTrue } from '../status.ts';
import { waitForOther } from '../waiting/readiness.ts';
import { modelled } from './shared/modelled.ts';
import { failedInPhase, failedOn, phase, phaseOf, stuckOn } from './shared/states.ts';

export class ClusterServiceVersion extends modelled(models.ClusterServiceVersion, {
  ready: phase('Succeeded'),
  failed: failedInPhase('Failed'),
}) {}

export class InstallPlan extends modelled(models.InstallPlan, {
  ready: phase('Complete'),
  failed: { ...failedInPhase('Failed'), final: true },
  explain: (plan) => (phaseOf(plan) === 'RequiresApproval' ? ['It is waiting for you: approve it.'] : []),
}) {
  async approve(options?: DeployOptions): Promise<void> {
    await this.update({ spec: { approved: true } }, options);
  }
}

export class OperatorGroup extends modelled(models.OperatorGroup, {
  ready: {
    when: '`status.namespaces` has its targets',
    test: ({ spec, status: { namespaces = [] } = {} }) =>
      namespaces.length > 0 && (spec?.targetNamespaces ?? []).every((name) => namespaces.includes(name)),
  },
  failed: failedOn('MultipleOperatorGroup', 'OperatorGroupServiceAccount'),
  explain: ({ status }) => [`Its namespaces are ${JSON.stringify(status?.namespaces ?? [])}.`],
}) {}

/** A version is pinned by starting with it and approving no other, so an upgrade is pending for ever. */
function isPinned(subscription: models.Subscription): boolean {
  const awaitsApproval = conditionOf(subscription, 'InstallPlanPending')?.reason === 'RequiresApproval';
  return awaitsApproval && subscription.status?.installedCSV === subscription.spec?.startingCSV;
}

export class Subscription extends modelled(models.Subscription, {
  ready: {
    when: 'it has installed the latest version, or its `startingCSV` while the next awaits approval',
    test(subscription) {
      const { installedCSV, currentCSV = installedCSV, state } = subscription.status ?? {};
      const isLatest = state === 'AtLatestKnown' && installedCSV === currentCSV;
      const isResolved = conditionOf(subscription, 'ResolutionFailed')?.status !== 'True';
      return Boolean(installedCSV) && isResolved && (isLatest || isPinned(subscription));
    },
  },
  failed: {
    when: 'InstallPlanFailed, BundleUnpackFailed, or state UpgradeFailed',
    cause: (subscription) =>
      describeTrue(subscription, 'InstallPlanFailed', 'BundleUnpackFailed') ??
      (subscription.status?.state === 'UpgradeFailed' ? 'state UpgradeFailed' : undefined),
  },
  // Resolution also fails while a new catalog is starting.
  stuck: stuckOn('ResolutionFailed'),
  followUp: {
    when: 'that ClusterServiceVersion is ready',
    wait: ({ metadata: { namespace }, status }, client, options) =>
      waitForOther(ClusterServiceVersion.definition, { name: status?.installedCSV, namespace }, client, options),
  },
  explain: ({ status }) => [`Its state is ${status?.state ?? 'not known yet'}.`],
}) {}
