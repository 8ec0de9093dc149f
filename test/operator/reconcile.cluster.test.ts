import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, uniqueName } from '../support/cluster.ts';
import { ROOT } from '../support/command.ts';
import { afterTest, conditionOf, configMapTask, GATE_TASK, setScene } from './scene.ts';

const summary = (widget) => widget.status.conditions.map(({ type, status, reason }) => `${type} ${status} ${reason}`);
const sizeOf = async (scene, name) => (await scene.get('ConfigMap', name))?.data.size;
const PERIOD = 'ansible.sdk.operatorframework.io/reconcile-period';

test('creates, updates, and goes quiet after each', async () => {
  const scene = await setScene(configMapTask());
  await scene.start();
  await scene.create('Widget', 'a', { spec: { size: 2 } });
  const widget = await scene.reaches('a');
  expect(summary(widget)).toEqual(['Running True Successful', 'Successful True Successful', 'Failure False ']);
  expect(conditionOf(widget, 'Running')).toEqual({
    type: 'Running',
    status: 'True',
    reason: 'Successful',
    message: 'Awaiting next reconciliation',
    observedGeneration: 1,
    lastTransitionTime: expect.stringMatching(/:\d\dZ$/),
    ansibleResult: { ok: 1, changed: 1, skipped: 0, failures: 0, completion: expect.stringMatching(/\.\d{6}\+00:00$/) },
  });
  expect(await sizeOf(scene, 'a')).toBe('2');

  await scene.patch('Widget', 'a', { metadata: { annotations: { note: 'no reason to run' } } });
  await scene.patch('Widget', 'a', { spec: { size: 3 } });
  expect(await scene.settles('a', 2)).toEqual(['created', 'changed']);
  expect(await sizeOf(scene, 'a')).toBe('3');
});

test('reports a failure and retries until it passes, while other objects go on', async () => {
  const scene = await setScene(`
- k8s_info: {kind: ConfigMap, name: "{{ needs }}", namespace: "{{ ansible_operator_meta.namespace }}"}
  register: found
- fail: {msg: "{{ needs }} is missing"}
  when: not found.resources`);
  await scene.create('ConfigMap', 'present');
  await scene.start({ maxConcurrentReconciles: 1 });
  await scene.create('Widget', 'broken', { spec: { needs: 'later' } });
  await scene.create('Widget', 'sound', { spec: { needs: 'present' } });
  await scene.reaches('sound');
  const failure = conditionOf(await scene.reaches('broken', 'Failure'), 'Failure');
  expect(failure).toMatchObject({ reason: 'Failed', message: 'later is missing', ansibleResult: { failures: 1 } });
  await eventually(() => scene.logged('reconcile failed').length >= 3);
  expect(
    scene
      .logged('reconcile failed')
      .map((entry) => entry.nextInSeconds)
      .slice(0, 3),
  ).toEqual([0.005, 0.01, 0.02]);

  await scene.create('ConfigMap', 'later');
  expect(conditionOf(await scene.reaches('broken'), 'Failure')).toMatchObject({ status: 'False', message: '' });
});

test("takes a rescued task as a success, and keeps the role's own status", async () => {
  const scene = await setScene(`
- block: [{fail: {}}]
  rescue:
    - operator_sdk.util.k8s_status:
        api_version: "{{ api }}"
        kind: Widget
        name: a
        namespace: "{{ ansible_operator_meta.namespace }}"
        status: {phase: fine, conditions: [{type: Own, status: "True", extra: 1}]}`);
  await scene.start();
  await scene.create('Widget', 'a', { spec: { api: `${scene.group}/v1` } });
  const widget = await scene.reaches('a');
  expect(widget.status.phase).toBe('fine');
  expect(conditionOf(widget, 'Own')).toMatchObject({ extra: 1 });
  expect(await scene.settles('a', 1)).toEqual(['created']);
});

test('runs the finalizer on deletion, and keeps it on while it fails', async () => {
  const tasks = `
- k8s_info: {kind: ConfigMap, name: permit, namespace: "{{ ansible_operator_meta.namespace }}"}
  register: permit
- fail: {msg: not yet}
  when: state == 'absent' and not permit.resources`;
  const finalizer = { name: 'test.example.com/finalizer', vars: { state: 'absent' } };
  const scene = await setScene(tasks, { watch: { vars: { state: 'present' }, finalizer } });
  await scene.start();
  await scene.create('Widget', 'a', { spec: { state: 'absent' } });
  expect((await scene.reaches('a')).metadata.finalizers).toEqual([finalizer.name]);
  await scene.delete('Widget', 'a');
  expect((await scene.reaches('a', 'Failure')).metadata.finalizers).toEqual([finalizer.name]);
  await scene.create('ConfigMap', 'permit');
  await eventually(async () => !(await scene.get('Widget', 'a')));
  expect(scene.triggers('a').slice(0, 3)).toEqual(['created', 'deleted', 'retry']);
});

test('merges the edits made during a run into one more run', async () => {
  const scene = await setScene(GATE_TASK + configMapTask());
  await scene.start();
  await scene.create('Widget', 'a', { spec: { size: 1 } });
  await scene.reaches('a', 'Running');
  for (const size of [2, 3, 4]) await scene.patch('Widget', 'a', { spec: { size } });
  await scene.create('ConfigMap', 'a-gate');
  expect(await scene.settles('a', 2)).toEqual(['created', 'changed']);
  expect(await sizeOf(scene, 'a')).toBe('4');
});

test.each([
  [undefined, '{{ 6 * 7 }}'],
  [false, '42'],
])('with markUnsafe %s, braces in a spec give %s', async (markUnsafe, expected) => {
  const scene = await setScene(configMapTask(), { watch: { markUnsafe } });
  await scene.start();
  await scene.create('Widget', 'a', { spec: { size: '{{ 6 * 7 }}', ansibleConnection: 'ssh' } });
  await scene.reaches('a');
  expect(await sizeOf(scene, 'a')).toBe(expected);
});

test('shares no variable between runs', async () => {
  const tasks = `- set_fact: {seen: "{{ seen | default([]) + [ansible_operator_meta.name] }}"}`;
  const scene = await setScene(tasks + configMapTask('{size: "{{ seen | join }}"}'));
  const names = ['a', 'b', 'c', 'd'];
  for (const name of names) await scene.create('Widget', name);
  await scene.start();
  for (const name of names) await scene.reaches(name);
  expect(await Promise.all(names.map((name) => sizeOf(scene, name)))).toEqual(names);
});

test('stops at requeue_after, and runs again after that time', async () => {
  const scene = await setScene(`- operator_sdk.util.requeue_after: {time: 1s}${configMapTask()}`);
  await scene.start();
  await scene.create('Widget', 'a');
  expect((await scene.settles('a', 2)).slice(0, 2)).toEqual(['created', 'requeue']);
  expect(summary(await scene.get('Widget', 'a'))).toEqual(['Running True Running']);
  expect(await scene.get('ConfigMap', 'a')).toBeUndefined();
});

test("takes the period from the annotation over the watch's, and fails on a bad one", async () => {
  const scene = await setScene('- ping:', { watch: { reconcilePeriod: '1h', watchAnnotationsChanges: true } });
  await scene.start();
  await scene.create('Widget', 'a');
  await scene.reaches('a');
  await scene.patch('Widget', 'a', { metadata: { annotations: { [PERIOD]: '100ms' } } });
  expect((await scene.settles('a', 3)).slice(0, 3)).toEqual(['created', 'changed', 'period']);
  expect(scene.logged('reconcile succeeded')[0].nextInSeconds).toBe(3600);
  await scene.patch('Widget', 'a', { metadata: { annotations: { [PERIOD]: 'soon' } } });
  expect(conditionOf(await scene.reaches('a', 'Failure'), 'Failure').message).toContain('not `soon`');
});

test('follows an object into the selector and out of it', async () => {
  const selector = { matchExpressions: [{ key: 'version', operator: 'NotIn', values: ['1.1.0'] }] };
  const scene = await setScene(configMapTask(), { watch: { selector } });
  await scene.start();
  await scene.create('Widget', 'a', { metadata: { labels: { version: '1.1.0' } } });
  expect(await scene.settles('a', 0)).toEqual([]);
  await scene.patch('Widget', 'a', { metadata: { labels: { version: '1.0.0' } } });
  await scene.reaches('a');
  await scene.patch('Widget', 'a', { metadata: { labels: { version: '1.1.0' } }, spec: { size: 2 } });
  await scene.settles('a', 1);
  await scene.delete('ConfigMap', 'a');
  expect(await scene.settles('a', 1)).toEqual(['created']);
});

test('reconciles a built-in kind on any update but its own', async () => {
  const tasks = `
- k8s:
    kind: Secret
    name: "{{ __secret.metadata.name }}"
    namespace: "{{ __secret.metadata.namespace }}"
    definition: {metadata: {labels: {seen: "v{{ __secret.metadata.resourceVersion }}"}}}`;
  const scene = await setScene(tasks, { watch: { group: '', kind: 'Secret' }, crd: 'none' });
  await scene.start();
  await scene.create('Secret', 'a');
  expect(await scene.settles('a', 1)).toEqual(['created']);
  await scene.patch('Secret', 'a', { metadata: { labels: { other: 'edit' } } });
  expect(await scene.settles('a', 2)).toEqual(['created', 'changed']);
});

test('runs a playbook on `all`, whose import is named by the spec', async () => {
  const files = {
    'site.yml': '- hosts: all\n  tasks:\n    - import_tasks: "{{ flavour }}.yml"',
    'large.yml': configMapTask('{size: large}'),
  };
  const scene = await setScene('[]', { watch: { playbook: 'site.yml' }, files });
  await scene.start();
  await scene.create('Widget', 'a', { spec: { flavour: 'large' } });
  await scene.create('Widget', 'b', { spec: { flavour: 'huge' } });
  await scene.reaches('a');
  expect(await sizeOf(scene, 'a')).toBe('large');
  expect(conditionOf(await scene.reaches('b', 'Failure'), 'Failure').message).toContain('huge.yml');
});

test('fails a reconcile that outlasts its deadline', async () => {
  const scene = await setScene(GATE_TASK);
  await scene.start({ reconcileTimeoutMs: 500 });
  await scene.create('Widget', 'a');
  const { message } = conditionOf(await scene.reaches('a', 'Failure'), 'Failure');
  expect(message).toBe('the reconcile took more than 0.5 s, and was stopped at `widget : Wait at the gate`');
});

test("keeps a role's metrics beside the operator's", async () => {
  const metric = (rest, options = '') => `- {osdk_metric: {description: d, ${rest}}, ${options}}\n`;
  const scene = await setScene(
    metric('name: made_total, counter: {add: 2}') +
      metric('name: made_total, counter: {increment: yes}') +
      metric('name: level, gauge: {set: 5}') +
      metric('name: level, gauge: {set: 0}') +
      metric('name: sizes, histogram: {observe: 2}') +
      metric('name: waits, summary: {observe: 4}') +
      metric('name: level, counter: {increment: yes}', 'ignore_errors: true') +
      metric('name: workqueue_depth, gauge: {set: 9}', 'ignore_errors: true'),
  );
  const operator = await scene.start();
  await scene.create('Widget', 'a');
  await scene.settles('a', 1);
  expect((await operator.metrics()).split('\n')).toEqual(
    expect.arrayContaining([
      'made_total 3',
      'level 0',
      'sizes_sum 2',
      'waits_count 1',
      `ansible_operator_reconcile_result{GVK="${scene.group}/v1, Kind=Widget",result="succeeded"} 1`,
      'controller_runtime_reconcile_total{controller="widget-v1-controller",result="requeue_after"} 1',
      'workqueue_depth{controller="widget-v1-controller",name="widget-v1-controller"} 0',
      expect.stringMatching(/^rest_client_requests_total\{code="200",host=".*",method="PUT"\} 2$/),
      expect.stringMatching(
        /^resource_created_at_seconds\{group=".+",kind="Widget",name="a",namespace=".+",version="v1"\} \d{10}$/,
      ),
    ]),
  );
  expect(scene.logged('task failed').map(({ error }) => error)).toEqual([
    'the metric `level` exists already, with another type',
    "the metric `workqueue_depth` is the operator's own",
  ]);
});

test.each(['info-label-selectors', 'k8s-selectors-and-delete-all'])('passes the recorded case %s', async (name) => {
  const recorded = (file) => readFileSync(join(ROOT, 'test/conformance/kubernetes', name, file), 'utf8');
  const scene = await setScene('[]', { watch: { playbook: 'play.yml' }, files: { 'play.yml': recorded('play.yml') } });
  const ns = uniqueName('case');
  afterTest(() => scene.delete('Namespace', ns));
  await scene.start();
  await scene.create('Widget', 'a', { spec: { ns } });
  const { ok, changed, failures } = conditionOf(await scene.reaches('a'), 'Running').ansibleResult;
  expect(recorded('expected')).toContain(`ok=${ok} changed=${changed} unreachable=0 failed=${failures}`);
  expect(scene.log.filter(({ level }) => level !== 'info')).toEqual([]);
});

test("a role can read its kind from inventory_file, and a failure's message holds no secret", async () => {
  const scene = await setScene(`
- k8s: {kind: Secret, name: s, namespace: "{{ ansible_operator_meta.namespace }}", definition: {stringData: {p: "{{ word }}"}}}
- fail: {msg: "{{ hostvars.localhost.inventory_file.split('/')[4:7] | join(' ') }}: {{ word }}"}`);
  await scene.start();
  await scene.create('Widget', 'a', { spec: { word: 'correct-horse' } });
  const { message } = conditionOf(await scene.reaches('a', 'Failure'), 'Failure');
  expect(message).toBe(`${scene.group} v1 Widget: ********`);
});

test.each([
  ['a task with two modules', '- {ping: {}, wait: yes}', /main.yml:1:\d+: .*`wait`/],
  ['YAML that does not parse', '- ping: [', /main.yml:\d+:\d+: /],
  ['a module that does not exist', '- pong:', /main.yml:1:3: .*`pong`/],
  ['a plugin that does not load', '- debug: {msg: "{{ 1 | shout }}"}', /shout/, 'export default {'],
])('with %s in one kind, runs the others and its finalizer', async (_, tasks, finding, plugin = undefined) => {
  const files = {
    'roles/sound/tasks/main.yml': '- ping:',
    ...(plugin && { 'roles/widget/filter_plugins/shout.mjs': plugin }),
  };
  const watch = { finalizer: { name: 'test.example.com/finalizer', role: 'sound' } };
  const scene = await setScene(tasks, { files, watch, others: [{ version: 'v1', kind: 'Secret', role: 'sound' }] });
  await scene.start();
  await scene.create('Widget', 'a');
  await scene.create('Secret', 'b');
  expect(conditionOf(await scene.reaches('a', 'Failure'), 'Failure').message).toMatch(finding);
  await eventually(() => scene.logged('reconcile succeeded', 'b')[0]);
  await scene.delete('Widget', 'a');
  await eventually(async () => !(await scene.get('Widget', 'a')));
});
