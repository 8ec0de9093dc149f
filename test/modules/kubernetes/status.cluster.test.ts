import { createObject, deleteObject, getObject, listObjects, uniqueName } from '../../support/cluster.ts';
import { crdOf, useScene } from './scene.ts';

const scene = useScene();
const call = async (module, args) =>
  (
    await scene.play(`- {${module}: "{{ args }}", register: r, ignore_errors: true}`, {
      vars: { args: { namespace: scene.ns, ...args } },
    })
  ).r;

describe('k8s_status', () => {
  const group = `${uniqueName()}.example.test`;
  const crd = crdOf(group, 'Oven');
  const oven = { api_version: `${group}/v1`, kind: 'Oven' };
  const hot = { type: 'Hot', status: 'True', lastTransitionTime: '2024-01-01T00:00:00Z' };
  const start = { racks: [1, 2], door: 'shut', conditions: [hot] };
  const later = '2025-01-01T00:00:00Z';
  afterAll(() => deleteObject(crd));

  test.each([
    ['a part of a list is no change', { status: { racks: [1] } }, start],
    ['unless lists are replaced', { status: { racks: [1] }, replace_lists: true }, { ...start, racks: [1] }],
    ['null removes a field', { status: { door: null } }, { racks: [1, 2], conditions: [hot] }],
    ['a later time alone is no change', { conditions: [{ ...hot, status: true, lastTransitionTime: later }] }, start],
    [
      'conditions within the status merge by type',
      { status: { conditions: [{ type: 'Clean', status: 'False' }] } },
      { ...start, conditions: [hot, { type: 'Clean', status: 'False' }] },
    ],
    ['replace drops the rest, and returns the object', { status: { door: 'open' }, force: true }, { door: 'open' }],
  ])('%s', async (_, args, expected) => {
    const named = { ...oven, name: uniqueName() };
    const vars = { crd, named: { ...named, namespace: scene.ns }, start };
    await scene.play(
      `
      - k8s: {definition: "{{ crd }}"}
      - k8s: "{{ named }}"
      - k8s_status: "{{ named | combine({'status': start}) }}"`,
      { vars },
    );
    const { changed, result } = await call('k8s_status', { ...named, ...args });
    expect([changed, result.status]).toEqual([expected !== start, expected]);
    expect((await getObject(oven.api_version, 'Oven', named.name, scene.ns)).status).toEqual(expected);
  });

  test.each([
    [{ kind: 'ConfigMap' }, 'does not support the status subresource'],
    [{}, 'not found'],
    [{ conditions: [{ ...hot, reason: 'two words' }] }, 'CamelCase'],
    [{ conditions: [{ ...hot, lastHeartbeatTime: 'noon' }] }, 'RFC 3339'],
    [{ conditions: [hot], status: { conditions: [hot] } }, 'in both'],
  ])('fails on %j', async (args, message) => {
    expect((await call('k8s_status', { kind: 'Service', name: 'none', ...args })).msg).toContain(message);
  });
});

describe('k8s_event', () => {
  let subject;
  const record = (args) => {
    const involvedObject = { apiVersion: 'v1', kind: 'ConfigMap', name: 'subject', namespace: scene.ns };
    return call('operator_sdk.util.k8s_event', { reason: 'Tested', message: 'It ran.', involvedObject, ...args });
  };
  beforeAll(async () => {
    subject = await createObject({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'subject', namespace: scene.ns },
    });
  });

  test('counts repeats of one reason', async () => {
    const counts = [];
    for (const reason of ['First', 'First', 'Second'])
      counts.push((await record({ name: 'counted', reason })).result.count);
    expect(counts).toEqual([1, 2, 1]);
  });

  test('with appendTimestamp, makes a new Event about the object each time', async () => {
    await record({ name: 'stamped', appendTimestamp: true });
    await record({ name: 'stamped', appendTimestamp: true });
    const events = (await listObjects('v1', 'Event', scene.ns)).filter(({ metadata }) =>
      metadata.name.startsWith('stamped.'),
    );
    expect(events.map(({ involvedObject }) => involvedObject.uid)).toEqual([
      subject.metadata.uid,
      subject.metadata.uid,
    ]);
  });
});
