// Each test has a Node of its own, with no kubelet: a pod goes only if its grace period is zero.
import {
  createObject,
  deleteObject,
  eventually,
  getObject,
  listObjects,
  patchObject,
  uniqueName,
} from '../../support/cluster.ts';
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
    ownerReferences: [{ apiVersion: 'example.test/v1', kind, name: 'owner', uid: 'none', controller: true }],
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

  const scratch = { volumes: [{ name: 'scratch', emptyDir: {} }] };

  test('checks every reason to spare a pod', async () => {
    await place({}, scratch);
    expect((await drain({})).msg).toMatch(/delete_emptydir_data.*force/s);
    expect((await drain({ delete_emptydir_data: true })).msg).toContain('`force`');
    expect((await drain({ force: true })).msg).toContain('`delete_emptydir_data`');
    expect(await left()).toBe(1);
    await drain({ force: true, delete_emptydir_data: true });
    expect(await left()).toBe(0);
  });

  test('spares a pod whose owner is no controller', async () => {
    await place({ ownerReferences: [{ ...ownedBy('Herd').ownerReferences[0], controller: false }] });
    expect((await drain({})).msg).toContain('`force`');
    expect(await left()).toBe(1);
  });

  test.each([[''], [null], [[' ']]])('refuses the selectors %j before it cordons', async (pod_selectors) => {
    await place(ownedBy('Herd'));
    expect((await drain({}, { pod_selectors })).msg).toContain('blank');
    expect([await left(), (await specOf()).unschedulable]).toEqual([1, undefined]);
  });

  test('check mode foresees a refusal or a change, and makes none', async () => {
    await place({});
    const preview = (delete_options) => call('k8s_drain', { delete_options }, { checkMode: true });
    expect((await preview({})).msg).toContain('`force`');
    for (const disable_eviction of [false, true]) {
      expect(
        await preview({ force: true, disable_eviction, terminate_grace_period: 0, wait_timeout: 0 }),
      ).toMatchObject({
        changed: true,
        result: expect.stringContaining('marked unschedulable. 1 Pod(s) would be deleted'),
      });
    }
    expect([await left(), (await specOf()).unschedulable]).toEqual([1, undefined]);
  });

  test('warns if a pod is still there when time runs out', async () => {
    const pod = await place(ownedBy('Herd'));
    const result = await drain({ terminate_grace_period: 600, wait_timeout: 1 });
    expect(result).toMatchObject({
      failed: false,
      changed: true,
      warnings: [expect.stringContaining(pod.metadata.name)],
    });
    await drain({});
  });

  test('leaves a pod that has taken the name of an evicted one', async () => {
    const pod = await place(ownedBy('Herd'));
    let successor;
    const replaceFirst = async (response, forward) => {
      await drain({});
      successor = await place({ name: pod.metadata.name }, { nodeName: undefined, schedulerName: 'none' });
      const answer = await forward();
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    };
    scene.proxy.inject(replaceFirst, /eviction/);
    const args = { delete_options: { terminate_grace_period: 0, wait_timeout: 30 } };
    expect((await call('k8s_drain', args, { kubeconfig: scene.proxy.kubeconfig })).failed).toBe(false);
    expect((await getObject('v1', 'Pod', pod.metadata.name, scene.ns)).metadata.uid).toBe(successor.metadata.uid);
  });

  describe('under a disruption budget', () => {
    let budget;
    beforeEach(async () => {
      const labels = { guarded: node.metadata.name };
      const pod = await place({ ...ownedBy('Herd'), name: uniqueName('first'), labels });
      await patchObject(
        pod,
        { status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] } },
        'status',
      );
      await place(ownedBy('Herd'));
      const metadata = { name: node.metadata.name, namespace: scene.ns };
      const spec = { minAvailable: 1, selector: { matchLabels: labels } };
      budget = await createObject({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata, spec });
    });

    test.each([undefined, 1])('with wait_timeout %s, evicts the other pods and then fails', async (wait_timeout) => {
      expect(await drain({ wait_timeout })).toMatchObject({
        failed: true,
        changed: true,
        reason: 'Too Many Requests',
        msg: expect.stringContaining('disruption budget'),
      });
      expect([await left(), (await specOf()).unschedulable]).toEqual([1, true]);
    });

    test('keeps trying until the budget allows it', async () => {
      const args = { delete_options: { terminate_grace_period: 0, wait_timeout: 0, wait_sleep: 0 } };
      const draining = call('k8s_drain', args, { kubeconfig: scene.proxy.kubeconfig });
      await eventually(() => scene.proxy.seen(/first-\w+\/eviction/).length > 2);
      await deleteObject(budget);
      expect((await draining).result).toContain('2 Pod(s) deleted');
      expect(await left()).toBe(0);
    });

    test('check mode warns, and does not wait', async () => {
      const result = await call('k8s_drain', { delete_options: { wait_timeout: 0 } }, { checkMode: true });
      expect(result).toMatchObject({ failed: false, warnings: [expect.stringContaining('disruption budget')] });
      expect(await left()).toBe(2);
    });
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
