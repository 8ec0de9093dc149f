// Reading ahead, and `--parallel`. Overlap is shown by holding answers back, never by the clock.
import { pipeline } from 'node:stream/promises';
import fc from 'fast-check';
import {
  createNamespace,
  createObject,
  deleteNamespace,
  eventually,
  getObject,
  listObjects,
  patchObject,
  uniqueName,
} from '../../support/cluster.ts';
import { refuseWith } from '../../support/fault-proxy.ts';
import { crdOf, deploymentOf, useScene } from './scene.ts';

const scene = useScene();
const range = (count) => Array.from({ length: count }, (_, at) => at);
const mapOf = (name, data = { n: '0' }, namespace = scene.ns) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace },
  data,
});
const mapsOf = (count, prefix = uniqueName('map')) => range(count).map((at) => mapOf(`${prefix}-${at}`));
const dataOf = async (name) => (await getObject('v1', 'ConfigMap', name, scene.ns))?.data;

const FORMS = {
  'a loop': '- {k8s: {definition: "{{ item }}"}, loop: "{{ objects }}", register: r, ignore_errors: true}',
  'one task': '- {k8s: {definition: "{{ objects }}"}, register: r, ignore_errors: true}',
};
const play = (tasks, vars, options = {}) => scene.play(tasks, { kubeconfig: scene.proxy.kubeconfig, vars, ...options });
const resultsOf = ({ r }) => r.results ?? r.result.results;
const writes = () => scene.proxy.realWrites().map(({ body, path }) => JSON.parse(body || '{}').metadata?.name ?? path);

/** Passes on the next `times` requests that match, once `condition` has resolved. */
function holdBack(match, times, condition) {
  const passOn = async (response, forward) => {
    await condition();
    const answer = await forward();
    await pipeline(answer, response.writeHead(answer.statusCode, answer.headers));
  };
  scene.proxy.inject(passOn, match, times);
}

/** No request that matches is answered until this many are under way. */
const needAtOnce = (match, count) =>
  holdBack(match, count, () => eventually(() => scene.proxy.seen(match).length >= count));

describe.each(Object.entries(FORMS))('in %s', (form, tasks) => {
  test('reads overlap, and writes keep their order', async () => {
    const objects = mapsOf(6);
    needAtOnce(/^GET .*configmaps\//, 6);
    let mostAtOnce = 0;
    let answered = 0;
    holdBack(/^POST/, 6, async () => {
      await getObject('v1', 'Namespace', scene.ns);
      mostAtOnce = Math.max(mostAtOnce, writes().length - answered++);
    });
    await play(tasks, { objects });
    expect([writes(), mostAtOnce]).toEqual([objects.map(({ metadata }) => metadata.name), 1]);
  });

  test('many objects take one list, or a read each without the right to list', async () => {
    const objects = mapsOf(40);
    await play(tasks, { objects }, { parallel: 8 });
    scene.proxy.reset();
    expect((await play(tasks, { objects })).r.changed).toBe(false);
    expect(scene.proxy.seen(/configmaps/)).toHaveLength(1);
    scene.proxy.inject('forbidden', /^GET .*configmaps\?/);
    expect((await play(tasks, { objects })).r).toMatchObject({ changed: false });
    expect(scene.proxy.seen(/configmaps\//)).toHaveLength(40);
  });

  test.each([1, 8])('with --parallel %i, the last write to one object wins', async (parallel) => {
    const name = uniqueName('same');
    await createObject(mapOf(name, { n: 'a' }));
    const results = resultsOf(await play(tasks, { objects: [...'bbaa'].map((n) => mapOf(name, { n })) }, { parallel }));
    expect([results.map(({ changed }) => changed), await dataOf(name)]).toEqual([
      [true, false, true, false],
      { n: 'a' },
    ]);
  });

  test('an object that has appeared since it was read is updated, however its creation is refused', async () => {
    const [first, second] = mapsOf(2);
    holdBack(/^POST/, 1, async () => {
      await eventually(() => scene.proxy.seen(/^GET .*configmaps\//).length === 2);
      await createObject(second);
    });
    scene.proxy.inject('forbidden', /^POST/);
    await play(tasks, { objects: [first, { ...second, data: { n: 'ours' } }] });
    expect(await dataOf(second.metadata.name)).toEqual({ n: 'ours' });
  });

  test('with --parallel, writes overlap up to that number, and results keep their order', async () => {
    const objects = mapsOf(9);
    const counts = [];
    // In one task, the first object of a kind goes alone.
    const alone = form === 'one task' ? objects[0].metadata.name : 'none';
    const isOverlapping = ({ method, body }) => method === 'POST' && !body.includes(`"${alone}"`);
    holdBack(isOverlapping, 4, async () => {
      await eventually(() => scene.proxy.seen(isOverlapping).length >= 4);
      await getObject('v1', 'Namespace', scene.ns);
      counts.push(scene.proxy.seen(isOverlapping).length);
    });
    const results = resultsOf(await play(tasks, { objects }, { parallel: 4 }));
    expect(counts[0]).toBe(4);
    expect(results.map(({ result }) => result.metadata.name)).toEqual(objects.map(({ metadata }) => metadata.name));
  });

  test('with --parallel, an object waits for what it may need', async () => {
    const [namespace, group] = [uniqueName('order'), `${uniqueName('order')}.test`];
    const metadata = (name) => ({ name, namespace });
    const objects = [
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: metadata('account') },
      {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: metadata('pod'),
        spec: { serviceAccountName: 'account', containers: [{ name: 'c', image: 'i' }] },
      },
      crdOf(group, 'Widget'),
      { apiVersion: `${group}/v1`, kind: 'Widget', metadata: metadata('widget') },
    ];
    // Anything that did not wait would overtake these.
    holdBack(/^POST .*(namespaces|serviceaccounts)(\?|$)/, 2, () => listObjects('v1', 'Namespace'));
    expect((await play(tasks, { objects }, { parallel: 16 })).r).toMatchObject({ changed: true });
    expect(writes()).toEqual(objects.map((object) => object.metadata.name));
    await play('- {k8s: {state: absent, definition: "{{ objects }}"}}', { objects: [objects[3], objects[0]] });
  });

  test('with --parallel, all are written before any wait has ended', async () => {
    const objects = mapsOf(5).map(({ metadata }) => deploymentOf(metadata.name, scene.ns, { replicas: 0 }));
    holdBack(/^GET .*deployments\?/, 5, () => eventually(() => writes().length === 5));
    const { r } = await play(tasks.replace('definition:', 'wait: true, definition:'), { objects }, { parallel: 2 });
    expect([r.changed, r.failed ?? false]).toEqual([true, false]);
  });
});

test('a crowded namespace is not listed whole', async () => {
  const namespace = await createNamespace('crowded');
  const all = range(100).map((at) => mapOf(`map-${at}`, undefined, namespace));
  await play(FORMS['one task'], { objects: all }, { parallel: 16 });
  scene.proxy.reset();
  expect((await play(FORMS['a loop'], { objects: all.slice(-20) })).r.changed).toBe(false);
  expect(scene.proxy.seen(/configmaps\?/).map(({ query }) => query)).toEqual([{ limit: '60' }]);
  await deleteNamespace(namespace);
});

test('a wait drops what was read ahead', async () => {
  const [map] = mapsOf(1).map((each) => ({ ...each, data: { n: 'ours' } }));
  await createObject(map);
  holdBack(/^GET .*deployments\?/, 1, () => patchObject(map, { data: { n: 'theirs' } }));
  const objects = [deploymentOf(uniqueName('app'), scene.ns, { replicas: 0 }), map];
  await play('- {k8s: {definition: "{{ item }}", wait: true}, loop: "{{ objects }}"}', { objects });
  expect(await dataOf(map.metadata.name)).toEqual({ n: 'ours' });
});

test('a deletion drops what was read ahead', async () => {
  const [owner, owned] = mapsOf(2);
  await Promise.all([owner, owned].map(createObject));
  // The proxy stands in for the garbage collector, so that the moment is certain.
  holdBack(/^DELETE/, 1, () => scene.play('- k8s: {state: absent, definition: "{{ owned }}"}', { vars: { owned } }));
  const objects = [
    ['absent', owner],
    ['present', owned],
  ];
  await play('- {k8s: {state: "{{ item[0] }}", definition: "{{ item[1] }}"}, loop: "{{ objects }}"}', { objects });
  expect(await getObject('v1', 'ConfigMap', owned.metadata.name, scene.ns)).toBeDefined();
});

describe.each([1, 8])('with --parallel %i, an item sees the earlier ones', (parallel) => {
  const previous = "prefix ~ '-' ~ (item - 1)";
  test.each([
    ['in the registered variable', "r.result.metadata.name | default('')"],
    ['through another variable', 'indirect'],
    [
      'in a lookup of the cluster',
      `query('k8s', kind='ConfigMap', namespace=ns, resource_name=${previous}) | map(attribute='metadata.name') | join`,
    ],
    ['in a template file', "lookup('template', 'name.j2')"],
  ])('%s', async (_where, expression) => {
    const prefix = uniqueName('chain');
    const tasks = `
- k8s: {kind: ConfigMap, namespace: "{{ ns }}", name: "{{ prefix }}-{{ item }}", definition: {data: {after: "x{{ ${expression} }}"}}}
  loop: [0, 1, 2]
  register: r
  vars: {indirect: "{{ r.result.metadata.name | default('') }}"}`;
    await play(tasks, { prefix }, { parallel, files: { 'name.j2': "{{ indirect }}{{ '' }}" } });
    expect(await Promise.all([1, 2].map((at) => dataOf(`${prefix}-${at}`)))).toEqual(
      [0, 1].map((at) => ({ after: `x${prefix}-${at}` })),
    );
  });

  test('in the option `template`, and a program runs once for each item', async () => {
    const prefix = uniqueName('chain');
    const files = {
      'map.j2': `{kind: ConfigMap, metadata: {name: "{{ prefix }}-{{ item }}", namespace: "{{ ns }}"}, data: {after: "{{ r.item | default('') }}", count: "{{ lookup('pipe', 'echo >>calls; wc -l <calls') }}"}}`,
    };
    await play('- {k8s: {template: map.j2}, loop: [0, 1, 2], register: r}', { prefix }, { parallel, files });
    expect(await dataOf(`${prefix}-2`)).toEqual({ after: '1', count: '3' });
  });

  test('and a skipped or failed item holds up no other', async () => {
    const objects = mapsOf(5);
    objects[1].metadata.name = 'Not A Name';
    const tasks =
      '- {k8s: {definition: "{{ objects[item] }}"}, loop: [0, 1, 2, 9, 4], when: item != 2, register: r, ignore_errors: true}';
    const statuses = resultsOf(await play(tasks, { objects }, { parallel })).map((each) =>
      ['skipped', 'failed', 'changed'].find((key) => each[key]),
    );
    expect(statuses).toEqual(['changed', 'failed', 'skipped', 'failed', 'changed']);
  });
});

test("a loop's calls of k8s_info overlap", async () => {
  const objects = await Promise.all(mapsOf(4).map(createObject));
  const names = objects.map(({ metadata }) => metadata.name);
  needAtOnce(/^GET .*configmaps\//, 4);
  const tasks =
    '- {k8s_info: {kind: ConfigMap, namespace: "{{ ns }}", name: "{{ item }}"}, loop: "{{ names }}", register: r}';
  expect(resultsOf(await play(tasks, { names })).map(({ resources }) => resources[0].metadata.name)).toEqual(names);
});

test('with --parallel, a fault that all objects of a kind share is met once', async () => {
  scene.proxy.inject('forbidden', /^POST .*configmaps/);
  const { r } = await play(FORMS['one task'], { objects: mapsOf(6) }, { parallel: 6 });
  expect([r.failed, writes().length]).toEqual([true, 1]);
});

test('with --parallel, the first failure of a task starts no more, and what was under way is reported', async () => {
  const objects = mapsOf(6);
  const [, first, second] = objects.map(({ metadata }) => metadata.name);
  const refuse = async (response, forward) => {
    await eventually(() => writes().length === 3);
    refuseWith(422, 'Invalid')(response, forward);
  };
  scene.proxy.inject(refuse, ({ body }) => body.includes(first));
  // The second is held until the first has been read again, which follows its refusal.
  const isReread = () => scene.proxy.seen(new RegExp(`^GET .*/${first}$`)).length === 2;
  holdBack(
    ({ body }) => body.includes(second),
    1,
    () => eventually(isReread).then(() => listObjects('v1', 'Namespace')),
  );
  const { r } = await play(FORMS['one task'], { objects }, { parallel: 2 });
  expect(r).toMatchObject({
    failed: true,
    msg: expect.stringContaining('Invalid'),
    warnings: [expect.stringContaining(second)],
  });
  expect(writes().length).toBeLessThan(6);
});

test.each([
  ['the variable', 'vars: {runbook_parallel: 3}', {}],
  ['the environment', '', { env: { RUNBOOK_PARALLEL: '3' } }],
  ['ansible.cfg', '', { files: { 'ansible.cfg': '[runbook]\nparallel = 3' } }],
])('%s turns it on', async (_what, keyword, options) => {
  needAtOnce(/^POST/, 3);
  const { r } = await play(
    `- {k8s: {definition: "{{ item }}"}, loop: "{{ objects }}", register: r, ${keyword}}`,
    { objects: mapsOf(3) },
    options,
  );
  expect([r.changed, writes().length]).toEqual([true, 3]);
});

test('a value that is no number fails the task', async () => {
  const { r } = await play(FORMS['one task'], { objects: mapsOf(1), runbook_parallel: 'many' });
  expect(r.msg).toContain('`runbook_parallel` must be a whole number');
});

test('a 429 holds back the requests of all objects', async () => {
  scene.proxy.inject(refuseWith(429, 'TooManyRequests', { 'retry-after': '1' }), /^POST/);
  await play(FORMS['one task'], { objects: mapsOf(20) }, { parallel: 2 });
  const [refused, ...others] = scene.proxy.realWrites();
  // Those that were on their way before the refusal was read are the exception.
  expect(others.filter(({ time }) => time - refused.time < 900).length).toBeLessThan(10);
});

describe('random mixes of dependent objects end alike in order and with --parallel', () => {
  const step = fc.record({
    kind: fc.constantFrom('ConfigMap', 'cm', 'Secret', 'ServiceAccount', 'Service', 'Deployment'),
    name: fc.constantFrom('a', 'b', 'c'),
    label: fc.constantFrom('x', 'y'),
    state: fc.constantFrom('present', 'present', 'present', 'patched', 'absent'),
  });
  const BODIES = { Service: { spec: { clusterIP: 'None' } }, Deployment: deploymentOf('app', '', { replicas: 0 }) };
  const KINDS = [
    ['v1', 'ConfigMap'],
    ['v1', 'Secret'],
    ['v1', 'ServiceAccount'],
    ['v1', 'Service'],
    ['apps/v1', 'Deployment'],
  ];

  async function outcomeOf(steps, keywords, parallel, faultSeed?) {
    const namespace = uniqueName('mix');
    const items = steps.map(({ kind, name, label, state }) => ({
      state,
      definition: { apiVersion: 'v1', kind, ...BODIES[kind], metadata: { name, namespace, labels: { label } } },
    }));
    items.unshift({ state: 'present', definition: { kind: 'Namespace', metadata: { name: namespace } } });
    scene.proxy.reset();
    if (faultSeed) scene.proxy.injectAtRandom({ seed: faultSeed, rate: 0.1 });
    const tasks = `- {k8s: {state: "{{ item.state }}", definition: "{{ item.definition }}"}, loop: "{{ items }}", register: r, ${keywords}}`;
    const results = resultsOf(await play(tasks, { items }, { parallel }));
    const stored = await Promise.all(
      KINDS.map(([apiVersion, kind]) => listObjects(apiVersion, kind, namespace, 'label')),
    );
    await deleteNamespace(namespace);
    return {
      results: results.map(({ changed, method }) => [changed, method]),
      stored: stored.flat().map(({ kind, metadata }) => [kind, metadata.name, metadata.labels.label]),
    };
  }

  test.each(
    fc
      .sample(fc.array(step, { minLength: 25, maxLength: 40 }), { seed: 1, numRuns: 4 })
      .map((steps, at) => [at + 1, steps]),
  )('mix %i', async (seed, steps) => {
    // With `until`, nothing is read ahead.
    const expected = await outcomeOf(steps, 'until: true', 1);
    expect(await outcomeOf(steps, '', 1)).toEqual(expected);
    expect(await outcomeOf(steps, '', 16)).toEqual(expected);
    expect(await outcomeOf(steps, '', 16, seed)).toEqual(expected);
  });
});
