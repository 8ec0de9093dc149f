// The memory limit is for a whole process, so this test has a file of its own.
import { limitMemory } from '../../src/system/memory.ts';
import { pluginsWith } from './support.ts';

const MOST_CALLS = 30_000;

test('a thread that grows a little with each of many quick calls is ended', async () => {
  const source = 'const kept = []; export const hoard = () => kept.push(Buffer.alloc(8192));';
  const { filter } = await pluginsWith({ 'filter_plugins/own.mjs': source });
  limitMemory(2 ** 20);
  // A call that the thread had begun fails. One that it had not moves to a new thread, which has kept nothing.
  const keptAfterCall = () => filter('hoard', 0).catch(({ message }) => expect(message).toMatch('takes too much'));
  let calls = 1;
  while (calls < MOST_CALLS && (await keptAfterCall()) === calls) calls += 1;
  expect(calls).toBeLessThan(MOST_CALLS);
});
