import fc from 'fast-check';
import { loadAll } from 'js-yaml';
import { parseDocument } from 'yaml';
import { RunbookError } from '../../src/data/errors.ts';
import { LIMITS } from '../../src/data/limits.ts';
import { literalValue } from '../../src/data/node.ts';
import { repr } from '../../src/data/python.ts';
import { loadOrdinary } from '../../src/data/yaml/fast.ts';
import { loadYamlDocuments, readYaml, readYamlDocuments } from '../../src/data/yaml/read.ts';
import { errorOf, SEEDED, textOf } from './support.ts';

const read = (text, onWarning?) => readYaml({ name: 'f.yml', text }, onWarning);
const readAll = (text) => readYamlDocuments({ name: 'f.yml', text }).map(literalValue);
const READERS = [readAll, loadYamlDocuments];

describe.each([
  ['LF', (text) => text],
  ['a BOM and CRLF', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
])('both readers give what PyYAML gives, with %s', (_, save) => {
  test.each([
    ['[yes, No, ON, off, y, n, yEs, ~, Null]', "[True, False, True, False, 'y', 'n', 'yEs', None, None]"],
    ['[0644, 0x1F, 0b11, 1_000, 1:30, -0, 0o17, 089, 00:30]', "[420, 31, 3, 1000, 90, 0, '0o17', '089', '00:30']"],
    [
      '[1.0, .5, 1.0e+3, -.inf, 1:30.5, 1e3, 1.0e3, -.5, .]',
      "[1.0, 0.5, 1000.0, -inf, 90.5, '1e3', '1.0e3', '-.5', '.']",
    ],
    ['a: 12345678901234567890', "{'a': 12345678901234567890}"],
    ['[2024-01-02, 2024-1-2]', "[datetime.date(2024, 1, 2), '2024-1-2']"],
    ['- 2024-01-02T03:04:05.6Z', '[datetime.datetime(2024, 1, 2, 3, 4, 5, 600000, tzinfo=datetime.timezone.utc)]'],
    ['b: 1\n"2": x\n1: y\non: z\n~: 0', "{'b': 1, '2': 'x', 1: 'y', True: 'z', None: 0}"],
    ['__proto__: {a: 1}', "{'__proto__': {'a': 1}}"],
    ['a: 1\nb: 2\na: 3', "{'a': 3, 'b': 2}"],
    [
      '- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {x: 0, <<: [*a, *b]}',
      "[{'x': 1, 'y': 1}, {'y': 2, 'z': 2}, {'y': 1, 'z': 2, 'x': 0}]",
    ],
    ['a:\n  b: "x\n  y"\n  c: [1,\n2]\n  d: "z"#note', "{'a': {'b': 'x y', 'c': [1, 2], 'd': 'z'}}"],
    ['a: [-f, -]', "{'a': ['-f', '-']}"],
    ['a: |\n  x\n\n  y\n\nb: |+\n  x\n\nc: |-\n  x\n', "{'a': 'x\\n\\ny\\n', 'b': 'x\\n\\n', 'c': 'x'}"],
    ['a: |\n  no final break', "{'a': 'no final break'}"],
    ['a: >\n  x\n  y\n\n  z\n    deeper\n  w\n', "{'a': 'x y\\nz\\n  deeper\\nw\\n'}"],
    ['a: |1\n  x\n  \nb:', "{'a': ' x\\n \\n', 'b': None}"],
    ['a: "x\\\n\n  y\\\n  z"', "{'a': 'x\\nyz'}"],
    ['- a:\n    -\n- b', "[{'a': [None]}, 'b']"],
    ['[!!str 1, !!int "2", !!float 3, !!bool "Yes", ! 4]', "['1', 2, 3.0, True, 4]"],
    ['a: 1\n---\n---\nb: 2\n', "{'a': 1}, None, {'b': 2}"],
    ['# nothing\n', ''],
  ])('%j', (text, expected) => {
    for (const reader of READERS) expect(repr(reader(save(text)))).toBe(`[${expected}]`);
  });

  test.each([
    ['a: {{ x }}', '1:4', /not as a template/],
    ['- a: {{ x }}/b', '1:13', /not as a template/],
    ['a:\n\tb: 1', '2:1', /tab/],
    ['a: "x\nb: 1', '1:4', /" is never closed/],
    ['a: "x\nb: "y"', '1:4', /" is never closed/],
    ["a: 'it''s\n", '1:4', /' is never closed/],
    ['a: [1, 2\nb: 1', '1:4', /`\[` is never closed/],
    ['when: "a" in b', '1:11', /follows a closing quote/],
    ['a: b: c', '1:5', /colon/],
    ['a: 1\n  b: 2', '2:4', /does not fit/],
    ['a: 1\nb:2', '2:1', /key: value/],
    ['%a: 1', '1:1', /cannot start with/],
    ['a: "\\d"', '1:5', /backslash/],
    ['a: *b', '1:4', /no anchor/],
    ['a: &b [*b]', '1:8', /its own anchor/],
    ['a: !foo x', '1:9', /!foo/],
    ['a: !!int x', '1:10', /not of the type/],
    ['a: 2024-02-30', '1:4', /not a real date/],
    ['[a]: 1', '1:1', /cannot be a key/],
    ['<<: 1', '1:5', /merges a mapping/],
    ['a: \x1b', '1:4', /U\+001B/],
  ])('%j is refused at %s', (text, place, message) => {
    for (const reader of READERS) {
      const error = errorOf(() => reader(save(text)));
      expect(error.message).toMatch(message);
      expect(`${error.origin.line}:${error.origin.column}`).toBe(place);
    }
  });
});

test('keys and values keep their places, in YAML and in JSON', () => {
  const yaml = read('# c\na:\n  - x\n  - b: "y"\n').get('a').items[1].entries.get('b');
  const json = read('{\n\t"a": [1]}').entries.get('a');
  const places = [yaml.key, yaml.value, json.key, json.value.items[0]].map(({ origin }) => String(origin));
  expect(places).toEqual(['f.yml:4:5', 'f.yml:4:8', 'f.yml:2:2', 'f.yml:2:8']);
});

test('a file that is JSON is read by its rules, and a manifest is not', () => {
  expect(repr(literalValue(read('{\t"a":1e3, "b":"\\ud83d\\ude00"}')))).toBe("{'a': 1000.0, 'b': '😀'}");
  expect(repr(loadYamlDocuments('{"a": 1e3}'))).toBe("[{'a': '1e3'}]");
});

test('tags mark scalars at any depth, and leave the anchored original alone', () => {
  const root = read('a: &a ["{{ x }}"]\nb: !unsafe {k: *a}\nc: !vault |\n  cipher\nd: !unsafe "12"');
  expect(root.get('a').items[0].tag).toBeUndefined();
  expect(root.get('b').get('k').items[0].tag).toBe('unsafe');
  expect(root.get('b').entries.get('k').key.tag).toBe('unsafe');
  expect(root.get('c')).toMatchObject({ tag: 'vault', value: 'cipher\n' });
  expect(root.get('d')).toMatchObject({ tag: 'unsafe', value: '12' });
});

test('a mapping is a tagged scalar only if it has the special key alone', () => {
  const { items } = read('[{"__ansible_unsafe": "u"}, {"__ansible_vault": "v"}, {"__ansible_unsafe": "u", "b": 1}]');
  expect(items.map(({ tag, value }) => [tag, value])).toEqual([
    ['unsafe', 'u'],
    ['vault', 'v'],
    [undefined, undefined],
  ]);
});

test('a file holds one document at most', () => {
  for (const text of ['', '# c', '---\n']) expect(read(text)).toBeUndefined();
  expect(errorOf(() => read('a: 1\n---\nb: 2')).origin.line).toBe(3);
});

test('a repeated key is a warning, and overriding a merged one is not', () => {
  const lines = [];
  read('<<: {a: 0}\na: 1\na: 2', ({ origin }) => lines.push(origin.line));
  expect(lines).toEqual([3]);
});

test('the lexer override still has something to override, and works', () => {
  for (const text of ['a:\n  b: "x\n  y"', 'a:\n  b: [x\n  y]']) {
    expect(parseDocument(text).errors).not.toEqual([]);
    expect(repr(readAll(text))).toContain("'x y'");
  }
});

describe('limits', () => {
  const nested = (depth, inside = 'x') => '['.repeat(depth) + inside + ']'.repeat(depth);
  const levels = Array.from({ length: 30 }, (_, at) => `- &a${at + 1} [*a${at}, *a${at}]`).join('\n');

  test.each([
    ['brackets', nested(LIMITS.yamlDepth + 1)],
    ['JSON', nested(100_000, '1')],
    ['blocks', '- '.repeat(100_000)],
    ['depth through aliases', `- &a ${nested(150)}\n- ${nested(150, '*a')}`],
    ['aliases of aliases', `- &a0 x\n${levels}`],
    ['aliases of long text', `- &a ${'x'.repeat(100_000)}\n${'- *a\n'.repeat(1000)}`],
  ])('%s', (_, text) => {
    for (const reader of READERS) expect(errorOf(() => reader(text)).code).toBe('limit');
  });

  test('a document with too many tokens', () => {
    expect(errorOf(() => readAll(`a: 1${'\n'.repeat(LIMITS.yamlTokens)}`)).code).toBe('limit');
  });

  test('what is within them loads', () => {
    for (const reader of READERS) {
      expect(repr(reader(nested(LIMITS.yamlDepth)))).toBe(nested(LIMITS.yamlDepth + 1, "'x'"));
      expect(reader(`- &a {b: 1}\n${'- *a\n'.repeat(5000)}`)[0]).toHaveLength(5001);
    }
  });
});

describe('generated text', () => {
  const pieces = [
    ...'\n\n\t "\'[]{}:#-?~\\',
    'a',
    'k: ',
    '- ',
    '\n  ',
    '|\n  ',
    '>+\n ',
    ', ',
    '&x ',
    '*x',
    '<<: ',
    '1',
    '1.0',
    'no',
    '---\n',
  ];
  const text = fc.tuple(fc.constantFrom('', 'k: ', '- ', 'a:\n  - '), textOf(pieces)).map((parts) => parts.join(''));
  const many = { ...SEEDED, numRuns: 3000 };

  test('gives a value or a located error', () => {
    const outcome = (sample) => {
      try {
        return Array.isArray(readAll(sample));
      } catch (error) {
        return error instanceof RunbookError && error.origin.line >= 1;
      }
    };
    fc.assert(fc.property(text, outcome), many);
  });

  test('means the same to the fast reader, whenever that takes it', () => {
    const taken = fc.sample(text, many).filter(loadOrdinary);
    expect(taken.length).toBeGreaterThan(500);
    for (const sample of taken) expect([sample, repr(loadOrdinary(sample))]).toEqual([sample, repr(readAll(sample))]);
  });
});

// The fast reader decides by fields of js-yaml's parser state, which are not a documented interface.
describe("js-yaml's parser state", () => {
  test('has the fields that the fast reader looks at', () => {
    const nodes = [];
    loadAll('a: &x !!str b\nc: [1]\n', null, {
      listener(event, { anchor, tag, kind, position, result }) {
        if (event === 'close') nodes.push({ anchor, tag, kind, position, result });
      },
    });
    expect(nodes).toEqual(
      expect.arrayContaining([
        { anchor: null, tag: '?', kind: 'scalar', position: 1, result: 'a' },
        { anchor: 'x', tag: 'tag:yaml.org,2002:str', kind: 'scalar', position: 13, result: 'b' },
        { anchor: null, tag: null, kind: 'sequence', position: 20, result: [1] },
        { anchor: null, tag: null, kind: 'mapping', position: 21, result: { a: 'b', c: [1] } },
      ]),
    );
  });

  test('lets the fast reader take an ordinary manifest', () => {
    const manifest = 'kind: ConfigMap\nmetadata: {name: a}\ndata:\n  port: "80"\n  text: |\n    line\nitems: [1, no]\n';
    expect(repr(loadOrdinary(manifest))).toBe(repr(readAll(manifest)));
  });

  test.each([
    ['an anchor', 'a: &x [1]\nb: *x\n'],
    ['a tag', 'a: ! 1\n'],
    ['a block scalar with no last line break', 'a: |\n  text'],
    ['a list as a key', '[a]: b\n'],
  ])('makes the fast reader give up at %s', (_, text) => {
    expect(loadOrdinary(text)).toBeUndefined();
  });
});

test('bytes that a lookup could not decode are named as that, and not as control characters', () => {
  for (const reader of READERS) {
    expect(errorOf(() => reader('a: caf\udce9'))).toMatchObject({ message: 'this YAML is not UTF-8 text' });
    // The second half of this character lies in the same range.
    expect(reader('a: \u{1f4a9}')).toHaveLength(1);
  }
});
