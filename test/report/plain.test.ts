import { toValue } from '../../src/data/plain.ts';
import { item, open, origin, recap, report, result, taskInfo } from './events.ts';

const [task, debug] = [taskInfo('ping'), taskInfo('debug')];
const PLACE = 'site.yml:3:7: error: no\n  3 |     - fail: msg=hunter2\n    |       ^\n';
const banner = (title) => `\n${`${title} `.padEnd(80, '*')}\n`;

// Apart from the place of a failure, these lines are as ansible-core 2.20 prints them.
test.each([
  ['a play', [{ type: 'play', name: 'Demo' }], 0, banner('PLAY [Demo]')],
  ['a long header', [{ type: 'play', name: 'x'.repeat(80) }], 0, `\nPLAY [${'x'.repeat(80)}] ***\n`],
  ['no hosts', [{ type: 'no-hosts', reason: 'none-matched' }], 0, 'skipping: no hosts matched\n'],
  ['a handler', [{ type: 'task', task: taskInfo('h', { handler: true }) }], 0, banner('RUNNING HANDLER [h]')],
  ['the task path', [{ type: 'task', task }], 2, `${banner('TASK [ping]')}task path: /project/site.yml:3\n`],
  ['ok', [result(task, 'ok', { ping: 'pong' })], 0, 'ok: [h1]\n'],
  [
    'ok at -v',
    [result(task, 'ok', { z: 'é', failed: false, invocation: {}, a: 1 })],
    1,
    'ok: [h1] => {"a": 1, "z": "é"}\n',
  ],
  ['ok at -vvv', [result(task, 'ok', { invocation: {} })], 3, 'ok: [h1] => {\n    "invocation": {}\n}\n'],
  [
    'a message',
    [result(debug, 'ok', { msg: 'x', changed: false }, { show: true })],
    0,
    'ok: [h1] => {\n    "msg": "x"\n}\n',
  ],
  [
    'a variable in a loop',
    [item(debug, 'ok', 1, { item: 1, ansible_loop_var: 'item', changed: false }, { show: true })],
    0,
    'ok: [h1] => (item=1) => {\n    "item": 1\n}\n',
  ],
  [
    'a delegated item',
    [item(task, 'changed', { a: 'b' }, {}, { delegate: 'localhost' }), result(task, 'changed', {}, { looped: true })],
    0,
    "changed: [h1 -> localhost] => (item={'a': 'b'})\n",
  ],
  [
    'a censored item',
    [item(task, 'ok', null, { censored: 'hidden' })],
    0,
    'ok: [h1] => (item=(censored due to no_log))\n',
  ],
  ['a null item', [item(task, 'ok', null)], 0, 'ok: [h1] => (item=None)\n'],
  [
    'a skipped loop',
    [item(task, 'skipped', 'a'), result(task, 'skipped', {}, { looped: true })],
    0,
    'skipping: [h1] => (item=a) \nskipping: [h1]\n',
  ],
  [
    'a failure',
    [result(task, 'failed', { failed: true, msg: 'no' })],
    0,
    `${PLACE}fatal: [h1]: FAILED! => {"msg": "no"}\n`,
  ],
  [
    'an ignored item',
    [item(task, 'failed', 'a', { msg: 'no' }), result(task, 'failed', {}, { looped: true, ignored: true })],
    0,
    `${PLACE}failed: [h1] (item=a) => {"msg": "no"}\n...ignoring\n`,
  ],
  [
    'a retry',
    [{ type: 'retry', task, host: 'h1', retriesLeft: 1 }],
    0,
    'FAILED - RETRYING: [h1]: ping (1 retries left).\n',
  ],
  [
    'an include',
    [result(task, 'ok', {}, { silent: true }), { type: 'included', target: '/a.yml', hosts: ['h1', 'h2'], label: 'a' }],
    0,
    'included: /a.yml for h1, h2 => (item=a)\n',
  ],
  [
    'a diff',
    [result(task, 'changed', {}, { diff: toValue({ before: '', after: 'a\nb', after_header: '/out' }) })],
    0,
    '--- before\n+++ after: /out\n@@ -0,0 +1,2 @@\n+a\n+b\n\\ No newline at end of file\n\nchanged: [h1]\n',
  ],
  [
    'the recap',
    [recap({ h2: {}, h1: { ok: 27, ignored: 7 } })],
    0,
    `${banner('PLAY RECAP')}h1                         : ok=27   changed=0    unreachable=0    failed=0    skipped=0    rescued=0    ignored=7   
h2                         : ok=0    changed=0    unreachable=0    failed=0    skipped=0    rescued=0    ignored=0   \n\n`,
  ],
])('prints %s', async (_name, events, verbosity, stdout) => {
  expect(await report('plain', events, { verbosity })).toEqual({ stdout, stderr: '' });
});

test('leaves out the header of a task whose results are all hidden', async () => {
  const events = ['ok', 'skipped', 'changed'].flatMap((status) => [
    { type: 'task', task: taskInfo(status) },
    result(taskInfo(status), status),
  ]);
  const { stdout } = await report('plain', events, { displayOkHosts: false, displaySkippedHosts: false });
  expect(stdout).toBe(`${banner('TASK [changed]')}changed: [h1]\n`);
});

test('writes a warning to stderr, after the lines that came before it', async () => {
  const { reporter, written } = await open('plain');
  reporter.onEvent(result(task, 'ok'));
  reporter.onEvent({ type: 'warning', problem: { code: 'api', message: 'old', origin } });
  expect(written).toEqual({ stdout: 'ok: [h1]\n', stderr: expect.stringMatching(/^site.yml:3:7: warning: old\n/) });
});

test('shows a header while its task is still running, and before a prompt', async () => {
  const { reporter, written } = await open('plain');
  reporter.onEvent({ type: 'task', task });
  await new Promise(setImmediate);
  expect(written.stdout).toContain('TASK [ping]');
  reporter.onEvent({ type: 'task', task: debug });
  expect(await reporter.suspend(async () => written.stdout)).toContain('TASK [debug]');
});
