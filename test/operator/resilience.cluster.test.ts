import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/cluster.ts';
import { ROOT } from '../support/command.ts';
import { FaultProxy } from '../support/fault-proxy.ts';
import { afterTest, conditionOf, configMapTask, GATE_TASK, setScene } from './scene.ts';

const election = (scene) => ({ id: 'lock', namespace: scene.namespace, leaseDurationMs: 4000, renewDeadlineMs: 3000 });
const holderOf = async (scene, name = 'lock') => (await scene.get('Lease', name))?.spec.holderIdentity;

test('finishes a reconcile that `kill -9` cut short, and watches its dependents again', async () => {
  const scene = await setScene(configMapTask() + GATE_TASK + configMapTask(undefined, '-last'));
  const first = await scene.spawn();
  await scene.create('Widget', 'a');
  const { metadata } = await eventually(() => scene.get('ConfigMap', 'a'));
  first.child.kill('SIGKILL');
  await first.exited;
  expect(conditionOf(await scene.get('Widget', 'a'), 'Running').reason).toBe('Running');

  await scene.create('ConfigMap', 'a-gate');
  await scene.spawn();
  await scene.reaches('a');
  expect((await scene.get('ConfigMap', 'a')).metadata.uid).toBe(metadata.uid);
  expect(await scene.get('ConfigMap', 'a-last')).toBeDefined();
  await scene.delete('ConfigMap', 'a');
  expect((await scene.settles('a', 2)).slice(-2)).toEqual(['startup', 'dependent']);
});

test('on SIGTERM, lets a run end, starts no other, and releases the Lease', async () => {
  const scene = await setScene(GATE_TASK);
  const flags = ['--leader-elect', '--leader-election-id', 'lock', '--leader-election-namespace', scene.namespace];
  const { child, exited } = await scene.spawn([...flags, '--max-concurrent-reconciles=1']);
  for (const name of ['a', 'b']) await scene.create('Widget', name);
  await scene.reaches('a', 'Running');
  child.kill('SIGTERM');
  await eventually(() => scene.logged('stopping')[0]);
  await scene.create('ConfigMap', 'a-gate');
  expect(await exited).toBe(0);
  expect(conditionOf(await scene.get('Widget', 'a'), 'Successful').status).toBe('True');
  expect(scene.triggers('b')).toEqual([]);
  expect(await holderOf(scene)).toBe('');
});

test('hands over from a leader that dies to the replica that waited', async () => {
  const scene = await setScene(configMapTask());
  const leader = await scene.spawn([
    '--leader-elect=true',
    '--leader-election-id=lock',
    `--leader-election-namespace=${scene.namespace}`,
    '--leader-elect-lease-duration=4s',
    '--leader-elect-renew-deadline=3s',
  ]);
  const holder = await eventually(() => holderOf(scene));
  await scene.start({ leaderElection: election(scene) });
  await scene.create('Widget', 'a');
  await scene.settles('a', 1);
  expect(scene.logged('reconcile started')).toMatchObject([{ pid: leader.pid }]);

  leader.child.kill('SIGKILL');
  await scene.create('Widget', 'b');
  await scene.reaches('b');
  expect(await holderOf(scene)).not.toBe(holder);
  expect((await scene.get('Lease', 'lock')).spec.leaseTransitions).toBe(1);
});

test('cancels its runs and ends their children when another takes the Lease', async () => {
  const scene = await setScene('- shell: echo $$ > pid.new && mv pid.new pid && exec sleep 600');
  const operator = await scene.start({ leaderElection: election(scene), gracefulShutdownTimeoutMs: 600_000 });
  await scene.create('Widget', 'a');
  const path = join(scene.directory, 'pid');
  const pid = Number(await eventually(() => existsSync(path) && readFileSync(path, 'utf8')));
  await scene.patch('Lease', 'lock', { spec: { holderIdentity: 'rival' } });
  await expect(operator.done).rejects.toThrow(`the Lease ${scene.namespace}/lock was lost`);
  expect(scene.logged('reconcile cancelled')).toHaveLength(1);
  expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  expect(await holderOf(scene)).toBe('rival');
});

test('gives up the Lease when it cannot be renewed in time', async () => {
  const proxy = await FaultProxy.start();
  afterTest(() => proxy.close());
  const scene = await setScene('- ping:');
  const operator = await scene.start({ kubeconfig: proxy.kubeconfig, leaderElection: election(scene) });
  await eventually(() => holderOf(scene));
  proxy.inject('hang', /leases/, 100);
  await expect(operator.done).rejects.toThrow('was lost');
});

test('divides the objects between two shards, each with its own Lease', async () => {
  const scene = await setScene('- ping:');
  const shares = [[], []];
  for (const [at, share] of shares.entries()) {
    const logger = ({ msg, name }) => msg === 'reconcile started' && share.push(name);
    await scene.start({ shard: { index: at + 1, count: 2 }, leaderElection: election(scene), logger });
  }
  const names = [...'abcdefghijklmnopqrstuvwx'];
  await Promise.all(names.map((name) => scene.create('Widget', name)));
  for (const name of names) await scene.reaches(name);
  expect(shares.flat().sort()).toEqual(names);
  expect(shares.map((share) => share.length > 0)).toEqual([true, true]);
  expect(await holderOf(scene, 'lock-shard-0-of-2')).not.toBe(await holderOf(scene, 'lock-shard-1-of-2'));
});

test('catches up on what happened while its watches had expired', async () => {
  const proxy = await FaultProxy.start();
  afterTest(() => proxy.close());
  const scene = await setScene(configMapTask());
  await scene.start({ kubeconfig: proxy.kubeconfig });
  for (const name of ['edited', 'robbed', 'idle']) {
    await scene.create('Widget', name);
    await scene.settles(name, 1);
  }
  await proxy.restart(async () => {
    proxy.inject('expired-watch', /widgets.*watch=/);
    proxy.inject('expired-watch', /configmaps.*watch=/);
    await scene.patch('Widget', 'edited', { spec: { size: 2 } });
    await scene.delete('ConfigMap', 'robbed');
  });
  expect(await scene.settles('edited', 2)).toEqual(['created', 'changed']);
  expect(await scene.settles('robbed', 2)).toEqual(['created', 'dependent']);
  expect(scene.triggers('idle')).toEqual(['created']);
});

test('survives a restart of the API server', async () => {
  const { startSandbox } = await import(join(ROOT, 'dist/sandbox.js'));
  const sandbox = await startSandbox();
  afterTest(() => sandbox.stop());
  const scene = await setScene(configMapTask(), { kubeconfig: sandbox.kubeconfig, crd: 'Namespaced' });
  await scene.start();
  await scene.create('Widget', 'a');
  await scene.reaches('a');
  await sandbox.restartApiServer();
  await scene.delete('ConfigMap', 'a');
  await scene.create('Widget', 'b');
  await scene.reaches('b');
  expect(await scene.settles('a', 2)).toEqual(['created', 'dependent']);
});
