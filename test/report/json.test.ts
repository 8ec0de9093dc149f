import { toValue } from '../../src/data/plain.ts';
import { eventToJson } from '../../src/report/json.ts';
import { item, origin, recap, report, result, taskInfo } from './events.ts';

const info = taskInfo('ping');
const task = { id: 1, name: 'ping', action: 'ping' };
const place = { file: '/project/site.yml', line: 3, column: 7 };
const counts = { ok: 1, changed: 0, unreachable: 0, failed: 0, skipped: 0, rescued: 0, ignored: 0 };

// This form is public: a field may be added, but never changed or removed.
test.each([
  [{ type: 'play', name: 'Demo' }, { name: 'Demo' }],
  [{ type: 'no-hosts', reason: 'none-left' }, { reason: 'none-left' }],
  [
    { type: 'task', task: info },
    { task, handler: false, origin: place },
  ],
  [
    { type: 'progress', task: info, host: 'h1', message: 'waiting' },
    { task, host: 'h1', message: 'waiting' },
  ],
  [
    { type: 'retry', task: info, host: 'h1', retriesLeft: 2 },
    { task, host: 'h1', retriesLeft: 2 },
  ],
  [
    item(info, 'changed', { a: 1 }, { x: [1] }, { delegate: 'h2', diff: toValue({ after: 'a' }) }),
    {
      task,
      host: 'h1',
      delegate: 'h2',
      status: 'changed',
      result: { x: [1] },
      diff: { after: 'a' },
      label: { a: 1 },
      index: 0,
      total: 1,
    },
  ],
  [
    result(info, 'failed', {}, { problem: { code: 'api', message: 'no', origin, hint: 'ask' } }),
    {
      task,
      host: 'h1',
      status: 'failed',
      result: {},
      ignored: false,
      problem: { code: 'api', message: 'no', origin: place, hint: 'ask' },
    },
  ],
  [
    { type: 'included', target: 'web', hosts: ['h1'] },
    { target: 'web', hosts: ['h1'] },
  ],
  [{ type: 'warning', problem: { code: 'api', message: 'old' } }, { problem: { code: 'api', message: 'old' } }],
  [recap({ h1: { ok: 1 } }), { hosts: { h1: counts } }],
])('gives an event its public form (%#)', (event, fields) => {
  expect(eventToJson(event)).toStrictEqual({ type: event.type, ...fields });
});

test('writes a line an event, errors included, and loses no character or digit', async () => {
  const message = 'a\nb\u009b\r\u202e';
  const events = [{ type: 'error', problem: { code: 'api', message } }, result(info, 'ok', { n: 2n ** 64n })];
  const { stdout, stderr } = await report('json', events);
  const [first, second, rest] = stdout.split('\n');
  expect(JSON.parse(first).problem.message).toBe(message);
  expect(second).toContain('"n":18446744073709551616');
  expect([rest, stderr]).toEqual(['', '']);
});
