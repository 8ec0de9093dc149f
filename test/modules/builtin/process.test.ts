import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/cluster.ts';
import { runTasks, scratchFolder } from '../../support/play.ts';
import { runEach } from './support.ts';

/** An orphan stays a zombie where the first process reaps nothing. */
const isRunning = (pid: string) => /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid]).stdout.toString());

test.each([
  ['obeys SIGTERM', ''],
  ['ignores SIGTERM', 'trap "" TERM;'],
])('cancelling ends a script that %s, and its descendants', async (_, trap) => {
  const directory = scratchFolder();
  const pids = join(directory, 'pids');
  const cancel = new AbortController();
  const script = `${trap} sleep 600 & echo $$ $! > draft; mv draft pids; wait`;
  const running = runTasks(`- shell: ${JSON.stringify(script)}`, { directory, signal: cancel.signal });
  await eventually(() => existsSync(pids));
  const started = readFileSync(pids, 'utf8').trim().split(' ');
  expect(started.map(isRunning)).toEqual([true, true]);
  cancel.abort();
  expect((await running).status).toBe('cancelled');
  await eventually(() => !started.some(isRunning), 10);
});

test('a program left in the background does not hold up its task', async () => {
  const { results } = await runEach([{ shell: 'sleep 600 & echo $!' }]);
  expect(isRunning(results[0].stdout)).toBe(true);
  process.kill(Number(results[0].stdout));
});

test('endless output stops the program', async () => {
  const { results } = await runEach([{ command: 'yes' }]);
  expect(results[0]).toMatchObject({ failed: true, msg: expect.stringContaining('more than 64 MiB') });
});

test.each([
  ['with a temporary folder', {}],
  ['without one', { TMPDIR: '/absent' }],
])('large input and output arrive whole, %s', async (_, env) => {
  const text = 'é'.repeat(500_000);
  const tasks = [{ command: { cmd: 'cat', stdin: '{{ text }}' } }, { command: { cmd: 'true', stdin: '{{ text }}' } }];
  const { results } = await runEach(tasks, { env, vars: { text } });
  expect(results[0].stdout === text).toBe(true);
  expect(results[1].rc).toBe(0);
});

test('bytes that are not text survive from a command to a file', async () => {
  const { directory } = await runEach([
    { shell: String.raw`printf 'a\377\376b'` },
    { copy: { content: '{{ task_0.stdout }}', dest: 'out' } },
  ]);
  expect(readFileSync(join(directory, 'out')).toString('hex')).toBe('61fffe62');
});

test('what cannot be run fails with its cause', async () => {
  const { results } = await runEach(
    [{ command: 'absent-program' }, { command: { argv: ['echo', '{{ odd }}'] } }, { command: { cmd: ' ' } }],
    { vars: { odd: 'a\0b' } },
  );
  expect(results.map(({ msg }) => msg)).toEqual([
    "Error executing command: No such file or directory: 'absent-program'",
    expect.stringContaining('NUL character'),
    'no command given',
  ]);
});
