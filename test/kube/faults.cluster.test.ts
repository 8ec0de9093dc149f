import { gzipSync } from 'node:zlib';
import { Connections } from '../../src/kube/connections.ts';
import {
  createNamespace,
  createObject,
  deleteNamespace,
  eventually,
  getObject,
  listObjects,
  patchObject,
  targetOf,
  testClient,
  uniqueName,
} from '../support/cluster.ts';
import { answerWith, forwardAfter, refuseWith } from '../support/fault-proxy.ts';
import { useProxiedCluster } from './scene.ts';

const scene = useProxiedCluster();

const append = (value) => [{ op: 'add', path: '/metadata/finalizers/-', value }];
const configMap = (metadata, data = { a: '1' }) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data });

/** Loses the reply once `meanwhile` has run. */
const lostAfter = (meanwhile) => async (response, forward) => {
  (await forward()).resume();
  await meanwhile();
  response.destroy();
};

async function withFinalizer() {
  const { target, object } = await scene.configMap();
  return { target, object: await patchObject(object, { metadata: { finalizers: ['a.io/first'] } }) };
}

afterAll(async () => {
  for (const object of await listObjects('v1', 'ConfigMap', scene.namespace)) {
    if (object.metadata.finalizers) await patchObject(object, { metadata: { finalizers: null } });
  }
});

test.each(['throttle', 'error', 'unavailable', 'reset', 'lost-reply', 'late-error', 'cut-reply', 'half-reply'])(
  'a read gets past %s',
  async (fault) => {
    const { target, object } = await scene.configMap();
    scene.proxy.inject(fault, /./, 2);
    expect(await scene.client.get(target)).toEqual(object);
    expect(scene.proxy.requests).toHaveLength(3);
  },
);

test('Retry-After is obeyed', async () => {
  const { target } = await scene.configMap();
  scene.proxy.inject(refuseWith(429, 'TooManyRequests', { 'retry-after': '1' }));
  await scene.client.get(target);
  const [first, second] = scene.proxy.requests;
  expect(second.time - first.time).toBeGreaterThanOrEqual(990);
});

test("a lasting 500 ends in the server's own words", async () => {
  const { target } = await scene.configMap();
  scene.proxy.inject('error', /./, Infinity);
  await expect(scene.client.get(target)).rejects.toThrow('answered 500 Internal Server Error: injected InternalError');
});

test('a silent server meets the deadline', async () => {
  const { target, object } = await scene.configMap();
  const env = { KUBECONFIG: scene.proxy.kubeconfig, RUNBOOK_REQUEST_TIMEOUT: '0.2' };
  const client = await new Connections({ env, cwd: '.' }).client();
  scene.proxy.inject('hang', /./, 5);
  await expect(client.get(target)).rejects.toThrow('no answer in 0.2 s');
  expect(await client.get(target)).toEqual(object);
});

test.each(['hang', refuseWith(429, 'TooManyRequests', { 'retry-after': '60' })])(
  'a signal ends a request or its pause',
  async (fault) => {
    const { target } = await scene.configMap();
    const controller = new AbortController();
    scene.proxy.inject(fault);
    const reading = scene.client.with({ signal: controller.signal }).get(target);
    await eventually(() => scene.proxy.requests.length);
    controller.abort('stopped');
    await expect(reading).rejects.toBe('stopped');
  },
);

test('a server that has answered is waited for while it restarts, and reads its roles', async () => {
  const { target, object } = await scene.configMap();
  await scene.client.get(target);
  scene.proxy.inject('forbidden', /./, 2);
  const restarting = scene.proxy.restart();
  expect(await scene.client.get(target)).toEqual(object);
  await restarting;
});

test('a page that is not JSON is named as such', async () => {
  scene.proxy.inject(answerWith(200, '<html>Sign in</html>'));
  await expect(scene.client.findResource('v1', 'Pod')).rejects.toThrow('did not answer in JSON');
});

test('a list is paged, and starts again when its continuation expires', async () => {
  const namespace = await createNamespace();
  const labels = { many: 'yes' };
  await Promise.all(
    Array.from({ length: 501 }, (_, index) => createObject(configMap({ name: `n${index}`, namespace, labels }))),
  );
  const query = { ...(await targetOf('v1', 'ConfigMap', '', namespace)), labelSelector: 'many' };
  scene.proxy.inject('expired', /continue=/);
  expect((await scene.client.list(query)).items).toHaveLength(501);
  expect(scene.proxy.requests).toHaveLength(4);
  scene.proxy.inject('expired', /continue=/, Infinity);
  expect((await scene.client.list(query)).items).toHaveLength(501);
  await deleteNamespace(namespace);
});

describe.each(['lost-reply', 'late-error', 'half-reply', 'reset'])('after %s', (fault) => {
  test.each(['name', 'generateName'])('a creation by %s happens once', async (field) => {
    const label = uniqueName();
    const target = await targetOf('v1', 'Secret', '', scene.namespace);
    scene.proxy.inject(fault, /^POST/);
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { [field]: label, labels: { label } },
      stringData: { a: 'b' },
    };
    const created = await scene.client.create(target, secret);
    expect(await listObjects('v1', 'Secret', scene.namespace, `label=${label}`)).toEqual([created]);
  });

  test("somebody else's object is not taken for our creation", async () => {
    const { target } = await scene.configMap({ a: 'theirs' });
    scene.proxy.inject(fault, /^POST/);
    await expect(scene.client.create(target, configMap({ name: target.name }))).rejects.toMatchObject({
      statusCode: 409,
    });
  });

  test('a JSON patch is applied once', async () => {
    const { target } = await withFinalizer();
    scene.proxy.inject(fault, /^PATCH/);
    const patched = await scene.client.patch(target, 'json', append('a.io/second'));
    expect(patched.metadata.finalizers).toEqual(['a.io/first', 'a.io/second']);
    scene.proxy.inject(fault, /^PATCH/);
    await scene.client.patch(target, 'json', [{ op: 'remove', path: '/metadata/finalizers/0' }]);
    expect((await scene.client.get(target)).metadata.finalizers).toEqual(['a.io/second']);
  });

  test('a replacement with a version succeeds', async () => {
    const { target, object } = await scene.configMap({ a: '1' });
    scene.proxy.inject(fault, /^PUT/);
    expect((await scene.client.replace(target, { ...object, data: { a: '2' } })).data).toEqual({ a: '2' });
  });

  test('a deletion reports that it deleted', async () => {
    const { target, object } = await scene.configMap();
    scene.proxy.inject(fault, /^DELETE/);
    expect(await scene.client.delete(target)).toMatchObject({
      status: 'Success',
      details: { uid: object.metadata.uid },
    });
    expect(await scene.client.delete(target)).toBeUndefined();
  });

  test('a write of unknown effect is not sent again', async () => {
    scene.proxy.inject(fault);
    const path = `/api/v1/namespaces/${scene.namespace}/configmaps`;
    await expect(
      scene.client.request({ method: 'POST', path, body: configMap({ generateName: 'raw-' }) }),
    ).rejects.toThrow();
    expect(scene.proxy.requests).toHaveLength(1);
  });
});

test('half of a compressed answer is asked for again', async () => {
  const { target, object } = await scene.configMap();
  const half = gzipSync(JSON.stringify(object)).subarray(0, 40);
  scene.proxy.inject((response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(half));
  expect(await scene.client.get(target)).toEqual(object);
});

test('a log that looks like half of an object is given as it is', async () => {
  const { target } = await scene.configMap();
  scene.proxy.inject(answerWith(200, '{"level":'));
  expect(await scene.client.readText(target)).toBe('{"level":');
});

describe('after a lost reply to a write that the server respells', () => {
  const deployment = (name, podSpec = {}, container = {}) => ({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace: scene.namespace },
    spec: {
      replicas: 0,
      selector: { matchLabels: { name } },
      template: {
        metadata: { labels: { name } },
        spec: { containers: [{ name: 'main', image: 'none', ...container }], ...podSpec },
      },
    },
  });
  const sized = (sizeLimit) => ({ volumes: [{ name: 'scratch', emptyDir: { sizeLimit } }] });
  const needing = (cpu) => ({ resources: { requests: { cpu } } });
  const newTarget = () => targetOf('apps/v1', 'Deployment', uniqueName(), scene.namespace);

  test.each([
    ['a size', sized('1024Mi'), {}],
    ['a request', {}, needing(0.5)],
    ['a field that it drops', { unheardOf: 'x' }, {}],
  ])('a creation with %s is recognised', async (_, podSpec, container) => {
    const target = await newTarget();
    scene.proxy.inject('lost-reply', /^POST/);
    const created = await scene.client.create(target, deployment(target.name, podSpec, container));
    expect(created.metadata.uid).toBe((await scene.client.get(target)).metadata.uid);
  });

  test('a request is recognised without the right to patch', async () => {
    const target = await newTarget();
    scene.proxy.inject('lost-reply', /^POST/);
    scene.proxy.inject('forbidden', /^PATCH/, Infinity);
    const created = await scene.client.create(target, deployment(target.name, {}, needing('0.5')));
    expect(created.spec.template.spec.containers[0].resources).toEqual({ requests: { cpu: '500m' } });
  });

  test.each([
    ['size', [sized('2Gi')], [sized('1024Mi')]],
    ['request', [{}, needing('2')], [{}, needing('0.5')]],
  ])("somebody else's object with another %s is not", async (_, theirs, ours) => {
    const target = await newTarget();
    await createObject(deployment(target.name, ...theirs));
    scene.proxy.inject('reset', /^POST/);
    await expect(scene.client.create(target, deployment(target.name, ...ours))).rejects.toMatchObject({
      statusCode: 409,
    });
  });

  test('a JSON patch is recognised, unless somebody else has put another value there', async () => {
    const target = await newTarget();
    await createObject(deployment(target.name, {}, needing('1')));
    const setCpu = (value) => [
      { op: 'replace', path: '/spec/template/spec/containers/0/resources/requests/cpu', value },
    ];
    scene.proxy.inject('lost-reply', /^PATCH/);
    const patched = await scene.client.patch(target, 'json', setCpu('0.5'));
    expect(patched.spec.template.spec.containers[0].resources).toEqual({ requests: { cpu: '500m' } });
    scene.proxy.inject(
      lostAfter(async () => (await testClient()).patch(target, 'json', setCpu('3'))),
      /^PATCH/,
    );
    await expect(scene.client.patch(target, 'json', setCpu('0.25'))).rejects.toThrow('others changed the same fields');
  });
});

describe('after a lost reply to the removal of the last finalizer', () => {
  async function terminating() {
    const target = await targetOf('v1', 'ConfigMap', uniqueName(), scene.namespace);
    const held = configMap({ name: target.name, finalizers: ['a.io/last'] });
    await scene.client.patch(target, 'apply', held, { fieldManager: 'test' });
    return { target, object: await scene.client.delete(target) };
  }
  const patch = (type, body) => (target) => scene.client.patch(target, type, body);
  const apply = (target, current) =>
    scene.client.patch(target, 'apply', configMap({ name: target.name }), { fieldManager: 'test', current });
  const clear = patch('merge', { metadata: { finalizers: null } });

  test.each([
    ['a merge patch', clear],
    [
      'a strategic patch',
      patch('strategic-merge', { metadata: { '$deleteFromPrimitiveList/finalizers': ['a.io/last'] } }),
    ],
    ['a JSON patch', patch('json', [{ op: 'remove', path: '/metadata/finalizers/0' }])],
    [
      'a replacement',
      (target, object) => scene.client.replace(target, { ...object, metadata: { ...object.metadata, finalizers: [] } }),
    ],
    ['an apply', apply],
  ])('%s succeeds, and the object stays gone', async (_, write) => {
    const { target, object } = await terminating();
    scene.proxy.inject('lost-reply', /^(PATCH|PUT)/);
    const { metadata } = await write(target, object);
    expect([metadata.uid, metadata.finalizers]).toEqual([object.metadata.uid, undefined]);
    expect(await scene.client.get(target)).toBeUndefined();
  });

  test('a successor keeps its own', async () => {
    const { target } = await terminating();
    const successor = configMap({ name: target.name, namespace: scene.namespace, finalizers: ['a.io/new'] });
    scene.proxy.inject(
      lostAfter(() => createObject(successor)),
      /^PATCH/,
    );
    await clear(target);
    expect((await scene.client.get(target)).metadata.finalizers).toEqual(['a.io/new']);
  });

  test('an object that was never there is still missing', async () => {
    scene.proxy.inject('reset', /^PATCH/);
    await expect(clear(await targetOf('v1', 'ConfigMap', 'absent', scene.namespace))).rejects.toMatchObject({
      statusCode: 404,
    });
  });
});

describe('while others write too', () => {
  test('a repeated deletion spares a successor of the same name', async () => {
    const { target } = await scene.configMap();
    scene.proxy.inject(
      lostAfter(() => createObject(configMap({ name: target.name, namespace: scene.namespace }))),
      /^DELETE/,
    );
    expect(await scene.client.delete(target)).toMatchObject({ status: 'Success' });
    expect((await scene.client.get(target)).data).toEqual({ a: '1' });
  });

  test('a repeated eviction spares a successor too', async () => {
    const metadata = { name: 'evicted', namespace: scene.namespace };
    const spec = { schedulerName: 'none', containers: [{ name: 'main', image: 'none' }] };
    const createPod = () => createObject({ apiVersion: 'v1', kind: 'Pod', metadata, spec });
    await eventually(() => getObject('v1', 'ServiceAccount', 'default', scene.namespace));
    const first = await createPod();
    const target = await targetOf('v1', 'Pod', metadata.name, scene.namespace);
    scene.proxy.inject(lostAfter(createPod), /^POST/);
    await scene.client.create(
      { ...target, subresource: 'eviction' },
      { apiVersion: 'policy/v1', kind: 'Eviction', metadata },
    );
    expect((await scene.client.get(target)).metadata.uid).not.toBe(first.metadata.uid);
  });

  test('a stale reading does not stop a deletion or a JSON patch', async () => {
    const { target, object } = await scene.configMap({ a: '1' });
    await scene.client.delete(target);
    await createObject(configMap({ name: target.name, namespace: scene.namespace }));
    const patched = await scene.client.patch(target, 'json', [{ op: 'add', path: '/data/b', value: '2' }], {
      current: object,
    });
    expect(patched.data).toEqual({ a: '1', b: '2' });
    await scene.client.delete(target, { current: object });
    expect(await scene.client.get(target)).toBeUndefined();
  });

  test("the caller's own precondition still fails", async () => {
    const { target, object } = await scene.configMap();
    await patchObject(object, { data: { a: 'theirs' } });
    const conflict = { statusCode: 409 };
    await expect(scene.client.delete(target, { body: { preconditions: { uid: 'other' } } })).rejects.toMatchObject(
      conflict,
    );
    scene.proxy.inject('reset', /^PUT/);
    await expect(scene.client.replace(target, { ...object, data: { a: 'ours' } })).rejects.toMatchObject(conflict);
  });

  test('a replacement that only takes away is not taken for done', async () => {
    const { target, object } = await scene.configMap({ a: '1', b: '2' });
    await patchObject(object, { metadata: { labels: { theirs: 'x' } } });
    scene.proxy.inject('reset', /^PUT/);
    await expect(scene.client.replace(target, { ...object, data: { a: '1' } })).rejects.toMatchObject({
      statusCode: 409,
    });
  });

  test('a patch with a version is recognised, although the object changes while it is examined', async () => {
    const { target, object } = await scene.configMap({ a: '1' });
    scene.proxy.inject('lost-reply', /^PATCH/);
    scene.proxy.inject(
      forwardAfter(() => patchObject(object, { data: { other: 'x' } })),
      /dryRun/,
    );
    const patch = { metadata: { resourceVersion: object.metadata.resourceVersion }, data: { a: '2' } };
    expect((await scene.client.patch(target, 'merge', patch)).data).toEqual({ a: '2', other: 'x' });
  });

  test.each([
    ['merge', ({ resourceVersion }) => ({ metadata: { resourceVersion, managedFields: [{}] } })],
    ['apply', ({ name, resourceVersion }) => configMap({ name, resourceVersion })],
  ])('a write (%s) that only changes who manages the fields is judged by that', async (type, patchFor) => {
    const { target, object } = await scene.configMap({ a: '1' });
    const write = ({ metadata }) => scene.client.patch(target, type, patchFor(metadata), { fieldManager: 'team' });
    const newer = await patchObject(object, { data: { other: 'x' } });
    scene.proxy.inject('reset', /^PATCH/);
    await expect(write(object)).rejects.toMatchObject({ statusCode: 409 });
    scene.proxy.inject('lost-reply', /^PATCH/);
    expect((await write(newer)).metadata.managedFields).not.toEqual(newer.metadata.managedFields);
  });

  test('a JSON patch is recognised among changes to other fields', async () => {
    const { target, object } = await withFinalizer();
    scene.proxy.inject(
      lostAfter(() => patchObject(object, { data: { other: 'x' } })),
      /^PATCH/,
    );
    const patched = await scene.client.patch(target, 'json', append('a.io/second'));
    expect(patched.metadata.finalizers).toEqual(['a.io/first', 'a.io/second']);
  });

  test('a JSON patch whose outcome is hidden fails, and says so', async () => {
    const { target, object } = await withFinalizer();
    scene.proxy.inject(
      lostAfter(() => patchObject(object, { metadata: { finalizers: ['a.io/theirs'] } })),
      /^PATCH/,
    );
    await expect(scene.client.patch(target, 'json', append('a.io/second'))).rejects.toThrow(
      'others changed the same fields',
    );
  });
});

test('with a fifth of the requests failing, every write happens exactly once, for 20 seeds', async () => {
  const { client, proxy, namespace } = scene;
  const collection = await targetOf('v1', 'ConfigMap', '', namespace);
  for (let seed = 1; seed <= 20; seed += 1) {
    proxy.injectAtRandom({ seed });
    const labels = { seed: `${seed}` };
    const { metadata } = await client.create(
      collection,
      configMap({ generateName: 'kept-', labels, finalizers: ['a.io/1'] }),
    );
    const [kept, doomed] = [metadata.name, `doomed-${seed}`].map((name) => ({ ...collection, name }));
    await client.create(collection, configMap({ name: doomed.name, labels }));
    await client.patch(kept, 'json', append('a.io/2'));
    const merged = await client.patch(kept, 'merge', { data: { b: '2' } });
    await client.replace(kept, { ...merged, data: { ...merged.data, c: '3' } });
    await client.patch(kept, 'apply', configMap({ name: kept.name }, { d: '4' }), { fieldManager: 'test' });
    expect(await client.delete(doomed)).toMatchObject({ status: 'Success' });
    expect((await (await testClient()).list({ ...collection, labelSelector: `seed=${seed}` })).items).toMatchObject([
      { metadata: { finalizers: ['a.io/1', 'a.io/2'] }, data: { a: '1', b: '2', c: '3', d: '4' } },
    ]);
  }
  expect(proxy.seen(({ fault }) => fault !== undefined).length).toBeGreaterThan(20);
});
