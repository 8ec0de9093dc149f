// Ready and failed rules that several kinds have.
import {
  type Condition,
  conditionOf,
  conditionsOf,
  describeCondition,
  describePhase,
  describeTrue,
  isStale,
  isTrue,
  textAt,
  valueAt,
} from '../../status.ts';

/** Ready when this condition is true. */
export const condition = (type: string) => ({ when: type, test: (object: unknown) => isTrue(object, type) });

/** Failed when any of these conditions is true. */
export const failedOn = (...types: string[]) => ({
  when: types.join(' or '),
  cause: (object: unknown) => describeTrue(object, ...types),
});

/** Failed when this condition is false: for one of these reasons, if any are named. */
export const failedUnless = (type: string, ...reasons: string[]) => ({
  when: `${type} is False${reasons.length > 0 ? ` with reason ${reasons.join(' or ')}` : ''}`,
  cause(object: unknown) {
    const found = conditionOf(object, type);
    if (found?.status !== 'False' || isStale(object, found)) return undefined;
    return reasons.length === 0 || reasons.includes(found.reason ?? '') ? describeCondition(found) : undefined;
  },
});

export const phaseOf = (object: unknown): string | undefined => textAt(object, 'status.phase');

/** Ready in any of these phases. */
export const phase = (...phases: string[]) => ({
  when: `phase ${phases.join(' or ')}`,
  test: (object: unknown) => phases.includes(phaseOf(object) ?? ''),
});

export const failedInPhase = (...phases: string[]) => ({
  when: `phase ${phases.join(' or ')}`,
  cause: (object: unknown) => (phases.includes(phaseOf(object) ?? '') ? describePhase(object) : undefined),
});

/** Servers leave out a count that is zero. */
export const countAt = (object: unknown, path: string): number => Number(valueAt(object, path) ?? 0);

/** A built-in workload starts with an empty status, whose counts would pass for those of a finished scale to zero. */
export const isObserved = (object: unknown): boolean => valueAt(object, 'status.observedGeneration') !== undefined;

/** Seconds after which an error that a controller keeps retrying counts as a failure. */
export const RETRY_SECONDS = 120;

/** Failed when this condition, whose cause the controller retries, is still true after a while. */
export const stuckOn = (type: string) => ({ ...condition(type), when: `still ${type}`, after: RETRY_SECONDS });

/** The current condition of this type in a list that is not the status's own, such as that of a route's parent. */
export const conditionIn = (object: unknown, holder: unknown, type: string): Condition | undefined =>
  conditionsOf(holder, 'conditions').find((found) => found.type === type && !isStale(object, found));

/** Such as `Router default: Admitted=False`, for each condition of `holder`. */
export const describeConditionsIn = (holder: unknown, name: string): string[] =>
  conditionsOf(holder, 'conditions').map((found) => `${name}: ${describeCondition(found)}`);

export const FORKLIFT_TIMEOUT = 360;

/** Forklift's messages change between releases, so only the category counts. */
export const forkliftBlocker = {
  when: 'a condition of category Critical or Error',
  cause: (object: unknown) =>
    conditionsOf(object)
      .filter((found) => !isStale(object, found))
      .filter(({ status, category }) => status === 'True' && (category === 'Critical' || category === 'Error'))
      .map(describeCondition)
      .join(', ') || undefined,
};
