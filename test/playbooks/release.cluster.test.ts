import { fileURLToPath } from 'node:url';
import { play } from '../../src/index.ts';
import { deleteNamespace, listObjects, uniqueName } from '../support/cluster.ts';
import { changesIn, scratchFolder, testEnvironment } from '../support/play.ts';

const RELEASE = fileURLToPath(new URL('../../playbooks/release.yml', import.meta.url));
const namespace = uniqueName('store');

afterAll(() => deleteNamespace(namespace));

async function release(vars, check = false) {
  const events = [];
  const extraVars = { app_namespace: namespace, ...vars };
  const { status } = await play(RELEASE, {
    env: testEnvironment(scratchFolder()),
    extraVars,
    check,
    onEvent: (event) => events.push(event),
  });
  return { status, changes: changesIn(events) };
}

async function expectForeseen(vars, changes) {
  expect(await release(vars, true)).toEqual({ status: 'ok', changes });
  expect(await release(vars)).toEqual({ status: 'ok', changes });
}

const images = async () =>
  (await listObjects('apps/v1', 'Deployment', namespace)).map(
    ({ metadata, spec }) => `${metadata.name} ${spec.template.spec.containers[0].image}`,
  );

test('a first release, and a second that changes nothing', async () => {
  const objects = ['Service web', 'Deployment web', 'Service worker', 'Deployment worker'];
  await expectForeseen(
    { image: 'app:1' },
    [`Namespace ${namespace}`, ...objects].map((object) => `created ${object}`),
  );
  await expectForeseen({ image: 'app:1' }, []);
});

test('a release that never becomes ready is rolled back, and prunes nothing', async () => {
  const { status } = await release({ image: 'never-ready', components: ['web', 'cache'], rollout_timeout: 1 });
  expect([status, await images()]).toEqual(['failed', ['web app:1', 'worker app:1']]);
  expect(await listObjects('v1', 'Service', namespace)).toHaveLength(2);
});

test('a component that is taken out is pruned', async () => {
  await expectForeseen({ image: 'app:2', components: ['web'] }, [
    'changed Deployment web',
    'deleted Deployment worker',
    'deleted Service worker',
  ]);
  expect(await images()).toEqual(['web app:2']);
});
