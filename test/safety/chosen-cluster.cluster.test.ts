// Every entry point reaches the cluster that was chosen, from preflight on, and never the one in the environment.
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { play } from '../../src/index.ts';
import { setScene } from '../operator/scene.ts';
import { testClient, testKubeconfig } from '../support/cluster.ts';
import { isOnPath, ROOT, runbook, SANDBOX_ENVIRONMENT } from '../support/command.ts';
import { scratchFolder, testEnvironment } from '../support/play.ts';

let requests = [];
const decoy = createServer((request, response) => {
  requests.push(request.url);
  response.writeHead(404).end();
});
let decoyKubeconfig: string;

beforeAll(async () => {
  await once(decoy.listen(0, '127.0.0.1'), 'listening');
  const config = {
    'current-context': 'decoy',
    contexts: [{ name: 'decoy', context: { cluster: 'decoy' } }],
    clusters: [{ name: 'decoy', cluster: { server: `http://127.0.0.1:${decoy.address().port}` } }],
  };
  decoyKubeconfig = join(scratchFolder({ config: JSON.stringify(config) }), 'config');
});
afterAll(() => decoy.close());
beforeEach(() => {
  requests = [];
});

/** Stands for kubectl: it asks the cluster of its environment, and notes which one answered. */
const ASK = `import { appendFileSync } from 'node:fs';
import { connect } from ${JSON.stringify(join(ROOT, 'dist/index.js'))};
const client = await connect();
await client.request({ method: 'GET', path: '/version' });
appendFileSync(new URL('answered', import.meta.url), client.server + '\\n');
console.log(process.argv[2]);`;

const HOSTS = {
  k8s: `{{ 'localhost' if query('k8s', kind='Namespace', resource_name='default') else 'nobody' }}`,
  pipe: `{{ lookup('pipe', 'node ask.mjs localhost') }}`,
};

const playOn = (hosts: string) => ({ hosts, gather_facts: false, tasks: [{ debug: { msg: 'reached' } }] });
const FILES = { 'ask.mjs': ASK, 'play.yml': JSON.stringify(Object.values(HOSTS).map(playOn)) };
const answeredIn = (folder: string) => [...new Set(readFileSync(join(folder, 'answered'), 'utf8').trim().split('\n'))];

const command = (cwd: string, ...args: string[]) =>
  runbook(args, { cwd, kubeconfig: decoyKubeconfig, env: { ...SANDBOX_ENVIRONMENT, TMPDIR: cwd } });

test.each(Object.keys(HOSTS))('with no choice, a %s lookup in preflight goes to the environment', async (lookup) => {
  const cwd = scratchFolder({ ...FILES, 'play.yml': JSON.stringify([playOn(HOSTS[lookup])]) });
  await command(cwd, 'play', 'play.yml', '--syntax-check');
  expect(requests).not.toEqual([]);
});

test.each([['play'], ['play', '--list-hosts'], ['check']])('%s %s with --kubeconfig', async (...args) => {
  const cwd = scratchFolder(FILES);
  const { status } = await command(cwd, ...args, 'play.yml', '--kubeconfig', testKubeconfig());
  expect([status, requests, answeredIn(cwd)]).toEqual([0, [], [(await testClient()).server]]);
});

test.each(['play', 'check'])('%s with --sandbox, and an inventory script', async (name) => {
  const cwd = scratchFolder({ ...FILES, 'hosts/script': '#!/bin/sh\nexec node ask.mjs {}\n' });
  chmodSync(join(cwd, 'hosts/script'), 0o755);
  const { status } = await command(cwd, name, 'play.yml', '--sandbox', '-i', 'hosts');
  expect([status, requests, answeredIn(cwd).length]).toEqual([0, [], 1]);
  expect(answeredIn(cwd)).not.toContain((await testClient()).server);
  expect(readdirSync(cwd).filter((entry) => entry.startsWith('runbook-sandbox'))).toEqual([]);
});

test.each(Object.keys(HOSTS))('a %s lookup in preflight starts the sandbox', async (lookup) => {
  const cwd = scratchFolder({ ...FILES, 'play.yml': JSON.stringify([playOn(HOSTS[lookup])]) });
  const { status, stdout } = await command(cwd, 'play', 'play.yml', '--sandbox', '--list-hosts');
  expect([status, requests, stdout]).toEqual([0, [], expect.stringMatching(/hosts \(1\):\s+localhost/)]);
});

(isOnPath('python3') ? test : test.skip)("a Python filter in preflight gets the sandbox's kubeconfig", async () => {
  const cwd = scratchFolder({
    'ask.mjs': ASK,
    'play.yml': JSON.stringify([playOn("{{ 'localhost' | ask }}")]),
    'filter_plugins/ask.py': `import subprocess
class FilterModule:
    def filters(self):
        return {'ask': lambda word: subprocess.check_output(['node', 'ask.mjs', word], text=True).strip()}`,
  });
  const { status } = await command(cwd, 'play', 'play.yml', '--sandbox');
  expect([status, requests, answeredIn(cwd).length]).toEqual([0, [], 1]);
});

test('a playbook that preflight refuses starts no sandbox', async () => {
  const cwd = scratchFolder({ 'play.yml': '- {hosts: localhost, tasks: [{debgu: {}}]}' });
  const { status, stderr } = await command(cwd, 'play', 'play.yml', '--sandbox');
  expect([status, stderr]).toEqual([4, expect.not.stringContaining('Starting the sandbox')]);
});

test("the library's play", async () => {
  const cwd = scratchFolder(FILES);
  const env = testEnvironment(cwd, decoyKubeconfig);
  const { recap } = await play('play.yml', { cwd, env, kubeconfig: testKubeconfig() });
  expect([recap.localhost.ok, requests, answeredIn(cwd)]).toEqual([2, [], [(await testClient()).server]]);
});

describe('an operator', () => {
  const withWidget = async () => {
    const scene = await setScene('', { watch: { role: undefined, playbook: 'play.yml' }, files: FILES });
    await scene.create('Widget', 'a');
    return scene;
  };

  test('of the library', async () => {
    const scene = await withWidget();
    await scene.start({ env: { KUBECONFIG: decoyKubeconfig }, kubeconfig: testKubeconfig() });
    await scene.reaches('a');
    expect([requests, answeredIn(scene.directory)[0]]).toEqual([[], scene.client.server]);
  });

  test('of the command', async () => {
    const scene = await withWidget();
    await scene.spawn(['--kubeconfig', testKubeconfig()], { KUBECONFIG: decoyKubeconfig });
    await scene.reaches('a');
    expect([requests, answeredIn(scene.directory)[0]]).toEqual([[], scene.client.server]);
  });

  test('with --once', async () => {
    const { directory, namespace } = await withWidget();
    const { status } = await command(
      directory,
      'operator',
      '--once',
      'Widget/a',
      '-n',
      namespace,
      '--kubeconfig',
      testKubeconfig(),
    );
    expect([status, requests, existsSync(join(directory, 'answered'))]).toEqual([0, [], true]);
  });
});
