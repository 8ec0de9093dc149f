import { setImmediate as nextTurn } from 'node:timers/promises';
import { failed, started, succeeded } from '../../src/operator/reconcile/primary-resource.ts';
import { RateLimiter } from '../../src/operator/scheduling/rate-limits.ts';
import { WorkQueue } from '../../src/operator/scheduling/work-queue.ts';

describe('the queue', () => {
  function scene(limit) {
    const [begun, endings, anyLane] = [[], new Map(), { limit }];
    const job = (name, kindContext = anyLane) => ({
      kindContext,
      run: () => new Promise((end) => begun.push(name) && endings.set(name, end)),
    });
    const finish = async (name) => {
      await nextTurn();
      endings.get(name)();
      await nextTurn();
    };
    return { queue: new WorkQueue(limit), begun, job, finish };
  }

  test('puts edits ahead of repairs, and those ahead of resyncs', async () => {
    const { queue, begun, job, finish } = scene(1);
    const [old, promoted, repaired, edited] = ['old', 'promoted', 'repaired', 'edited'].map((name) => job(name));
    queue.add(old, 'resync');
    queue.add(promoted, 'resync');
    queue.add(repaired, 'repair');
    queue.add(edited, 'edit');
    queue.add(promoted, 'edit');
    queue.add(edited, 'resync');
    queue.open();
    for (const name of ['edited', 'promoted', 'repaired', 'old']) await finish(name);
    expect(begun).toEqual(['edited', 'promoted', 'repaired', 'old']);
  });

  test('runs a job once at a time, and once more for all that came meanwhile', async () => {
    const { queue, begun, job, finish } = scene(4);
    const only = job('a');
    queue.open();
    for (let event = 0; event < 3; event += 1) queue.add(only, 'edit');
    await nextTurn();
    expect(begun).toEqual(['a']);
    await finish('a');
    await finish('a');
    expect(begun).toEqual(['a', 'a']);
  });

  test('caps all kindContexts together, and lets others pass a kindContext that is at its own limit', async () => {
    const { queue, begun, job, finish } = scene(2);
    const narrow = { limit: 1 };
    queue.open();
    for (const each of [job('a', narrow), job('b', narrow), job('c'), job('d')]) queue.add(each, 'edit');
    await nextTurn();
    expect(begun).toEqual(['a', 'c']);
    await finish('a');
    expect(begun).toEqual(['a', 'c', 'b']);
  });
});

test('retries double up to 1000 seconds, and come ten a second after the first hundred', () => {
  expect([1, 2, 11, 19, 5000].map((failures) => new RateLimiter().delayMs(failures))).toEqual([5, 10, 5120, 1e6, 1e6]);
  const retries = new RateLimiter();
  expect(Array.from({ length: 102 }, () => retries.delayMs(1, 0)).slice(-3)).toEqual([5, 100, 200]);
  expect(retries.delayMs(1, 60_000)).toBe(5);
});

test('a condition moves to the end when it is rewritten, and its time only with its status', () => {
  const aged = (conditions) => conditions.map((each) => ({ ...each, lastTransitionTime: 'old' }));
  const brief = (conditions) =>
    conditions.map(({ type, status, reason, lastTransitionTime }) => [
      type,
      status,
      reason,
      lastTransitionTime === 'old',
    ]);
  const again = started(aged(succeeded(started([]))));
  expect(brief(again)).toEqual([
    ['Failure', 'False', '', true],
    ['Successful', 'False', 'Successful', false],
    ['Running', 'True', 'Running', true],
  ]);
  expect(brief(failed(aged(again), 'why'))).toEqual([
    ['Running', 'False', 'Running', false],
    ['Failure', 'True', 'Failed', false],
    ['Successful', 'False', '', true],
  ]);
});
