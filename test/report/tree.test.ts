import { stripVTControlCharacters } from 'node:util';
import { jest } from '@jest/globals';
import { toValue } from '../../src/data/plain.ts';
import { item, open, recap, report, result, taskInfo } from './events.ts';

const task = taskInfo('Deploy');
const PLACE = ['    at site.yml:3:7', '      3 |     - fail: msg=hunter2', '        |       ^'];
const PLAY = { type: 'play', name: 'Site', hostCount: 3 };
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

test.each([
  ['ok', [result(task, 'ok')], ['  ✔ Deploy']],
  [
    'a long message, wrapped at spaces',
    [result(task, 'ok', { msg: `${'a'.repeat(90)} b\n  ${'c'.repeat(70)} ddd` }, { show: true })],
    ['  ✔ Deploy', `    ${'a'.repeat(90)}`, '    b', `      ${'c'.repeat(70)}`, '        ddd'],
  ],
  [
    'long names, wrapped at spaces',
    [{ ...PLAY, name: `${'p'.repeat(77)} site`, hostCount: 1 }, result(taskInfo(`${'t'.repeat(72)} task`), 'changed')],
    ['p'.repeat(77), 'site', `  ● ${'t'.repeat(72)}`, '    task  changed'],
  ],
  ['notes that do not fit', [result(taskInfo('t'.repeat(68)), 'changed')], [`  ● ${'t'.repeat(68)}`, '    changed']],
  ['an included task', [result(taskInfo('Inner', { depth: 1 }), 'skipped')], ['    ○ Inner  skipped']],
  ['an interrupted task', [{ type: 'task', task }], ['  … Deploy  unfinished']],
  ['a message', [result(task, 'ok', { msg: 'one\ntwo' }, { show: true })], ['  ✔ Deploy', '    one', '    two']],
  [
    'a variable',
    [result(task, 'ok', { x: { a: [1] } }, { show: true })],
    ['  ✔ Deploy', '    x:', '      a:', '      - 1'],
  ],
  ['a diff', [result(task, 'changed', {}, { diff: toValue({ prepared: '+a' }) })], ['  ● Deploy  changed', '    +a']],
  [
    'the cause and place of a failure',
    [
      result(
        task,
        'failed',
        { msg: 'non-zero return code', rc: 2, stdout: '', stderr: 'no such file' },
        { ignored: true },
      ),
    ],
    ['  ✖ Deploy  failed · ignored', '    non-zero return code', '    rc: 2', '    stderr: no such file', ...PLACE],
  ],
  [
    'a long loop in short',
    [...times(2000, (at) => item(task, at % 2 ? 'ok' : 'changed', at)), result(task, 'changed', {}, { looped: true })],
    [
      '  ● Deploy  1000 changed · 1000 ok',
      ...times(5, (at) => `    ● ${at * 2}`),
      '    … and 995 more changed; -v lists all',
    ],
  ],
  ['the host in a batch of one', [PLAY, result(task, 'changed')], ['Site', '  ● Deploy  changed', '    ● h1']],
  [
    'the hosts that failed, with one place',
    [PLAY, ...['h1', 'h2', 'h3'].map((host) => result(task, host === 'h2' ? 'ok' : 'failed', { msg: 'no' }, { host }))],
    ['Site', '  ✖ Deploy  2 failed · 1 ok', '    ✖ h1  no', '    ✖ h3  no', ...PLACE],
  ],
])('shows %s', async (_name, events, lines) => {
  expect((await report('tree', events)).stdout).toBe(`${lines.join('\n')}\n`);

  // A task that lasts until a frame is printed from its listr2 task.
  const { reporter, written } = await open('tree');
  for (const [at, event] of events.entries()) {
    reporter.onEvent(event);
    if (at === 0) await jest.advanceTimersByTimeAsync(80);
  }
  await reporter.close();
  expect(written.stdout).toBe(`${lines.join('\n')}\n`);
});

test('closes with a summary that says where a host failed', async () => {
  const { stdout } = await report('tree', [
    result(task, 'failed'),
    recap({ h1: { failed: 1 }, web: { ok: 2, changed: 1 } }),
  ]);
  expect(stdout.split('\n').slice(-5, -1)).toEqual([
    'Recap  0.0s',
    '  ✖ h1   0 changed · 1 failed',
    '    Deploy  site.yml:3:7',
    '  ✔ web  2 ok · 1 changed',
  ]);
});

describe('on a terminal', () => {
  let reporter, written;
  const signalHandlers = () => ['SIGINT', 'SIGTERM'].map((signal) => process.listenerCount(signal));
  const before = signalHandlers();

  async function nextFrame() {
    await jest.advanceTimersByTimeAsync(80);
    written.stdout = '';
    await jest.advanceTimersByTimeAsync(80);
    return stripVTControlCharacters(written.stdout).replace(/^\r/, '').split('\n');
  }

  beforeEach(async () => {
    ({ reporter, written } = await open('tree', { terminal: { isTTY: true, columns: 80, rows: 10 } }));
  });
  afterEach(() => reporter.close());

  test('shows loop progress and what is awaited, within the width, and handles no signal', async () => {
    reporter.onEvent(item(task, 'ok', 'x'.repeat(200), {}, { total: 4 }));
    reporter.onEvent({ type: 'progress', task, host: 'h1', message: '1 of 3 replicas are ready' });
    const lines = await nextFrame();
    expect(lines.slice(0, 3)).toEqual([
      expect.stringMatching(/^ {2}. Deploy$/),
      expect.stringMatching(/^ {4}━{5}─{15} 1\/4 {2}x+…$/),
      '    › 1 of 3 replicas are ready',
    ]);
    expect(lines[1].length).toBeLessThanOrEqual(80);
    expect(signalHandlers()).toEqual(before);
  });

  test('leaves room for the time beside a name of wide characters', async () => {
    reporter.onEvent({ type: 'task', task: taskInfo('部署🚀'.repeat(20)) });
    await jest.advanceTimersByTimeAsync(1000);
    expect((await nextFrame())[0].slice(4)).toBe(`${'部署🚀'.repeat(11)}部…  1.1s`);
  });

  test('names the hosts that are still at work, within the height', async () => {
    reporter.onEvent(PLAY);
    await nextFrame();
    for (const host of times(30, (at) => `h${at}`))
      reporter.onEvent({ type: 'progress', task, host, message: 'waiting' });
    reporter.onEvent(result(task, 'ok', {}, { host: 'h0' }));
    const lines = await nextFrame();
    expect(lines.slice(1, 3)).toEqual([expect.stringMatching(/ h1$/), '      › waiting']);
    // With the cursor's row, this leaves the top one of the ten alone.
    expect(lines).toHaveLength(9);
  });

  test('shows a retry until there is progress again, and keeps the bar', async () => {
    reporter.onEvent(item(task, 'ok', 'a', {}, { total: 2 }));
    for (const retriesLeft of [3, 2]) {
      reporter.onEvent({ type: 'retry', task, host: 'h1', retriesLeft });
      const [, bar, output] = await nextFrame();
      expect([bar, output]).toEqual([expect.stringContaining('1/2'), `    › retrying, ${retriesLeft} left`]);
    }
    reporter.onEvent({ type: 'progress', task, host: 'h1', message: '100%s' });
    expect((await nextFrame())[2]).toBe('    › 100%s');
    reporter.onEvent(item(task, 'ok', 'b', {}, { total: 2 }));
    expect((await nextFrame()).slice(1, 3)).toEqual([expect.stringContaining('2/2'), '']);
  });

  test('draws several tasks at once, and finishes each with its own result', async () => {
    const [second, third] = [2, 3].map((id) => taskInfo(`Task ${id}`, { id }));
    reporter.onEvent({ type: 'task', task });
    reporter.onEvent({ type: 'progress', task: second, host: 'h1', message: 'two' });
    reporter.onEvent({ type: 'progress', task, host: 'h1', message: 'one' });
    const frame = async () => (await nextFrame()).slice(0, -3).map((line) => line.slice(4));
    expect(await frame()).toEqual(['Deploy', '› one', 'Task 2', '› two']);
    reporter.onEvent(result(second, 'changed'));
    reporter.onEvent({ type: 'task', task: third });
    await jest.advanceTimersByTimeAsync(80);
    expect(written.stdout).toContain('  ● Task 2  changed\n');
    expect(await frame()).toEqual(['Deploy', '› one', 'Task 3']);
    reporter.onEvent(result(task, 'skipped'));
    await reporter.close();
    expect(written.stdout).toMatch(/○ Deploy {2}skipped.*\n {2}… Task 3 {2}unfinished/);
  });

  test('holds a warning for its task, but not for long', async () => {
    const warning = (message) => ({ type: 'warning', problem: { code: 'api', message } });
    reporter.onEvent(warning('early'));
    reporter.onEvent({ type: 'task', task });
    reporter.onEvent(warning('late'));
    await jest.advanceTimersByTimeAsync(0);
    expect(written.stderr).toBe('warning: early\n');
    await jest.advanceTimersByTimeAsync(1200);
    expect(written.stderr).toBe('warning: early\nwarning: late\n');
  });

  test('writes each finished task once', async () => {
    for (let id = 0; id < 500; id += 1) {
      reporter.onEvent(result(taskInfo(`Step ${id}`, { id }), 'ok'));
      if (id % 50 === 0) await jest.advanceTimersByTimeAsync(80);
    }
    await reporter.close();
    expect(written.stdout.match(/✔ Step \d+/g)).toEqual(times(500, (id) => `✔ Step ${id}`));
  });

  test('erases the live lines for a prompt, and draws nothing until it is answered', async () => {
    reporter.onEvent({ type: 'task', task });
    await nextFrame();
    await reporter.suspend(async () => {
      expect(written.stdout.split('\r').at(-1)).toContain('\u001b[3A\u001b[J');
      expect(await nextFrame()).toEqual(['']);
    });
    expect((await nextFrame())[0]).toContain('Deploy');
  });
});
