import {
  ApiError,
  ConfigMap,
  Job,
  Namespace,
  Pod,
  Resource,
  ResourceFailedError,
  ResourceGroup,
  ServiceAccount,
  TeardownError,
  WaitTimeoutError,
} from '../../src/resources/index.ts';
import { resolveKind } from '../../src/resources/registry.ts';
import {
  createNamespace,
  createObject,
  deleteNamespace,
  eventually,
  listObjects,
  testClient,
  uniqueName,
} from '../support/cluster.ts';
import { begun, conditions, untilAccountExists, writeStatus } from './cases.ts';

let namespace;
let client;
beforeAll(async () => {
  [namespace, client] = await Promise.all([createNamespace(), testClient()]);
  await untilAccountExists(namespace);
});
afterAll(() => deleteNamespace(namespace));

const make = (Kind, params = {}) => new Kind({ name: uniqueName(), namespace, client, ...params });
const configMap = (params = {}) => make(ConfigMap, params);
const podSpec = {
  schedulerName: 'none',
  restartPolicy: 'Never',
  containers: [{ name: 'main', image: 'example.com/a' }],
};
const hold = (wrapper, finalizers = ['example.com/hold']) => wrapper.update({ metadata: { finalizers } });
const stranger = () =>
  client.with({
    observers: [
      {
        onAccess: ({ verb }) => {
          if (verb === 'delete') throw new ApiError(403, 'no deleting');
        },
      },
    ],
  });

async function collect(items, count = Infinity) {
  const all = [];
  for await (const item of items) if (all.push(item) === count) break;
  return all;
}

describe('one object', () => {
  test('is deployed once, changed and cleaned up', async () => {
    const map = configMap({ data: { a: '1', b: '2' } });
    await expect(map.instance()).rejects.toMatchObject({ statusCode: 404 });
    expect(await map.deploy({ wait: true })).toBe(map);
    await expect(map.deploy()).rejects.toMatchObject({ statusCode: 409 });
    expect((await map.update({ data: { a: null, c: '3' } })).data).toEqual({ b: '2', c: '3' });
    await map.replace({ ...map.toManifest(), data: { z: '9' } });
    expect((await map.instance()).data).toEqual({ z: '9' });
    await map.cleanUp();
    await map.cleanUp();
    expect(await map.exists()).toBe(false);
  });

  test('learns its generated name', async () => {
    const map = await new ConfigMap({ namespace, client, manifest: { metadata: { generateName: 'gen-' } } }).deploy();
    expect((await map.instance()).metadata.name).toMatch(/^gen-/);
  });

  test('exists is false on 404 only', async () => {
    const refused = client.with({
      observers: [
        {
          onAccess() {
            throw new ApiError(403, 'no');
          },
        },
      ],
    });
    await expect(configMap({ client: refused }).exists()).rejects.toMatchObject({ statusCode: 403 });
    await expect(make(Resource, { apiVersion: 'a.example.com/v1', kind: 'A' }).exists()).rejects.toThrow(
      'does not serve',
    );
  });

  test('cleanUp says which finalizer holds it', async () => {
    const map = await configMap({ deleteTimeout: 0 }).deploy();
    await hold(map);
    await expect(map.cleanUp()).rejects.toThrow('being deleted (held by example.com/hold)');
    const { result } = await begun((options) => map.waitDeleted(options));
    await hold(map, []);
    await result;
    expect(await map.exists()).toBe(false);
  });

  test('waitDeleted is not held up by a successor', async () => {
    const first = await configMap().deploy();
    await first.delete();
    await configMap({ name: first.name }).deploy();
    await expect(first.waitDeleted({ timeout: 0 })).resolves.toBeUndefined();
  });

  test('cleaning up a Job takes its pods', async () => {
    const job = await make(Job, { template: { spec: podSpec } }).deploy();
    const pods = () => listObjects('v1', 'Pod', namespace, `job-name=${job.name}`);
    await eventually(async () => (await pods()).length === 1);
    await job.cleanUp();
    await eventually(async () => (await pods()).length === 0);
  });

  test('get yields wrappers or objects, in one namespace or in all', async () => {
    const labels = { set: uniqueName() };
    await new ResourceGroup(['a', 'b'].map((name) => configMap({ name, labels }))).deploy();
    const labelSelector = `set in (${labels.set})`;
    const wrappers = await collect(ConfigMap.get({ client, labelSelector }));
    expect(wrappers.map((one) => one instanceof ConfigMap && String(one))).toEqual(
      ['a', 'b'].map((name) => `ConfigMap ${namespace}/${name}`),
    );
    const raw = await collect(
      ConfigMap.get({ client, namespace, labelSelector, fieldSelector: 'metadata.name!=a', raw: true }),
    );
    expect(raw).toEqual([await wrappers[1].instance()]);
  });

  test.each([
    ['v1', 'cm', ConfigMap],
    ['v1', 'namespaces', Namespace],
    ['v1', 'componentstatus', Resource],
  ])('%s %s resolves to its wrapper', async (apiVersion, kind, Wrapper) => {
    expect((await resolveKind(client, apiVersion, kind)).object({ name: 'a', namespace }).constructor).toBe(Wrapper);
  });
});

describe('waits', () => {
  test('wait sees the object appear', async () => {
    const map = configMap();
    const { result } = await begun((options) => map.wait(options));
    await map.deploy();
    expect((await result).metadata.name).toBe(map.name);
  });

  test('a timeout carries what was last seen', async () => {
    const pod = await make(Pod, podSpec).deploy();
    const error = await pod.waitForStatus('Running', { timeout: 0.05 }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(WaitTimeoutError);
    expect(error.objects).toEqual([await pod.instance()]);
    await expect(configMap().wait({ timeout: 0 })).rejects.toThrow('It does not exist.');
  });

  test('a signal ends a wait with its own reason', async () => {
    const stop = new AbortController();
    const { result } = await begun((options) => configMap().wait({ ...options, signal: stop.signal }));
    stop.abort(new Error('enough'));
    await expect(result).rejects.toThrow('enough');
  });

  test('a reason is exact, a message is a part, and a stop condition fails', async () => {
    const pod = await make(Pod, podSpec).deploy();
    await writeStatus(pod, { conditions: conditions('Warm|True|Heated|now at 40 degrees', 'Broken|False') });
    const look = (details) => pod.waitForCondition('Warm', 'True', { timeout: 0, ...details });
    await look({ reason: 'Heated', message: '40 deg' });
    await expect(look({ reason: 'Heat' })).rejects.toThrow(WaitTimeoutError);
    await expect(look({ message: '50', stopCondition: 'Broken' })).rejects.toThrow(WaitTimeoutError);
    await expect(look({ message: '50', stopCondition: 'Broken', stopStatus: 'False' })).rejects.toThrow(
      ResourceFailedError,
    );
    expect([await pod.conditionMessage('Warm'), await pod.conditionMessage('Cold')]).toEqual([
      'now at 40 degrees',
      undefined,
    ]);
  });

  test('watch gives the changes since creation', async () => {
    const map = await configMap().deploy();
    await map.update({ data: { a: '1' } });
    const changes = map.watch();
    expect((await changes.next()).value).toMatchObject({ type: 'MODIFIED', object: { data: { a: '1' } } });
    await map.delete();
    expect(await collect(changes, 1)).toMatchObject([{ type: 'DELETED' }]);
  });

  test('events takes further selectors, and ends at its timeout', async () => {
    const map = await configMap().deploy();
    const involvedObject = { kind: 'ConfigMap', namespace, uid: (await map.instance()).metadata.uid };
    for (const reason of ['Kept', 'Other']) {
      await createObject({
        apiVersion: 'v1',
        kind: 'Event',
        metadata: { name: uniqueName(), namespace },
        involvedObject,
        reason,
      });
    }
    expect(await collect(map.events({ fieldSelector: 'reason=Other' }), 1)).toMatchObject([{ reason: 'Other' }]);
    expect(await collect(map.events({ fieldSelector: 'reason=None', timeout: 0.05 }))).toEqual([]);
  });
});

describe('teardown scopes', () => {
  test('await using cleans up, unless teardown is false', async () => {
    const [gone, kept] = [configMap(), configMap({ teardown: false })];
    {
      await using first = await gone.deploy();
      await using second = await kept.deploy();
      expect([await first.exists(), await second.exists()]).toEqual([true, true]);
    }
    expect([await gone.exists(), await kept.exists()]).toEqual([false, true]);
  });

  test('use gives the result, and cleans up after an error too', async () => {
    const map = configMap();
    expect(await map.use((same) => same.exists())).toBe(true);
    await expect(map.use(() => Promise.reject(new Error('mine')))).rejects.toThrow('mine');
    expect(await map.exists()).toBe(false);
  });

  test('a scope leaves alone an object that was there before it', async () => {
    const theirs = await configMap().deploy();
    const ours = configMap();
    const group = new ResourceGroup([ours, configMap({ name: theirs.name })]);
    await expect(group.use(() => {})).rejects.toMatchObject({ statusCode: 409 });
    expect([await ours.exists(), await theirs.exists()]).toEqual([false, true]);
  });

  test("the callback's error is kept when cleaning up fails too", async () => {
    const error = await configMap({ client: stranger() })
      .use(() => Promise.reject(new Error('mine')))
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(TeardownError);
    expect(error.errors.map(({ message }) => message)).toEqual(['mine', 'no deleting']);
  });

  test('a group sends nothing if any manifest is invalid', async () => {
    const first = configMap({ teardown: false });
    await expect(new ResourceGroup([first, make(Job), make(Pod)]).deploy()).rejects.toThrow(
      /`template`.*`containers`/s,
    );
    expect(await first.exists()).toBe(false);
  });

  describe('debug switches', () => {
    afterEach(() => {
      delete process.env.SKIP_RESOURCE_TEARDOWN;
      delete process.env.REUSE_IF_RESOURCE_EXISTS;
    });

    test('keep and adopt the objects that they name', async () => {
      const [named, elsewhere, account] = [configMap(), configMap(), make(ServiceAccount)];
      const names = `{ConfigMap: {${named.name}: ${namespace}, ${elsewhere.name}: other}, ServiceAccount: {}}`;
      const group = new ResourceGroup([named, elsewhere, account]);
      process.env.SKIP_RESOURCE_TEARDOWN = names;
      await group.use(() => {});
      expect(await Promise.all(group.members.map((one) => one.exists()))).toEqual([true, false, true]);
      const { uid } = (await named.instance()).metadata;
      process.env.REUSE_IF_RESOURCE_EXISTS = names;
      expect((await group.use(() => named.instance())).metadata.uid).toBe(uid);
    });

    test.each(['yes', '{ConfigMap:a}', '{ConfigMap: a}'])('%s is refused, and nothing is deleted', async (text) => {
      const map = await configMap().deploy();
      process.env.SKIP_RESOURCE_TEARDOWN = text;
      await expect(map.cleanUp()).rejects.toThrow('SKIP_RESOURCE_TEARDOWN must map');
      expect(await map.exists()).toBe(true);
    });
  });
});
