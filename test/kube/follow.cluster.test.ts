import { setTimeout } from 'node:timers/promises';
import { waitUntil } from '../../src/resources/waiting/wait.ts';
import { deleteObject, eventually, patchObject, uniqueName } from '../support/cluster.ts';
import { answerWith } from '../support/fault-proxy.ts';
import { useProxiedCluster } from './scene.ts';

const scene = useProxiedCluster();
const WATCH = /watch=true/;

/** Follows one new ConfigMap. `next` gives the type of the next change and the value that it shows. */
async function followOne(scope = {}, options = {}) {
  const { target, object } = await scene.configMap({ step: '0' });
  const query = { ...target, fieldSelector: `metadata.name=${target.name}` };
  const changes = scene.client
    .with(scope)
    .follow(query, { pollSeconds: 0.05, ...options })
    [Symbol.asyncIterator]();
  const next = async () => {
    const { value } = await changes.next();
    return `${value.type} ${(value.object ?? value.objects[0]).data.step}`;
  };
  expect(await next()).toBe('LISTED 0');
  return { object, next, changes, step: (step) => patchObject(object, { data: { step } }) };
}

test('changes arrive over one watch, and nothing is sent in between', async () => {
  const { object, next, step } = await followOne();
  const first = next();
  await setTimeout(300);
  await step('1');
  expect(await first).toBe('MODIFIED 1');
  await deleteObject(object);
  expect(await next()).toBe('DELETED 1');
  expect(scene.proxy.requests).toHaveLength(2);
});

test('a change made while the server restarts is not missed', async () => {
  const { next, step } = await followOne();
  const change = next();
  await eventually(() => scene.proxy.seen(WATCH).length);
  await scene.proxy.restart(() => step('1'));
  expect(await change).toBe('MODIFIED 1');
});

test('behind a load balancer, a server that refuses just after a restart is given time', async () => {
  const { next, step } = await followOne();
  scene.proxy.inject(answerWith(200, ''), WATCH);
  scene.proxy.inject('forbidden', /./, 3);
  await step('1');
  expect(await next()).toBe('LISTED 1');
  await step('2');
  expect(await next()).toBe('MODIFIED 2');
});

test.each(['expired', 'expired-watch'])('it lists again after %s', async (fault) => {
  const { next, step } = await followOne();
  scene.proxy.inject(fault, WATCH);
  await step('1');
  expect(await next()).toBe('LISTED 1');
  await step('2');
  expect(await next()).toBe('MODIFIED 2');
});

test.each(['silence', 'hang'])('it lists again when every watch meets %s', async (fault) => {
  const { next, step } = await followOne({}, { silenceSeconds: 0.2 });
  scene.proxy.inject(fault, WATCH, Infinity);
  for (const value of ['1', '2']) {
    await step(value);
    expect(await next()).toBe(`LISTED ${value}`);
  }
});

test('a quiet watch that the server ends in time is renewed without a list', async () => {
  const { next, step } = await followOne({}, { silenceSeconds: 30 });
  scene.proxy.inject((response) => setTimeout(1100).then(() => response.end()), WATCH);
  await step('1');
  expect(await next()).toBe('MODIFIED 1');
});

test('with listsWhenQuiet, a server that has fallen behind is found out', async () => {
  const { next, step } = await followOne({}, { listsWhenQuiet: true });
  scene.proxy.inject((response) => setTimeout(1100).then(() => response.end()), WATCH);
  await step('1');
  expect(await next()).toBe('LISTED 1');
});

test('a slow consumer is not taken for a silent server', async () => {
  const { next, step } = await followOne({}, { silenceSeconds: 3 });
  await step('1');
  expect(await next()).toBe('MODIFIED 1');
  await step('2');
  await setTimeout(3200);
  expect(await next()).toBe('MODIFIED 2');
});

test('by default the server is asked to end each watch well within 80 seconds', async () => {
  const { next, step } = await followOne();
  await step('1');
  await next();
  expect(Number(scene.proxy.seen(WATCH)[0].query.timeoutSeconds)).toBeLessThan(70);
});

describe('a wait whose watch is silent', () => {
  async function waitThroughSilence(timeout) {
    const { target, object } = await scene.configMap({ step: '0' });
    scene.proxy.inject('silence', WATCH, Infinity);
    const waiting = waitUntil(scene.client, target, {
      goal: 'to move',
      timeout,
      until: ([{ data }]) => data.step === '1',
    });
    await eventually(() => scene.proxy.seen(WATCH).length);
    await patchObject(object, { data: { step: '1' } });
    return (await waiting)[0].data;
  }

  test('reads once more before it times out', async () => {
    expect(await waitThroughSilence(3)).toEqual({ step: '1' });
  });

  test('notices long before its timeout', async () => {
    expect(await waitThroughSilence(3600)).toEqual({ step: '1' });
    expect(Number(scene.proxy.seen(WATCH)[0].query.timeoutSeconds)).toBeLessThan(9);
  });
});

test('the next watch starts from the last bookmark', async () => {
  const { next, step } = await followOne();
  const { resourceVersion } = (await step('passed over')).metadata;
  const bookmark = { type: 'BOOKMARK', object: { metadata: { resourceVersion } } };
  scene.proxy.inject(answerWith(200, `${JSON.stringify(bookmark)}\n`), WATCH);
  await step('2');
  expect(await next()).toBe('MODIFIED 2');
});

test('watches that end at once are spaced out', async () => {
  const { next, step } = await followOne();
  scene.proxy.inject(answerWith(200, ''), WATCH, 5);
  await step('1');
  expect(await next()).toBe('MODIFIED 1');
  const times = scene.proxy.seen(WATCH).map(({ time }) => time);
  expect(times[5] - times[4]).toBeGreaterThan(200);
});

test('without the right to watch, it polls', async () => {
  const { next, step } = await followOne();
  scene.proxy.inject('forbidden', WATCH, Infinity);
  for (const value of ['1', '2']) {
    await step(value);
    expect(await next()).toBe(`LISTED ${value}`);
  }
  expect(scene.proxy.seen(WATCH)).toHaveLength(1);
});

test('without the right to list, it fails', async () => {
  const { target } = await scene.configMap();
  const stranger = await scene.connections.client({ impersonate_user: uniqueName() });
  await expect(stranger.follow(target)[Symbol.asyncIterator]().next()).rejects.toThrow('cannot list');
});

test('the signal ends it, and so does closing the connections', async () => {
  const controller = new AbortController();
  const aborted = (await followOne({ signal: controller.signal })).next();
  const closed = (await followOne()).next();
  await eventually(() => scene.proxy.seen(WATCH).length === 2);
  controller.abort('stopped');
  await expect(aborted).rejects.toBe('stopped');
  scene.connections.close();
  await expect(closed).rejects.toThrow('was closed');
});

test('many watches leave sockets for other requests', async () => {
  const followers = await Promise.all(Array.from({ length: 12 }, () => followOne()));
  const changes = followers.map(({ next }) => next());
  await eventually(() => scene.proxy.seen(WATCH).length === 12);
  expect(await scene.client.findResource('v1', 'Pod')).toBeDefined();
  await Promise.all(followers.map(({ step }) => step('1')));
  expect(await Promise.all(changes)).toEqual(Array(12).fill('MODIFIED 1'));
});
