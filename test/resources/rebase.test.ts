import fc from 'fast-check';
import { mergeJson } from '../../src/resources/apply/merge.ts';
import { mergePatchBetween, rebase } from '../../src/resources/apply/rebase.ts';

const key = fc.constantFrom('a', 'b', 'c');
const { mapping } = fc.letrec((tie) => ({
  mapping: fc.dictionary(key, fc.oneof({ maxDepth: 3 }, key, fc.array(key, { maxLength: 2 }), tie('mapping')), {
    noNullPrototype: true,
  }),
}));
const SEEDED = { seed: 1, numRuns: 300 };

test('the patch between two objects makes one of the other', () =>
  fc.assert(
    fc.property(mapping, mapping, (from, to) => {
      expect(mergeJson(from, mergePatchBetween(from, to))).toEqual(to);
    }),
    SEEDED,
  ));

test("a difference is carried over whole where nobody else wrote, and another's field stays", () =>
  fc.assert(
    fc.property(mapping, mapping, (from, to) => {
      expect(rebase(from, to, { ...from, theirs: 'x' })).toEqual({ object: { ...to, theirs: 'x' }, conflicts: [] });
    }),
    SEEDED,
  ));

test('an item or a mapping that someone else has edited is not removed in part', () => {
  const probe = (port) => ({ httpGet: { port }, periodSeconds: 10 });
  const onto = { probe: probe(81), items: [{ name: 'a', value: '2' }] };
  expect(rebase({ probe: probe(80), items: [{ name: 'a', value: '1' }] }, { items: [] }, onto)).toEqual({
    object: onto,
    conflicts: ['probe', 'items[a]'],
  });
});
