// Each input is refused by the built command, in a heap too small to have carried it out.
import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from '../../src/data/limits.ts';
import { ROOT, runbook } from '../support/command.ts';
import { runTasks, scratchFolder } from '../support/play.ts';

const env = { NODE_OPTIONS: '--max-old-space-size=440' };
const playOf = (tasks, more = {}) =>
  JSON.stringify([{ hosts: 'localhost', gather_facts: false, ...more, tasks }], null, 1);

test('docs/limits.md states every limit', () => {
  const page = readFileSync(join(ROOT, 'docs/limits.md'), 'utf8');
  const stated = Array.from(page.matchAll(/^\| `(\w+)` \| ([\d,]+)( Mi)?/gm), ([, name, digits, mebi]) => [
    name,
    Number(digits.replaceAll(',', '')) * (mebi ? 2 ** 20 : 1),
  ]);
  expect(Object.fromEntries(stated)).toEqual(LIMITS);
});

const laughs = Array.from({ length: 12 }, (_, at) => `a${at + 1}: &a${at + 1} [${Array(9).fill(`*a${at}`)}]`);

test.each([
  { limit: 'fileBytes', said: '32 MiB', vars: '', size: 2 ** 31 },
  { limit: 'yamlDepth', vars: `a: ${'['.repeat(100_000)}` },
  { limit: 'yamlTokens', vars: `a: [${'b, '.repeat(2_000_000)}]` },
  { limit: 'jsonValues', vars: `{"a": [${'[],'.repeat(2_000_000)}1]}` },
  { limit: 'aliasExpansion', vars: ['a0: &a0 lol', ...laughs].join('\n') },
  { limit: 'includeDepth', task: { include_tasks: 'again.yml' } },
  { limit: 'templateDepth', task: { debug: { msg: '{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}' } } },
  { limit: 'templateOutput', task: { debug: { msg: "{% for _ in range(999999) %}{{ 'x' * 9999 }}{% endfor %}" } } },
  { limit: 'templateItems', task: { debug: { msg: '{{ range(10 ** 10) | list }}' } } },
  { limit: 'regexSeconds', said: '5 seconds', task: { debug: { msg: "{{ ('a' * 50 ~ '!') is match('(a+)+$') }}" } } },
])(
  'past $limit, the command says so',
  async ({ limit, said = LIMITS[limit], vars = '', size, task = { ping: {} } }) => {
    const cwd = scratchFolder({
      'play.yml': playOf([task], { vars_files: ['vars.yml'] }),
      'vars.yml': vars,
      'again.yml': '- include_tasks: again.yml',
    });
    if (size) truncateSync(join(cwd, 'vars.yml'), size);
    const { status, stdout, stderr } = await runbook(['play', 'play.yml'], { cwd, env });
    expect(stdout + stderr).toMatch(new RegExp(`\\.yml:.*(limit of|more than) ${said}`));
    expect([1, 2, 4]).toContain(status);
  },
);

const VARS = {
  long: "{{ 'x' * 30000000 }}",
  mega: "{{ 'x' * 1000000 }}",
  words: "{{ 'a ' * 15000000 }}",
  lines: "{{ 'a\n' * 15000000 }}",
  many: '{{ range(1000000) | list }}',
};

const TOO_MUCH = [
  "'x' | center(2000000000)",
  "'%2000000000s' % 'x'",
  '2 ** 4000000000',
  "mega | replace('x', mega)",
  "mega | regex_replace('x', mega)",
  'many | join(mega)',
  'many | product(many)',
  'many | zip(many, many, many, many, many)',
  "many | map('center', 1000)",
  'range(100) | permutations',
  '([many] * 4) | flatten',
  '([many] * 4) | sum(start=[])',
  '([mega] * 1000) | to_yaml',
  '[[1]] | to_nice_json(indent=400000000)',
  'long | b64encode | b64encode',
  'long | sort',
  "long | regex_findall('x')",
  'words | split',
  'words | urlencode',
  'words | wordwrap',
  'lines | indent',
  'lines | comment',
  "query('nested', many, many)",
  "lookup('file', '/dev/zero')",
];

test('no filter is a way around the limits', async () => {
  const tasks = TOO_MUCH.map((text) => ({
    name: text,
    debug: { msg: `{{ (${text}) | length }}` },
    ignore_errors: true,
  }));
  const cwd = scratchFolder({ 'play.yml': playOf(tasks, { vars: VARS }) });
  const { stdout } = await runbook(['play', 'play.yml', '-o', 'json'], { cwd, env });
  const results = stdout.match(/^\{"type":"result".*/gm).map((line) => JSON.parse(line));
  expect(results.map(({ task, problem }) => [task.name, problem?.code])).toEqual(
    TOO_MUCH.map((text) => [text, 'limit']),
  );
});

test('a result that is too long to print does not end the run', async () => {
  const tasks = [{ set_fact: { one: '{{ long }}', other: '{{ long }}' } }, { ping: {} }];
  const cwd = scratchFolder({ 'play.yml': playOf(tasks, { vars: VARS }) });
  const { status, stdout } = await runbook(['play', 'play.yml', '-v'], { cwd, env });
  expect(stdout).toMatch(/not shown.*pong/s);
  expect(status).toBe(0);
});

test.each([
  "''.constructor",
  '[].__proto__',
  "{}['constructor']",
  "range.constructor('return process')()",
  "lookup | attr('call')",
  "[1] | map(attribute='constructor') | first",
  "'{0.constructor}'.format('')",
  'process.env',
  'globalThis',
])("%s does not reach the host's JavaScript", async (text) => {
  const { status, results } = await runTasks(`- debug: {msg: ${JSON.stringify(`{{ ${text} }}`)}}`);
  expect(status).toBe('failed');
  expect(results[0].problem.message).toMatch(/undefined|no attribute|not given/);
});

describe.each(['plain', 'tree', 'json'])('in %s', (format) => {
  const grown = (value, times) => ({ set_fact: { x: value }, loop: `{{ range(${times}) | list }}`, no_log: true });
  const nested = (step) =>
    `{% set n = namespace(x=[1]) %}{% for _ in range(20000) %}{% set n.x = ${step} %}{% endfor %}`;
  const outputOf = async (tasks) => {
    const cwd = scratchFolder({ 'play.yml': playOf(tasks, { vars: { x: 1 } }) });
    const { status, stdout, stderr } = await runbook(['play', 'play.yml', '-o', format], { cwd, env });
    expect([0, 2]).toContain(status);
    return stdout + stderr;
  };

  test.each([
    ['a list', { debug: { msg: `${nested('[n.x]')}{{ n.x }}` } }],
    ['a mapping, as text', { debug: { msg: `${nested("{'a': n.x}")}is {{ n.x }}` } }],
    [
      'a fact',
      { ...grown({ a: '{{ x }}' }, 20000), register: 'r', loop_control: { break_when: ['r is failed'] } },
      { debug: { var: 'x' } },
    ],
    ['what a filter wraps twice', { debug: { msg: `${nested('n.x | batch(1)')}{{ n.x }}` } }],
    ['what a filter wraps', { debug: { msg: `${nested("{'a': n.x} | dict2items")}{{ n.x | to_json }}` } }],
  ])('%s that is nested 20,000 deep meets the depth limit', async (_, first, ...tasks) => {
    const output = await outputOf([{ ...first, ignore_errors: true, no_log: false }, ...tasks]);
    expect(output).toMatch('nested deeper than the limit of 200');
    expect(output).not.toMatch('call stack');
  });

  test.each([
    ['a number', 1, 60],
    ['a long text', "{{ 'x' * 1000000 }}", 12],
  ])('a value that holds %s a vast number of times is not shown', async (_, x, doublings) => {
    const tasks = [
      { set_fact: { x }, no_log: true },
      grown({ a: '{{ x }}', b: '{{ x }}' }, doublings),
      { debug: { msg: { x: '{{ x }}' } } },
    ];
    expect(await outputOf(tasks)).toMatch('(not shown: it is longer than the limit');
  });
});
