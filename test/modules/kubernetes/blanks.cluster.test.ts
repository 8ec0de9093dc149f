// A variable that comes out empty must never widen a write, and a task that finds nothing to do says why.
import { createObject, deleteObject, getObject, patchObject, uniqueName } from '../../support/cluster.ts';
import { deploymentOf, useScene } from './scene.ts';

const scene = useScene();
const BLANKS = ['', ' ', null];

/** The label is this test's own, so that even a write that reached every namespace would harm no other test. */
async function bystander() {
  const name = uniqueName('bystander');
  const definition = deploymentOf(name, scene.ns, { replicas: 0 });
  const { metadata } = await createObject({
    ...definition,
    metadata: { ...definition.metadata, labels: { [name]: '' } },
  });
  const isUntouched = async () => {
    const live = await getObject('apps/v1', 'Deployment', name, scene.ns);
    return live?.metadata.uid === metadata.uid && live.spec.replicas === 0;
  };
  return { name, isUntouched };
}

describe.each([
  ['k8s', { state: 'absent' }],
  ['k8s', { state: 'absent', delete_all: true }],
  ['k8s_scale', { replicas: 1, wait: false }],
  ['k8s_rollback', {}],
])('%s with %j', (module, fixed) => {
  const refuses = async (argsFor) => {
    const { name, isUntouched } = await bystander();
    const result = await scene.call(module, { kind: 'Deployment', namespace: scene.ns, ...fixed, ...argsFor(name) });
    expect(result).toMatchObject({ failed: true, msg: expect.stringMatching(/blank|needs a `namespace`/) });
    expect(await isUntouched()).toBe(true);
  };

  test.each([...BLANKS, ',', [], [''], ['\t']].map((each) => [each]))('refuses the selectors %j', (label_selectors) =>
    refuses(() => ({ label_selectors })),
  );
  test.each(BLANKS)('refuses the name %j', (name) => refuses((label) => ({ name, label_selectors: [label] })));
  test.each(BLANKS)('refuses the namespace %j', (namespace) =>
    refuses((label) => ({ namespace, label_selectors: [label] })),
  );
});

test.each([
  ['k8s', { state: 'absent' }],
  ['k8s_scale', { replicas: 1, wait: false }],
])('%s refuses a definition whose name was rendered to nothing', async (module, fixed) => {
  const { name, isUntouched } = await bystander();
  const definition = `kind: Deployment\nmetadata:\n  name: \n  namespace: ${scene.ns}`;
  expect((await scene.call(module, { ...fixed, definition, label_selectors: [name] })).msg).toContain(
    '`name` is blank',
  );
  expect(await isUntouched()).toBe(true);
});

test.each([
  ['k8s_rollback', { kind: 'Deployment', field_selectors: ['metadata.name!=a', ''] }],
  ['k8s', { kind: 'ConfigMap', name: 'a', label_selectors: '' }],
  ['k8s', { kind: 'ConfigMap', name: '', state: 'patched' }],
  ['k8s_service', { name: '', state: 'absent' }],
  ['k8s_resource', { kind: 'Role', name: ' ', state: 'absent' }],
  ['k8s_json_patch', { kind: 'ConfigMap', name: ' ', patch: [] }],
])('%s refuses %j', async (module, args) => {
  expect((await scene.call(module, { namespace: scene.ns, ...args })).msg).toContain('blank');
});

test('a blank that widens nothing is accepted', async () => {
  const definition = { kind: 'ConfigMap', metadata: { name: 'named', namespace: scene.ns } };
  const blanks = { name: '', namespace: null, label_selectors: [] };
  expect((await scene.call('k8s', { definition, ...blanks })).changed).toBe(true);
  expect((await scene.call('k8s', { definition, ...blanks, state: 'absent' })).changed).toBe(true);
  const generated = { kind: 'ConfigMap', metadata: { name: '', generateName: 'made-', namespace: scene.ns } };
  expect((await scene.call('k8s', { definition: generated })).changed).toBe(true);
  const unscoped = { kind: 'Node', name: uniqueName(), namespace: '', state: 'absent' };
  expect((await scene.call('k8s', unscoped)).failed).toBe(false);
});

test.each([
  ['match no definition', (name) => ({ state: 'patched', label_selectors: [name] })],
  ['does not match `label_selectors`', (name) => ({ state: 'absent', name, label_selectors: ['other'] })],
  ['without a `namespace`', (name) => ({ state: 'absent', name, namespace: undefined })],
])('k8s warns: %s', async (warning, argsFor) => {
  const { name, isUntouched } = await bystander();
  const result = await scene.call('k8s', { kind: 'Deployment', namespace: scene.ns, ...argsFor(name) });
  expect(result).toMatchObject({ changed: false, failed: false, warnings: [expect.stringContaining(warning)] });
  expect(await isUntouched()).toBe(true);
});

test('a deletion that finds its work done gives no warning', async () => {
  const args = { state: 'absent', kind: 'Deployment', namespace: scene.ns, label_selectors: ['none'] };
  expect(await scene.call('k8s', args)).toEqual({ changed: false, failed: false, method: 'delete', result: {} });
});

test('k8s warns of an object that is on its way out', async () => {
  const metadata = { name: uniqueName(), namespace: scene.ns };
  const held = await createObject({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { ...metadata, finalizers: ['example.test/hold'] },
  });
  await deleteObject(held);
  const { warnings } = await scene.call('k8s', { kind: 'ConfigMap', ...metadata });
  await patchObject(held, { metadata: { finalizers: null } });
  expect(warnings).toEqual([expect.stringContaining('is being deleted')]);
});
