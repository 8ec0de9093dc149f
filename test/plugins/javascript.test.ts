import { repr } from '../../src/data/python.ts';
import { float } from '../../src/data/value.ts';
import { compileModule } from '../../src/engine/plugins/javascript.ts';
import { runTasks } from '../support/play.ts';
import { pluginsWith, pythonFilters } from './support.ts';

describe('filters and tests', () => {
  test.each([
    ['any.mjs', 'export const twice = (x) => x * 2;'],
    ['any.mjs', 'export default { twice: async (x) => x * 2 };'],
    ['twice.mjs', 'export default (x) => x * 2;'],
    ['twice.mjs', 'export default { run: (x) => x * 2 };'],
    ['twice.mjs', 'export const twice = (x) => x * 2;'],
    ['twice.cjs', 'exports.twice = (x) => x * 2;'],
    ['twice.cjs', "Object.defineProperty(exports, '__esModule', { value: true }); exports.default = (x) => x * 2;"],
    ['any.cjs', 'module.exports = { twice: (x) => x * 2 };'],
    ['any.js', 'exports.twice = { run: (x) => x * 2 };'],
  ])('%s: %s', async (file, source) => {
    const { filter } = await pluginsWith({ [`filter_plugins/${file}`]: source });
    expect(await filter('twice', 2)).toBe(4);
    expect(await filter('ansible.legacy.twice', 3)).toBe(6);
  });

  test('a function gets plain copies, with keywords last', async () => {
    const { filter } = await pluginsWith({
      'filter_plugins/own.mjs': 'export function show(input, ...rest) { input.a.push(2); return { input, rest }; }',
    });
    const input = new Map([['a', [1]]]);
    expect(repr(await filter('show', input, ['x'], { k: null }))).toBe(
      "{'input': {'a': [1, 2]}, 'rest': ['x', {'k': None}]}",
    );
    expect(input.get('a')).toEqual([1]);
  });

  test('an object gets values whole, and keeps its settings', async () => {
    const { plugins, filter } = await pluginsWith({
      'filter_plugins/own.mjs': 'export const same = { acceptsUndefined: true, run: (input) => input };',
    });
    expect(repr(await filter('same', new Map().set('b', float(1)).set(1, 2)))).toBe("{'b': 1.0, 1: 2}");
    expect(plugins.findFilter('same').acceptsUndefined).toBe(true);
  });

  test("a test's result is taken by Python's truth", async () => {
    const { test } = await pluginsWith({ 'test_plugins/own.mjs': 'export const filled = (x) => x;' });
    expect([await test('filled', []), await test('filled', [0])]).toEqual([false, true]);
  });

  test.each([
    ["() => { throw new Error('no good'); }", 'no good'],
    ["async () => { throw 'no good'; }", 'no good'],
    ['() => () => 1', 'a function cannot be a result'],
    ['() => { const a = []; a.push(a); return a; }', 'its result contains itself'],
  ])('%s is reported with its file', async (source, reason) => {
    const { filter } = await pluginsWith({ 'filter_plugins/own.mjs': `export const f = ${source};` });
    await expect((async () => filter('f', 0))()).rejects.toMatchObject({
      code: 'template',
      message: expect.stringContaining(`own.mjs: ${reason}`),
    });
  });

  test('a file that does not load is named', async () => {
    await expect(pluginsWith({ 'filter_plugins/bad.mjs': 'export const' })).rejects.toThrow(
      /cannot load the plugin .*bad\.mjs/,
    );
  });

  test.each([
    ['bad.mjs', 'export const b = (;', /Unexpected token ';' \(\/.*\/filter_plugins\/bad\.mjs:2\)$/],
    ['bad.cjs', 'exports.b = (;', /\(\/.*\/bad\.cjs:2\)$/],
    ['bad name.mjs', 'absent();', /absent is not defined \(\/.*\/bad name\.mjs:2\)$/],
    ['bad.cjs', 'JSON.parse("{");', /\(\/.*\/bad\.cjs:2\)$/],
    ['bad.mjs', "import { absent } from 'node:fs';", /\(\/.*\/bad\.mjs:2\)$/],
    ['bad.mjs', "import './_shared.mjs';", /\(\/.*\/_shared\.mjs:3\)$/],
    ['bad.mjs', "import 'absent';", /Cannot find package 'absent' imported from \S+$/],
    ['bad.mjs', "throw 'no good';", /bad\.mjs: no good$/],
  ])('%s with `%s` is reported with the line, if there is one', async (name, line, message) => {
    const files = { [`filter_plugins/${name}`]: `\n${line}`, 'filter_plugins/_shared.mjs': '\n\n}' };
    await expect(pluginsWith(files)).rejects.toThrow(message);
  });
});

describe('lookups and modules', () => {
  test('a lookup has the name of its file, and must return an array', async () => {
    const { plugins } = await pluginsWith({
      'lookup_plugins/plain.mjs':
        'export default (terms, { end }, { directory }) => terms.map((t) => directory + t + end);',
      'lookup_plugins/typed.mjs': "export const run = (terms, options) => options.get('end');",
    });
    const run = (name) =>
      plugins.findLookup(name).run(['a'], new Map([['end', '!']]), { directory: '/', templar: { host: {} } });
    expect(await run('plain')).toEqual(['/a!']);
    await expect(run('typed')).rejects.toThrow('typed.mjs: it must return an array');
  });

  test("a module's schema is compiled", async () => {
    const schema = {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      properties: { n: { type: 'integer', minimum: 1 } },
    };
    const module = await compileModule({ names: ['double'], schema, run: ({ n }) => ({ n: n * 2 }) });
    expect([module.schema.validate({ n: 1 }), module.schema.validate({ n: 0 })]).toEqual([true, false]);
    expect(await module.run({ n: 2 }, {})).toEqual({ n: 4 });
  });

  test.each([
    ['module', 'library/x.py', '', /x\.py is a Python module, which only Ansible can run/],
    ['module', 'action_plugins/x.py', '', /x\.py is a Python action plugin/],
    ['lookup', 'lookup_plugins/x.py', '', /x\.py is a Python lookup/],
    ['module', 'library/x.js', "#!/usr/bin/env node\nthrow new Error('ran');", /x\.js is a standalone module/],
    ['module', 'library/x.mjs', 'export const', /cannot load the plugin .*x\.mjs/],
    ['module', 'library/x.mjs', 'export const other = 1;', /exports no `run` function/],
    [
      'module',
      'library/x.mjs',
      "export default { schema: { type: 'str' }, run() {} };",
      /schema of the module x is not valid/,
    ],
  ])('the %s %s is explained: %j', async (kind, file, source, explanation) => {
    const { plugins } = await pluginsWith({ [file]: source });
    expect(plugins.findModule('x') ?? plugins.findLookup('x')).toBeUndefined();
    expect(plugins.explainMissing(kind, 'x')).toMatch(explanation);
    expect(plugins.explainMissing(kind, 'y')).toBeUndefined();
  });
});

describe('loading', () => {
  test('JavaScript comes before Python, and then the first folder, however the loads overlap', async () => {
    const { plugins, filter } = await pluginsWith({
      'filter_plugins/own.py': pythonFilters("def who(_): return 'python'", 'who'),
      'slow/filter_plugins/own.mjs':
        "await new Promise((done) => setTimeout(done, 50)); export const who = () => 'slow';",
      'quick/filter_plugins/own.mjs': "export const who = () => 'quick';",
    });
    await Promise.all(['slow', 'quick', 'slow', 'absent'].map((folder) => plugins.load(folder)));
    expect(await filter('who', 0)).toBe('slow');
  });

  test('collections qualify names, configured folders do not, and helpers are left alone', async () => {
    const { plugins } = await pluginsWith({
      'tools/plugins/modules/ping.mjs': 'export const run = () => ({});',
      'extra/own.mjs': 'export const f = () => 1;',
      'extra/_helper.mjs': "throw new Error('loaded');",
    });
    await plugins.load('tools', 'acme.tools');
    await plugins.loadPaths({ filters: ['extra'] });
    expect(plugins.findModule('acme.tools.ping').names).toEqual(['acme.tools.ping']);
    expect(plugins.findModule('ping')).toBeUndefined();
    expect(plugins.findFilter('f')).toBeDefined();
  });
});

test("a lookup and a module may be exported under their files' names", async () => {
  const files = {
    'lookup_plugins/shout.mjs': 'export const shout = (terms) => terms.map((term) => term.toUpperCase());',
    'library/echo.mjs': 'export const echo = { schema: { properties: { text: {} } }, run: (args) => args };',
  };
  const { variables } = await runTasks(`- {echo: {text: "{{ lookup('shout', 'a') }}"}, register: said}`, { files });
  expect(variables.said.text).toBe('A');
});

describe("a module's result", () => {
  const runModule = (result, msg = '', keywords = '') =>
    runTasks(`- {own: {}, ${keywords}}\n- {debug: {msg: "${msg}"}, register: seen}`, {
      files: { 'library/own.mjs': `export const run = () => (${JSON.stringify(result)});` },
    });
  const warningsOf = ({ events }) => events.flatMap(({ type, problem }) => (type === 'warning' ? problem.message : []));

  test('sets facts, which are data', async () => {
    const ansible_facts = { tier: { size: 2 }, ansible_zone: '{{ 1 }}', ansible_ssh_host_key_rsa: 'k' };
    const msg = '{{ [tier.size, ansible_facts.tier.size, ansible_facts.zone, ansible_ssh_host_key_rsa] }}';
    expect((await runModule({ ansible_facts }, msg)).variables.seen.msg).toEqual([2, 2, '{{ 1 }}', 'k']);
  });

  test.each(['connection', 'host', 'become', 'become_user', 'ssh_common_args', 'python_interpreter'])(
    'cannot set ansible_%s',
    async (name) => {
      const run = await runModule({ ansible_facts: { [`ansible_${name}`]: 'yes', kept: 1 } }, '{{ ansible_facts }}');
      expect(run.variables.seen.msg).toEqual({ kept: 1 });
      expect(warningsOf(run)).toEqual([`a module may not set the fact \`ansible_${name}\``]);
    },
  );

  test('sets none if it has failed', async () => {
    const run = await runModule({ failed: true, ansible_facts: { a: 1 } }, '{{ a is defined }}', 'ignore_errors: true');
    expect(run.variables.seen.msg).toBe(false);
  });

  test('fails if its facts are no mapping', async () => {
    expect((await runModule({ ansible_facts: [1] })).errors[0].message).toMatch('`ansible_facts` must be an object');
  });

  test('has its warnings shown', async () => {
    expect(warningsOf(await runModule({ warnings: ['careful'] }))).toEqual(['careful']);
  });
});
