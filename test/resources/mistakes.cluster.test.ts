// Faults that wrappers of these kinds are known to have had, each as the behaviour that is right.
import * as resources from '../../src/resources/index.ts';
import { createNamespace, createObject, deleteNamespace, testClient, uniqueName } from '../support/cluster.ts';
import { begun, conditions, installCustomKinds, untilAccountExists, WRAPPERS, writeStatus } from './cases.ts';

const { ResourceEditor, ResourceFailedError, ResourceGroup, WaitTimeoutError } = resources;
let namespace;
let client;
const made = [];
beforeAll(async () => {
  [namespace, client] = await Promise.all([createNamespace(), testClient(), installCustomKinds()]);
  await untilAccountExists(namespace);
});
afterEach(() => Promise.all(made.splice(0).map((wrapper) => wrapper.delete())));
afterAll(() => deleteNamespace(namespace));

function make(kind, params = {}) {
  const wrapper = new WRAPPERS[kind]({ name: uniqueName(), namespace, client, ...params });
  made.push(wrapper);
  return wrapper;
}
const deployed = (kind, params = {}) => make(kind, params).deploy({ wait: false });
const stored = async (kind, params) => (await deployed(kind, params)).instance();

const pod = { schedulerName: 'none', restartPolicy: 'Never', containers: [{ name: 'main', image: 'example.com/a' }] };
const cron = { schedule: '0 3 1 1 *', jobTemplate: { spec: { template: { spec: pod } } } };
const importCron = { schedule: '@daily', managedDataSource: 'a', url: 'docker://example.com/a' };
const volume = { apiName: 'storage', source: { blank: {} } };
const check = { selector: {}, remediationTemplate: { name: 'reboot' } };
const COLLECT = 'cdi.kubevirt.io/storage.deleteAfterCompletion';
const SET = 'machine.openshift.io/cluster-api-machineset';

test.each([
  ['a time zone is `timeZone`', 'CronJob', { ...cron, timeZone: 'Etc/UTC' }, { spec: { timeZone: 'Etc/UTC' } }],
  ['`addressType` is singular', 'EndpointSlice', { addressType: 'IPv4' }, { addressType: 'IPv4' }],
  [
    '`subsets` is a list',
    'Endpoints',
    { addresses: [{ ip: '192.0.2.1' }] },
    { subsets: [{ addresses: [{ ip: '192.0.2.1' }] }] },
  ],
  [
    'history limits of 0 stay',
    'CronJob',
    { ...cron, successfulJobsHistoryLimit: 0, failedJobsHistoryLimit: 0 },
    { spec: { successfulJobsHistoryLimit: 0, failedJobsHistoryLimit: 0 } },
  ],
  ['`importsToKeep: 0` stays', 'DataImportCron', { ...importCron, importsToKeep: 0 }, { spec: { importsToKeep: 0 } }],
  ['`minHealthy: 0` stays', 'NodeHealthCheck', { ...check, minHealthy: 0 }, { spec: { minHealthy: 0 } }],
  ['`maxUnavailable: 0` stays', 'MachineConfigPool', { maxUnavailable: 0 }, { spec: { maxUnavailable: 0 } }],
  ['`revision: 0` is legal', 'ControllerRevision', { revision: 0, data: {} }, { revision: 0 }],
  [
    'a starting deadline is sent',
    'CronJob',
    { ...cron, startingDeadlineSeconds: 30 },
    { spec: { startingDeadlineSeconds: 30 } },
  ],
  ['`maxUnhealthy` is itself', 'NodeHealthCheck', { ...check, maxUnhealthy: 2 }, { spec: { maxUnhealthy: 2 } }],
  ...[true, false].map((flag) => [
    `\`deleteAfterCompletion: ${flag}\` is text`,
    'DataVolume',
    { ...volume, deleteAfterCompletion: flag },
    { metadata: { annotations: { [COLLECT]: String(flag) } } },
  ]),
  [
    'a snapshot source gets no url',
    'DataVolume',
    { ...volume, source: { snapshot: { name: 'a' } } },
    { spec: { source: { snapshot: { name: 'a' } } } },
  ],
  [
    'a catalog needs only an address',
    'CatalogSource',
    { sourceType: 'grpc', address: 'a:1' },
    { spec: { address: 'a:1' } },
  ],
  [
    '`providerSpec` gets its `value`',
    'MachineSet',
    { clusterName: 'a', providerSpec: { instanceType: 'large' } },
    { spec: { template: { spec: { providerSpec: { value: { instanceType: 'large' } } } } } },
  ],
  [
    '`cutover` is in UTC',
    'Migration',
    { plan: { name: 'a' }, cutover: new Date('2030-01-31T12:00:00+02:00') },
    { spec: { cutover: '2030-01-31T10:00:00Z' } },
  ],
  ['a playbook is base64', 'Hook', { image: 'a', playbook: '# é' }, { spec: { playbook: 'IyDDqQ==' } }],
  [
    "a machine set keeps the caller's labels",
    'MachineSet',
    { clusterName: 'a', labels: { team: 'shop' } },
    { metadata: { labels: { team: 'shop' } } },
  ],
])('%s', async (_, kind, params, expected) => {
  expect(await stored(kind, params)).toMatchObject(expected);
});

test.each([
  ['CronJob', { ...cron, timezone: 'Etc/UTC' }, 'did you mean `timeZone`'],
  ['NodeHealthCheck', { ...check, minUnhealthy: 1 }, 'exactly one of `minHealthy` and `maxUnhealthy`'],
  ['DataVolume', { ...volume, source: { pvc: {} } }, '`source.pvc.name` is required'],
  ['ControllerRevision', { revision: 1 }, '`data` is required'],
  ['DataImportCron', { url: 'a' }, /`schedule` is required\s+`managedDataSource` is required/],
  ['DataSource', {}, '`source` is required'],
  ['Host', { provider: { name: 'a' } }, '`ipAddress` is required'],
  ['MachineConfigPool', { nodeSelector: { role: 'infra' } }, '`nodeSelector.role` is not a known parameter'],
])('%s refuses %j before any request', async (kind, params, message) => {
  const requests = [];
  const watched = client.with({ observers: [{ onAccess: (access) => requests.push(access) }] });
  await expect(deployed(kind, { ...params, client: watched })).rejects.toThrow(message);
  expect(requests).toEqual([]);
});

test('owners are `ownerReferences`', async () => {
  const { name, uid } = (await stored('ConfigMap', {})).metadata;
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name, uid }];
  expect((await stored('ControllerRevision', { revision: 1, data: {}, ownerReferences })).metadata).toMatchObject({
    ownerReferences,
  });
});

test('a manifest with `paused: false` unpauses a pool', async () => {
  const pool = await deployed('MachineConfigPool', { paused: true });
  await pool.update(make('MachineConfigPool', { name: pool.name, paused: false }).toManifest());
  expect((await pool.instance()).spec.paused).toBe(false);
});

test('a machine set is ready by its spec: not just after scaling up, and also at zero', async () => {
  const set = await deployed('MachineSet', { clusterName: 'a' });
  await writeStatus(set, { replicas: 1, readyReplicas: 1 });
  await expect(set.scale(5, { wait: true, timeout: 0 })).rejects.toThrow('1 of 5 ready');
  expect(await set.replicas()).toEqual({ desired: 5, ready: 1, available: 0 });
  await writeStatus(set, { replicas: 0, readyReplicas: null });
  await set.scale(0, { wait: true, timeout: 0 });
});

test('two worker sets do not share a selector', async () => {
  const sets = await Promise.all([1, 2].map(() => stored('MachineSet', { clusterName: 'a' })));
  expect(sets.map(({ spec }) => spec.selector.matchLabels[SET])).toEqual(sets.map(({ metadata }) => metadata.name));
});

test('a network policy with only `capture` is deployed and cleaned up', async () => {
  const policy = await deployed('NodeNetworkConfigurationPolicy', { capture: { gateway: 'a' } });
  await policy.cleanUp();
  expect(await policy.exists()).toBe(false);
});

test.each([
  ['Hook', { image: 'a' }],
  ['Migration', { plan: { name: 'a' } }],
])('a %s is awaited by type and status, whatever the message', async (kind, params) => {
  const wrapper = await deployed(kind, params);
  const { result } = await begun((options) => wrapper.waitReady(options));
  await writeStatus(wrapper, { conditions: [{ ...conditions('Ready|True|A|Reworded.')[0], category: 'Required' }] });
  expect((await result).kind).toBe(kind);
  await wrapper.waitForCondition('Ready', 'True', { category: 'Required', timeout: 0 });
  await expect(wrapper.waitForCondition('Ready', 'True', { category: 'Advisory', timeout: 0 })).rejects.toThrow(
    WaitTimeoutError,
  );
});

test('a failed migration ends the wait for its success', async () => {
  const migration = await deployed('Migration', { plan: { name: 'a' } });
  const { result } = await begun((options) => migration.waitSucceeded(options));
  await writeStatus(migration, {
    conditions: conditions('Ready', 'Failed').map((one) => ({ ...one, category: 'Advisory' })),
  });
  await expect(result).rejects.toThrow(ResourceFailedError);
});

test('a dry run deletes and changes nothing', async () => {
  const real = await deployed('ConfigMap', { data: { a: '1' } });
  const rehearsal = make('ConfigMap', { name: real.name, dryRun: true });
  await rehearsal.update({ data: { a: '2' } });
  await rehearsal.cleanUp();
  expect((await real.instance()).data).toEqual({ a: '1' });
  expect(await (await make('Pod', { ...pod, dryRun: true }).deploy({ wait: true })).exists()).toBe(false);
});

test('the editor keeps labels that others added meanwhile', async () => {
  const map = await deployed('ConfigMap');
  await new ResourceEditor([[map, { metadata: { labels: { ours: '1' } } }]]).use(() =>
    map.update({ metadata: { labels: { theirs: '2' } } }),
  );
  expect((await map.instance()).metadata.labels).toEqual({ theirs: '2' });
});

test('a timeout and a stop status are errors of their own', async () => {
  const wrapper = await deployed('Pod', pod);
  await expect(wrapper.waitForStatus('Running', { timeout: 0 })).rejects.toThrow(WaitTimeoutError);
  await writeStatus(wrapper, { phase: 'Failed' });
  await expect(wrapper.waitForStatus('Running')).rejects.toThrow(ResourceFailedError);
});

test('events of another kind with the same name do not leak in', async () => {
  const secret = await deployed('Secret');
  const map = await deployed('ConfigMap', { name: secret.name });
  for (const [index, wrapper] of [secret, map].entries()) {
    const { kind, metadata } = await wrapper.instance();
    const involvedObject = { kind, name: metadata.name, namespace, uid: metadata.uid };
    await createObject({
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { name: `event-${index}`, namespace },
      involvedObject,
    });
  }
  const events = map.events();
  expect((await events.next()).value.involvedObject.kind).toBe('ConfigMap');
  await events.return();
});

test('a group cleans up in reverse, past failures, and reports them together', async () => {
  const members = [0, 1, 2].map(() => make('ConfigMap', { deleteTimeout: 0 }));
  const finalize = (finalizers) => Promise.all(members.slice(1).map((map) => map.update({ metadata: { finalizers } })));
  const { errors } = await new ResourceGroup(members).use(() => finalize(['example.com/hold'])).catch((error) => error);
  expect(errors.map(({ objects }) => objects[0].metadata.name)).toEqual([members[2].name, members[1].name]);
  expect(await members[0].exists()).toBe(false);
  await finalize([]);
});

test("a scope keeps the process's SIGINT handler, and leaves none of its own", async () => {
  const handler = () => {};
  process.on('SIGINT', handler);
  const before = process.listeners('SIGINT');
  expect(await make('ConfigMap').use(() => process.listeners('SIGINT'))).toContain(handler);
  expect(process.listeners('SIGINT')).toEqual(before);
  process.off('SIGINT', handler);
});

test('constructing asks nothing of the cluster', () => {
  const untouchable = new Proxy(
    {},
    {
      get: () => {
        throw new Error('the client was used');
      },
    },
  );
  expect(new resources.MachineConfigPool({ name: 'a', client: untouchable }).toManifest().spec).toEqual({});
});
