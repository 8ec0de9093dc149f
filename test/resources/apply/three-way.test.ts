import fc from 'fast-check';
import { alreadyHolds, mergeJson } from '../../../src/resources/apply/merge.ts';
import { threeWayPatch, withLastApplied } from '../../../src/resources/apply/three-way.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const object = (kind, fields, metadata = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name: 'x', ...metadata },
  ...fields,
});
const pod = (...containers) => object('Pod', { spec: { containers } });
const service = (...ports) => object('Service', { spec: { ports } });
const apply = (live, definition) => mergeJson(live, threeWayPatch(live, definition));
const editedByOthers = (definition, edit) => mergeJson(withLastApplied(definition), edit);

test('the record is compact, sorted and ASCII', () => {
  const { annotations } = withLastApplied(object('ConfigMap', { data: { b: 'é', a: '' } })).metadata;
  expect(annotations[LAST_APPLIED]).toBe(
    '{"apiVersion":"v1","data":{"a":"","b":"\\u00e9"},"kind":"ConfigMap","metadata":{"name":"x"}}',
  );
});

test('the record of an exported object does not nest the one before', () => {
  const once = withLastApplied(object('ConfigMap', {}, { annotations: { a: 'b' } }));
  expect(withLastApplied(once)).toEqual(once);
});

test('dropping every annotation keeps those of others', () => {
  const live = editedByOthers(object('ConfigMap', {}, { annotations: { ours: '1' } }), {
    metadata: { annotations: { theirs: '2' } },
  });
  expect(Object.keys(apply(live, object('ConfigMap', {})).metadata.annotations)).toEqual([LAST_APPLIED, 'theirs']);
});

test('containers and their variables merge by name, and keep defaults and foreign items', () => {
  const env = (...names) => names.map((name) => ({ name }));
  const live = editedByOthers(pod({ name: 'app', env: env('A', 'B') }, { name: 'old' }), {
    spec: {
      containers: [
        { name: 'app', imagePullPolicy: 'Always', env: env('A', 'B', 'X') },
        { name: 'old' },
        { name: 'mesh' },
      ],
    },
  });
  expect(apply(live, pod({ name: 'app', env: env('C', 'A') })).spec.containers).toEqual([
    { name: 'app', imagePullPolicy: 'Always', env: env('C', 'A', 'X') },
    { name: 'mesh' },
  ]);
});

test('one port number keeps both of its protocols', () => {
  const dns = service({ port: 53, protocol: 'UDP' }, { port: 53 });
  const ports = [
    { port: 53, protocol: 'UDP', nodePort: 30001 },
    { port: 53, protocol: 'TCP', nodePort: 30002 },
  ];
  expect(threeWayPatch(editedByOthers(dns, { spec: { ports } }), dns)).toEqual({});
});

test('a custom kind that shares a built-in name has no merge keys', () => {
  const custom = (...ports) => ({ ...service(...ports), apiVersion: 'example.test/v1' });
  const live = editedByOthers(custom({ port: 1 }), { spec: { ports: [{ port: 1 }, { port: 2 }] } });
  expect(apply(live, custom({ port: 1 })).spec.ports).toEqual([{ port: 1 }]);
});

test('a record that is not JSON is named', () => {
  const live = object('ConfigMap', {}, { annotations: { [LAST_APPLIED]: '{' } });
  expect(() => threeWayPatch(live, object('ConfigMap', {}))).toThrow(`its ${LAST_APPLIED} is not JSON`);
});

describe('for any two definitions', () => {
  const keys = fc.constantFrom('a', 'b', 'c', 'constructor', '__proto__');
  const { tree } = fc.letrec((tie) => ({
    tree: fc.dictionary(keys, fc.oneof({ maxDepth: 3 }, fc.nat(2), fc.boolean(), fc.array(fc.nat(2)), tie('tree'))),
  }));
  const named = (fields) =>
    fc.uniqueArray(fc.record({ name: fc.constantFrom('a', 'b', 'c'), ...fields }), {
      selector: ({ name }) => name,
      minLength: 1,
    });
  const pods = fc
    .tuple(tree, named({ extra: tree, env: named({ value: fc.nat(2) }) }))
    .map(([extra, containers]) => object('Pod', { spec: { extra, containers } }));
  const always = (property) => fc.assert(fc.property(pods, pods, property), { seed: 20240611, numRuns: 100 });
  const text = (value) => JSON.parse(JSON.stringify(value));

  test('applying one over the other leaves exactly the later', () =>
    always((first, second) => {
      expect(text(apply(withLastApplied(first), second))).toEqual(text(withLastApplied(second)));
    }));

  test('drift is undone, and applying again has nothing to send', () =>
    always((definition, drift) => {
      const applied = apply(editedByOthers(definition, { spec: drift.spec }), definition);
      expect(alreadyHolds(applied, definition, 'strategic-merge')).toBe(true);
      expect(threeWayPatch(applied, definition)).toEqual({});
    }));

  test('what others added stays', () =>
    always((first, second) => {
      const containers = [...first.spec.containers, { name: 'theirs' }];
      const { spec } = apply(editedByOthers(first, { spec: { theirs: 1, containers } }), second);
      expect([spec.theirs, spec.containers.at(-1)]).toEqual([1, { name: 'theirs' }]);
    }));
});
