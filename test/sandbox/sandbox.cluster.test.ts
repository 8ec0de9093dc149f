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
