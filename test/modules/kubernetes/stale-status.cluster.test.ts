// No wait is met by the status of an earlier spec.
import { Resource } from '../../../src/resources/index.ts';
import {
  createObject,
  deleteObject,
  eventually,
  getObject,
  patchObject,
  testClient,
  uniqueName,
} from '../../support/cluster.ts';
import { crdOf, deploymentOf, useScene } from './scene.ts';

const scene = useScene();
const group = `${uniqueName('stale')}.example.test`;
const apiVersion = `${group}/v1`;

beforeAll(async () => {
  await createObject(crdOf(group, 'Gauge'));
  await eventually(async () => (await testClient()).findResource(apiVersion, 'Gauge'));
});
afterAll(() => deleteObject(crdOf(group, 'Gauge')));

const ready = { type: 'Ready', status: 'True' };
const condition = { wait: true, wait_timeout: 0, wait_condition: { type: 'Ready' } };

describe.each([
  ['the status', (observedGeneration) => ({ observedGeneration, phase: 'Up', conditions: [ready] })],
  ['the condition', (observedGeneration) => ({ conditions: [{ ...ready, observedGeneration }] })],
])('where %s names its generation', (_, statusAt) => {
  test.each([
    ['k8s', condition],
    ['k8s_info', condition],
    ['k8s_json_patch', { ...condition, patch: [{ op: 'add', path: '/spec/size', value: 2 }] }],
    ['wait_for', { timeout: 0, condition: { type: 'Ready' } }],
    ['wait_for', { timeout: 0, jsonpath: '.status.conditions[?(@.type=="Ready")].status', value: 'True' }],
    ['wait_for', { timeout: 0 }],
  ])('%s with %j', async (module, options) => {
    const address = { name: uniqueName(), namespace: scene.ns };
    const gauge = await createObject({ apiVersion, kind: 'Gauge', metadata: address, spec: { size: 1 } });
    await patchObject(gauge, { status: statusAt(1) }, 'status');
    await patchObject(gauge, { spec: { size: 2 } });
    const args = { api_version: apiVersion, kind: 'Gauge', ...address, ...options };
    expect((await scene.call(module, args)).msg).toContain('Timed out');
    await patchObject(gauge, { status: statusAt(2) }, 'status');
    expect((await scene.call(module, args)).failed).toBe(false);
  });
});

test('an old phase does not count, but a path outside the status does', async () => {
  const address = { name: uniqueName(), namespace: scene.ns };
  const gauge = await createObject({ apiVersion, kind: 'Gauge', metadata: address, spec: { size: 1 } });
  await patchObject(gauge, { status: { observedGeneration: 1, phase: 'Up' } }, 'status');
  await patchObject(gauge, { spec: { size: 2 } });
  const args = { api_version: apiVersion, kind: 'Gauge', ...address, timeout: 0 };
  expect((await scene.call('wait_for', { ...args, jsonpath: '.status.phase', value: 'Up' })).failed).toBe(true);
  expect((await scene.call('wait_for', { ...args, jsonpath: '.spec.size', value: 2 })).failed).toBe(false);
  const wrapper = new Resource({ apiVersion, kind: 'Gauge', ...address, client: await testClient() });
  await expect(wrapper.waitForStatus('Up', { timeout: 0 })).rejects.toThrow('has not seen generation 2');
});

describe.each([
  [{ type: 'RollingUpdate' }],
  [{ rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } }],
  [{ type: 'Recreate' }],
])('a broken rollout with the strategy %j', (strategy) => {
  test.each([undefined, { type: 'Progressing', reason: 'NewReplicaSetAvailable' }])(
    'fails a wait for %j',
    async (wait_condition) => {
      const definition = deploymentOf(uniqueName(), scene.ns, { strategy });
      const args = { wait: true, wait_condition };
      expect((await scene.call('k8s', { ...args, definition })).failed).toBe(false);
      const { name } = definition.metadata;
      const spec = { template: { spec: { schedulerName: 'none' } } };
      const broken = await scene.call('k8s', { ...args, wait_timeout: 2, definition: { ...definition, spec } });
      expect(broken).toMatchObject({ failed: true, changed: true });
      await deleteObject(await getObject('apps/v1', 'Deployment', name, scene.ns));
    },
  );
});
