import { readFileSync } from 'node:fs';
import { snakeCase } from '../../src/modules/kubernetes/k8s-resource-params.ts';
import {
  cases,
  conditions,
  installCustomKinds,
  instantiate,
  untilAccountExists,
  wrapperOf,
  writeStatus,
} from '../resources/cases.ts';
import { createNamespace, deleteNamespace, getObject, uniqueName } from '../support/cluster.ts';
import { changesIn, runPlaybook, runTasks } from '../support/play.ts';

let namespace;
beforeAll(async () => {
  [namespace] = await Promise.all([createNamespace(), installCustomKinds()]);
  await untilAccountExists(namespace);
});
afterAll(() => deleteNamespace(namespace));

/** Runs a task for each set of arguments, and gives what each registered. */
async function play(steps, options = {}) {
  const tasks = steps.map((args, index) => ({
    k8s_resource: { namespace, ...args },
    register: `step${index}`,
    ignore_errors: true,
  }));
  const { variables } = await runTasks(tasks.map((task) => `- ${JSON.stringify(task)}`).join('\n'), options);
  return steps.map((_, index) => variables[`step${index}`]);
}

test.each(cases.filter(({ dryRun }) => !dryRun))('$kind is created, left alone and deleted ($#)', async (given) => {
  const { kind, name, params, stored } = instantiate(given, namespace);
  const own = Object.entries(params).filter(([key]) => kind !== 'NodeNetworkConfigurationPolicy' || key !== 'ports');
  const present = { kind, name, params: Object.fromEntries(own.map(([key, value]) => [snakeCase(key), value])) };
  expect(await play([present, present, { kind, name, state: 'absent' }])).toMatchObject([
    { failed: false, changed: true, result: stored },
    { failed: false, changed: false },
    { failed: false, changed: true },
  ]);
});

test('an update sends no defaults, replaces lists, and removes what is null', async () => {
  const set = { kind: 'MachineSet', name: uniqueName() };
  const taints = (...keys) => ({ spec: { taints: keys.map((key) => ({ key, effect: 'NoSchedule' })) } });
  const [, { result }] = await play([
    {
      ...set,
      params: {
        cluster_name: 'a',
        replicas: '5',
        machine_role: 'infra',
        delete_policy: 'Oldest',
        template: taints('a', 'b'),
      },
    },
    { ...set, params: { cluster_name: 'a', delete_policy: null, template: taints('b') } },
  ]);
  expect(result.spec).toMatchObject({ replicas: 5, template: taints('b') });
  expect(result.spec).not.toHaveProperty('deletePolicy');
  expect(result.metadata.labels['machine.openshift.io/cluster-api-machine-role']).toBe('infra');
});

test('snake_case reaches into declared parameters, and leaves free keys alone', async () => {
  const params = {
    api_name: 'storage',
    labels: { my_label: 7 },
    source: { http: { url: 'a', secret_ref: 'b', certConfigMap: 'c' } },
  };
  const [{ result }] = await play([{ kind: 'DataVolume', name: uniqueName(), params }]);
  expect(result).toMatchObject({
    metadata: { labels: { my_label: '7' } },
    spec: { source: { http: { secretRef: 'b', certConfigMap: 'c' } } },
  });
});

test('check mode tells what would change, with a diff, and changes nothing', async () => {
  const [map, other] = [1, 2].map(() => ({ kind: 'ConfigMap', name: uniqueName() }));
  await play([{ ...map, params: { data: { a: '1', b: '2' } } }]);
  const before = await getObject('v1', 'ConfigMap', map.name, namespace);
  const steps = [
    { ...map, params: { data: { a: '1' } } },
    { ...map, params: { data: { a: '9' } } },
    { ...map, state: 'absent' },
    other,
  ];
  const results = await play(
    steps.map((step) => ({ ...step, wait: true })),
    { checkMode: true, diffMode: true },
  );
  expect(results.map(({ changed }) => changed)).toEqual([false, true, true, true]);
  expect(results.map(({ diff }) => diff)).toEqual([
    {},
    { before: { data: { a: '1' } }, after: { data: { a: '9' } } },
    { before: expect.objectContaining({ kind: 'ConfigMap' }), after: {} },
    { before: {}, after: expect.objectContaining({ kind: 'ConfigMap' }) },
  ]);
  expect(await getObject('v1', 'ConfigMap', map.name, namespace)).toEqual(before);
  expect(await getObject('v1', 'ConfigMap', other.name, namespace)).toBeUndefined();
});

test('the server refuses an unknown field deep in a parameter', async () => {
  const [result] = await play([
    { kind: 'Pod', name: uniqueName(), params: { containers: [{ name: 'a', image: 'a', comand: [] }] } },
  ]);
  expect(result).toMatchObject({ failed: true, msg: expect.stringContaining('comand') });
});

test("wait follows the kind's rules, and a failure keeps the outcome", async () => {
  const source = await wrapperOf('CatalogSource', namespace);
  const step = {
    kind: 'CatalogSource',
    name: source.name,
    wait: true,
    params: { source_type: 'grpc', address: 'a:1' },
  };
  const reporting = (status) => ({ onEvent: ({ type }) => type === 'progress' && writeStatus(source, status) });
  expect(await play([step], reporting({ reason: 'SpecInvalidError' }))).toMatchObject([
    {
      failed: true,
      changed: true,
      msg: expect.stringContaining('failed: SpecInvalidError'),
      result: { status: { reason: 'SpecInvalidError' } },
    },
  ]);
  await writeStatus(source, { reason: null });
  expect(await play([{ ...step, wait_timeout: 0 }])).toMatchObject([
    { failed: true, changed: false, msg: expect.stringContaining('Timed out') },
  ]);
  expect(await play([step], reporting({ connectionState: { lastObservedState: 'READY' } }))).toMatchObject([
    { failed: false, duration: expect.any(Number) },
  ]);
  await source.update({ metadata: { finalizers: ['example.com/hold'] } });
  expect((await play([{ ...step, state: 'absent', wait_timeout: 0 }]))[0].msg).toContain('held by example.com/hold');
  await source.update({ metadata: { finalizers: [] } });
  expect(await play([{ ...step, state: 'absent' }])).toMatchObject([{ failed: false, changed: false }]);
});

test("a changed network policy's old status does not end the wait", async () => {
  const policy = await (await wrapperOf('NodeNetworkConfigurationPolicy', namespace, {})).deploy({ wait: false });
  await writeStatus(policy, { conditions: conditions('Available') });
  const step = { kind: policy.kind, name: policy.name, wait: true, wait_timeout: 0 };
  expect(await play([step, { ...step, params: { max_unavailable: 2 } }])).toMatchObject([
    { failed: false },
    { failed: true, changed: true },
  ]);
  await policy.delete();
});

test('playbooks/machine-config-pool.yml changes a pool while it is paused, once', async () => {
  await using pool = await (await wrapperOf('MachineConfigPool', namespace)).deploy();
  const specs = [];
  const changes = pool.watch();
  const control = async () => {
    for await (const { object } of changes) {
      if (object.status?.observedGeneration === object.metadata.generation) continue;
      specs.push(object.spec);
      const status = { observedGeneration: object.metadata.generation, machineCount: 3, updatedMachineCount: 3 };
      await writeStatus(pool, { ...status, conditions: conditions('Updated') });
      if (object.spec.paused === false) return;
    }
  };
  await writeStatus(pool, { machineCount: 3 });
  const playbook = readFileSync(new URL('../../playbooks/machine-config-pool.yml', import.meta.url), 'utf8');
  const run = () => runPlaybook(playbook, { vars: { pool: pool.name } });
  const [first] = await Promise.all([run(), control()]);
  const preview = await runPlaybook(playbook, { vars: { pool: pool.name, max_unavailable: 2 }, checkMode: true });
  expect(changesIn(preview.events)).toEqual(changesIn(first.events));
  expect(changesIn(first.events)).toContain(`changed MachineConfigPool ${pool.name}`);
  expect(first.variables.updated.resources[0]).toMatchObject({
    spec: { paused: false, maxUnavailable: '25%' },
    status: { observedGeneration: 4 },
  });
  expect(specs).toContainEqual({ paused: true, maxUnavailable: '25%' });
  expect((await run()).variables.updated.resources[0].metadata.generation).toBe(4);
});
