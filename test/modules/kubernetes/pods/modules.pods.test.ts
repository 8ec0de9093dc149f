import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startPod } from '../../../kube/running-pod.ts';
import { createObject } from '../../../support/cluster.ts';
import { runPlaybook } from '../../../support/play.ts';

let namespace: string;
beforeAll(async () => {
  namespace = await startPod();
});

/** Runs `[module, arguments]` pairs against the pod's first container, and gives each one's result. */
async function run(steps, options = {}) {
  const tasks = steps.map(([module, args], index) => ({
    [module]: { namespace, ...(!module.endsWith('log') && { pod: 'shell', container: 'main' }), ...args },
    register: `step${index}`,
    ignore_errors: true,
  }));
  const play = { hosts: 'localhost', gather_facts: false, tasks };
  const { variables, directory } = await runPlaybook(JSON.stringify([play]), options);
  return { results: steps.map((_, index) => variables[`step${index}`]), at: (path) => join(directory, path) };
}

const shell = (script) => ['k8s_exec', { command: `sh -c '${script}'` }];
const fromPod = (remote_path, local_path) => ['k8s_cp', { state: 'from_pod', remote_path, local_path }];
const failure = (message) => ({ failed: true, msg: expect.stringContaining(message) });

test('k8s_exec splits words, and fails on an exit code', async () => {
  const { results } = await run([
    ['community.kubernetes.k8s_exec', { command: 'echo "a  b" $NAME', container: null }],
    shell('echo oops >&2; exit 3'),
  ]);
  expect(results).toMatchObject([
    { changed: true, failed: false, rc: 0, stdout: 'a  b $NAME\n' },
    { changed: true, failed: true, rc: 3, return_code: 3, stderr_lines: ['oops'] },
  ]);
});

test('k8s_log finds its pod by name, by selector and through another kind', async () => {
  const spec = { selector: { app: 'shell' }, ports: [{ port: 80 }] };
  await createObject({ apiVersion: 'v1', kind: 'Service', metadata: { name: 'front', namespace }, spec });
  const cases = [
    [
      { name: 'shell', container: 'side', since_seconds: 600 },
      { changed: false, log_lines: ['side 1', 'side 2', ''] },
    ],
    [{ label_selectors: ['app in (shell)'], all_containers: true, tail_lines: 1 }, { log: 'main 2\nside 2\n' }],
    [{ kind: 'Service', name: 'front', container: 'main' }, { log: 'main 1\nmain 2\n' }],
    [{ name: 'shell' }, failure('a container name must be specified')],
    [{ name: 'shell', container: 'main', previous: true }, failure('previous terminated container')],
    [{ name: 'absent' }, failure('not found')],
    [{ label_selectors: ['app=absent'] }, failure('No pods in namespace')],
    [{ kind: 'ServiceAccount', name: 'default' }, failure('selects no pods')],
    [{ name: 'shell', label_selectors: ['a'] }, failure('Only one of')],
    [{}, failure('name must be provided')],
  ];
  const { results } = await run(cases.map(([args]) => ['k8s_log', args]));
  expect(results).toMatchObject(cases.map(([, expected]) => expected));
});

test('k8s_cp carries a file there and back, byte for byte', async () => {
  const bytes = randomBytes(3_000_000);
  const long = `/tmp/new folder/${'é'.repeat(90)}/$(name)`;
  const steps = [
    ['k8s_cp', { local_path: 'data.bin', remote_path: long }],
    fromPod(long, 'back.bin'),
    ['k8s_cp', { local_path: 'data.bin', remote_path: '/tmp/new folder', no_preserve: true }],
    fromPod('/tmp/new folder/data.bin', '.'),
    ['k8s_cp', { content: 'grüße\n', remote_path: `${long}.txt` }],
    fromPod(`${long}.txt`, 'back.txt'),
    ['k8s_cp', { content: '', remote_path: '-empty' }],
    fromPod('-empty', 'empty'),
  ];
  const { results, at } = await run(steps, { files: { 'files/data.bin': bytes } });
  expect(results).toMatchObject(steps.map(() => ({ changed: true, failed: false })));
  for (const name of ['back.bin', 'data.bin']) expect(readFileSync(at(name)).equals(bytes)).toBe(true);
  expect(['back.txt', 'empty'].map((name) => readFileSync(at(name), 'utf8'))).toEqual(['grüße\n', '']);
});

test('k8s_cp puts a folder inside one that exists, and with a slash its contents', async () => {
  const { results, at } = await run(
    [
      ['k8s_cp', { local_path: 'site', remote_path: '/tmp/www' }],
      ['k8s_cp', { local_path: 'site/css', remote_path: '/tmp/www/css' }],
      ['k8s_cp', { local_path: 'site/css/', remote_path: '/tmp/www' }],
      shell('cd /tmp/www; ln -s /etc link; find . -type f | sort'),
      fromPod('/tmp/www', 'fresh'),
      fromPod('/tmp/www/css/css', 'there'),
      fromPod('/tmp/www/css/css/', 'there'),
    ],
    { files: { 'site/index': 'i', 'site/css/a': 'a', 'there/kept': '' } },
  );
  expect(results[3].stdout_lines).toEqual(['./a', './css/a', './css/css/a', './index']);
  const tree = (folder) => readdirSync(at(folder), { recursive: true }).sort();
  expect(tree('fresh')).toEqual(['a', 'css', 'css/a', 'css/css', 'css/css/a', 'index']);
  expect(tree('there')).toEqual(['a', 'css', 'css/a', 'kept']);
});

test('a copy that fails says why, and leaves what was there', async () => {
  const cases = [
    [fromPod('/absent', 'kept'), 'No such file'],
    [fromPod('/bin/busybox', 'absent/file'), 'cannot copy: ENOENT'],
    [fromPod('/bin', 'kept'), 'cannot copy'],
    [['k8s_cp', { local_path: 'absent', remote_path: '/tmp' }], 'does not exist in local filesystem'],
    [['k8s_cp', { content: 'x', remote_path: '/tmp' }], 'should not be an existing directory'],
    [['k8s_cp', { content: 'x', remote_path: '/proc/x' }], '`tar` failed in pod shell'],
    [['k8s_cp', { content: 'x', remote_path: '/tmp/x', container: null }], 'more than 1 container'],
    [['k8s_cp', { content: 'x', remote_path: '/tmp/x', container: 'mian' }], 'no container mian'],
    [['k8s_cp', { content: 'x', remote_path: '/tmp/x', pod: 'absent' }], 'not found'],
  ];
  const { results, at } = await run(
    cases.map(([step]) => step),
    { files: { kept: 'kept' } },
  );
  expect(results).toMatchObject(cases.map(([, message]) => failure(message)));
  expect([readdirSync(at('.')).sort(), readFileSync(at('kept'), 'utf8')]).toEqual([['kept', 'play.yml'], 'kept']);
});

test('check mode runs nothing in the pod, and writes nothing here', async () => {
  const steps = [
    shell('touch /tmp/checked'),
    ['k8s_cp', { content: 'x', remote_path: '/tmp/checked' }],
    fromPod('/bin/busybox', 'copy'),
  ];
  const { results, at } = await run(steps, { checkMode: true });
  expect(results).toMatchObject([{ skipped: true }, { changed: true }, { changed: true }]);
  expect(existsSync(at('copy'))).toBe(false);
  expect((await run([shell('test -e /tmp/checked')])).results[0].rc).toBe(1);
});
