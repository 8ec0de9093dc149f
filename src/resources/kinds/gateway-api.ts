import type { KubeObject } from '../../kube/types.ts';
import * as models from '../models/gateway-api.ts';
import { type Condition, describeCondition, isTrue } from '../status.ts';
import { modelled } from './shared/modelled.ts';
import { conditionIn, describeConditionsIn, failedUnless } from './shared/states.ts';

/** These two reasons mean only that no controller has looked yet. */
const refusalIn = (accepted: Condition | undefined): string | undefined =>
  accepted?.status === 'False' && !['Pending', 'NotReconciled'].includes(accepted.reason ?? '')
    ? describeCondition(accepted)
    : undefined;

const unprogrammedListeners = (gateway: models.Gateway) =>
  (gateway.status?.listeners ?? []).filter((one) => conditionIn(gateway, one, 'Programmed')?.status === 'False');

export class Gateway extends modelled(models.Gateway, {
  ready: {
    when: "Programmed, and no listener's Programmed is False",
    test: (gateway) => isTrue(gateway, 'Programmed') && unprogrammedListeners(gateway).length === 0,
  },
  failed: {
    when: 'Accepted is False, or Programmed is False with reason Invalid or AddressNotUsable',
    cause: (gateway) =>
      refusalIn(conditionIn(gateway, gateway.status, 'Accepted')) ??
      failedUnless('Programmed', 'Invalid', 'AddressNotUsable').cause(gateway),
  },
  explain: (gateway) =>
    unprogrammedListeners(gateway).flatMap((one) => describeConditionsIn(one, `Listener ${one.name}`)),
}) {}

type Parent = NonNullable<NonNullable<models.HTTPRoute['spec']>['parentRefs']>[number];

/** Each parent that the spec names, with what controllers say of it. The status may still hold former ones. */
function parentsOf({ metadata, spec, status }: KubeObject & models.HTTPRoute) {
  const keyOf = ({ kind = 'Gateway', namespace = metadata.namespace, name, sectionName, port }: Parent) =>
    [`${kind} ${namespace}/${name}`, sectionName, port].filter(Boolean).join(':');
  return (spec?.parentRefs ?? []).map(keyOf).map((name) => ({
    name,
    reports: (status?.parents ?? []).filter(({ parentRef }) => keyOf(parentRef) === name),
  }));
}

export class HTTPRoute extends modelled(models.HTTPRoute, {
  ready: {
    when: 'each parent has Accepted it, and its ResolvedRefs is not False',
    test(route) {
      const parents = parentsOf(route);
      const isServed = (report: unknown) =>
        conditionIn(route, report, 'Accepted')?.status === 'True' &&
        conditionIn(route, report, 'ResolvedRefs')?.status !== 'False';
      return parents.length > 0 && parents.every(({ reports }) => reports.length > 0 && reports.every(isServed));
    },
  },
  failed: {
    when: "a parent's Accepted is False",
    cause: (route) =>
      parentsOf(route)
        .flatMap(({ name, reports }) =>
          reports
            .flatMap((report) => refusalIn(conditionIn(route, report, 'Accepted')) ?? [])
            .map((why) => `${name}: ${why}`),
        )
        .join(', ') || undefined,
  },
  explain: (route) =>
    parentsOf(route).flatMap(({ name, reports }) =>
      reports.length > 0 ? reports.flatMap((one) => describeConditionsIn(one, name)) : `${name} has not seen it.`,
    ),
}) {}
