import { setTimeout as sleep } from 'node:timers/promises';
import { PersistentVolumeClaim, Resource, ResourceFailedError } from '../../src/resources/index.ts';
import { createNamespace, deleteNamespace, eventually, testClient, uniqueName } from '../support/cluster.ts';
import { begun, conditions, installCustomKinds, wrapperOf, writeStatus } from './cases.ts';

let namespace;
let client;
const leftovers = [];
beforeAll(async () => {
  [namespace, client] = await Promise.all([createNamespace(), testClient(), installCustomKinds()]);
});
afterAll(() => Promise.all([deleteNamespace(namespace), ...leftovers.map((wrapper) => wrapper.delete())]));

async function make(kind, params?) {
  const wrapper = await wrapperOf(kind, namespace, params);
  leftovers.push(wrapper);
  return wrapper;
}
const deployed = async (kind, params?) => (await make(kind, params)).deploy({ wait: false });

describe('DataVolume', () => {
  const storage = { storageClassName: '', accessModes: ['ReadWriteOnce'] };
  const claimFor = ({ name }, extra = {}) =>
    new PersistentVolumeClaim({
      name,
      namespace,
      client,
      ...storage,
      resources: { requests: { storage: '1Gi' } },
      ...extra,
    }).deploy();

  test('is ready once it has succeeded and its claim is bound', async () => {
    const volume = await deployed('DataVolume');
    await writeStatus(volume, { phase: 'Succeeded' });
    await claimFor(volume, { volumeName: volume.name });
    await expect(volume.waitReady({ timeout: 0 })).rejects.toMatchObject({
      message: expect.stringMatching(/PersistentVolumeClaim .* to be ready/),
      objects: [{ kind: 'DataVolume' }],
    });
    const spec = {
      ...storage,
      capacity: { storage: '1Gi' },
      hostPath: { path: '/none' },
      claimRef: { name: volume.name, namespace },
    };
    leftovers.push(
      await new Resource({ apiVersion: 'v1', kind: 'PersistentVolume', name: volume.name, client, spec }).deploy(),
    );
    expect((await volume.waitReady()).kind).toBe('DataVolume');
    expect((await volume.pvc.instance()).status.phase).toBe('Bound');
  });

  test('fails if it does not start, or if the caller says so', async () => {
    const volume = await deployed('DataVolume');
    await expect(volume.waitReady({ stuckAfter: 0.05 })).rejects.toThrow(
      'still Pending or without a phase after 0.05 s',
    );
    await expect(volume.waitReady({ stuckAfter: Infinity, timeout: 0.05 })).rejects.toThrow('Timed out');
    await writeStatus(volume, { phase: 'ImportInProgress', restartCount: 4 });
    await expect(volume.waitReady({ stuckAfter: 0, timeout: 0.05 })).rejects.toThrow('Timed out');
    const stop = ({ status }) => status.restartCount > 3 && 'it keeps restarting';
    await expect(volume.waitReady({ stop })).rejects.toThrow('failed: it keeps restarting');
  });

  test('has its full time to start, however late it appears', async () => {
    const volume = await make('DataVolume');
    const stop = new AbortController();
    const { result } = await begun((options) =>
      volume.waitReady({
        ...options,
        stuckAfter: 0.05,
        stop: () => void stop.abort(new Error('seen')),
        signal: stop.signal,
      }),
    );
    await sleep(100);
    await volume.deploy();
    await expect(result).rejects.toThrow(/^seen$/);
  });

  test('is not deleted until its claim is, and deletes a claim that outlived it', async () => {
    const volume = await deployed('DataVolume');
    const claim = await claimFor(volume);
    await expect(volume.delete({ wait: true, timeout: 0 })).rejects.toThrow(/PersistentVolumeClaim .* to be deleted/);
    await volume.cleanUp();
    expect(await claim.exists()).toBe(false);
    expect(String(volume.scratchPvc)).toBe(`${claim}-scratch`);
  });
});

test('a DataSource leads to its claim or snapshot, through one other at most', async () => {
  const via = (key, name) => deployed('DataSource', { source: { [key]: { name } } });
  const [claim, snapshot] = [await via('pvc', 'disk'), await via('snapshot', 'nightly')];
  const hop = await via('dataSource', snapshot.name);
  expect(await claim.source()).toBeInstanceOf(PersistentVolumeClaim);
  expect(String(await hop.source())).toBe(`VolumeSnapshot ${namespace}/nightly`);
  await expect((await via('dataSource', hop.name)).source()).rejects.toThrow('leads to no claim or snapshot');
});

test("a machine set gives back its provider's settings", async () => {
  expect(await (await deployed('MachineSet')).providerSpec()).toEqual({ instanceType: 'large' });
});

test('a pool is paused, resumed and awaited', async () => {
  const pool = await deployed('MachineConfigPool');
  await writeStatus(pool, { observedGeneration: 1, conditions: conditions('Updated') });
  await pool.pause();
  await expect(pool.waitReady({ timeout: 0 })).rejects.toThrow('It is paused');
  await pool.resume();
  const { result } = await begun((options) => pool.waitUpdating(options));
  await writeStatus(pool, { observedGeneration: 3, conditions: conditions('Updating') });
  expect((await result).spec.paused).toBe(false);
});

describe('NodeNetworkConfigurationPolicy', () => {
  const POLICY = 'NodeNetworkConfigurationPolicy';
  const bridge = { name: 'br1', type: 'linux-bridge', state: 'up' };
  const address = [{ ip: '192.0.2.5', 'prefix-length': 24 }];
  const available = (second) => ({
    conditions: [{ ...conditions('Available')[0], lastTransitionTime: `2030-01-01T00:00:0${second}Z` }],
  });

  async function companion(kind, name, status, labels?) {
    const wrapper = await new Resource({ apiVersion: 'nmstate.io/v1beta1', kind, name, labels, client }).deploy();
    leftovers.push(wrapper);
    await writeStatus(wrapper, status);
    return wrapper;
  }
  const enactment = (policy, node, status) =>
    companion('NodeNetworkConfigurationEnactment', `${node}.${policy.name}`, status, {
      'nmstate.io/policy': policy.name,
      'nmstate.io/node': node,
    });

  test('is undone before it is deleted', async () => {
    const node = uniqueName('node');
    const port = { name: 'eth1', type: 'ethernet', state: 'up', ipv4: { enabled: true, dhcp: false, address } };
    const leased = { enabled: true, dhcp: true, address: [{ ip: '2001:db8::5', 'prefix-length': 64 }] };
    await companion('NodeNetworkState', node, { currentState: { interfaces: [{ ...port, ipv6: leased, mtu: 1500 }] } });
    const nodeSelector = { 'kubernetes.io/hostname': node };
    const policy = await make(POLICY, {
      nodeSelector,
      ports: ['eth1'],
      interfaces: [bridge, { name: 'eth1', ipv4: { enabled: false } }],
    });

    const deploying = await begun((options) => policy.deploy(options));
    const enacted = await enactment(policy, node, { policyGeneration: 1 });
    await writeStatus(policy, available(1));
    await deploying.result;

    const messages = [];
    const cleaning = policy.cleanUp({ onProgress: (message) => messages.push(message) });
    await eventually(() => messages.length === 1);
    expect((await policy.instance()).spec.desiredState.interfaces).toEqual([
      { ...bridge, state: 'absent' },
      { ...port, ipv6: { enabled: true, dhcp: true } },
    ]);
    await writeStatus(policy, available(2));
    await eventually(() => messages.at(-1).includes('to apply generation 2'));
    expect(await policy.exists()).toBe(true);
    await writeStatus(enacted, { policyGeneration: 2 });
    await cleaning;
    expect(await policy.exists()).toBe(false);
  });

  test('a failure quotes the failing enactments, and is cleaned up', async () => {
    const policy = await make(POLICY, { interfaces: [bridge] });
    const { result } = await begun((options) => policy.deploy(options));
    await enactment(policy, 'a', { conditions: conditions('Failing|True|FailedToConfigure|no such port') });
    await enactment(policy, 'b', { conditions: conditions('Aborted') });
    expect((await policy.enactments('b')).map(({ metadata }) => metadata.name)).toEqual([`b.${policy.name}`]);
    await writeStatus(policy, { conditions: conditions('Available|False|FailedToConfigure') });
    await expect(result).rejects.toThrow(ResourceFailedError);
    await expect(result).rejects.toThrow(`Enactment a.${policy.name}: Failing=True (FailedToConfigure: no such port)`);
    expect(await policy.exists()).toBe(false);
  });

  test('is not created if a port cannot be saved', async () => {
    const policy = await make(POLICY, { interfaces: [bridge], ports: ['none'] });
    await expect(policy.deploy()).rejects.toThrow('cannot save port none');
    expect(await policy.exists()).toBe(false);
  });
});
