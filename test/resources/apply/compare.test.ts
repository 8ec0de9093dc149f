import { applyJsonPatch } from '../../../src/data/json-patch.ts';
import { diffObjects, hasChanged, hideFields } from '../../../src/resources/apply/diff.ts';
import { alreadyHolds } from '../../../src/resources/apply/merge.ts';

const app = { name: 'app', image: 'app:1', imagePullPolicy: 'Always' };
const side = { name: 'side', image: 'side:1' };
const pod = (spec, apiVersion = 'v1') => ({ apiVersion, kind: 'Pod', metadata: { name: 'x' }, spec });
const secret = { apiVersion: 'v1', kind: 'Secret', metadata: {}, data: { word: 'b2xk' } };

describe('a patch may be skipped', () => {
  const live = pod({ containers: [app, side], tolerations: [{ key: 'a', effect: 'NoSchedule' }], priority: 0 });

  test.each([
    ['with the same values', { priority: 0 }, 'merge', true],
    ['with a null for what is not there', { hostname: null }, 'merge', true],
    ['with part of a keyed item', { containers: [{ name: 'side' }] }, 'strategic-merge', true],
    ['not with a null for what is there', { priority: null }, 'merge', false],
    ['not with another type', { priority: '0' }, 'merge', false],
    ['not with part of a list that it would replace', { containers: [app] }, 'merge', false],
    ['not with part of an item that has no key', { tolerations: [{ key: 'a' }] }, 'strategic-merge', false],
    ['not with items in another order', { containers: [side, app] }, 'strategic-merge', false],
    ['not with a directive', { containers: [{ name: 'side', $patch: 'delete' }] }, 'strategic-merge', false],
  ])('%s', (_, spec, type, expected) => {
    expect(alreadyHolds(live, { spec }, type)).toBe(expected);
  });

  test('not with part of a list of a custom kind', () => {
    const custom = pod({ containers: [app, side] }, 'example.test/v1');
    expect(alreadyHolds(custom, { spec: { containers: [app] } }, 'strategic-merge')).toBe(false);
  });

  test.each([
    [{ word: 'old' }, true],
    [{ word: 'new' }, false],
    [{ word: 7 }, false],
  ])('by the encoded form of stringData %j', (stringData, expected) => {
    expect(alreadyHolds(secret, { stringData }, 'merge')).toBe(expected);
  });
});

describe('a diff', () => {
  test('holds the items that differ, each with its key', () => {
    const [before, after] = [pod({ containers: [app, side] }), pod({ containers: [{ ...app, image: 'app:2' }] })];
    expect(diffObjects(before, after)).toEqual({
      before: { spec: { containers: [side, { name: 'app', image: 'app:1' }] } },
      after: { spec: { containers: [{ name: 'app', image: 'app:2' }] } },
    });
  });

  test('shows a list whose order alone changed', () => {
    const diff = diffObjects(pod({ containers: [app, side] }), pod({ containers: [side, app] }));
    expect(diff.after).toEqual({ spec: { containers: [side, app] } });
  });

  test('of counters alone is no change', () => {
    const at = (generation, labels = {}) => ({ metadata: { generation, resourceVersion: `${generation}`, labels } });
    expect([hasChanged(at(1), at(2)), hasChanged(at(1), at(2, { a: 'b' }))]).toEqual([false, true]);
  });
});

test.each([
  [['a.b'], { a: { b: 1, c: 2 } }, { a: { c: 2 } }],
  [['a.b.c'], { a: { b: { c: 1 } }, d: 2 }, { d: 2 }],
  [['a[x.y/z]'], { a: { 'x.y/z': 1, x: 2 } }, { a: { x: 2 } }],
  [['a[0]', 'a[2].b'], { a: [1, 2, { b: 3, c: 4 }] }, { a: [2, { c: 4 }] }],
  [['a.b', 'z[3]', ''], { a: 'text' }, { a: 'text' }],
])('hiding %j', (fields, object, expected) => {
  expect(hideFields(object, fields)).toEqual(expected);
});

describe('a JSON patch', () => {
  const before = { list: [1, 2], 'a/b': { c: 3 } };

  test.each([
    [{ op: 'add', path: '/list/-', value: 9 }, { list: [1, 2, 9] }],
    [{ op: 'add', path: '/list/0', value: 9 }, { list: [9, 1, 2] }],
    [{ op: 'replace', path: '/a~1b/c', value: 9 }, { 'a/b': { c: 9 } }],
    [{ op: 'remove', path: '/list/0' }, { list: [2] }],
    [{ op: 'copy', from: '/list/1', path: '/d' }, { d: 2 }],
    [{ op: 'move', from: '/list/0', path: '/list/1' }, { list: [2, 1] }],
    [{ op: 'test', path: '/list', value: [1, 2] }, {}],
  ])('does %j', (operation, edit) => {
    expect(applyJsonPatch(before, [operation])).toEqual({ ...before, ...edit });
  });

  test.each([
    { op: 'remove', path: '/none' },
    { op: 'add', path: '/list/3', value: 1 },
    { op: 'test', path: '/list/0', value: 2 },
    { op: 'swap', path: '/list' },
  ])('refuses %j', (operation) => {
    expect(() => applyJsonPatch(before, [operation])).toThrow('does not apply');
  });
});
