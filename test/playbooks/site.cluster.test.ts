import { fileURLToPath } from 'node:url';
import { play } from '../../src/index.ts';
import { deleteNamespace, getObject, listObjects, uniqueName } from '../support/cluster.ts';
import { scratchFolder, testEnvironment } from '../support/play.ts';

const SITE = fileURLToPath(new URL('../../playbooks/site.yml', import.meta.url));
const namespace = uniqueName('shop');

afterAll(() => deleteNamespace(namespace));

/** Gives what changed: the names of tasks, and the labels of loop items. */
async function release(vars = {}, options = {}) {
  const changes = [];
  const { status } = await play(SITE, {
    env: testEnvironment(scratchFolder()),
    extraVars: { app_namespace: namespace, ...vars },
    onEvent: (event) => event.status === 'changed' && changes.push(event.label ?? event.task.name),
    ...options,
  });
  expect(status).toBe('ok');
  return changes;
}

async function expectOnly(version) {
  const labels = { app: 'shop', curr_version: version };
  expect(await listObjects('apps/v1', 'Deployment', namespace)).toMatchObject([
    { metadata: { labels }, status: { readyReplicas: 3 } },
  ]);
  expect(await listObjects('v1', 'Pod', namespace)).toMatchObject(Array(3).fill({ metadata: { labels } }));
  expect(await getObject('v1', 'Service', 'shop', namespace)).toMatchObject({ spec: { selector: labels } });
}

test('a first run plants an older release, and retires it', async () => {
  expect(await release()).toEqual(expect.arrayContaining(['Roll out shop 1.0.0', 'Roll out shop 1.1.0', 'shop-1-0-0']));
  await expectOnly('1.1.0');
});

test('a second run changes nothing', async () => {
  expect(await release()).toEqual([]);
  await expectOnly('1.1.0');
});

test('a new version retires the previous one, as its preview said', async () => {
  const changes = ['Roll out shop 1.2.0', 'Send the traffic to 1.2.0', 'shop-1-1-0', 'Retire them'];
  expect(await release({ app_version: '1.2.0' }, { check: true })).toEqual(changes);
  await expectOnly('1.1.0');
  expect(await release({ app_version: '1.2.0' })).toEqual(changes);
  await expectOnly('1.2.0');
});

test('a version may be a number', async () => {
  await release({ app_version: 2 });
  await expectOnly('2');
});
