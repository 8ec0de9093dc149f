import type { KubeObject } from '../../kube/types.ts';
import * as models from '../models/prometheus.ts';
import { objectsAt } from '../status.ts';
import { modelled } from './shared/modelled.ts';
import { conditionIn, describeConditionsIn } from './shared/states.ts';

const bindingsOf = (object: KubeObject, test: (accepted: string | undefined) => boolean) =>
  objectsAt(object, 'status.bindings').filter((binding) => test(conditionIn(object, binding, 'Accepted')?.status));

const describeBindings = (...args: Parameters<typeof bindingsOf>): string[] =>
  bindingsOf(...args).flatMap((binding) => describeConditionsIn(binding, `${binding.resource}/${binding.name}`));

/** The operator writes bindings only behind a feature gate, so an object without any is ready. */
const bound = {
  ready: {
    when: 'each of `status.bindings`, if it has any, is Accepted',
    test: (object: KubeObject) => bindingsOf(object, (accepted) => accepted !== 'True').length === 0,
  },
  failed: {
    when: "a binding's Accepted is False",
    cause: (object: KubeObject) => describeBindings(object, (accepted) => accepted === 'False').join(', ') || undefined,
  },
  explain: (object: KubeObject) => describeBindings(object, (accepted) => accepted !== 'True'),
};

export class PodMonitor extends modelled(models.PodMonitor, bound) {}
export class PrometheusRule extends modelled(models.PrometheusRule, bound) {}
export class ServiceMonitor extends modelled(models.ServiceMonitor, bound) {}
