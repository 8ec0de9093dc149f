import fc from 'fast-check';
import { quoteWord, splitWords } from '../../src/data/words.ts';
import { errorOf, SEEDED, textOf } from './support.ts';

test.each([
  [` a  "b c"d '' e\\ f`, false, ['a', 'b cd', '', 'e f']],
  [String.raw`"\"\\\$" '\'`, false, ['"\\\\$', '\\']],
  ['a #b', false, ['a', '#b']],
  ['a#b c\nd "#e"', true, ['a', 'd', '#e']],
])('%j splits as in Python', (text, comments, words) => expect(splitWords(text, comments)).toEqual(words));

test.each(['"a', "a'", 'a\\', '"a\\"'])('%j is refused', (text) => {
  expect(errorOf(() => splitWords(text)).code).toBe('syntax');
});

test('only words that need quotes get them', () => {
  expect(['a/b=c', '', 'é', "it's"].map(quoteWord)).toEqual(['a/b=c', "''", "'é'", `'it'"'"'s'`]);
});

test('quoted words split back into themselves', () => {
  const roundTrip = (words) => expect(splitWords(words.map(quoteWord).join(' '), true)).toEqual(words);
  fc.assert(fc.property(fc.array(textOf([...'a \n\\\'"#$'])), roundTrip), SEEDED);
});
