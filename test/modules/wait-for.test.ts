import { once } from 'node:events';
import { rmSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { runTasks, scratchFolder } from '../support/play.ts';

async function waitFor(args, options = {}) {
  const task = { wait_for: args, register: 'it', ignore_errors: true };
  return (await runTasks(`- ${JSON.stringify(task)}`, options)).variables.it;
}

/** Acts once the task says that it is waiting. */
const whenWaiting = (act) => ({ onEvent: ({ type }) => type === 'progress' && act() });

describe('a file', () => {
  const files = { f: 'first\nstate=ready\n' };

  test('that matches registers its groups and what the file is', async () => {
    const search_regex = '^state=(?P<s>\\w+)(x)?$';
    expect(await waitFor({ path: 'f', search_regex }, { files })).toMatchObject({
      changed: false,
      path: 'f',
      port: null,
      search_regex,
      state: 'file',
      size: 18,
      match_groups: ['ready', null],
      match_groupdict: { s: 'ready' },
    });
  });

  test.each([
    ['is too large', 'a'.repeat(200_000)],
    ['repeats a group millions of times', '(a|b)*c'],
  ])('fails the task if the pattern %s', async (_name, search_regex) => {
    const { msg } = await waitFor({ path: 'f', search_regex }, { files: { f: 'a'.repeat(10_000_000) } });
    expect(msg).toContain('`search_regex` is too large');
  });

  test('that cannot be read does not match as if it were empty', async () => {
    const directory = scratchFolder(files);
    // Root may read any file, but Node reads none of this size.
    truncateSync(join(directory, 'f'), 2 ** 32);
    expect((await waitFor({ path: 'f', search_regex: '^$', timeout: 0 }, { directory })).msg).toContain('Timeout');
  });

  test('is seen to come and to go', async () => {
    const directory = scratchFolder();
    const path = join(directory, 'signal');
    expect(await waitFor({ path }, { directory, ...whenWaiting(() => writeFileSync(path, '')) })).toMatchObject({
      failed: false,
      size: 0,
    });
    expect(await waitFor({ path, state: 'absent' }, { directory, ...whenWaiting(() => rmSync(path)) })).toMatchObject({
      failed: false,
      state: 'absent',
    });
  });

  test.each([
    [{ path: 'none' }, 'Timeout when waiting for file none'],
    [{ path: 'f', search_regex: 'zz' }, 'Timeout when waiting for search string zz in f'],
    [{ path: '.', search_regex: 'a' }, 'Timeout when waiting for search string a in .'],
    [{ path: 'f', state: 'absent' }, 'Timeout when waiting for f to be absent.'],
    [{ path: 'f/below' }, 'Timeout when waiting for file f/below'],
    [{ path: 'a\0b' }, 'Timeout when waiting for file a\0b'],
    [{ path: 'none', sleep: -1, delay: -1 }, 'Timeout when waiting for file none'],
    [{ path: 'none', msg: 'gave up' }, 'gave up'],
  ])('times out: %j', async (args, msg) => {
    expect(await waitFor({ ...args, timeout: 0.1 }, { files })).toMatchObject({
      failed: true,
      changed: false,
      msg,
      elapsed: expect.any(Number),
    });
  });
});

describe('a port', () => {
  let server;
  let port;
  beforeEach(async () => {
    server = createServer((socket) =>
      socket
        .on('error', () => {})
        .resume()
        .write('hello ', () => socket.write('v12\n')),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    port = server.address().port;
  });
  afterEach(() => server.close());

  test('is seen to close and to open', async () => {
    expect(
      await waitFor(
        { port, state: 'stopped' },
        whenWaiting(() => server.close()),
      ),
    ).toMatchObject({ failed: false, state: 'stopped' });
    expect((await waitFor({ port, timeout: 0.1 })).msg).toBe(`Timeout when waiting for 127.0.0.1:${port}`);
    const opened = await waitFor(
      { port: String(port), connect_timeout: 1 },
      whenWaiting(() => server.listen(port, '127.0.0.1')),
    );
    expect(opened).toMatchObject({ failed: false, port, path: null, state: 'started', match_groups: [] });
  });

  test('is searched across what it sends', async () => {
    expect((await waitFor({ port, search_regex: 'hello v(\\d+)\\n' })).match_groups).toEqual(['12']);
  });

  test('says that the pattern cannot run, and does not wait for the timeout', async () => {
    expect((await waitFor({ port, search_regex: 'a'.repeat(200_000) })).msg).toContain('`search_regex` is too large');
  });

  test.each([
    [{ search_regex: 'zz' }, 'search string zz in 127.0.0.1:PORT'],
    [{ state: 'absent' }, '127.0.0.1:PORT to stop.'],
  ])('times out: %j', async (args, subject) => {
    expect((await waitFor({ port, timeout: 0.1, ...args })).msg).toBe(
      `Timeout when waiting for ${subject.replace('PORT', port)}`,
    );
  });
});

test('with nothing to wait for, it sleeps for the delay and the timeout', async () => {
  expect((await waitFor({ delay: 0.5, timeout: 0.5 })).elapsed).toBeGreaterThanOrEqual(1);
});

test.each([{ path: '.', delay: 1e10 }, { timeout: 1e10 }, { path: 'none' }])(
  "the task's own timeout ends %j",
  async (args) => {
    const { results } = await runTasks(`- ${JSON.stringify({ wait_for: args, timeout: 1 })}`);
    expect(results).toMatchObject([{ status: 'failed', problem: { code: 'timeout' } }]);
  },
);

test.each([
  [{ port: '{{ 70000 }}' }, 'must be <= 65535'],
  [{ path: 'a', timeout: '{{ "nan" }}' }, 'must be a number'],
  [{ path: 'a', search_regex: '{{ "(" }}' }, 'invalid regular expression'],
  [{ kind: 'Pod', jsonpath: '{{ "[" }}' }, 'invalid JSONPath'],
  [{ kind: 'Pod', jsonpath: '{{ "[?(@" * 20000 }}' }, 'nested too deeply'],
])('a template that gives a bad value fails the task: %j', async (args, message) => {
  expect((await waitFor(args)).msg).toContain(message);
});

test('check mode skips it', async () => {
  expect(await waitFor({ path: 'none' }, { checkMode: true })).toMatchObject({ skipped: true, changed: false });
});

test.each([
  ['{kind: Pod, port: 1}', '`port` of `wait_for` is for ports and files'],
  ['{kind: Pod, search_regex: a}', '`search_regex` of `wait_for` is for ports and files'],
  ['{path: a, namespace: b}', '`namespace` of `wait_for` is for objects on a cluster'],
  ['{path: a, kubeconfig: b}', '`kubeconfig` of `wait_for` is for objects on a cluster'],
  ['{path: a, port: 1}', 'mutually exclusive'],
  ['{path: a, state: stopped}', '`stopped` only for a port'],
  ['{path: a, state: drained}', 'does not have `state: drained`'],
  ['{path: a, exclude_hosts: b}', 'does not have the option `exclude_hosts`'],
  ['{path: a, search_regex: "("}', 'regular expression'],
  ['{kind: Pod, name: ""}', '`name` of `wait_for` is empty'],
  ['{kind: Pod, value: a}', 'needs `jsonpath`'],
  ['{kind: Pod, state: absent, condition: {type: A}}', 'cannot go with `state: absent`'],
  ['{kind: Pod, jsonpath: .a, condition: {type: A}}', 'mutually exclusive'],
  ['{kind: Pod, jsonpath: "{.a[}"}', 'invalid JSONPath'],
  [`{kind: "{{ k }}", name: a, label_selectors: ['v notin ("1")']}`, 'selector'],
])('preflight refuses %s', async (args, message) => {
  const { results, errors } = await runTasks(`- debug:\n- wait_for: ${args}`);
  expect(results).toEqual([]);
  expect(errors).toMatchObject([{ message: expect.stringContaining(message) }]);
});
