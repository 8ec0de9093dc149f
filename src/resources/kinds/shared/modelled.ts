import type { KubeObject } from '../../../kube/types.ts';
import type { KindDefinition, Readiness } from '../../declaring/kind.ts';
import type { KindModel, ParametersOf } from '../../declaring/models.ts';
import { type ParameterTable, tableOf } from '../../declaring/parameters.ts';
import { defineKind, type KindClass } from '../../resource.ts';

/** The class to extend for a kind of src/resources/models. Its parameters are made when they are first wanted. */
export function modelled<Model, Values>(
  { apiVersion, kind, namespaced, parametersAt, parameters }: KindModel<Model, Values>,
  readiness?: Readiness<KubeObject & NoInfer<Model>>,
): KindClass<ParametersOf<Values>, Model> {
  let table: ParameterTable | undefined;
  const definition: KindDefinition<ParametersOf<Values>, Model> = {
    apiVersion,
    kind,
    namespaced,
    parametersAt,
    takesPartialParameters: true,
    readiness,
    get parameters() {
      table ??= tableOf(JSON.parse(parameters));
      return table as ParametersOf<Values>;
    },
  };
  return defineKind(definition);
}
