import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { listen } from '../../src/system/listen.ts';
import { eventually } from '../support/cluster.ts';
import { runbook } from '../support/command.ts';
import { afterTest, conditionOf, configMapTask, setScene } from './scene.ts';

const statusAt = async (port, path) => (await fetch(`http://127.0.0.1:${port}${path}`)).status;

test('is healthy at once, and ready when its kind can be watched', async () => {
  const scene = await setScene('- ping:', { crd: 'none' });
  const { probesPort, metricsPort } = await scene.spawn();
  await eventually(() => scene.log.find(({ hint }) => hint === 'install its CustomResourceDefinition'));
  expect([await statusAt(probesPort, '/healthz'), await statusAt(probesPort, '/readyz')]).toEqual([200, 503]);
  const checks = ['/healthz/ping', '/healthz/healthz/', '/healthz?verbose', '/readyz/readyz', '/healthz/other'];
  expect(await Promise.all(checks.map((path) => statusAt(probesPort, path)))).toEqual([200, 200, 200, 503, 404]);
  await scene.installCrd();
  await eventually(async () => (await statusAt(probesPort, '/readyz')) === 200);
  const metrics = await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text();
  expect(metrics).toMatch(/^ansible_operator_build_info\{commit="unknown",version="\d.*"\} 1$/m);
  expect(metrics).toMatch(/^process_resident_memory_bytes \d+/m);
});

test('serves secure metrics only to a token with the right', async () => {
  const scene = await setScene('- ping:');
  const tokenOf = async (name) => {
    await scene.create('ServiceAccount', name);
    const target = { ...(await scene.target('ServiceAccount', name)), subresource: 'token' };
    const request = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', metadata: {}, spec: {} };
    return (await scene.client.create(target, request)).status.token;
  };
  await scene.create('ClusterRoleBinding', scene.namespace, {
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'system:monitoring' },
    subjects: [{ kind: 'ServiceAccount', name: 'scraper', namespace: scene.namespace }],
  });
  afterTest(() => scene.delete('ClusterRoleBinding', scene.namespace));
  const { metricsPort } = await scene.spawn(['--metrics-secure', '--metrics-require-rbac', '--enable-http2']);
  const session = connect(`https://127.0.0.1:${metricsPort}`, { rejectUnauthorized: false });
  afterTest(() => session.destroy());
  const scrape = (token) =>
    new Promise((resolve) => {
      const headers = { ':path': '/metrics', ...(token && { authorization: `Bearer ${token}` }) };
      session
        .request(headers)
        .on('response', (answer) => resolve(answer[':status']))
        .resume();
    });
  const tokens = [undefined, 'forged', await tokenOf('stranger'), await tokenOf('scraper')];
  expect(await Promise.all(tokens.map(scrape))).toEqual([401, 401, 403, 200]);
});

test('keeps the last runs of an object until it is deleted, and shows no secret', async () => {
  const tasks = `
- k8s: {kind: Secret, name: s, namespace: "{{ ansible_operator_meta.namespace }}", definition: {stringData: {p: "{{ password }}"}}}
- debug: {msg: "size {{ size }}, {{ password }}"}`;
  const scene = await setScene(tasks, { watch: { maxRunnerArtifacts: 2 } });
  const args = ['--ansible-args', '-e password=correct-horse -e size=outranked'];
  const { lines } = await scene.spawn(args, { ANSIBLE_DEBUG_LOGS: 'True' });
  await scene.create('Widget', 'a', { spec: { size: 1 } });
  for (const size of [2, 3]) {
    await scene.settles('a', size - 1);
    await scene.patch('Widget', 'a', { spec: { size } });
  }
  await scene.settles('a', 3);
  const folder = join(
    scene.directory,
    'ansible-operator/runner',
    scene.group,
    'v1/Widget',
    scene.namespace,
    'a/artifacts',
  );
  expect(readdirSync(folder)).toHaveLength(3);
  expect(readFileSync(join(folder, 'latest/stdout'), 'utf8')).toContain('size 3, ********');
  expect(scene.logged('task ok').at(-1).result.msg).toBe('size 3, ********');
  expect(lines.filter((line) => line.startsWith('PLAY RECAP'))).toHaveLength(3);
  expect(lines.join()).not.toContain('correct-horse');
  await scene.delete('Widget', 'a');
  await eventually(() => !existsSync(folder));
});

test('--once reconciles one object, prints as a play does, and exits as one', async () => {
  const scene = await setScene(`${configMapTask()}- {fail: {msg: too big}, when: size > 5}`, {
    others: [{ version: 'v1', kind: 'Secret', role: 'faulty' }],
    files: { 'roles/faulty/tasks/main.yml': '- pong:' },
  });
  const once = (object) =>
    runbook(['operator', '--once', object, '-n', scene.namespace], { cwd: scene.directory, env: scene.environment() });
  await scene.create('Widget', 'a', { spec: { size: 1 } });
  await scene.create('Widget', 'b', { spec: { size: 9 } });

  expect(await once('widgets/a')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('TASK [widget : Keep the map]'),
  });
  expect(conditionOf(await scene.get('Widget', 'a'), 'Successful').status).toBe('True');
  expect((await scene.get('ConfigMap', 'a')).metadata.ownerReferences).toHaveLength(1);
  expect((await scene.get('Widget', 'b')).status).toBeUndefined();
  expect(await once('Widget/b')).toMatchObject({ status: 2, stdout: expect.stringContaining('too big') });
  expect(await once('Widget/c')).toMatchObject({ status: 1, stderr: expect.stringContaining('there is no Widget') });
  expect(await once('Secret/a')).toMatchObject({ status: 4 });
  expect(await once('Widgit/a')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('did you mean `Widget`?'),
  });
});

test('in check mode, writes no status and takes no finalizer off', async () => {
  const finalizer = { name: 'test.example.com/finalizer', role: 'widget' };
  const scene = await setScene(configMapTask(), { watch: { finalizer } });
  await scene.create('Widget', 'a', { metadata: { finalizers: [finalizer.name] } });
  await scene.delete('Widget', 'a');
  afterTest(() => scene.patch('Widget', 'a', { metadata: { finalizers: null } }));
  const before = await scene.get('Widget', 'a');
  const args = ['operator', '--once', 'Widget/a', '-n', scene.namespace, '--ansible-args', '--check'];
  const run = await runbook(args, { cwd: scene.directory, env: scene.environment() });
  expect(run).toMatchObject({ status: 0, stdout: expect.stringContaining('changed=1') });
  expect(await scene.get('Widget', 'a')).toEqual(before);
  expect(await scene.get('ConfigMap', 'a')).toBeUndefined();
});

test("takes a Deployment's arguments as upstream does, and masks a Secret that it watches", async () => {
  const tasks = `
- {debug: {msg: "{{ greeting }} {{ item.value | b64decode }}"}, with_dict: "{{ __secret.data }}", tags: a}
- {debug: {var: __secret}, tags: a}
- fail:`;
  const scene = await setScene(tasks, { watch: { group: '', kind: 'Secret', manageStatus: false }, crd: 'none' });
  const args = [`--ansible-args='--tags a -e "greeting=hello"'`, '--zap-time-encoding=Nanos', '--zap-encoder=JSON'];
  const { lines, ts } = await scene.spawn(args, { ANSIBLE_DEBUG_LOGS: 'True' });
  const { data } = await scene.create('Secret', 'a', { stringData: { password: 'correct-horse' } });
  await eventually(() => scene.logged('reconcile succeeded')[0]);
  expect(ts).toBeGreaterThan(1e18);
  const folder = join(scene.directory, 'ansible-operator/runner/v1/Secret', scene.namespace, 'a/artifacts');
  for (const text of [lines.join('\n'), readFileSync(join(folder, 'latest/stdout'), 'utf8')]) {
    expect(text).toContain('hello ********');
    expect(text).not.toContain('correct-horse');
    expect(text).not.toContain(data.password);
  }
});

test('a port that is taken is named with its flag', async () => {
  const scene = await setScene('- ping:');
  const taken = await listen(createServer(), { host: '127.0.0.1', port: 0 });
  afterTest(() => taken.close());
  const args = ['operator', '--health-probe-bind-address=0', `--metrics-bind-address=127.0.0.1:${taken.port}`];
  expect(await runbook(args, { cwd: scene.directory, env: scene.environment() })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/:\d+: Address already in use\n {2}hint: set --metrics-bind-address /),
  });
});
