import { Role, RoleBinding } from '../../src/resources/index.ts';
import { conditions, installCustomKinds, untilAccountExists, wrapperOf, writeStatus } from '../resources/cases.ts';
import { createNamespace, deleteNamespace, eventually, testClient, uniqueName } from '../support/cluster.ts';
import { runTasks } from '../support/play.ts';

let namespace;
beforeAll(async () => {
  [namespace] = await Promise.all([createNamespace(), installCustomKinds()]);
  await untilAccountExists(namespace);
});
afterAll(() => deleteNamespace(namespace));

const podSpec = {
  schedulerName: 'none',
  restartPolicy: 'Never',
  containers: [{ name: 'main', image: 'example.com/a' }],
};
const deployed = async (kind, params?) => (await wrapperOf(kind, namespace, params)).deploy({ wait: false });

/** `act` runs once the task says that it is waiting. */
async function waitFor(args, act?, options = {}) {
  const task = { wait_for: { namespace, timeout: 30, ...args }, register: 'it', ignore_errors: true };
  const progress = [];
  let acting;
  const onEvent = ({ type, message }) => {
    if (type === 'progress' && progress.push(message) === 1) acting = act?.();
  };
  const { variables } = await runTasks(`- ${JSON.stringify(task)}`, { onEvent, ...options });
  await acting;
  return { ...variables.it, progress };
}

test('waits for a match to appear, and registers it', async () => {
  const map = await wrapperOf('ConfigMap', namespace, { labels: { wanted: 'yes' } });
  expect(await waitFor({ kind: 'cm', label_selectors: ['wanted in (yes)'] }, () => map.deploy())).toMatchObject({
    failed: false,
    changed: false,
    elapsed: expect.any(Number),
    resources: [{ kind: 'ConfigMap', metadata: { name: map.name } }],
    progress: [`Waiting for configmaps in ${namespace} with wanted in (yes) to be ready: not found yet`],
  });
});

test('waits for every match, and a timeout names those that are not ready', async () => {
  const labels = { set: uniqueName() };
  const [ready, slow] = await Promise.all([1, 2].map(() => deployed('Pod', { ...podSpec, labels })));
  await writeStatus(ready, { conditions: conditions('Ready') });
  const args = { kind: 'Pod', label_selectors: `set=${labels.set}` };
  const late = await waitFor({ ...args, timeout: 0 });
  expect(late).toMatchObject({
    failed: true,
    resources: { length: 2 },
    msg: expect.stringContaining(`${slow}: phase Pending`),
  });
  expect(late.msg).not.toContain(ready.name);
  expect((await waitFor({ ...args, timeout: 0, msg: 'mine' })).msg).toBe('mine');
  expect((await waitFor({ ...args, field_selectors: [`metadata.name!=${slow.name}`] })).resources).toHaveLength(1);
  expect((await waitFor(args, () => writeStatus(slow, { conditions: conditions('Ready') }))).failed).toBe(false);
});

test.each([
  { condition: { type: 'Warm', status: true, reason: 'Heated' } },
  { jsonpath: '{.status.conditions[?(@.type=="Warm")].status}', value: true },
  { jsonpath: '{.status.conditions[?(@.reason=="Heated")]}' },
])('waits for %j', async (args) => {
  const pod = await deployed('Pod', podSpec);
  await writeStatus(pod, { conditions: conditions('Warm|False') });
  const { resources } = await waitFor({ kind: 'Pod', name: pod.name, ...args }, () =>
    writeStatus(pod, { conditions: conditions('Warm|True|Heated') }),
  );
  expect(resources[0].status.conditions).toMatchObject([{ reason: 'Heated' }]);
});

test('a timeout says what the JSONPath found, except in a Secret', async () => {
  const look = async ({ kind, name }) =>
    (await waitFor({ kind, name, jsonpath: '.data.a', value: 'x', timeout: 0 })).msg;
  expect(await look(await deployed('ConfigMap'))).toContain('.data.a finds "1"');
  expect(await look(await deployed('Secret'))).toContain('.data.a finds something else');
});

test('waits for absence', async () => {
  const map = await deployed('ConfigMap');
  expect(await waitFor({ kind: 'ConfigMap', name: map.name, state: 'absent' }, () => map.delete())).toMatchObject({
    failed: false,
    resources: [],
  });
});

test('a failed Job ends any wait but one for its failure', async () => {
  const job = await deployed('Job', { managedBy: 'example.com/none', template: { spec: podSpec } });
  const failure = {
    startTime: '2030-01-01T00:00:00Z',
    conditions: conditions('FailureTarget', 'Failed|True|BackoffLimitExceeded'),
  };
  const subject = { kind: 'Job', name: job.name };
  const failed = {
    failed: true,
    resources: [{ kind: 'Job' }],
    msg: expect.stringContaining(`${job} failed: Failed=True (BackoffLimitExceeded`),
  };
  expect(await waitFor(subject, () => writeStatus(job, failure))).toMatchObject(failed);
  expect(await waitFor({ ...subject, condition: { type: 'Complete' }, msg: 'only for a timeout' })).toMatchObject(
    failed,
  );
  expect(await waitFor({ ...subject, jsonpath: '.status.succeeded' })).toMatchObject(failed);
  expect((await waitFor({ ...subject, condition: { type: 'Failed' } })).failed).toBe(false);
});

test('a degraded pool fails with its cause, but its recovery can be awaited', async () => {
  await using pool = await deployed('MachineConfigPool');
  await writeStatus(pool, { conditions: conditions('Degraded', 'NodeDegraded|True|Broken|disk is full') });
  const subject = { kind: 'MachineConfigPool', name: pool.name };
  expect((await waitFor(subject)).msg).toMatch(/failed: .*disk is full/);
  expect((await waitFor({ ...subject, condition: { type: 'Updated' } })).msg).toMatch(/failed: .*disk is full/);
  const recover = () => writeStatus(pool, { conditions: conditions('Degraded|False') });
  expect((await waitFor({ ...subject, condition: { type: 'Degraded', status: false } }, recover)).failed).toBe(false);
});

test("a wrapper's kind needs no api_version", async () => {
  const volume = await deployed('DataVolume');
  await writeStatus(volume, { phase: 'Failed' });
  expect((await waitFor({ kind: 'DataVolume', name: volume.name })).msg).toContain('failed: phase Failed');
});

test('an unknown kind fails, even for absence', async () => {
  expect(await waitFor({ kind: 'Nonesuch', state: 'absent' })).toMatchObject({
    failed: true,
    msg: expect.stringContaining('no such kind'),
  });
});

test('check mode registers what is there, and does not wait', async () => {
  const pod = await deployed('Pod', podSpec);
  const result = await waitFor({ kind: 'Pod', name: pod.name, delay: 600 }, undefined, { checkMode: true });
  expect(result).toMatchObject({ skipped: true, resources: [{ kind: 'Pod' }], progress: [] });
});

test.each([['get'], ['list']])('with the right only to %s, it polls', async (verb) => {
  const [name, client] = [uniqueName(), await testClient()];
  const apiGroup = 'rbac.authorization.k8s.io';
  await new Role({
    name,
    namespace,
    client,
    rules: [{ apiGroups: [''], resources: ['configmaps'], verbs: [verb] }],
  }).deploy();
  await new RoleBinding({
    name,
    namespace,
    client,
    roleRef: { apiGroup, kind: 'Role', name },
    subjects: [{ apiGroup, kind: 'User', name }],
  }).deploy();
  const map = await wrapperOf('ConfigMap', namespace);
  const args = { kind: 'ConfigMap', name: map.name, impersonate_user: name, sleep: 0.05 };
  await eventually(async () => !(await waitFor({ ...args, state: 'absent' })).failed);
  expect((await waitFor(args, () => map.deploy())).resources).toHaveLength(1);
});

test("a wait on objects takes the k8s group's defaults, and a wait on a file does not", async () => {
  const tasks = `
- module_defaults:
    group/kubernetes.core.k8s: {kubeconfig: "{{ path }}", namespace: ${namespace}, wait_timeout: 5}
  block:
    - {wait_for: {kind: ServiceAccount, name: default}, register: account}
    - wait_for: {path: play.yml}
`;
  const vars = { path: process.env.RUNBOOK_TEST_KUBECONFIG };
  const { status, variables } = await runTasks(tasks, { vars, env: { KUBECONFIG: undefined } });
  expect([status, variables.account.resources[0].metadata.namespace]).toEqual(['ok', namespace]);
});
