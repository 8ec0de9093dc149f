// Parameters and rules that several kinds have.
import type { Rules } from '../../declaring/kind.ts';
import { param } from '../../declaring/parameters.ts';

export const text = param.string();
export const texts = param.list(text);
export const textMap = param.map(text);
export const count = param.integer().min(0);
export const countOrPercentage = param
  .intOrString()
  .min(0)
  .matching(/^\d+%$/, 'a number or a percentage, such as 25%');
export const objectName = text.matching(/./, 'a name').required();

/** Closed, because a server prunes a flat map of labels to a selector that matches everything. */
export const labelSelector = param.object({
  matchLabels: textMap,
  matchExpressions: param.list(
    param.object({
      key: text.required(),
      operator: param.oneOf('In', 'NotIn', 'Exists', 'DoesNotExist').required(),
      values: texts,
    }),
  ),
});

/** Another object, by default in the same namespace. */
export const reference = param
  .openObject({ name: objectName, namespace: text })
  .encoded((value, { namespace }) => ({ ...value, namespace: value.namespace ?? namespace }));

export const countGiven = (...values: unknown[]): number =>
  values.filter((value) => value !== undefined && value !== null).length;

export const exactlyOne = <Name extends string>(first: Name, second: Name): Rules<Partial<Record<Name, unknown>>> => ({
  [`exactly one of \`${first}\` and \`${second}\` must be given`]: (values) =>
    countGiven(values[first], values[second]) === 1,
});
