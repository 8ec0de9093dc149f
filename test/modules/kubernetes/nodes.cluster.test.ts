// Each test has a Node of its own, with no kubelet: a pod goes only if its grace period is zero.
import { createObject, deleteObject, getObject, listObjects, patchObject, uniqueName } from '../../support/cluster.ts';
import { useScene } from './scene.ts';

const scene = useScene();
let node;

beforeAll(() =>
  createObject({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'runner', namespace: scene.ns } }),
);
beforeEach(async () => {
  node = await createObject({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: uniqueName('node'), labels: { 'a.io/keptAsIs': '' } },
  });
});
afterEach(() => deleteObject(node));

const specOf = async () => (await getObject('v1', 'Node', node.metadata.name)).spec;
const call = async (module, args, options = {}) => {
  const vars = { args: { name: node.metadata.name, ...args } };
  return (await scene.play(`- {${module}: "{{ args }}", register: r, ignore_errors: true}`, { ...options, vars })).r;
};

describe('k8s_taint', () => {
  const [a, b] = [
    { key: 'a', effect: 'NoSchedule' },
    { key: 'b', effect: 'NoSchedule', value: '1' },
  ];
  const softA = { key: 'a', effect: 'PreferNoSchedule' };
  const ours = async () => ((await specOf()).taints ?? []).filter(({ key }) => key.length === 1);

  test.each([
    ['adds a taint of another effect', { taints: [softA] }, [a, b, softA]],
    ['alters a value by key alone', { taints: [{ key: 'b', value: '2' }] }, [a, { ...b, value: '2' }]],
    ['replaces the others even if none is new', { taints: [b], replace: true }, [b]],
    ['removes by key', { taints: [{ key: 'a' }], state: 'absent' }, [b]],
    ['does not remove another effect', { taints: [softA], state: 'absent' }, [a, b]],
  ])('%s', async (_, args, expected) => {
    await call('k8s_taint', { taints: [a, b] });
    await call('k8s_taint', args, { checkMode: true });
    expect(await ours()).toEqual([a, b]);
    await call('k8s_taint', args);
    expect(await ours()).toEqual(expected);
  });

  test('returns the Node with keys in snake case', async () => {
    const { result } = await call('k8s_taint', { taints: [a] });
    expect(result).toMatchObject({ api_version: 'v1', metadata: { labels: { 'a.io/keptAsIs': '' } } });
  });
});

describe('k8s_drain', () => {
  // Owners of a kind that is not served are left alone by the garbage collector.
  const ownedBy = (kind) => ({
    ownerReferences: [{ apiVersion: 'example.test/v1', kind, name: 'owner', uid: 'none' }],
  });
  const place = (metadata, spec = {}) =>
    createObject({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: {
        generateName: 'lodger-',
        namespace: scene.ns,
        ...metadata,
        labels: { node: node.metadata.name, ...metadata.labels },
      },
      spec: {
        nodeName: node.metadata.name,
        serviceAccountName: 'runner',
        containers: [{ name: 'main', image: 'app' }],
        ...spec,
      },
    });
  const left = async () => (await listObjects('v1', 'Pod', scene.ns, `node=${node.metadata.name}`)).length;
  const drain = (options, args = {}) =>
    call('k8s_drain', { delete_options: { terminate_grace_period: 0, ...options }, ...args });

  test.each([
    ['force', {}, {}, 0],
    ['ignore_daemonsets', ownedBy('DaemonSet'), {}, 1],
    ['delete_emptydir_data', ownedBy('Herd'), { volumes: [{ name: 'scratch', emptyDir: {} }] }, 0],
  ])('is refused without %s, and undoes its cordon', async (option, metadata, spec, remaining) => {
    await place(metadata, spec);
    expect((await drain({})).msg).toContain(option);
    expect([await left(), (await specOf()).unschedulable]).toEqual([1, undefined]);
    await drain({ [option]: true });
    expect([await left(), (await specOf()).unschedulable]).toEqual([remaining, true]);
  });

  test('leaves a cordon that is not its own', async () => {
    await place({});
    await patchObject(node, { spec: { unschedulable: true } });
    expect((await drain({})).failed).toBe(true);
    expect((await specOf()).unschedulable).toBe(true);
  });

  test.each([false, true])(
    'obeys selectors and a grace period of 0, with disable_eviction %s',
    async (disable_eviction) => {
      await place({ ...ownedBy('Herd'), labels: { chosen: '' } });
      await place(ownedBy('Herd'));
      const { result } = await drain({ disable_eviction, wait_timeout: 0 }, { pod_selectors: ['chosen'] });
      expect(result).toBe(`node ${node.metadata.name} marked unschedulable. 1 Pod(s) deleted from node.`);
      expect(await left()).toBe(1);
    },
  );
});
