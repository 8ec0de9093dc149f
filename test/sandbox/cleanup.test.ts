// Scripts stand in for the servers and the installer here, since the real ones do not fail or hang on request.
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { BINARIES, isRunning, retrying, startOwner, useFolder, writeScript } from './owner.ts';

const folder = useFolder();
const path = (...names) => join(folder.path, ...names);
const lines = (name) => readFileSync(path(name), 'utf8').trim().split('\n');
const hang = () => `echo "$$\n$PPID" >>'${path('pids')}'; exec /bin/sleep 600`;
const failure = async (owner) => JSON.parse((await owner.done).stdout);
let env;

beforeEach(() => {
  for (const name of ['bin', 'tmp', 'tools']) mkdirSync(path(name));
  for (const binary of BINARIES) writeScript(path('bin', binary), hang());
  env = { RUNBOOK_SANDBOX_BIN: path('bin'), TMPDIR: path('tmp'), XDG_CACHE_HOME: path('cache') };
});

const expectNothingLeft = (name = 'tmp') =>
  retrying(() => {
    expect(lines('pids').map(Number).filter(isRunning)).toEqual([]);
    expect(folder.entries(name)).toEqual([]);
  });

test.each([
  ['Ctrl-C', (owner) => process.kill(-owner, 'SIGINT')],
  ['kill -9 of the owner', (owner) => process.kill(owner, 'SIGKILL')],
  ['kill of the supervisor', (_owner, supervisor) => process.kill(supervisor, 'SIGTERM')],
  ['kill -9 of both', (...pids) => pids.reverse().map((pid) => process.kill(pid, 'SIGKILL'))],
])('leaves nothing after %s', async (_name, kill) => {
  const { child } = startOwner('await startSandbox(); process.stdin.resume()', env);
  await retrying(() => expect(lines('pids')).toHaveLength(4));
  expect(folder.entries('tmp')).toHaveLength(1);
  kill(child.pid, Number(lines('pids')[1]));
  child.stdin.end();
  await expectNothingLeft();
});

test('has cleaned up by the time that a cancelled start rejects', async () => {
  const owner = startOwner(
    `const stop = new AbortController();
    process.stdin.on('end', () => stop.abort()).resume();
    await startSandbox({ signal: stop.signal })`,
    env,
  );
  await retrying(() => expect(lines('pids')).toHaveLength(4));
  owner.child.stdin.end();
  expect(await failure(owner)).toMatchObject({ name: 'AbortError' });
  expect(folder.entries('tmp')).toEqual([]);
  await expectNothingLeft();
});

test('can be cancelled before the supervisor has loaded', async () => {
  const owner = startOwner('await startSandbox({ signal: AbortSignal.timeout(1) })', env);
  expect(await failure(owner)).toMatchObject({ name: 'TimeoutError' });
  expect(folder.entries('tmp')).toEqual([]);
});

test.each(['etcd', 'kube-apiserver'])('says why %s stopped', async (binary) => {
  writeScript(path('bin', binary), `echo $$ >>'${path('pids')}'; echo unknown flag >&2; exit 2`);
  expect(await failure(startOwner('await startSandbox()', env))).toMatchObject({
    code: 'sandbox',
    message: `${binary} stopped (exit status 2)\nunknown flag`,
  });
  await expectNothingLeft();
});

test('tries another port when one is taken', async () => {
  const record = `for flag; do :; done; echo "$flag" >>'${path('ports')}'`;
  writeScript(path('bin', 'kube-apiserver'), `${record}; echo bind: address already in use; exit 1`);
  expect((await failure(startOwner('await startSandbox()', env))).message).toContain('address already in use');
  expect(new Set(lines('ports')).size).toBeGreaterThan(5);
});

test('names the binaries that are missing', async () => {
  rmSync(path('bin', 'etcd'));
  expect(await failure(startOwner('await startSandbox()', env))).toMatchObject({
    message: `${path('bin')} has no executable etcd`,
    hint: expect.stringContaining('RUNBOOK_SANDBOX_BIN'),
  });
});

test.each([
  ['TMPDIR', {}],
  ['XDG_CACHE_HOME', { RUNBOOK_SANDBOX_BIN: '' }],
])('names %s when it cannot make a folder there', async (variable, more) => {
  const owner = startOwner('await startSandbox()', { ...env, ...more, [variable]: path('bin', 'etcd') });
  expect(await failure(owner)).toMatchObject({ code: 'sandbox', hint: expect.stringContaining(variable) });
});

describe('installing', () => {
  // Every download ends at this proxy.
  let proxy, tunnels;
  beforeEach(async () => {
    tunnels = [];
    proxy = createServer().on(
      'connect',
      ({ url }, socket) => tunnels.push(url) && socket.end('HTTP/1.1 403 Not Today\r\n\r\n'),
    );
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
  });
  afterEach(() => void proxy.close());

  function install() {
    const proxies = { https_proxy: `http://127.0.0.1:${proxy.address().port}`, no_proxy: '' };
    return startOwner('await startSandbox()', { ...env, ...proxies, RUNBOOK_SANDBOX_BIN: '', PATH: path('tools') });
  }

  test('fills the cache once from conda-forge, even when two start together', async () => {
    for (const binary of BINARIES) writeScript(path('bin', binary), 'echo installed; exit 1');
    const together = `until [ "$(grep -c create '${path('calls')}')" -ge 2 ]; do sleep 0.1; done`;
    const body = `PATH=/bin:/usr/bin; echo "$@" >>'${path('calls')}'; ${together}; mkdir "$5"; cp -R '${path('bin')}' "$5"`;
    writeScript(path('tools', 'mamba'), body);
    const failures = [...(await Promise.all([install(), install()].map(failure))), await failure(install())];
    expect(failures.map(({ message }) => message.split('\n')[1])).toEqual(Array(3).fill('installed'));
    expect(lines('calls')).toEqual(Array(2).fill(expect.stringMatching(/--override-channels --channel conda-forge /)));
    expect(folder.entries('cache/runbook')).toEqual([`kubernetes-1.34-${process.platform}-${process.arch}`]);
  });

  test('caches nothing when the installer fails', async () => {
    writeScript(path('tools', 'conda'), 'echo no such package; exit 1');
    expect((await failure(install())).message).toBe('conda stopped (exit status 1)\nno such package');
    expect(folder.entries('cache/runbook')).toEqual([]);
  });

  test.each(['echo no such package; exit 1', 'exit 0'])(
    "goes on to the downloads, through the user's proxy, after `%s`",
    async (script) => {
      writeScript(path('tools', 'conda'), `echo "$@" >'${path('calls')}'; ${script}`);
      expect((await failure(install())).hint).toMatch(/direct download failed too.*403 Not Today/);
      expect(tunnels).toHaveLength(1);
      expect(lines('calls')[0]).toMatch(/ etcd=\d+\.\d+\.\d+$/);
    },
  );

  test('leaves nothing when the owner is killed meanwhile', async () => {
    writeScript(path('tools', 'micromamba'), hang());
    const { child } = install();
    await retrying(() => expect(lines('pids')).toHaveLength(2));
    child.kill('SIGKILL');
    await expectNothingLeft('cache/runbook');
    expect(tunnels).toEqual([]);
  });
});
