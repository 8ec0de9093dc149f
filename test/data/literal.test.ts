import fc from 'fast-check';
import { parseLiteral } from '../../src/data/literal.ts';
import { repr } from '../../src/data/python.ts';
import { anyValue, SEEDED } from './support.ts';

test.each([
  ['1_000 # note', '1000'],
  ['[-0x10, 1e3, .5, 00,]', '[-16, 1000.0, 0.5, 0]'],
  ['1, (2), (3,), {4}', '[1, 2, [3], [4]]'],
  [String.raw`'a\x41\d' r"\n"`, String.raw`'aA\\d\\n'`],
  ['{"a": None, 1: True}', "{'a': None, 1: True}"],
])('%s', (text, expected) => expect(repr(parseLiteral(text))).toBe(expected));

test.each(['', 'true', '0644', '1.2.3', '1 2', "'a", '[a]', '{[]: 1}', 'Nones'])('%j is no literal', (text) => {
  expect(parseLiteral(text)).toBeUndefined();
});

test('a repr reads back the same', () => {
  const spelled = anyValue.map(repr).filter((text) => !/nan|inf/.test(text));
  fc.assert(
    fc.property(spelled, (text) => repr(parseLiteral(text)) === text),
    SEEDED,
  );
});
