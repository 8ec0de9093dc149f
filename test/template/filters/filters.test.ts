// What the recorded cases cannot show: habits of Ansible 2.18, laziness, limits, and filters that need a library there.
import { repr } from '../../../src/data/python.ts';
import { configHash } from '../../../src/template/filters/kubernetes.ts';
import { LazyDict } from '../../../src/template/markers.ts';
import { failure, setUp } from '../host.ts';

const evaluate = (expression, settings?) => setUp(settings).render(`{{ ${expression} }}`);

test.each([
  ['none | indent(2)', "''"],
  ["'' | default('d', 1)", "'d'"],
  ['missing | items | list', '[]'],
  ['[missing is none, missing is string, missing is mapping, missing is sameas none]', '[False, False, False, False]'],
  ["[{}, {'a': none}] | rejectattr('a', 'none')", '[{}]'],
  ["[{}, {'a': 1}] | map(attribute='a') | list | select('defined')", '[1]'],
  ["[{}, {'a': 'x'}] | groupby('a', default='x') | map('first')", "['x']"],
  ["('a' if false) | ternary(1, 2)", '2'],
])('%s is accepted, as in Ansible 2.18', (expression, expected) => {
  expect(repr(evaluate(expression))).toBe(expected);
});

test.each([
  ["'a' | center(10 ** 9)"],
  ["'a' | indent(10 ** 9)"],
  ["('\n' * 10 ** 5) | indent(10 ** 5, blank=true)"],
  ["('a' * 10 ** 5) | replace('a', 'b' * 10 ** 5)"],
  ["('a' * 10 ** 5) | regex_replace('a', 'b' * 10 ** 5)"],
  ["range(10 ** 5) | join('a' * 10 ** 5)"],
  ["'a' | comment(prefix_count=10 ** 9)"],
  ["'%999999999d' | format(1)"],
  ['[1] | batch(10 ** 9, 0)'],
  ['[1] | slice(10 ** 9)'],
  ['[1, 2] | product(repeat=40)'],
  ['range(20) | permutations'],
  ['range(60) | combinations(30)'],
])('%j is stopped by a limit', async (expression) => {
  expect(await failure(() => evaluate(expression))).toMatchObject({ code: 'limit' });
});

test.each([
  ["'a' | indent(widht=2)", /'indent' failed: there is no argument `widht`/],
  ["'a' | indent(2, width=2)", /`width` is given twice/],
  ["'a' | upper(1)", /too many arguments/],
  ["'a' | regex_search('a++')", /possessive repeats are not supported/],
  ["'a' | password_hash('bcrypt')", /`hashtype` must be one of sha512, sha256/],
  ["'a' | password_hash('sha512', 'a b')", /`salt` must be/],
])('%s names its fault', async (expression, message) => {
  expect((await failure(() => evaluate(expression))).message).toMatch(message);
});

describe('password_hash', () => {
  // From `openssl passwd`.
  test.each([
    [
      "'secret' | password_hash('sha512', 'salt', rounds=5000)",
      '$6$salt$egUxKNxDs8kPfh8iPMNcosMhb2eWah6d3R44JDm5Rj/j/XWR5E33QPd0YmHXoDHOIDR6kL5D3JcQcz0O8FHE00',
    ],
    [
      "'secret' | password_hash('sha256', 'saltsaltsaltsalt', rounds=1000)",
      '$5$rounds=1000$saltsaltsaltsalt$wYd0WDLeF2azwHAX40d1O2vcn89WFSxXFzmX1Ppv5U0',
    ],
    [
      "('é' * 70) | password_hash(salt='a./Z', rounds=1001)",
      '$6$rounds=1001$a./Z$Na9/tZyCoQunA/i2wrs.Udh.iV9smLtof7uXBj.1M8cjEXO0ilwEDkOQcBUOjiIE98AYeJ.lR9vv.Tbb09j4Y1',
    ],
  ])('%s', async (expression, hash) => {
    expect(await evaluate(expression)).toBe(hash);
  });

  test('makes a new salt each time', async () => {
    const [first, second] = await evaluate("['a', 'a'] | map('password_hash', salt_size=8, rounds=5000)");
    expect(first).toMatch(/^\$6\$[./\w]{8}\$[./\w]{86}$/);
    expect(second).not.toBe(first);
  });
});

describe('a lazy dict', () => {
  class Watched extends LazyDict {
    constructor(members, reads) {
      super();
      this.keys = () => Object.keys(members);
      this.get = (key) => {
        if (typeof members[key] === 'string') reads.push(key);
        return members[key];
      };
    }
  }

  test.each([
    ["['a'] | map('extract', hosts, 'wanted')"],
    ["['a'] | map('extract', hosts) | map(attribute='wanted')"],
    ["hosts | dict2items | selectattr('key', 'eq', 'a') | map(attribute='value.wanted') | list"],
    ['[(hosts | default({})).a.wanted] if hosts is mapping and hosts | length'],
  ])('is read only as far as %s needs', (expression) => {
    const reads = [];
    const hosts = new Watched({ a: new Watched({ wanted: 'x', other: 'y' }, reads) }, reads);
    expect(evaluate(expression, { data: { hosts } })).toEqual(['x']);
    expect(reads).toEqual(['wanted']);
  });
});

test('map and select wait for a plugin that returns a promise', async () => {
  const plugins = { filters: { twice: { run: async (n) => n * 2 } }, findTest: () => ({ run: async (n) => n > 2 }) };
  expect(await evaluate("[1, 2, 3] | map('twice') | select('large')", plugins)).toEqual([4, 6]);
});

test('sets keep the order of their inputs', () => {
  expect(evaluate("[['c', 'a'] | union(['b', 'a']), [9, 1, 5] | difference([1])]")).toEqual([
    ['c', 'a', 'b'],
    [9, 5],
  ]);
});

test.each(['stringData', 'binaryData'])('Secrets that differ in %s get different hashes', (field) => {
  const hashOf = (value) => configHash({ kind: 'Secret', metadata: { name: 'a' }, [field]: { key: value } });
  expect(hashOf('YQ==')).not.toBe(hashOf('Yg=='));
});
