import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createObject, eventually, getObject, uniqueName } from '../../support/cluster.ts';
import { runbook } from '../../support/command.ts';
import { changesIn, scratchFolder } from '../../support/play.ts';
import { deploymentOf, useScene } from './scene.ts';

const scene = useScene({ isFresh: true });

const objectOf = (kind, name, content = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, namespace: scene.ns, ...metadata },
  ...content,
});
const mapOf = (name, data = {}, labels = undefined) => objectOf('ConfigMap', name, { data }, { labels });
const k8s = (definition, options = {}) => ({ k8s: { definition, ...options } });
const absent = (definition) => k8s(definition, { state: 'absent' });
const tasksOf = (tasks) => tasks.map((task) => `- ${JSON.stringify(task)}`).join('\n');
const SERVER_SIDE = { apply: true, server_side_apply: { field_manager: 'team' } };

function webOf(app, container = {}) {
  const web = deploymentOf(app, scene.ns);
  Object.assign(web.spec.template.spec.containers[0], container);
  return { ...web, metadata: { ...web.metadata, name: 'web' } };
}
const serviceOf = (name, nodePort) =>
  objectOf('Service', name, { spec: { type: 'NodePort', ports: [{ port: 80, nodePort }] } });
const memory = (limit) => ({ resources: { limits: { memory: limit } } });

/** Each gives the tasks that set the scene, and those whose preview must match their run. */
const CASES = {
  'delete, then create': () => [
    [k8s(mapOf('a'))],
    [absent(mapOf('a')), absent(mapOf('a')), k8s(mapOf('a')), k8s(mapOf('a'))],
  ],
  'a new selector after a deletion': () => [
    [k8s(webOf('old'))],
    [absent(webOf('old')), k8s(webOf('new')), k8s(webOf('new'), { apply: true }), k8s(webOf('new'), { apply: true })],
  ],
  'the same, server-side': () => [
    [k8s(webOf('old'), SERVER_SIDE)],
    [absent(webOf('old')), k8s(webOf('new'), SERVER_SIDE), k8s(webOf('new'), SERVER_SIDE)],
  ],
  'a change and its reverse': () => [[k8s(mapOf('a', { x: '1' }))], ['2', '2', '1'].map((x) => k8s(mapOf('a', { x })))],
  'a field that is applied and dropped': () => [
    [k8s(mapOf('a', { x: '1' }), SERVER_SIDE)],
    [{ x: '1', y: '2' }, { x: '1', y: '2' }, { x: '1' }, { x: '1' }].map((data) => k8s(mapOf('a', data), SERVER_SIDE)),
  ],
  "the server's spelling, in an old object": () => [
    [k8s(webOf('web'))],
    ['1Gi', '1024Mi'].map((limit) => k8s(webOf('web', memory(limit)))),
  ],
  "the server's spelling, in a new object": () => [
    [],
    ['1Gi', '1024Mi', '2Gi'].map((limit) => k8s(webOf('web', memory(limit)))),
  ],
  'a replacement': () => [
    [k8s(mapOf('a', { x: '1' }))],
    [{ y: '1' }, { y: '1' }, { z: '1' }].map((data) => k8s(mapOf('a', data), { force: true })),
  ],
  'scaling twice': () => [
    [k8s(webOf('web'))],
    [2, 2, 1].map((replicas) => ({ k8s_scale: { definition: webOf('web'), replicas, wait: false } })),
  ],
  'a Pod after its ServiceAccount': () => {
    const spec = { serviceAccountName: 'robot', containers: [{ name: 'main', image: 'app:1' }] };
    return [[], [k8s(objectOf('ServiceAccount', 'robot')), k8s(objectOf('Pod', 'a', { spec }))]];
  },
  'a deletion by selector': () => [
    [k8s([mapOf('leaves', {}, { set: 'a' }), mapOf('joins')])],
    [
      k8s([mapOf('leaves', {}, { set: 'b' }), mapOf('joins', {}, { set: 'a' }), mapOf('new', {}, { set: 'a' })]),
      { k8s: { state: 'absent', kind: 'ConfigMap', namespace: scene.ns, label_selectors: ['set=a'] } },
    ],
  ],
  'a namespace that is made afresh': () => {
    const namespace = { kind: 'Namespace', metadata: { name: scene.ns } };
    return [[k8s(mapOf('a'))], [k8s(namespace, { state: 'absent', wait: true }), k8s(namespace), k8s(mapOf('a'))]];
  },
  'a rehearsal before the write': () => [
    [k8s(mapOf('a'))],
    [{ ...k8s(mapOf('a', { x: '1' })), check_mode: true }, k8s(mapOf('a', { x: '1' }))],
  ],
  'a long loop': () => {
    const maps = Array.from({ length: 25 }, (_, index) => mapOf(`m${index}`));
    return [[k8s(maps)], [absent(maps), { ...k8s('{{ item }}'), loop: maps }]];
  },
};

async function expectForeseen(tasks) {
  const preview = await scene.run(tasksOf(tasks), { checkMode: true, kubeconfig: scene.proxy.kubeconfig });
  expect([preview.errors, scene.proxy.realWrites()]).toEqual([[], []]);
  const real = await scene.run(tasksOf(tasks));
  expect(real.errors).toEqual([]);
  expect(preview.results.map(({ status }) => status)).toEqual(real.results.map(({ status }) => status));
  expect(changesIn(preview.events).sort()).toEqual(changesIn(real.events).sort());
}

test.each(Object.keys(CASES))('later tasks see what earlier ones pretended: %s', async (name) => {
  const [setup, tasks] = CASES[name]();
  await scene.play(tasksOf([...setup, { ping: {} }]));
  await expectForeseen(tasks);
});

test('a port is free once its Service is deleted', async () => {
  const { spec } = await createObject(serviceOf('old', undefined));
  await expectForeseen([absent(serviceOf('old', undefined)), k8s(serviceOf('new', spec.ports[0].nodePort))]);
});

test('what would really be refused still fails', async () => {
  await createObject(webOf('old'));
  const spec = { serviceAccountName: 'absent', containers: [{ name: 'main', image: 'app:1' }] };
  const tasks = [
    k8s(webOf('old', { image: 'app:2' })),
    k8s(webOf('new')),
    k8s(objectOf('ServiceAccount', 'robot')),
    k8s(objectOf('Pod', 'a', { spec })),
  ];
  const { results } = await scene.run(tasksOf(tasks.map((task) => ({ ...task, ignore_errors: true }))), {
    checkMode: true,
  });
  expect(results.map(({ status }) => status)).toEqual(['changed', 'failed', 'changed', 'failed']);
});

test('so does an edit of a pretended object that gives a field the wrong type', async () => {
  const { results } = await scene.run(tasksOf([k8s(mapOf('a')), k8s(mapOf('a', { port: 80 }))]), { checkMode: true });
  expect(results.map(({ status }) => status)).toEqual(['changed', 'failed']);
});

test('in a real run, each task with check_mode asks about the real cluster', async () => {
  await createObject(mapOf('a'));
  const rehearsal = { ...k8s(mapOf('a', { x: '1' })), check_mode: true };
  const { results } = await scene.run(tasksOf([rehearsal, rehearsal]));
  expect(results.map(({ status }) => status)).toEqual(['changed', 'changed']);
});

test("a report's heading counts an object that `changed_when` hides", async () => {
  const tasks = [{ ...k8s(mapOf('a')), changed_when: false }];
  const cwd = scratchFolder({ 'play.yml': JSON.stringify([{ hosts: 'localhost', gather_facts: false, tasks }]) });
  await runbook(['play', 'play.yml', '--check', '--report', 'a.md'], { cwd });
  expect(readFileSync(join(cwd, 'a.md'), 'utf8')).toMatch(/^## runbook preview: there would be changes/);
});

test('--diff prints each object under its name, and no value of a Secret', async () => {
  const [gone, secret] = [uniqueName('gone'), (name, pin) => objectOf('Secret', name, { stringData: { pin } })];
  await Promise.all([webOf('web'), mapOf(gone, { x: 'last' }), secret('changed', '1111')].map(createObject));
  await eventually(async () => (await getObject('apps/v1', 'Deployment', 'web', scene.ns)).status.readyReplicas);
  const objects = [
    webOf('web', { image: 'app:2' }),
    mapOf('new', { x: 'first', y: 'unseen' }),
    secret('changed', '2222'),
    secret('new', '3333'),
  ];
  const tasks = [
    k8s(objects, { hidden_fields: ['data.y'] }),
    absent(mapOf(gone)),
    { ...k8s(mapOf('quiet', { x: 'unseen' })), no_log: true },
  ];
  const cwd = scratchFolder({ 'play.yml': JSON.stringify([{ hosts: 'localhost', gather_facts: false, tasks }]) });

  const { stdout } = await runbook(['play', 'play.yml', '--check', '--diff'], { cwd });
  const name = (kind, each) => `${kind} ${scene.ns}/${each}`;
  expect(stdout).toContain(`--- before: ${name('Deployment', 'web')}\n+++ after: ${name('Deployment', 'web')}\n`);
  expect(stdout).toMatch(/- {6}- image: app:1\n\+ {6}- image: app:2\n/);
  expect(stdout).toContain(`--- before: ${name('ConfigMap', 'new')} (absent)\n`);
  expect(stdout).toContain('+  x: first\n');
  expect(stdout).toContain(`+++ after: ${name('ConfigMap', gone)} (absent)\n`);
  expect(stdout).toContain('-  x: last\n');
  expect(stdout).toContain('+  pin: "******** (changed)"\n');
  for (const hidden of ['unseen', 'managedFields', ...['1111', '2222', '3333'].map(btoa)])
    expect(stdout).not.toContain(hidden);

  const tree = await runbook(['play', 'play.yml', '--output', 'tree'], { cwd });
  expect(tree.stdout).toMatch(/Objects\n {2}https:\S+ {2}3 created · 2 changed · 1 deleted\n$/);
});
