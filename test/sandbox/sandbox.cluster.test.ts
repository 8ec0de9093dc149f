// These start control planes of their own, since they stop and restart them.
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { startSandbox } from '../../dist/sandbox.js';
import { Connections } from '../../src/kube/connections.ts';
import { probe } from '../../src/sandbox/admin.ts';
import { cacheFolder } from '../../src/sandbox/files.ts';
import { retrying, startNode, startOwner, useFolder } from './owner.ts';

const adminOf = (kubeconfig) => JSON.parse(readFileSync(join(dirname(kubeconfig), 'admin.json'), 'utf8'));

describe('a sandbox', () => {
  let sandbox, connections, client, pods;
  const target = (name) => ({ resource: pods, namespace: 'default', name });
  const createPod = (name, image, restartPolicy) =>
    client.create(
      { resource: pods, namespace: 'default' },
      {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { name },
        spec: { restartPolicy, containers: [{ name: 'main', image }] },
      },
    );
  const expectPod = (name, fields) =>
    retrying(async () => expect(await client.get(target(name))).toMatchObject(fields));

  beforeAll(async () => {
    sandbox = await startSandbox();
    connections = new Connections({ kubeconfig: sandbox.kubeconfig, env: {}, cwd: '/' });
    client = await connections.client();
    pods = await client.findResource('v1', 'Pod');
  });

  afterAll(async () => {
    connections?.close();
    await sandbox?.stop();
  });

  test('is closed to other users', async () => {
    expect(sandbox.server).toMatch(/^https:\/\/127\.0\.0\.1:/);
    expect(statSync(dirname(sandbox.kubeconfig)).mode & 0o077).toBe(0);
    expect(await probe({ ...adminOf(sandbox.kubeconfig), token: 'guess' }, '/api')).toBe(401);
  });

  test('runs, finishes, holds back and removes pods', async () => {
    await createPod('stuck', 'never-ready:1', 'Always');
    await expectPod('stuck', { spec: { nodeName: 'runbook-sandbox' } });
    await Promise.all([createPod('web', 'web', 'Always'), createPod('job', 'job', 'Never')]);
    await expectPod('web', { status: { phase: 'Running', containerStatuses: [{ ready: true }] } });
    await expectPod('job', {
      status: { phase: 'Succeeded', containerStatuses: [{ state: { terminated: { exitCode: 0 } } }] },
    });
    await expectPod('stuck', { status: { phase: 'Pending' } });
    await client.delete(target('web'));
    await retrying(async () => expect(await client.get(target('web'))).toBeUndefined());
  });

  const collectionOf = async (apiVersion, kind) => ({
    resource: await client.findResource(apiVersion, kind),
    namespace: 'default',
  });
  const create = async (apiVersion, kind, name, fields) =>
    client.create(await collectionOf(apiVersion, kind), { apiVersion, kind, metadata: { name }, ...fields });
  const get = async (kind, name) => client.get({ ...(await collectionOf('v1', kind)), name });
  const expectObject = (kind, name, fields) =>
    retrying(async () => expect(await get(kind, name)).toMatchObject(fields));
  const CLAIM = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const createClaim = (name, spec) => create('v1', 'PersistentVolumeClaim', name, { spec: { ...CLAIM, ...spec } });
  const expectClaim = (name, phase, spec = {}) =>
    expectObject('PersistentVolumeClaim', name, { spec, status: { phase } });

  test('runs a database: its claims are bound, and its Service has the addresses of its pods', async () => {
    const labels = { app: 'db' };
    await create('v1', 'Service', 'db', { spec: { selector: labels, ports: [{ port: 5432 }] } });
    await create('apps/v1', 'StatefulSet', 'db', {
      spec: {
        replicas: 2,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'db' }] } },
        volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: CLAIM }],
      },
    });
    await expectPod('db-1', { status: { phase: 'Running' } });
    await expectObject('PersistentVolumeClaim', 'data-db-1', { status: { capacity: { storage: '1Gi' } } });
    const [first, second] = [(await get('Pod', 'db-0')).status, (await get('Pod', 'db-1')).status];
    expect(first.podIP).not.toBe(second.podIP);
    await expectObject('Endpoints', 'db', { subsets: [{ addresses: [{ ip: first.podIP }, { ip: second.podIP }] }] });
    const { addresses } = (await get('Node', 'runbook-sandbox')).status;
    expect(addresses).toContainEqual({ type: 'InternalIP', address: first.hostIP });
  });

  test("gives a pod on the host's network the node's address, and keeps its sidecar running", async () => {
    const containers = [{ name: 'main', image: 'app' }];
    const initContainers = [
      { name: 'init', image: 'app' },
      { name: 'sidecar', image: 'app', restartPolicy: 'Always' },
    ];
    await create('v1', 'Pod', 'agent', { spec: { hostNetwork: true, containers, initContainers } });
    const initContainerStatuses = [{ state: { terminated: {} } }, { state: { running: {} } }];
    await expectPod('agent', { status: { podIP: '192.0.2.1', initContainerStatuses } });
  });

  test('binds a claim of any class, but leaves those that are meant for an existing volume', async () => {
    const createClass = (name, fields) => create('storage.k8s.io/v1', 'StorageClass', name, fields);
    await createClass('local', { provisioner: 'kubernetes.io/no-provisioner' });
    await createClass('late', { provisioner: 'disks.example.com', volumeBindingMode: 'WaitForFirstConsumer' });
    await create('v1', 'PersistentVolume', 'mine', {
      spec: {
        storageClassName: 'manual',
        accessModes: CLAIM.accessModes,
        capacity: { storage: '5Gi' },
        hostPath: { path: '/none' },
      },
    });
    const waiting = {
      classless: { storageClassName: '' },
      named: { volumeName: 'absent' },
      selecting: { selector: { matchLabels: { a: 'b' } } },
      local: { storageClassName: 'local' },
      late: { storageClassName: 'late' },
    };
    for (const [name, spec] of Object.entries(waiting)) await createClaim(name, spec);
    await createClaim('large', { storageClassName: 'manual', resources: { requests: { storage: '9Gi' } } });
    await createClaim('manual', { storageClassName: 'manual' });
    await createClaim('cloud', { storageClassName: 'gp3', volumeMode: 'Block' });
    await expectClaim('manual', 'Bound', { volumeName: 'mine' });
    for (const name of ['large', 'cloud']) await expectClaim(name, 'Bound');
    for (const name of Object.keys(waiting)) await expectClaim(name, 'Pending');

    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'late' } }];
    await create('v1', 'Pod', 'consumer', { spec: { volumes, containers: [{ name: 'main', image: 'app' }] } });
    await expectPod('consumer', { status: { phase: 'Running' } });
  });

  test('deletes a volume with its claim, unless its class retains it', async () => {
    await create('storage.k8s.io/v1', 'StorageClass', 'kept', {
      provisioner: 'example.com/a',
      reclaimPolicy: 'Retain',
    });
    const volumes = [];
    for (const name of ['kept', 'scratch']) {
      await createClaim(name, { storageClassName: name });
      await expectClaim(name, 'Bound');
      volumes.push((await get('PersistentVolumeClaim', name)).spec.volumeName);
      await client.delete({ ...(await collectionOf('v1', 'PersistentVolumeClaim')), name });
    }
    await retrying(async () => expect(await get('PersistentVolume', volumes[1])).toBeUndefined());
    await expectObject('PersistentVolume', volumes[0], { status: { phase: 'Released' } });
  });

  test("says why a pod has no log, and does not dial the node's address", async () => {
    await createPod('quiet', 'web', 'Always');
    await expectPod('quiet', { status: { phase: 'Running' } });
    const reading = client.readText({ ...target('quiet'), subresource: 'log' });
    await expect(reading).rejects.toThrow('no-container-runs-in-the-sandbox');
  });

  test('keeps its data and its node through a restart of the API server', async () => {
    const { metadata } = await createPod('before', 'web', 'Always');
    const socket = connect(Number(new URL(sandbox.server).port), '127.0.0.1').resume();
    await once(socket, 'connect');
    socket.on('error', () => {});
    await sandbox.restartApiServer();
    expect(socket.destroyed).toBe(true);
    await expectPod('before', { metadata: { uid: metadata.uid } });
    await createPod('after', 'web', 'Always');
    await expectPod('after', { status: { phase: 'Running' } });
  });

  test('is gone when `stop` resolves', async () => {
    const admin = adminOf(sandbox.kubeconfig);
    await sandbox[Symbol.asyncDispose]();
    expect(existsSync(dirname(sandbox.kubeconfig))).toBe(false);
    expect(await probe(admin, '/version')).toBe('ECONNREFUSED');
    await expect(sandbox.restartApiServer()).rejects.toThrow('the sandbox has stopped');
  });
});

describe('from outside', () => {
  const folder = useFolder();
  const fetched = join(cacheFolder(process.env), `kubernetes-1.34-${process.platform}-${process.arch}`);
  const cli = fileURLToPath(new URL('../../bin/runbook.js', import.meta.url));
  const runbook = (...args) =>
    startNode([cli, 'sandbox', ...args], {
      XDG_CACHE_HOME: folder.path,
      RUNBOOK_SANDBOX_BIN: process.env.RUNBOOK_SANDBOX_BIN || fetched,
    }).done;

  test('a script that forgets `stop` still ends, and takes its sandbox along', async () => {
    const { stdout } = await startOwner('console.log((await startSandbox()).kubeconfig)', { TMPDIR: folder.path }).done;
    expect(stdout).toContain(folder.path);
    await retrying(() => expect(folder.entries()).toEqual([]));
  });

  test('`up` keeps one sandbox, in place of a dead one, until `down`', async () => {
    const kubeconfig = join(folder.path, 'runbook/sandbox/kubeconfig');
    mkdirSync(join(folder.path, 'runbook/sandbox-dead'), { recursive: true });
    symlinkSync('sandbox-dead', dirname(kubeconfig));
    writeFileSync(kubeconfig, '');
    const printed = { status: 0, stdout: `${kubeconfig}\n` };
    let admin;
    try {
      expect(await Promise.all([runbook('up'), runbook('up')])).toMatchObject([printed, printed]);
      admin = adminOf(kubeconfig);
      expect(await runbook('up')).toEqual({ ...printed, stderr: '' });
      expect(await probe(admin, '/readyz')).toBe(200);
      expect(folder.entries('runbook')).toHaveLength(2);
    } finally {
      expect(await runbook('down')).toEqual({ status: 0, stdout: '', stderr: 'The sandbox is removed\n' });
    }
    expect(await probe(admin, '/readyz')).toBe('ECONNREFUSED');
    expect(folder.entries('runbook')).toEqual([]);
    expect(await runbook('down')).toMatchObject({ status: 0, stderr: 'No sandbox is running\n' });
  });

  test('the command explains itself', async () => {
    expect(await runbook('--help')).toMatchObject({ status: 0, stdout: expect.stringContaining('up|down') });
    const { status, stderr } = await runbook('start');
    expect(status).not.toBe(0);
    expect(stderr).toContain('takes `up` or `down`, not `start`');
  });
});
