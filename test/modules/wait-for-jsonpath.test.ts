import fc from 'fast-check';
import { compileJsonPath, isEqual, JsonPathError, parseJsonPath } from '../../src/modules/wait/jsonpath.ts';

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
  ['{.status.conditions[*].tags[?("a"==@)]}', ['a']],
  ['{.status.conditions[?(@.tags[?(@=="a")])].count}', [1]],
  ['{[?(@.labels.a-b=="c")].labels.a-b}', ['c']],
  ["{.status.conditions['0','1']}", []],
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

test('jsonpath-plus gets a path and a filter in its own spelling', () => {
  expect(parseJsonPath('{.conditions[?(@.type=="Ready")].status}')).toEqual({
    path: "$['conditions'][?(@['type'] == v0 )]['status']",
    variables: { v0: 'Ready' },
  });
});

const quote = (text) => `'${text.replace(/['\\]/g, '\\$&')}'`;

test("a field that looks like the library's syntax is only a field, in a path and in filters at any depth", async () => {
  const syntax = [...'@$^~*;,.:`#()[]?\'"\\ a0', '..', ' || ', '@path', '@property', '@string()', 'v0', '__proto__'];
  const texts = fc.array(fc.constantFrom(...syntax), { maxLength: 3 }).map((parts) => parts.join(''));
  const finds = async (key, text) => {
    const item = (value, n) => ({ [key]: value, list: [{ [key]: value }], n });
    const root = { [key]: [item(text, 1), item(`${text}!`, 2)], other: [item(text, 3)] };
    const [field, test] = [`[${quote(key)}]`, `@[${quote(key)}]==${quote(text)}`];
    for (const path of [`${field}[?(${test})].n`, `${field}[?(@.list[?(${test})])].n`]) {
      expect((await compileJsonPath(path))(root)).toEqual([1]);
    }
  };
  await fc.assert(fc.asyncProperty(texts, texts, finds), { seed: 1, numRuns: 500 });
});

test('any key and any text can be quoted', async () => {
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
