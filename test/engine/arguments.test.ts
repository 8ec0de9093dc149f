import fc from 'fast-check';
import { RunbookError } from '../../src/data/errors.ts';
import { literalValue, ScalarNode } from '../../src/data/node.ts';
import { Origin } from '../../src/data/origin.ts';
import { parseKeyValues } from '../../src/playbook/key-values.ts';
import { runTasks } from '../support/play.ts';

const echo = {
  names: ['acme.test.echo'],
  schema: {
    properties: {
      text: { type: 'string', 'x-aliases': ['words'] },
      flag: { type: 'boolean', default: false },
      count: { type: 'integer' },
      names: { type: 'array', items: { type: 'string' } },
      labels: { type: 'object' },
      answer: { type: 'string', enum: ['yes', 'no', 'ask'] },
      path: { type: 'string', 'x-path': true },
      nested: { type: 'object', properties: { size: { type: 'integer', default: 1 }, on: { type: 'boolean' } } },
    },
    'x-exclusive': [['count', 'names']],
    'x-unsupported': { owner: 'there are no owners' },
  },
  run: (args) => ({ args }),
};

const call = (args: string) =>
  runTasks(`- echo: ${args}\n  register: out`, { modules: [echo], env: { PLACE: '/srv' } });

test.each([
  ['{text: 5}', { text: '5' }],
  ['{text: 1.0}', { text: '1.0' }],
  ['{words: alias, text: name}', { text: 'alias' }],
  ['{flag: "Yes"}', { flag: true }],
  ['{flag: null}', { flag: false }],
  ['{flag: "{{ omit }}"}', { flag: false }],
  ['{count: "12"}', { count: 12 }],
  ['{names: "a,b"}', { names: ['a', 'b'] }],
  ['{names: [1, 2]}', { names: ['1', '2'] }],
  [`{labels: '{"a": 1}'}`, { labels: { a: 1 } }],
  ['{labels: "a=1, b=2"}', { labels: { a: '1', b: '2' } }],
  ['{answer: yes}', { answer: 'yes' }],
  ['{path: $PLACE/data}', { path: '/srv/data' }],
  ['{nested: {"on": "no"}}', { nested: { size: 1, on: false } }],
  ['count=3 text="a b"', { count: 3, text: 'a b' }],
  [`"{{ {'count': '4'} }}"`, { count: 4 }],
])('%s arrives converted', async (args, expected) => {
  expect((await call(args)).variables.out.args).toEqual({ flag: false, ...expected });
});

test.each([
  ['{count: 1.5}', '`count` of `echo` must be a whole number'],
  ['{labels: 1.0}', '`labels` of `echo` must be a mapping'],
  ['{names: {a: 1}}', '`names` of `echo` must be a list'],
  ['{nested: {sise: 1}}', '`nested` of `echo` has no option `sise`'],
  ['{constructor: 1}', '`echo` has no option `constructor`'],
  ['{count: 1, names: [a]}', 'the options `count` and `names` of `echo` are mutually exclusive'],
  ['{owner: me}', 'runbook does not have the option `owner` of `echo`'],
  ['just words', 'this module takes named options, and no bare text'],
])('%s is refused', async (args, message) => {
  expect(await call(args)).toMatchObject({ status: 'invalid', errors: [{ message }] });
});

describe('key=value text', () => {
  const parse = (text: string) => parseKeyValues(new ScalarNode(text, new Origin({ name: 'x', text })));
  const options = { seed: 7, numRuns: 300 };

  test('gives back any quoted values', () => {
    const value = fc.string({ unit: fc.constantFrom(...`ab =,'"\\\n`) });
    fc.assert(
      fc.property(fc.dictionary(fc.stringMatching(/^[a-z]{1,5}$/), value), (pairs) => {
        const text = Object.entries(pairs).map(([name, given]) => `${name}=${JSON.stringify(given)}`);
        expect(literalValue(parse(text.join(' ')).options)).toEqual(new Map(Object.entries(pairs)));
      }),
      options,
    );
  });

  test('gives a value or a located error for any text', () => {
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(...`a= "'{}%#\\\n`) }), (text) => {
        try {
          return parse(text).options.entries.size <= text.length;
        } catch (error) {
          return error instanceof RunbookError && error.origin !== undefined;
        }
      }),
      options,
    );
  });
});

test('a `with_` loop whose lookup gives an undefined value fails its task, and not the run', async () => {
  const { status, results } = await runTasks('- {debug: {}, with_vars: [missing], ignore_errors: true}\n- debug:');
  expect([status, ...results.map((result) => result.status)]).toEqual(['ok', 'failed', 'ok']);
});
