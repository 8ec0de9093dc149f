// Kinds that the server lacks, or serves twice, and refusals on the way to them.
import { json } from 'node:stream/consumers';
import { createObject, deleteObject, eventually, getObject, testClient, uniqueName } from '../../support/cluster.ts';
import { answerWith, refuseWith } from '../../support/fault-proxy.ts';
import { crdOf, deploymentOf, useScene } from './scene.ts';

const scene = useScene();
const proxied = () => ({ kubeconfig: scene.proxy.kubeconfig });
const rewriting = (edit) => async (response, forward) => answerWith(200, edit(await json(await forward())))(response);

describe('state: absent', () => {
  const remove = (args, options) => scene.call('k8s', { state: 'absent', namespace: scene.ns, ...args }, options);

  test.each([
    { api_version: 'nothing.example.test/v1', kind: 'Scaler', name: 'a', wait: true },
    { api_version: 'nothing.example.test/v1', kind: 'Service', label_selectors: ['a'] },
    { api_version: 'nothing.example.test/v1', kind: 'Scaler', delete_all: true },
  ])('is met where the cluster lacks the kind: %j', async (args) => {
    const warnings = [expect.stringContaining('does not serve')];
    expect(await remove(args)).toMatchObject({ failed: false, changed: false, warnings });
  });

  test('is met for k8s_resource too', async () => {
    const args = { state: 'absent', kind: 'NodeHealthCheck', name: 'a' };
    scene.proxy.inject(refuseWith(404, 'NotFound'), /medik8s/, Infinity);
    scene.proxy.inject(
      rewriting(() => ({ items: [] })),
      /^GET \/apis$/,
    );
    expect(await scene.call('k8s_resource', args, proxied())).toMatchObject({ failed: false, changed: false });
  });

  test.each([
    ['policy/v1beta1', 'PodDisruptionBudget', 'policy/v1'],
    ['extensions/v1beta1', 'Ingress', 'networking.k8s.io/v1'],
    ['networking.k8s.io/v1beta1', 'Ingress', 'networking.k8s.io/v1'],
    ['v1', 'configMap', 'ConfigMap as v1'],
  ])('fails for %s %s, whose objects may be there', async (api_version, kind, served) => {
    expect(await remove({ api_version, kind, name: 'a' })).toMatchObject({
      failed: true,
      msg: expect.stringContaining(served),
    });
  });

  test.each(['v1', 'down.example.test/v1'])(
    'fails for %s if a group that may have the kind is down',
    async (api_version) => {
      const down = { metadata: { name: 'down.example.test' }, versions: [{ version: 'v2', freshness: 'Stale' }] };
      scene.proxy.inject(
        rewriting(({ items }) => ({ items: [...items, down] })),
        /^GET \/apis$/,
        Infinity,
      );
      expect((await remove({ api_version, kind: 'Scaler', name: 'a' }, proxied())).msg).toContain('does not answer');
      expect((await remove({ api_version: 'up.example.test/v1', kind: 'Scaler', name: 'a' }, proxied())).failed).toBe(
        false,
      );
    },
  );
});

test('of two resources with one kind, the one with the most verbs is used', async () => {
  const group = `${uniqueName('twice')}.example.test`;
  const apiVersion = `${group}/v1`;
  const crd = await createObject(crdOf(group, 'Template'));
  try {
    await eventually(async () => (await testClient()).findResource(apiVersion, 'Template'));
    // Only an aggregated server can serve a kind twice, so OpenShift's second resource is added on the way.
    const processed = { name: 'processedtemplates', kind: 'Template', namespaced: true, verbs: ['create'] };
    const addFirst = rewriting((list) => ({ ...list, resources: [processed, ...list.resources] }));
    scene.proxy.inject(addFirst, ({ path }) => path === `/apis/${apiVersion}`, Infinity);
    const args = { api_version: apiVersion, kind: 'Template', name: 'a', namespace: scene.ns };
    await scene.call('k8s', args, proxied());
    expect(await getObject(apiVersion, 'Template', 'a', scene.ns)).toBeDefined();
    await scene.call('k8s', { ...args, state: 'absent' }, proxied());
    expect(await getObject(apiVersion, 'Template', 'a', scene.ns)).toBeUndefined();
  } finally {
    await deleteObject(crd);
  }
});

describe('a refusal has its reason', () => {
  const pod = { kind: 'Pod', name: 'a', namespace: 'default' };

  describe.each([
    ['in discovery', /./],
    ['afterwards', /namespaces|nodes|version/],
  ])('%s', (_, match) => {
    test.each([
      ['k8s', pod],
      ['k8s', { ...pod, name: undefined, state: 'absent', delete_all: true, label_selectors: ['none'] }],
      ['k8s_info', pod],
      ['k8s_json_patch', { ...pod, patch: [] }],
      ['k8s_scale', { ...pod, kind: 'ReplicationController', replicas: 1 }],
      ['k8s_drain', { name: 'a', state: 'uncordon' }],
      ['k8s_log', pod],
      ['k8s_cluster_info', {}],
      ['wait_for', pod],
    ])('%s', async (module, args) => {
      scene.proxy.inject('forbidden', match, Infinity);
      expect(await scene.call(module, args, proxied())).toMatchObject({ failed: true, reason: 'Forbidden' });
    });
  });

  test('from a real account, and in `error` with continue_on_error', async () => {
    const args = { ...pod, impersonate_user: 'nobody', continue_on_error: true };
    expect((await scene.call('k8s', args)).error.reason).toBe('Forbidden');
  });

  test('in a wait, whose result still says that the write was made', async () => {
    scene.proxy.inject('forbidden', ({ method }) => method === 'GET' && scene.proxy.seen(/^POST/).length > 0, Infinity);
    const args = { definition: deploymentOf('unwatched', scene.ns, { replicas: 0 }), wait: true };
    expect(await scene.call('k8s', args, proxied())).toMatchObject({
      failed: true,
      changed: true,
      reason: 'Forbidden',
    });
  });
});

test.each([
  [{ minReadySeconds: 'soon' }, /^Failed to patch object: json: cannot unmarshal string .*minReadySeconds/],
  [
    { selector: { matchLabels: { app: 'typed', ['a'.repeat(60)]: '', ['b'.repeat(60)]: '' } } },
    /spec.selector: Invalid value: field is immutable/,
  ],
  [{ replicas: -1 }, /spec.replicas: Invalid value: -1: must be/],
])('a refusal of %j gives the field and the cause, and no echo of the object', async (spec, expected) => {
  const definition = deploymentOf('typed', scene.ns, { replicas: 0 });
  await scene.call('k8s', { definition });
  const { msg } = await scene.call('k8s', { definition: deploymentOf('typed', scene.ns, spec) });
  expect(msg).toMatch(expected);
  expect(msg.length).toBeLessThan(350);
});
