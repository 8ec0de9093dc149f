// How the command ends when its output or the system fails, or it is stopped in its last task.
import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, openSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { COMMAND, isOnPath, runbook } from '../support/command.ts';
import { runTasks, scratchFolder, testEnvironment } from '../support/play.ts';

const playOf = (...tasks) => JSON.stringify([{ hosts: 'localhost', gather_facts: false, tasks }]);

(existsSync('/dev/full') ? describe : describe.skip)('on a full disk', () => {
  function runWithFull(stream, args, task = { command: 'true' }) {
    const always = [{ copy: { dest: './cleaned', content: '' } }];
    const cwd = scratchFolder({ 'play.yml': playOf({ block: [{ command: 'true' }, task], always }) });
    const full = openSync('/dev/full', 'w');
    const stdio = ['ignore', 'pipe', 'pipe'].with(stream === 'stdout' ? 1 : 2, full);
    const run = spawnSync(process.execPath, [COMMAND, ...args], { cwd, env: testEnvironment(cwd), stdio });
    closeSync(full);
    return { status: run.status, stderr: run.stderr?.toString(), isCleaned: existsSync(join(cwd, 'cleaned')) };
  }
  const stderr = expect.stringMatching(/^error: cannot write to standard output: .*no space left on device.*\n$/);

  test.each(['plain', 'tree', 'json'])('a run in %s goes to its end, with one error', (format) => {
    expect(runWithFull('stdout', ['play', 'play.yml', '-o', format])).toEqual({ status: 1, stderr, isCleaned: true });
  });

  test("a failed task keeps the run's own status", () => {
    expect(runWithFull('stdout', ['play', 'play.yml'], { fail: {} })).toEqual({ status: 2, stderr, isCleaned: true });
  });

  test.each(['--version', 'play play.yml --list-tasks'])('%s is no success', (args) => {
    expect(runWithFull('stdout', args.split(' '))).toMatchObject({ status: 1, stderr });
  });

  test('standard error does no harm while nothing is written to it', () => {
    expect(runWithFull('stderr', ['play', 'play.yml'])).toMatchObject({ status: 0, isCleaned: true });
  });
});

describe('an error of the system is no bug', () => {
  test('a working folder that was removed', () => {
    const cwd = scratchFolder({});
    const args = ['-c', 'mkdir gone; cd gone; rmdir ../gone; exec "$@"', 'sh', process.execPath, COMMAND, 'check', '.'];
    const { status, stderr } = spawnSync('/bin/sh', args, { cwd, env: testEnvironment(cwd), encoding: 'utf8' });
    expect({ status, stderr }).toEqual({ status: 1, stderr: 'error: the working folder no longer exists\n' });
  });

  test('a cache that cannot be reached', async () => {
    const cwd = scratchFolder({});
    symlinkSync('loop', join(cwd, 'loop'));
    const run = await runbook(['sandbox', 'down'], { cwd, env: { XDG_CACHE_HOME: join(cwd, 'loop') } });
    expect(run).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^error: Too many symbolic links.*loop.*\n$/),
    });
  });
});

describe('SIGTERM in the last task ends the run with 130', () => {
  const KILL = "process.kill(process.pid, 'SIGTERM')";
  const python = `import os, signal, time
def stop(value):
    os.kill(os.getppid(), signal.SIGTERM)
    time.sleep(3600)
class FilterModule(object):
    def filters(self):
        return {'stop': stop}
`;

  async function expectCancelled(files, task = { debug: { msg: '{{ 1 | stop }}' }, ignore_errors: true }) {
    const cwd = scratchFolder({ ...files, 'play.yml': playOf(task) });
    const run = await runbook(['play', 'play.yml'], { cwd, env: { RUNBOOK_PYTHON_TIMEOUT: '3600' } });
    expect(run).toEqual({
      status: 130,
      stdout: expect.stringMatching('PLAY RECAP'),
      stderr: 'The run was cancelled\n',
    });
  }

  (isOnPath('python3') ? test : test.skip)('in a Python filter', () =>
    expectCancelled({ 'filter_plugins/stop.py': python }),
  );

  test('in a JavaScript filter that waits', () =>
    expectCancelled({
      'filter_plugins/stop.mjs': `export default () => new Promise((done) => { setTimeout(done, 3.6e6); ${KILL}; });`,
    }));

  test('in a filter that returns before the signal is handled', () =>
    expectCancelled({ 'filter_plugins/stop.mjs': `export default () => ${KILL};` }));

  test('in a module that ignores its signal', () =>
    expectCancelled(
      { 'library/stop.mjs': `export const run = () => new Promise((done) => { setTimeout(done, 50); ${KILL}; });` },
      { stop: {} },
    ));
});

test("the library's run that is cancelled in its last task says so, once", async () => {
  const controller = new AbortController();
  const modules = [{ names: ['stop'], run: () => controller.abort() }];
  const { status, events } = await runTasks('- stop:', { modules, signal: controller.signal });
  expect(status).toBe('cancelled');
  expect(events.filter(({ type }) => type === 'recap')).toHaveLength(1);
});
