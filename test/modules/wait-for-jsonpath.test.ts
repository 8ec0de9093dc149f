import fc from 'fast-check';
import { compileJsonPath, isEqual } from '../../src/modules/wait/jsonpath.ts';
import { JsonPathError, parseJsonPath } from '../../src/modules/wait/jsonpath-syntax.ts';

const object = {
  metadata: { labels: { 'app.kubernetes.io/name': 'web', 'a-b': 'c', "it's": 'odd' } },
  status: {
    phase: 'Running',
    nothing: null,
    conditions: [
      { type: 'Ready', status: 'True', count: 1, tags: ['a'] },
      { type: 'a.b@c)]', status: 'False', count: 10, on: true },
      { type: 'Late', status: 'Unknown', count: 2 },
    ],
  },
};

test.each([
  ['{.status.phase}', ['Running']],
  [' { .status.phase } ', ['Running']],
  ['.status.phase', ['Running']],
  ['status.phase', ['Running']],
  ["$['status'].phase", ['Running']],
  ['{..phase}', ['Running']],
  ['{.metadata.labels.app\\.kubernetes\\.io/name}', ['web']],
  ["{.metadata.labels['app.kubernetes.io/name']}", ['web']],
  [`{.metadata.labels["it's", 'a-b']}`, ['c', 'odd']],
  ['{.metadata..a-b}', ['c']],
  ['{.metadata.labels.*}', ['web', 'c', 'odd']],
  ['{.status.conditions[*].count}', [1, 10, 2]],
  ['{.status.conditions[-1].count}', [2]],
  ['{.status.conditions[0,-2].count}', [1, 10]],
  ['{.status.conditions[1:].count}', [10, 2]],
  ['{.status.conditions[?(@.type=="Ready")].status}', ['True']],
  ["{.status.conditions[?(@.type === 'a.b@c)]')].status}", ['False']],
  ['{.status.conditions[?(@.type!="Ready" && @.count < 3 || @.tags[0]=="a")].count}', [1, 2]],
  ['{.status.conditions[?(@.count>=2)].count}', [10, 2]],
  ['{.status.conditions[?(@.on)].count}', [10]],
  ['{.status.conditions[?(@.on==true)].count}', [10]],
  ['{.status.conditions[*].tags[?(@=="a")]}', ['a']],
  ['{.status.nothing}', []],
  ['{.status.missing.deeper}', []],
  ['{.status.constructor}', []],
  ['{.status.conditions[?(@.constructor.name=="Object")]}', []],
])('%s finds %j', async (path, found) => {
  expect((await compileJsonPath(path))(object)).toEqual(found);
});

test.each([
  ['', 'expected a field'],
  ['{.status.phase', 'expected `}`'],
  ['{.status.}', 'expected a field'],
  ['{.status.phase}=Running', 'a value after it'],
  ['{range .items[*]}{.a}{end}', '`range` is not supported'],
  ['.a[?(@.type=Ready)]', 'expected `)`'],
  ['.a[?(@.type==Ready)]', 'quoted text'],
  ['.a[?(@.type.startsWith("R"))]', 'expected `)`'],
  ['.a[(@.length-1)]', 'expected an index'],
])('%s is refused', (path, reason) => {
  expect(() => parseJsonPath(path)).toThrow(reason);
});

test.each([
  [3, '3', true],
  ['True', true, true],
  ['Running', 'running', false],
  [{ a: [1] }, { a: [1] }, true],
  [['a'], 'a', false],
])('%j equals %j: %s', (left, right, expected) => {
  expect(isEqual(left, right)).toBe(expected);
});

test('any key and any text can be quoted', async () => {
  const quote = (text) => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const finds = async (key, text) => {
    const find = await compileJsonPath(`{[${quote(key)}][?(@.type==${quote(text)})].n}`);
    expect(
      find({
        [key]: [
          { type: text, n: 1 },
          { type: `${text}!`, n: 2 },
        ],
      }),
    ).toEqual([1]);
  };
  await fc.assert(fc.asyncProperty(fc.string(), fc.string(), finds), { seed: 1, numRuns: 300 });
});

test('any text is either refused or runs', async () => {
  const pieces = fc.constantFrom(
    '.',
    '..',
    'status',
    'conditions',
    '[',
    ']',
    '[0]',
    '[*]',
    '*',
    '[?(@',
    ')]',
    '==',
    '1',
    "'a'",
    ':',
    '-',
    ',',
    '^',
    '~',
    '$',
  );
  const runs = (parts) =>
    compileJsonPath(parts.join('')).then(
      (find) => Array.isArray(find(object)),
      (error) => error instanceof JsonPathError,
    );
  await fc.assert(fc.asyncProperty(fc.array(pieces, { maxLength: 7 }), runs), { seed: 1, numRuns: 2000 });
});
