// The parts of a step list that are known without running it.
import type { Include, Meta, RoleCall, Step, Task } from '../../playbook/tree.ts';
import { enter, enterRole, type Scope } from '../variables/scope.ts';

export type Runnable = Task | Include | Meta;

interface Visit<Kind extends Step = Runnable | RoleCall> {
  readonly step: Kind;
  /** For a role call, the scope inside the role; for any other step, the one around it. */
  readonly scope: Scope;
  /** If so, it runs only after a failure. */
  readonly isInRescue: boolean;
}

export const stepsOfRole = ({ role, validation }: RoleCall): readonly Step[] =>
  validation ? [validation, ...role.steps] : role.steps;

/** In the order of running. A role call comes after its dependencies and before its tasks. */
export function* walk(steps: readonly Step[], scope: Scope, isInRescue = false): Generator<Visit> {
  for (const step of steps) {
    if (step.kind === 'block') {
      const inner = enter(scope, step.inherited);
      yield* walk(step.steps, step.rescue.length > 0 ? { ...inner, rescued: true } : inner, isInRescue);
      yield* walk(step.rescue, inner, true);
      yield* walk(step.always, inner, isInRescue);
    } else if (step.kind === 'role') {
      const inner = enterRole(scope, step);
      yield* walk(step.role.dependencies, inner, isInRescue);
      yield { step, scope: inner, isInRescue };
      yield* walk(stepsOfRole(step), inner, isInRescue);
    } else yield { step, scope, isInRescue };
  }
}

export const isRunnable = (visit: Visit): visit is Visit<Runnable> => visit.step.kind !== 'role';

const ENDINGS: readonly Meta['directive'][] = ['end_batch', 'end_host', 'end_play', 'end_role'];

/** True of a `meta` task after which a host leaves out the rest of its role or play. */
export const endsEarly = (step: Step): boolean => step.kind === 'meta' && ENDINGS.includes(step.directive);

/** Each with the scope that has its own keywords too. */
export const runnablesIn = (steps: readonly Step[], outer: Scope): Visit<Runnable>[] =>
  [...walk(steps, outer)]
    .filter(isRunnable)
    .map((visit) => ({ ...visit, scope: enter(visit.scope, visit.step.inherited) }));
