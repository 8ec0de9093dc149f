// What the status, the Events and the log tell somebody who has to find out what an operator is doing.
import { execFile } from 'node:child_process';
import { eventually } from '../support/cluster.ts';
import { isOnPath } from '../support/command.ts';
import { ANY_OBJECT, conditionOf, configMapTask, GATE_TASK, setScene } from './scene.ts';

const generations = ({ status }) =>
  Object.fromEntries(status.conditions.map(({ type, observedGeneration }) => [type, observedGeneration]));
const primaryRules = ({ group }) => [{ apiGroups: [group], resources: ['widgets', 'widgets/status'], verbs: ['*'] }];

describe('observedGeneration', () => {
  (isOnPath('kubectl') ? test : test.skip)('keeps `kubectl wait` from returning on an old success', async () => {
    const scene = await setScene('- ping:');
    const args = ['wait', '--for', 'condition=Successful', `widgets.${scene.group}/a`, '-n', scene.namespace];
    const isMet = () =>
      new Promise((resolve) =>
        execFile('kubectl', [...args, '--timeout=0'], { env: scene.environment() }, (error) => resolve(!error)),
      );
    const operator = await scene.start();
    await scene.create('Widget', 'a');
    await scene.settles('a', 1);
    expect(await isMet()).toBe(true);
    await operator.stop();
    const edited = await scene.patch('Widget', 'a', { spec: { size: 2 } });
    expect([conditionOf(edited, 'Successful').status, await isMet()]).toEqual(['True', false]);
    await scene.start();
    await scene.settles('a', 2);
    expect(await isMet()).toBe(true);
  });

  test('is that of the spec which the run saw', async () => {
    const scene = await setScene(`${GATE_TASK}- {pause: {seconds: 600}, when: size == 2}`);
    await scene.start();
    await scene.create('Widget', 'a', { spec: { size: 1 } });
    await eventually(() => scene.logged('task started')[0]);
    await scene.patch('Widget', 'a', { spec: { size: 2 } });
    const changes = scene.client.follow(await scene.target('Widget'));
    for await (const { type, object } of changes) {
      if (type === 'LISTED') await scene.create('ConfigMap', 'a-gate');
      else if (conditionOf(object, 'Successful').status === 'True') {
        expect(generations(object)).toEqual({ Running: 1, Successful: 1, Failure: 1 });
      } else {
        expect(generations(object)).toEqual({ Running: 2, Successful: 2, Failure: 1 });
        break;
      }
    }
  });

  test("includes the role's own edits of the spec, which bring no other run", async () => {
    const scene = await setScene(`
- k8s: {api_version: "{{ api }}", kind: Widget, name: a, namespace: "{{ ansible_operator_meta.namespace }}", definition: {spec: {size: "{{ item }}"}}}
  loop: [1, 2]`);
    await scene.start();
    await scene.create('Widget', 'a', { spec: { api: `${scene.group}/v1` } });
    expect(await scene.settles('a', 1)).toEqual(['created']);
    const widget = await scene.get('Widget', 'a');
    expect([widget.metadata.generation, generations(widget).Successful]).toEqual([3, 3]);
  });

  test('causes no more writes where the schema drops it, even under --strict', async () => {
    const scene = await setScene('- {requeue_after: {time: 0s}, when: again}', { crd: 'none' });
    const texts = ['type', 'status', 'reason', 'message', 'lastTransitionTime'].map((key) => [key, { type: 'string' }]);
    const conditions = { type: 'array', items: { type: 'object', properties: Object.fromEntries(texts) } };
    const status = { type: 'object', properties: { conditions } };
    await scene.installCrd('Namespaced', { type: 'object', properties: { spec: ANY_OBJECT, status } });
    await scene.spawn(['--ansible-args=--strict']);
    await scene.create('Widget', 'a', { spec: { again: false } });
    expect(await scene.settles('a', 1)).toEqual(['created']);
    expect(generations(await scene.reaches('a'))).toEqual({});

    await scene.create('Widget', 'b', { spec: { again: true } });
    const { metadata } = await scene.reaches('b', 'Running');
    const passes = scene.triggers('b').length;
    await eventually(() => scene.triggers('b').length > passes + 3);
    expect((await scene.get('Widget', 'b')).metadata.resourceVersion).toBe(metadata.resourceVersion);
    expect(scene.log.filter(({ level }) => level !== 'info')).toMatchObject([
      { msg: expect.stringContaining('drops observedGeneration') },
    ]);
  });
});

describe('Events', () => {
  const FAILING = '- {fail: {msg: "{{ cause }}"}, when: cause is defined}';
  const brief = (events) => events.map(({ type, reason, message }) => `${type} ${reason}: ${message}`);

  test('tell of a failure once, and of the recovery, even after a restart', async () => {
    const scene = await setScene(FAILING);
    const operator = await scene.start();
    const { metadata } = await scene.create('Widget', 'a', { spec: { cause: 'too big' } });
    await scene.create('Widget', 'sound');
    await eventually(() => scene.logged('reconcile failed').length > 4);
    await operator.stop();
    await scene.patch('Widget', 'a', { spec: { cause: null } });
    await scene.start();
    await eventually(() => scene.logged('reconcile succeeded', 'a')[0]);
    const events = await scene.events('a');
    expect(brief(events)).toEqual([
      'Warning ReconcileFailed: too big',
      'Normal ReconcileRecovered: The reconcile succeeded after a failure',
    ]);
    expect(events[0].involvedObject).toMatchObject({ kind: 'Widget', uid: metadata.uid });
    expect(await scene.events('sound')).toEqual([]);
  });

  test('are few for a failure whose words differ each time', async () => {
    const scene = await setScene('- fail: {msg: "{{ 1000000000 | random }}"}');
    await scene.start();
    await scene.create('Widget', 'a');
    await eventually(() => scene.logged('reconcile failed').length > 7);
    expect(await scene.events('a')).toHaveLength(5);
  });

  test('cost one request and one line of the log without the right', async () => {
    const scene = await setScene(FAILING);
    const operator = await scene.start({ kubeconfig: await scene.accountWith(primaryRules(scene)) });
    for (const name of ['a', 'b']) {
      await scene.create('Widget', name, { spec: { cause: 'too big' } });
      await eventually(() => scene.logged('reconcile failed', name)[0]);
    }
    expect(scene.log.filter(({ rule }) => rule)).toMatchObject([
      { level: 'info', rule: { apiGroups: [''], resources: ['events'], verbs: ['create'] } },
    ]);
    expect(await operator.metrics()).toMatch(/^rest_client_requests_total\{code="403",.*method="POST"\} 1$/m);
  });
});

test.each([
  [
    'under no_log',
    '- {name: Log in, no_log: true, k8s: {kind: Secret, name: login, namespace: nowhere, definition: {stringData: {a: b}}}}',
    /^widget : Log in: the task failed: Secret nowhere\/login: Not Found$/,
  ],
  [
    'in a loop',
    '- {name: Keep, k8s: {kind: ConfigMap, name: "{{ item }}", namespace: nowhere}, loop: [a, b, c, d, e]}',
    /^(widget : Keep \(item (\w)\): ConfigMap nowhere\/\2: .*"nowhere" not found.*\n){3}widget : Keep: 2 more item\(s\) failed$/,
  ],
  [
    'in a loop over mappings',
    '- {name: Test, assert: {that: item.size < 2}, loop: [{size: 1}, {size: 2, word: private}]}',
    /^widget : Test \(item 2 of 2\): Assertion failed: item.size < 2$/,
  ],
  [
    'in a loop over what the operator alone knows',
    `- {name: Call, shell: "echo db://u:{{ 'pass' | upper }}@host >&2; exit 1", loop: ["{{ lookup('env', 'HOME') }}"]}`,
    /^widget : Call \(item 1 of 1\): .*: db:\/\/u:\*{8}@host$/,
  ],
  [
    'after one that was rescued',
    '- {block: [{fail: {msg: expected}}], rescue: [{ping: }]}\n- {name: Stop, fail: {msg: ""}}',
    /^widget : Stop: /,
  ],
  [
    'of a type',
    configMapTask() + configMapTask(`{size: [1], filler: "{{ 'x' * 5000 }}"}`),
    /^widget : Keep the map: ConfigMap \S+\/a: .{0,200}cannot unmarshal array.{0,200}$/,
  ],
  [
    'whose message is a large value',
    `- {name: Stop, fail: {msg: "{{ range(5000) | list }}"}}`,
    /^widget : Stop: \[0, 1, .{500,600}4999\]$/,
  ],
  [
    'of a program',
    '- {name: Try, shell: echo no >&2; exit 1, ignore_errors: true}\n- {name: Dump, shell: echo disk full >&2; exit 3}',
    /^widget : Dump: .*non-zero return code.*: disk full$/,
  ],
])('the status names the task, the object and the cause of a failure %s', async (_, tasks, message) => {
  const scene = await setScene(tasks);
  await scene.start();
  await scene.create('Widget', 'a');
  expect(conditionOf(await scene.reaches('a', 'Failure'), 'Failure').message).toMatch(message);
});

test('the log has the template mode, the start of each task, and what a long one waits for', async () => {
  const scene = await setScene(`
- name: Wait for the map
  k8s_info: {kind: ConfigMap, name: absent, namespace: "{{ ansible_operator_meta.namespace }}", wait: true}
  when: ansible_operator_meta.name == 'waits'${GATE_TASK}`);
  await scene.start({ env: { ANSIBLE_JINJA2_NATIVE: 'False' } });
  for (const name of ['waits', 'retries']) await scene.create('Widget', name);
  const reminder = (name) => eventually(() => scene.logged('task still running', name)[0]);
  expect(await reminder('waits')).toMatchObject({
    task: 'widget : Wait for the map',
    progress: expect.stringContaining(`Waiting for ConfigMap ${scene.namespace}/absent`),
  });
  expect((await reminder('retries')).progress).toMatch(
    /^Retrying until gate.resources \| length > 0 \(\d+ retries left/,
  );
  expect(scene.logged('task started', 'retries').map(({ task }) => task)).toEqual([
    'widget : Wait for the map',
    'widget : Wait at the gate',
  ]);
  expect(scene.log[0]).toMatchObject({ msg: expect.stringContaining('templates give text'), jinja2_native: false });
});

test.each([
  ['no right to the Lease', [], false],
  ['only the right to read the Lease that another holds', ['get'], true],
])('with %s, is not ready until it has the rule that it logs', async (_, verbs, isHeld) => {
  const scene = await setScene('- ping:');
  if (isHeld) await scene.create('Lease', 'lock', { spec: { holderIdentity: 'rival', leaseDurationSeconds: 3600 } });
  const reading = verbs.map((verb) => ({ apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: [verb] }));
  const { probesPort } = await scene.spawn([
    `--kubeconfig=${await scene.accountWith([...primaryRules(scene), ...reading])}`,
    '--leader-elect',
    '--leader-election-id=lock',
    `--leader-election-namespace=${scene.namespace}`,
    '--leader-elect-renew-deadline=2s',
  ]);
  const readiness = async () => (await fetch(`http://127.0.0.1:${probesPort}/readyz`)).status;
  const { rule, ruleNamespace } = await eventually(() => scene.logged('cannot read or write the Lease')[0]);
  await eventually(() => scene.logged('watching')[0]);
  expect([await readiness(), ruleNamespace]).toEqual([503, scene.namespace]);

  await scene.create('Role', 'lease', { rules: [rule] });
  const subjects = [{ kind: 'Group', name: `system:serviceaccounts:${scene.namespace}` }];
  await scene.create('RoleBinding', 'lease', { roleRef: { kind: 'Role', name: 'lease' }, subjects });
  await eventually(async () => (await readiness()) === 200);
  expect(scene.logged('cannot read or write the Lease')).toHaveLength(1);
});
