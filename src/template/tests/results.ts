// Tests of a registered result.
import { isTruthy } from '../../data/python.ts';
import { type Dict, isDict, isList, type Value } from '../../data/value.ts';
import type { Test } from '../contracts.ts';
import { define, type TestTable } from '../filters/define.ts';
import { asDict } from '../python/arguments.ts';

const says = (result: Value | undefined, key: string): boolean => isDict(result) && isTruthy(result.get(key) ?? null);

const flag = (key: string, wanted = true): Test => define(asDict, {}, (result) => says(result, key) === wanted);

function hasChanged(result: Dict): boolean {
  const items = result.get('results');
  return result.has('changed') || !isList(items)
    ? says(result, 'changed')
    : items.some((item) => says(item, 'changed'));
}

/** A task that was not in the background has both started and finished. */
const progress = (key: string): Test =>
  define(asDict, {}, (result, _, { templar }) => {
    if (result.has(key)) return says(result, key);
    templar.host.warn(`the \`${key}\` test was given the result of a task without \`async\``);
    return true;
  });

const failed = flag('failed');
const succeeded = flag('failed', false);
const skipped = flag('skipped');
const changed = define(asDict, {}, hasChanged);

export const RESULT_TESTS: TestTable = {
  failed,
  failure: failed,
  succeeded,
  success: succeeded,
  successful: succeeded,
  changed,
  change: changed,
  skipped,
  skip: skipped,
  unreachable: flag('unreachable'),
  reachable: flag('unreachable', false),
  timedout: define(asDict, {}, (result) => says(result.get('timedout'), 'period')),
  started: progress('started'),
  finished: progress('finished'),
};
