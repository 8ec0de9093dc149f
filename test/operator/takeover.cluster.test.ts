// The fixture holds what release 617eff5 left in a cluster after it had run these tasks. It is never recorded again.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/cluster.ts';
import { ROOT } from '../support/command.ts';
import { afterTest, conditionOf, setScene } from './scene.ts';

const fixture = (name) => readFileSync(join(ROOT, 'test/operator/fixtures/takeover', name), 'utf8');

/** Puts the objects into the scene's group and namespaces, and gives them as they are stored. */
async function restore(scene) {
  const text = fixture('objects.json')
    .replace(/takeover\.test(?!\/finalizer)/g, scene.group)
    .replace(/(?<=")takeover(?!\.)/g, scene.namespace);
  const uids = new Map();
  const stored = [];
  for (const { kind, metadata, status, ...content } of JSON.parse(text)) {
    const { uid, name, namespace } = metadata;
    const own = JSON.parse(
      JSON.stringify({ ...metadata, uid: undefined }).replace(/[\da-f-]{36}/g, (old) => uids.get(old) ?? old),
    );
    const created = await scene.create(kind, name, { ...content, metadata: own });
    uids.set(uid, created.metadata.uid);
    // A creation can set neither of these.
    const rest = status ? { status } : { metadata: { managedFields: own.managedFields } };
    stored.push(await scene.patch(kind, name, rest, { namespace, subresource: status && 'status' }));
  }
  return stored;
}

test('takes over from release 617eff5 without a change to its objects', async () => {
  const finalizer = { name: 'takeover.test/finalizer', vars: { going: true } };
  const scene = await setScene(fixture('tasks.yml'), { watch: { finalizer } });
  const far = `${scene.namespace}-far`;
  await scene.create('Namespace', far);
  afterTest(() => scene.delete('Namespace', far));
  const [broken, sound, ...dependents] = await restore(scene);
  expect(dependents).toHaveLength(5);

  await scene.start({ namespaces: [scene.namespace, far] });
  expect(await eventually(() => scene.logged('reconcile succeeded')[0])).toMatchObject({ ok: 5, changed: 0 });
  for (const old of dependents)
    expect(await scene.get(old.kind, old.metadata.name, old.metadata.namespace)).toEqual(old);
  const words = ({ status }) =>
    status.conditions.map(({ type, status, reason, message }) => [type, status, reason, message]).sort();
  const now = await scene.get('Widget', 'sound');
  expect([now.metadata.finalizers, now.metadata.generation, words(now)]).toEqual([[finalizer.name], 1, words(sound)]);
  expect(conditionOf(now, 'Successful').observedGeneration).toBe(1);
  await eventually(() => scene.logged('reconcile failed')[0]);
  const { message, lastTransitionTime } = conditionOf(broken, 'Failure');
  expect(conditionOf(await scene.get('Widget', 'broken'), 'Failure')).toMatchObject({ message, lastTransitionTime });

  // It knows its dependents by a reference and by annotations, and takes the old finalizer off.
  await scene.settles('sound', 1);
  await scene.delete('ConfigMap', 'plain');
  await scene.settles('sound', 2);
  await scene.delete('ConfigMap', 'far', far);
  expect(await scene.settles('sound', 3)).toEqual(['startup', 'dependent', 'dependent']);
  await scene.patch('Widget', 'broken', { spec: { size: 2 } });
  for (const name of ['sound', 'broken']) {
    await scene.delete('Widget', name);
    await eventually(async () => !(await scene.get('Widget', name)));
  }
});
