// The kinds of OpenShift whose parameters are generated.
import type { KubeObject } from '../../kube/types.ts';
import * as models from '../models/openshift.ts';
import { conditionOf, conditionsOf, describeCondition, describeTrue, isTrue } from '../status.ts';
import { modelled } from './shared/modelled.ts';
import { conditionIn, describeConditionsIn, failedUnless, phase } from './shared/states.ts';

export class MachineConfig extends modelled(models.MachineConfig) {}
export class SecurityContextConstraints extends modelled(models.SecurityContextConstraints) {}

export class Project extends modelled(models.Project, { ready: phase('Active') }) {}

/** A route's status has no generation, but each entry says which host it is about. */
const routersOf = ({ spec, status }: models.Route) =>
  (status?.ingress ?? []).filter(({ host }) => !spec?.host || !host || host === spec.host);

const admissionsOf = (route: models.Route) =>
  routersOf(route).map((router) => conditionIn(route, router, 'Admitted')?.status);

const describeRouters = (route: models.Route) =>
  routersOf(route).flatMap((router) => describeConditionsIn(router, `Router ${router.routerName}`));

export class Route extends modelled(models.Route, {
  ready: { when: 'a router has admitted its host', test: (route) => admissionsOf(route).includes('True') },
  failed: {
    when: 'every router that answered has refused it',
    cause: (route) =>
      admissionsOf(route).every((status) => status === 'False')
        ? describeRouters(route).join(', ') || undefined
        : undefined,
  },
  explain: (route) => (routersOf(route).length > 0 ? describeRouters(route) : ['No router has seen its host.']),
}) {}

/** Its conditions are a history, with the newest last. Older releases say Success or Failure in place of Accepted. */
function outcomeOf(config: KubeObject) {
  const last = conditionsOf(config).at(-1);
  const isAccepted = last?.status === 'True' && ['Accepted', 'Success'].includes(last.type);
  const isRefused = last?.type === 'Failure' || (last?.type === 'Accepted' && last.status === 'False');
  return { isAccepted, refusal: isRefused ? describeCondition(last) : undefined };
}

export class KubeletConfig extends modelled(models.KubeletConfig, {
  ready: { when: 'its last condition is Accepted or Success', test: (config) => outcomeOf(config).isAccepted },
  failed: { when: 'its last condition is Failure, or Accepted is False', cause: (config) => outcomeOf(config).refusal },
}) {}

const isSettled = (object: KubeObject, ...troubles: string[]): boolean =>
  isTrue(object, 'Available') &&
  ['Progressing', ...troubles].every((type) => (conditionOf(object, type)?.status ?? 'False') === 'False');

/** Trouble in the middle of an installation or an upgrade often passes. */
const lastingTrouble = (object: KubeObject, ...troubles: string[]): string | undefined =>
  isTrue(object, 'Progressing') ? undefined : describeTrue(object, ...troubles);

export class ClusterOperator extends modelled(models.ClusterOperator, {
  ready: {
    when: 'Available, and neither Progressing nor Degraded',
    test: (operator) => isSettled(operator, 'Degraded'),
  },
  failed: { when: 'Degraded, and not Progressing', cause: (operator) => lastingTrouble(operator, 'Degraded') },
}) {}

function hasCompletedUpdate({ spec, status }: models.ClusterVersion): boolean {
  const [last] = status?.history ?? [];
  const { version, image } = spec?.desiredUpdate ?? {};
  return last?.state === 'Completed' && (image ? last.image === image : !version || last.version === version);
}

export class ClusterVersion extends modelled(models.ClusterVersion, {
  ready: {
    when: 'Available, neither Progressing nor Failing, and the update that it asks for is Completed',
    test: (version) => isSettled(version, 'Failing') && hasCompletedUpdate(version),
  },
  failed: {
    when: 'ReleaseAccepted is False; Invalid; or Failing, and not Progressing',
    cause: (version) =>
      failedUnless('ReleaseAccepted').cause(version) ??
      describeTrue(version, 'Invalid') ??
      lastingTrouble(version, 'Failing'),
  },
  explain: ({ status }) =>
    (status?.history ?? []).slice(0, 1).map(({ version, state }) => `The update to ${version} is ${state}.`),
}) {}
