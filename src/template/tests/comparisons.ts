// Tests that stand for operators, so that `select` and its like can use them.
import type { Value } from '../../data/value.ts';
import type { Test } from '../contracts.ts';
import { asIs, define, lazy, lenient, type TestTable } from '../filters/define.ts';
import { COMPARISONS, contains, operate } from '../operators.ts';
import { param } from '../python/arguments.ts';
import { memberTest } from '../python/hashing.ts';
import { iterate } from '../python/iterate.ts';

const against = (holds: (value: Value, other: Value) => boolean): Test =>
  define(asIs, { other: param.value() }, (value, { other }) => holds(value, other));

const [eq, ne, lt, le, gt, ge] = [
  against(COMPARISONS['==']),
  against(COMPARISONS['!=']),
  against(COMPARISONS['<']),
  against(COMPARISONS['<=']),
  against(COMPARISONS['>']),
  against(COMPARISONS['>=']),
];

const leaves = (value: Value, divisor: Value, remainder: number): boolean =>
  COMPARISONS['=='](operate('%', value, divisor), remainder);

const isSubset = (part: Value, whole: Value): boolean => iterate(part).every(memberTest(iterate(whole)));
const subset = against(isSubset);
const superset = against((whole, part) => isSubset(part, whole));

export const COMPARISON_TESTS: TestTable = {
  '==': eq,
  eq,
  equalto: eq,
  '!=': ne,
  ne,
  '<': lt,
  lt,
  lessthan: lt,
  '<=': le,
  le,
  '>': gt,
  gt,
  greaterthan: gt,
  '>=': ge,
  ge,
  sameas: lenient(against((value, other) => value === other)),
  in: lazy(define(asIs, { seq: param.value() }, (value, { seq }) => contains(seq, value))),
  contains: lazy(against(contains)),
  subset,
  issubset: subset,
  superset,
  issuperset: superset,
  odd: define(asIs, {}, (value) => leaves(value, 2, 1)),
  even: define(asIs, {}, (value) => leaves(value, 2, 0)),
  divisibleby: define(asIs, { num: param.value() }, (value, { num }) => leaves(value, num, 0)),
};
