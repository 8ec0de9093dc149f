import {
  createObject,
  deleteNamespace,
  eventually,
  getObject,
  listObjects,
  patchObject,
  testKubeconfig,
  uniqueName,
} from '../../support/cluster.ts';
import { forwardAfter } from '../../support/fault-proxy.ts';
import { changesIn, runPlaybook, warningsIn } from '../../support/play.ts';
import { deploymentOf, useScene } from './scene.ts';

const scene = useScene({ isFresh: true });

const objectOf = (kind, name, content = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, namespace: scene.ns },
  ...content,
});
const mapOf = (name, data) => objectOf('ConfigMap', name, { data });
const webOf = (image, container = {}) => {
  const web = deploymentOf('web', scene.ns);
  Object.assign(web.spec.template.spec.containers[0], { image, ...container });
  return web;
};
const k8s = (definition, options = {}) => ({ k8s: { definition, ...options } });
const FAIL = { fail: {} };
const UNDO = { k8s_undo: { wait: true }, register: 'undone' };
const tasksOf = (...tasks) => tasks.map((task) => `- ${JSON.stringify(task)}`).join('\n');
const rescued = (block, options = {}, rescue = [UNDO]) => scene.run(tasksOf({ block, rescue }), options);
const dataOf = async (name) => (await getObject('v1', 'ConfigMap', name, scene.ns))?.data;

/** Every object that the tests write, without the server's bookkeeping. */
async function state() {
  const kinds = [
    ['v1', 'ConfigMap'],
    ['v1', 'Secret'],
    ['v1', 'Service'],
    ['apps/v1', 'Deployment'],
  ];
  const objects = (
    await Promise.all(kinds.map(([apiVersion, kind]) => listObjects(apiVersion, kind, scene.ns)))
  ).flat();
  return objects
    .filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt')
    .map(({ status, metadata: { name, labels, annotations, managedFields = [] }, ...content }) => ({
      ...content,
      name,
      labels,
      annotations: { ...annotations, 'deployment.kubernetes.io/revision': undefined },
      managers: Object.fromEntries(
        managedFields
          .filter(({ subresource }) => subresource !== 'status')
          .map((each) => [`${each.manager} ${each.operation}`, each.fieldsV1]),
      ),
    }));
}

const SERVER_SIDE = { apply: true, server_side_apply: { field_manager: 'team' } };

test.each([
  ['patches', {}, {}],
  ['client-side apply', { apply: true }, {}],
  ['server-side apply', SERVER_SIDE, {}],
  ['--parallel', { apply: true }, { parallel: 8 }],
  ...[1, 2, 3].map((seed) => [
    `a fifth of the requests failing, seed ${seed}`,
    seed > 1 ? { apply: true } : SERVER_SIDE,
    { seed, parallel: seed },
  ]),
])('a failed rollout leaves every object as it was: %s', async (_, how, { seed, parallel }) => {
  const service = objectOf('Service', 'retired', { spec: { type: 'NodePort', ports: [{ port: 80 }] } });
  const secret = (word) => objectOf('Secret', 'login', { stringData: { word } });
  const untouched = deploymentOf('other', scene.ns);
  await scene.play(
    tasksOf(
      k8s([mapOf('a', { x: '1', y: '2' }), secret('old'), service, webOf('app:1'), untouched], { ...how, wait: true }),
    ),
  );
  const before = await state();

  if (seed) scene.proxy.injectAtRandom({ seed });
  const added = ['b', 'c', 'd'].map((name) => mapOf(name, { x: name }));
  const broken = webOf('never-ready', { env: [{ name: 'MODE', value: 'new' }] });
  const { status, events, variables } = await rescued(
    [
      k8s(service, { state: 'absent' }),
      { k8s_scale: { definition: webOf('app:1'), replicas: 2, wait: false } },
      k8s([mapOf('a', { x: '3', z: '4' }), secret('new'), ...added, untouched, broken], {
        ...how,
        wait: true,
        wait_timeout: 1,
      }),
    ],
    { kubeconfig: scene.proxy.kubeconfig, parallel },
  );
  expect([status, warningsIn(events), variables.undone.not_undone]).toEqual(['ok', [], []]);
  expect(await state()).toEqual(before);
  expect((await getObject('apps/v1', 'Deployment', 'web', scene.ns)).status).toMatchObject({
    replicas: 1,
    readyReplicas: 1,
  });
  expect((await getObject('apps/v1', 'Deployment', 'other', scene.ns)).metadata.generation).toBe(1);
  // The next release does not conflict with the undo.
  await scene.play(tasksOf(k8s(webOf('app:2'), how)));
});

describe('while a controller writes the status', () => {
  /** The sandbox has no load balancer, so only the test writes this status. */
  const serviceOf = (spec) =>
    objectOf('Service', 'web', { spec: { type: 'LoadBalancer', ports: [{ port: 80 }], ...spec } });
  const writeStatus = () =>
    patchObject(serviceOf(), { status: { loadBalancer: { ingress: [{ hostname: 'web.test' }] } } }, 'status');
  const isGuardedPatchOf =
    (field) =>
    ({ body }) =>
      body.includes('resourceVersion') && body.includes(field);

  test.each([
    [
      'the reply to the old values is lost',
      () => {
        scene.proxy.inject('lost-reply', isGuardedPatchOf('sessionAffinity'));
        scene.proxy.inject(forwardAfter(writeStatus), /dryRun/);
      },
    ],
    [
      'the old managers do not arrive',
      () =>
        scene.proxy.inject(
          (response) => writeStatus().then(() => response.destroy()),
          isGuardedPatchOf('managedFields'),
        ),
    ],
  ])('the fields go back to their managers although %s', async (_, injectFaults) => {
    await scene.play(tasksOf(k8s(serviceOf({ sessionAffinity: 'None' }), SERVER_SIDE)));
    const before = await state();
    injectFaults();
    const block = [k8s(serviceOf({ sessionAffinity: 'ClientIP' })), FAIL];
    const { variables } = await rescued(block, { kubeconfig: scene.proxy.kubeconfig });
    expect((await getObject('v1', 'Service', 'web', scene.ns)).status.loadBalancer.ingress).toHaveLength(1);
    expect(await state()).toEqual(before);
    expect(variables.undone).toMatchObject({ undone: [{ action: 'restored' }], not_undone: [] });
  });
});

test('leaves the fields that someone else has changed since', async () => {
  await scene.play(tasksOf(k8s([mapOf('a', { ours: '1', both: '1' }), webOf('app:1')])));
  const theirs = [
    mapOf('a', { both: 'theirs', new: 'theirs' }),
    webOf('app:2', { env: [{ name: 'THEIRS', value: '1' }] }),
  ];
  const ours = [
    mapOf('a', { ours: '2', both: '2', added: '2' }),
    webOf('app:2', { env: [{ name: 'OURS', value: '1' }] }),
  ];
  const { events } = await rescued([k8s(ours), FAIL], {}, [k8s(theirs), UNDO]);
  expect(await dataOf('a')).toEqual({ ours: '1', both: 'theirs', new: 'theirs' });
  expect((await getObject('apps/v1', 'Deployment', 'web', scene.ns)).spec.template.spec.containers).toMatchObject([
    { image: 'app:1', env: [{ name: 'THEIRS' }] },
  ]);
  expect(warningsIn(events)).toEqual([`ConfigMap ${scene.ns}/a keeps what someone else has written since: data.both`]);
});

test('rolls back only this host and this block, with its includes and handlers', async () => {
  const map = (name) => JSON.stringify(k8s(mapOf(`{{ inventory_hostname }}-${name}`, {})));
  const { status } = await runPlaybook(
    `
- hosts: all
  connection: local
  gather_facts: false
  handlers: [{name: handler, <<: ${map('handled')}}]
  tasks:
    - ${map('before')}
    - block:
        - {include_tasks: write.yml}
        - meta: flush_handlers
        - {fail: {}, when: inventory_hostname == 'a'}
      rescue: [include_tasks: undo.yml]`,
    {
      inventory: ['a,b'],
      files: { 'write.yml': `- {notify: handler, <<: ${map('included')}}`, 'undo.yml': '- k8s_undo:' },
    },
  );
  expect([status, ...(await state()).map(({ name }) => name)]).toEqual([
    'ok',
    'a-before',
    'b-before',
    'b-handled',
    'b-included',
  ]);
});

describe('with several hosts', () => {
  const HOST = '{{ inventory_hostname }}';
  const run = (block, failing, options = {}) => {
    const tasks = [{ block: [...block, { ...FAIL, when: `inventory_hostname in '${failing}'` }], rescue: [UNDO] }];
    const play = { hosts: 'all', connection: 'local', gather_facts: false, tasks };
    return runPlaybook(JSON.stringify([play]), { inventory: ['a,b'], forks: 1, ...options });
  };

  test('leaves what a host that has not failed relies on', async () => {
    const name = uniqueName('shared');
    await Promise.all(['common', 'keys'].map((each) => createObject(mapOf(each, { a: 'old', b: 'new' }))));
    const { status, events } = await run(
      [
        { ...k8s({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }), when: "inventory_hostname == 'a'" },
        k8s({ ...mapOf(), metadata: { name: HOST, namespace: name } }),
        { ...k8s(mapOf('once', { x: '1' })), run_once: true },
        k8s(mapOf('common', { a: 'new' })),
        k8s(mapOf('keys', "{{ {inventory_hostname: 'new'} }}")),
      ],
      'a',
    );
    const left = (label) => `${label} is left, because a host that has not failed relies on it.`;
    expect([status, warningsIn(events)]).toEqual([
      'ok',
      [`ConfigMap ${scene.ns}/common`, `ConfigMap ${scene.ns}/once`, `Namespace ${name}`].map(left),
    ]);
    expect(await Promise.all(['once', 'common', 'keys'].map(dataOf))).toEqual([
      { x: '1' },
      { a: 'new', b: 'new' },
      { a: 'old', b: 'new' },
    ]);
    expect((await getObject('v1', 'Namespace', name)).status.phase).toBe('Active');
    expect([await getObject('v1', 'ConfigMap', 'a', name), await getObject('v1', 'ConfigMap', 'b', name)]).toEqual([
      undefined,
      expect.anything(),
    ]);
    await deleteNamespace(name);
  });

  test.each([1, 2])('takes everything back if they all fail, with %d forks', async (forks) => {
    await createObject(mapOf('common', { by: 'nobody' }));
    const before = await state();
    const turns = [1, 2].map((turn) => k8s(['common', 'new'].map((name) => mapOf(name, { by: `${HOST}${turn}` }))));
    const { events } = await run([{ ...k8s(mapOf('once', {})), run_once: true }, ...turns], 'ab', { forks });
    expect([await state(), warningsIn(events)]).toEqual([before, []]);
  });

  test('sees no conflict where the first write reached the server last', async () => {
    await createObject(mapOf('common', { by: 'nobody' }));
    const otherHasWritten = () => eventually(async () => (await dataOf('common')).by !== 'nobody');
    scene.proxy.inject(forwardAfter(otherHasWritten), /^PATCH/);
    const options = { forks: 2, kubeconfig: scene.proxy.kubeconfig };
    const { events } = await run([k8s(mapOf('common', { by: HOST }))], 'ab', options);
    expect(changesIn(events).slice(0, 2)).toEqual(['changed ConfigMap common', 'changed ConfigMap common']);
    expect([await dataOf('common'), warningsIn(events)]).toEqual([{ by: 'nobody' }, []]);
  });
});

test('says that the dependents of an object do not come back with it', async () => {
  const { metadata } = await createObject(mapOf('owner', {}));
  const dependent = mapOf('dependent', {});
  dependent.metadata.ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid: metadata.uid }];
  const { variables } = await rescued([k8s(dependent), k8s(mapOf('owner'), { state: 'absent' }), FAIL]);
  expect(variables.undone.not_undone).toEqual([
    expect.stringMatching(/owner is made again, but the objects that went/),
  ]);
});

test('an outer block rolls back what an inner one has not', async () => {
  await createObject(mapOf('a', { x: '1' }));
  const inner = { block: [k8s(mapOf('a'), { state: 'absent' }), k8s(mapOf('a', { y: '3' })), FAIL], rescue: [UNDO] };
  const { events } = await rescued([k8s(mapOf('a', { x: '2' })), inner, FAIL]);
  expect(changesIn(events).map((change) => change.split(' ')[0])).toEqual([
    'changed',
    'deleted',
    'created',
    'deleted',
    'created',
    'changed',
  ]);
  expect([await dataOf('a'), warningsIn(events)]).toEqual([{ x: '1' }, []]);
});

test('makes a Job and a claim again, carries on past a failure, and names what it could not take back', async () => {
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'app:1' }] } };
  const job = { ...objectOf('Job', 'migrate', { spec: { template } }), apiVersion: 'batch/v1' };
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const claim = objectOf('PersistentVolumeClaim', 'data', { spec });
  await scene.play(tasksOf(k8s([job, claim, mapOf('frozen', { x: '1' })])));
  const { status, variables } = await rescued([
    k8s([job, claim], { state: 'absent' }),
    k8s({ ...mapOf('frozen', { x: '2' }), immutable: true }),
    { name: 'Migrate', command: 'true' },
    { command: 'true', changed_when: false },
    FAIL,
  ]);
  expect(status).toBe('failed');
  expect(variables.undone.not_undone).toEqual([
    'What `command` did at play.yml:4 (Migrate) is not rolled back.',
    expect.stringMatching(/data is made again, but its data cannot/),
    expect.stringMatching(/frozen: Failed to restore it.*immutable/),
  ]);
  await eventually(async () => (await getObject('batch/v1', 'Job', 'migrate', scene.ns)).status.succeeded);
  expect((await getObject('v1', 'PersistentVolumeClaim', 'data', scene.ns)).metadata.deletionTimestamp).toBeUndefined();
});

test('rolls back writes whose answers never came', async () => {
  await createObject(mapOf('a', { x: '1' }));
  scene.proxy.inject(async (_response, forward) => (await forward()).destroy(), /^(POST|PATCH)/, 2);
  const lost = (definition) => ({ ...k8s(definition), timeout: 1, ignore_errors: true });
  await rescued([lost(mapOf('a', { x: '2' })), lost(mapOf('b', {})), FAIL], { kubeconfig: scene.proxy.kubeconfig });
  expect(scene.proxy.seen(({ fault }) => fault !== undefined)).toHaveLength(2);
  expect(await state()).toMatchObject([{ name: 'a', data: { x: '1' } }]);
});

test('uses the credentials of each write', async () => {
  await rescued([k8s(mapOf('a', {}), { kubeconfig: testKubeconfig() }), FAIL], { kubeconfig: '/dev/null' });
  expect(await state()).toEqual([]);
});

test('in check mode, it changes nothing and shows what it would do, but nothing of a task with no_log', async () => {
  await Promise.all(['a', 'b'].map((name) => createObject(mapOf(name, { x: '1' }))));
  const block = [
    k8s(mapOf('a', { x: '2' })),
    { ...k8s(mapOf('b', { x: 'hidden' })), no_log: true },
    k8s(mapOf('c', {})),
    FAIL,
  ];
  const { results } = await rescued(block, { checkMode: true, diffMode: true, kubeconfig: scene.proxy.kubeconfig });
  expect(results.at(-1).changes.map(({ action, name, diff }) => [action, name, diff?.after])).toEqual([
    ['deleted', 'c', {}],
    ['changed', 'b', undefined],
    ['changed', 'a', { data: { x: '1' } }],
  ]);
  expect(scene.proxy.realWrites()).toEqual([]);
});

test('outside a rescue, it stops the run before the first task or, if it is not certain to run, fails', async () => {
  expect(await scene.run(tasksOf(k8s(mapOf('a', {})), UNDO))).toMatchObject({ status: 'invalid', results: [] });
  const { errors } = await scene.run(tasksOf({ block: [], always: [{ ...UNDO, when: 'ns is defined' }] }));
  expect(errors[0].message).toContain("must be in that block's `rescue`");
});
