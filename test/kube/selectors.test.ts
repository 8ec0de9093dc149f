import fc from 'fast-check';
import {
  matchesLabels,
  parseFieldSelector,
  parseLabelSelector,
  selectorProblem,
  selectorText,
} from '../../src/kube/selectors.ts';
import { checkSelectors } from '../../src/modules/kubernetes/selectors.ts';

const labels = { app: 'web', 'a.io/tier': 'front', size: '10', empty: '', in: 'notin' };

test.each([
  ['', true],
  ['app=web', true],
  [' app == web , size ', true],
  ['app!=web', false],
  ['other!=web', true],
  ['a.io/tier in (back, front)', true],
  ['app notin (web)', false],
  ['other notin (1.1.0)', true],
  ['!app', false],
  ['!other', true],
  ['constructor', false],
  ['empty=', true],
  ['empty in ()', true],
  ['in in (notin)', true],
  ['size>9,size<11', true],
  ['app>1', false],
  ['app=web,app=db', false],
])('`%s` matches: %s', (selector, expected) => {
  expect(matchesLabels(parseLabelSelector(selector), labels)).toBe(expected);
});

test.each([
  ['curr_version notin ("1.1.0")', 20, 'write `curr_version notin (1.1.0)`'],
  ["app='web'", 4, 'write `app=web`'],
  ['app not in (a)', 4, 'write `app notin (a)`'],
  ['app in [a, b]', 7, 'write `app in (a, b)`'],
  ['app in a', 7, 'write `app in (a)`'],
  ['app in (a', 9, 'write `app in (a)`'],
  ['app: web', 0, 'write `app=web`'],
  ['a=b && c=d', 4, 'write `a=b,c=d`'],
  ['a=b,', 4, 'write `a=b`'],
  ['a=-b', 2, expect.stringContaining('a letter or digit at each end')],
  ['A.io/b', 0, expect.stringContaining('lower-case domain')],
  ['a>b', 2, undefined],
  ['!a=b', 2, undefined],
])('`%s` is refused at %i', (selector, offset, hint) => {
  const problem = selectorProblem(parseLabelSelector, selector);
  expect([problem?.code, problem?.offset, problem?.hint]).toEqual(['selector', offset, hint]);
});

test('a structured selector becomes text', () => {
  const matchExpressions = [
    { key: 'b', operator: 'In', values: ['1', '2'] },
    { key: 'c', operator: 'NotIn', values: ['3'] },
    { key: 'd', operator: 'Exists' },
    { key: 'e', operator: 'DoesNotExist' },
  ];
  expect(selectorText({ matchLabels: { a: 'x' }, matchExpressions })).toBe('a=x,b in (1,2),c notin (3),d,!e');
  expect(() => selectorText({ matchExpressions: [{ key: 'a', operator: 'Near' }] })).toThrow('`Near` is not');
});

test('field selectors have three operators and escapes', () => {
  expect(parseFieldSelector('a.b=1,,c!=x\\,y\\=z,d==')).toEqual([
    { field: 'a.b', operator: '=', value: '1' },
    { field: 'c', operator: '!=', value: 'x,y=z' },
    { field: 'd', operator: '=', value: '' },
  ]);
  expect(selectorProblem(parseFieldSelector, 'a=1,b in (c)')?.offset).toBe(4);
  expect(selectorProblem(parseFieldSelector, 'a=b=c')).toMatchObject({ offset: 3, hint: 'write `\\=`' });
});

test('any text is a selector or a located problem', () => {
  const text = fc.oneof(fc.string(), fc.string({ unit: fc.constantFrom(...'ab1 ,()=!<>"\\/', 'in', 'notin') }));
  const property = fc.property(text, fc.constantFrom(parseLabelSelector, parseFieldSelector), (selector, parse) => {
    expect(selectorProblem(parse, selector)?.offset ?? 0).toBeLessThanOrEqual(selector.length);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("a task's selectors are checked joined, and the problem points into its own item", () => {
  expect(checkSelectors({ label_selectors: ['a in (x', 'y)'] })).toEqual([]);
  expect(checkSelectors({ label_selectors: ['a=b', 'c="d"'], field_selectors: ['x'] })).toMatchObject([
    { path: ['label_selectors', 1], offset: 2 },
    { path: ['field_selectors', 0], offset: 0 },
  ]);
});
