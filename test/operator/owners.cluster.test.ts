import { readdirSync } from 'node:fs';
import { eventually, uniqueName } from '../support/cluster.ts';
import { isOnPath } from '../support/command.ts';
import { FaultProxy } from '../support/fault-proxy.ts';
import { afterTest, configMapTask, GATE_TASK, setScene } from './scene.ts';

const referenceTo = ({ apiVersion, kind, metadata: { name, uid } }) => ({ apiVersion, kind, name, uid });
const ownersOf = async (scene, name) => (await scene.get('ConfigMap', name)).metadata.ownerReferences;
const SERVER_SIDE = 'apply: true\n    server_side_apply: {field_manager: test, force_conflicts: true}';

test('repairs a dependent that is changed or deleted, and leaves it to the garbage collector', async () => {
  const scene = await setScene(configMapTask());
  await scene.start();
  const widget = await scene.create('Widget', 'a');
  await scene.reaches('a');
  expect(await ownersOf(scene, 'a')).toEqual([referenceTo(widget)]);

  await scene.patch('ConfigMap', 'a', { metadata: { labels: { by: 'hand' } }, data: { size: 'drifted' } });
  expect(await scene.settles('a', 2)).toEqual(['created', 'dependent']);
  expect(scene.logged('reconcile started')[1].paths).toEqual(['data.size', 'metadata.labels']);
  expect((await scene.get('ConfigMap', 'a')).data).toEqual({ size: '1' });
  await scene.delete('ConfigMap', 'a');
  expect(await scene.settles('a', 3)).toHaveLength(3);
  expect(scene.logged('reconcile started')[2].cause).toBe(`ConfigMap ${scene.namespace}/a was deleted`);
  expect(await scene.get('ConfigMap', 'a')).toBeDefined();

  await scene.delete('Widget', 'a');
  // The collector learns of a new kind only every 30 seconds.
  await eventually(async () => !(await scene.get('ConfigMap', 'a')), 90);
});

test('owns what is applied or replaced, pass after pass, and adopts nothing', async () => {
  const [applied, replaced, foreign] = [
    configMapTask(undefined, '-applied', SERVER_SIDE),
    configMapTask(undefined, '-replaced', 'force: true'),
    configMapTask(undefined, '-foreign', SERVER_SIDE),
  ];
  const scene = await setScene(applied + replaced + foreign);
  await scene.create('ConfigMap', 'a-foreign');
  await scene.start();
  const widget = await scene.create('Widget', 'a');
  await scene.reaches('a');
  await scene.patch('Widget', 'a', { spec: { size: 2 } });
  expect(await scene.settles('a', 2)).toEqual(['created', 'changed']);
  expect(await ownersOf(scene, 'a-applied')).toEqual([referenceTo(widget)]);
  expect(await ownersOf(scene, 'a-replaced')).toEqual([referenceTo(widget)]);
  expect(await ownersOf(scene, 'a-foreign')).toBeUndefined();
});

test('annotates and watches what is in another namespace or in none', async () => {
  const other = uniqueName('other');
  const tasks = `
- k8s: {kind: Namespace, name: ${other}}
- k8s: {kind: ConfigMap, name: far, namespace: ${other}}`;
  const scene = await setScene(tasks, { watch: { watchClusterScopedResources: true }, crd: 'Namespaced' });
  afterTest(() => scene.delete('Namespace', other));
  await scene.start({ namespaces: [] });
  await scene.create('Widget', 'a');
  await scene.reaches('a');
  const { metadata } = await scene.get('ConfigMap', 'far', other);
  expect(metadata.ownerReferences).toBeUndefined();
  expect(metadata.annotations).toEqual({
    'operator-sdk/primary-resource': `${scene.namespace}/a`,
    'operator-sdk/primary-resource-type': `Widget.${scene.group}`,
  });
  await scene.delete('ConfigMap', 'far', other);
  await scene.settles('a', 2);
  await scene.patch('Namespace', other, { metadata: { labels: { edited: 'yes' } } });
  expect(await scene.settles('a', 3)).toEqual(['created', 'dependent', 'dependent']);
});

test('lets a cluster-scoped owner own and watch namespaced objects', async () => {
  const scene = await setScene('- k8s: {kind: ConfigMap, name: a, namespace: "{{ place }}"}', { crd: 'Cluster' });
  await scene.start();
  const widget = await scene.create('Widget', 'a', { spec: { place: scene.namespace } });
  await scene.reaches('a');
  expect(await ownersOf(scene, 'a')).toEqual([referenceTo(widget)]);
  await scene.delete('ConfigMap', 'a');
  expect(await scene.settles('a', 2)).toEqual(['created', 'dependent']);
});

test.each([
  ['the blacklist', { blacklist: [{ version: 'v1', kind: 'ConfigMap' }] }, {}, 1],
  ['watchDependentResources', { watchDependentResources: false }, {}, 1],
  ['injectOwnerRef', {}, { injectOwnerRef: false }, undefined],
])('%s turns the watch of a dependent off', async (_, watch, options, owners) => {
  const scene = await setScene(configMapTask(), { watch });
  await scene.start(options);
  await scene.create('Widget', 'a');
  await scene.reaches('a');
  expect((await ownersOf(scene, 'a'))?.length).toBe(owners);
  await scene.delete('ConfigMap', 'a');
  expect(await scene.settles('a', 1)).toEqual(['created']);
});

test('gives no owner to an object on another server', async () => {
  const proxy = await FaultProxy.start();
  afterTest(() => proxy.close());
  const scene = await setScene(configMapTask(undefined, '', `kubeconfig: ${proxy.kubeconfig}`));
  await scene.start();
  await scene.create('Widget', 'a');
  await scene.reaches('a');
  expect(await ownersOf(scene, 'a')).toBeUndefined();
});

test('is not triggered by its own edits and deletions, but by those of others during the run', async () => {
  const scratch = configMapTask('{}', '-scratch') + configMapTask('{}', '-scratch', 'state: absent');
  const scene = await setScene(configMapTask('{size: first}') + configMapTask() + scratch + GATE_TASK);
  await scene.create('ConfigMap', 'a-gate');
  await scene.start();
  await scene.create('Widget', 'a');
  expect(await scene.settles('a', 1)).toEqual(['created']);

  await scene.create('Widget', 'b');
  await eventually(() => scene.logged('task changed', 'b').length === 4);
  await scene.patch('ConfigMap', 'b', { data: { more: 'by somebody else' } });
  await scene.create('ConfigMap', 'b-gate');
  expect(await scene.settles('b', 2)).toEqual(['created', 'dependent']);
});

test('slows a role that fights over a field, and names the task, object and field', async () => {
  const scene = await setScene(configMapTask());
  await scene.start();
  await scene.create('Widget', 'a');
  for (const pass of [1, 2, 3, 4]) {
    await eventually(() => scene.logged('reconcile succeeded').length === pass);
    await scene.patch('ConfigMap', 'a', { data: { size: 'rival' } });
  }
  await scene.settles('a', 5);
  const named = { task: 'widget : Keep the map', object: `ConfigMap ${scene.namespace}/a`, field: 'data.size' };
  expect(scene.log.filter(({ level }) => level === 'warn')).toMatchObject([
    { ...named, passes: 3, holdSeconds: 1 },
    { ...named, passes: 4, holdSeconds: 2 },
  ]);
});

/** Posts a ConfigMap with the child's kubeconfig, with its token and without, and prints the two status codes. */
const CHILD = `
const { clusters: [{ cluster }], users: [{ user }] } = JSON.parse(require('fs').readFileSync(process.env.KUBECONFIG));
const post = (token) => new Promise((done) => require('https').request(
  cluster.server + '/api/v1/namespaces/' + process.argv[2] + '/configmaps',
  { method: 'POST', ca: atob(cluster['certificate-authority-data']), headers: { authorization: 'Bearer ' + token, 'content-type': 'application/json' } },
  (response) => done(response.resume().statusCode),
).end(JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'posted' } })));
Promise.all([post(user.token), post('wrong')]).then((codes) => console.log(codes.join()));
`;

test('owns and watches what a child creates, and refuses a caller without the token', async () => {
  const tasks = `
- command: ${process.execPath} child.cjs {{ ansible_operator_meta.namespace }}
  register: child
- assert: {that: "child.stdout == '201,401'"}`;
  const scene = await setScene(tasks, { files: { 'child.cjs': CHILD } });
  await scene.start();
  const widget = await scene.create('Widget', 'a');
  await scene.reaches('a');
  expect(await ownersOf(scene, 'posted')).toEqual([referenceTo(widget)]);
  await scene.delete('ConfigMap', 'posted');
  expect(await scene.settles('a', 2)).toEqual(['created', 'dependent']);
  expect(readdirSync(scene.directory).filter((name) => name.startsWith('runbook-reconcile-'))).toEqual([]);
});

(isOnPath('kubectl') && isOnPath('helm') ? test : test.skip)('owns what kubectl and helm create', async () => {
  const map = (name) => JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
  const kubectl = 'kubectl -n {{ ansible_operator_meta.namespace }}';
  const tasks = `
- command: ${kubectl} create configmap typed
- command: {cmd: "${kubectl} apply -f -", stdin: '${map('applied')}'}
- command: {cmd: "${kubectl} apply --server-side -f -", stdin: '${map('server-side')}'}
- command: ${kubectl} label configmap applied edited=yes
- shell: ${kubectl} create configmap scratch && ${kubectl} delete configmap scratch
- command: ${kubectl} get configmaps --watch --request-timeout 1s
- helm: {name: release, chart_ref: ./chart, release_namespace: "{{ ansible_operator_meta.namespace }}"}`;
  const files = {
    'chart/Chart.yaml': '{apiVersion: v2, name: chart, version: 1.0.0}',
    'chart/templates/map.yaml': map('charted'),
  };
  const scene = await setScene(tasks, { files });
  await scene.start();
  const widget = await scene.create('Widget', 'a');
  await scene.settles('a', 1);
  expect(scene.log.filter(({ level }) => level !== 'info')).toEqual([]);
  expect(scene.triggers('a')).toEqual(['created']);
  for (const name of ['typed', 'applied', 'server-side', 'charted']) {
    expect([name, await ownersOf(scene, name)]).toEqual([name, [referenceTo(widget)]]);
  }
});

(isOnPath('helm') ? describe : describe.skip)("a chart's objects return with a resource that is created again", () => {
  const tasks =
    '- helm: {name: release, chart_ref: ./chart, release_namespace: "{{ ansible_operator_meta.namespace }}"}';
  const files = {
    'chart/Chart.yaml': '{apiVersion: v2, name: chart, version: 1.0.0}',
    'chart/templates/map.yaml': '{apiVersion: v1, kind: ConfigMap, metadata: {name: charted}}',
  };
  const RECORD = 'sh.helm.release.v1.release.v1';

  test.each([
    ['where the release is collected too', false],
    ['where an earlier operator left the release without an owner', true],
  ])('%s', async (_, isOwnerless) => {
    const scene = await setScene(tasks, { files });
    await scene.start();
    const first = await scene.create('Widget', 'a');
    expect(await scene.settles('a', 1)).toEqual(['created']);
    const { metadata } = await scene.get('Secret', RECORD);
    expect(metadata.ownerReferences).toEqual([referenceTo(first)]);
    if (isOwnerless) await scene.patch('Secret', RECORD, { metadata: { ownerReferences: null } });
    await scene.delete('Widget', 'a');
    await eventually(async () => !(await scene.get('ConfigMap', 'charted')), 90);
    await eventually(async () => Boolean(await scene.get('Secret', RECORD)) === isOwnerless);
    // A resource's age is in whole seconds.
    await eventually(() => Date.now() > (Number(metadata.labels.modifiedAt) + 1) * 1000);

    const second = await scene.create('Widget', 'a');
    await scene.reaches('a');
    expect(await ownersOf(scene, 'charted')).toEqual([referenceTo(second)]);
  });
});
