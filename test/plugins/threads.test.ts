import { runTasks } from '../support/play.ts';
import { pluginsWith } from './support.ts';

const SOURCE = `
let count = 0;
export const next = () => ++count;
export const spin = () => { for (;;); };
export const linger = () => new Promise((done) => setTimeout(done, 60_000));
export const quit = () => process.exit(3);
export const careless = () => void Promise.reject(new Error('not yours'));
export const nap = () => new Promise((done) => setTimeout(done, 100, 'awake'));
export const crash = () => new Promise(() => setTimeout(() => { throw new Error('out of turn'); }));
`;
const load = () => pluginsWith({ 'filter_plugins/own.mjs': SOURCE });

test('calls share the state of their file', async () => {
  const { filter } = await load();
  expect(await Promise.all([filter('next', 0), filter('next', 0), filter('next', 0)])).toEqual([1, 2, 3]);
});

test('calls that wait behind a blocked one run once each, on another thread', async () => {
  const { filter, plugins } = await load();
  const blocked = [filter('spin', 0), filter('spin', 0)].map((call) => call.catch(({ message }) => message));
  expect(await Promise.all([filter('next', 0), filter('next', 0)])).toEqual([1, 2]);
  await plugins.dispose();
  expect(await Promise.all(blocked)).toEqual(Array(2).fill(expect.stringMatching('the run has ended')));
});

test('an error that nobody catches fails no other call', async () => {
  const { filter } = await load();
  expect(await Promise.all([filter('nap', 0), filter('careless', 0)])).toEqual(['awake', null]);
});

test("another run's call that was under way when another blocked the thread fails, and does not wait for ever", async () => {
  const { filter } = await load();
  const calls = await Promise.allSettled([filter('linger', 0), filter('spin', 0)]);
  expect(calls.map(({ reason }) => reason.message)).toEqual(Array(2).fill(expect.stringMatching('held up others')));
});

test.each([
  ['quit', 'a plugin exited with status 3'],
  ['crash', 'out of turn'],
])('after `%s`, the next call works', async (name, said) => {
  const { filter } = await load();
  await expect(filter(name, 0)).rejects.toThrow(`own.mjs: ${said}`);
  expect(await filter('next', 0)).toBe(1);
});

test("a filter's `run` reads variables, and calls other filters and tests", async () => {
  const source = `export const twice = (n) => 2 * n;
  export const own = {
    run: async (input, { templar, applyFilter, applyTest, settle }) => [
      await templar.variable('size'),
      await applyFilter('twice', input, [], new Map()),
      await applyFilter('to_json', await settle(new Map([['a', input]])), [], new Map()),
      await applyTest('divisibleby', input, [3], new Map()),
    ],
  };`;
  const tasks = '- {debug: {msg: "{{ 6 | own }}"}, vars: {size: "{{ 1 + 1 }}"}, register: out}';
  const { variables } = await runTasks(tasks, { files: { 'filter_plugins/own.mjs': source } });
  expect(variables.out.msg).toEqual([2, 12, '{"a": 6}', true]);
});

test('a module that a stray error has failed hears of it through its signal', async () => {
  const files = {
    'library/own.mjs': `let earlier;
    export const run = (_, { signal }) => {
      if (earlier) return { aborted: earlier.aborted };
      earlier = signal;
      return new Promise(() => setTimeout(() => { throw new Error('stray'); }));
    };`,
  };
  const { variables } = await runTasks('- {own: {}, ignore_errors: true}\n- {own: {}, register: next}', { files });
  expect(variables.next.aborted).toBe(true);
});

test("a module's context works from the thread", async () => {
  const files = {
    'files/note.txt': 'é',
    'filter_plugins/own.mjs': 'export const twice = (x) => x * 2;',
    'library/probe.mjs': `export default {
      supportsCheckMode: true,
      schema: { properties: { any: { type: 'object' } } },
      async run({ any }, context) {
        const { templar, host, checkMode, environment } = context;
        context.warn('careful');
        context.addSecret('hunter2-hunter2');
        const text = context.readFile(context.findFile('files', 'note.txt')).toString();
        const fault = await (async () => context.readFile('absent'))().catch(({ code }) => code);
        const variables = [templar.variable('plain'), await templar.variable('waits'), templar.variable('none') ?? 'none'];
        return { any, text, fault, variables, host, checkMode, home: environment.HOME, secret: 'hunter2-hunter2' };
      },
    };`,
  };
  const tasks = `
- {probe: {any: {b: 1.0, 10: [2]}}, register: said, vars: {plain: 1, waits: "{{ 2 | twice }}"}}
- {debug: {msg: "{{ said.any | string }} {{ said.secret }}"}}`;
  const { variables, results, directory } = await runTasks(tasks, { files, checkMode: true });
  expect(variables.said).toMatchObject({
    text: 'é',
    fault: 'not-found',
    variables: [1, 4, 'none'],
    host: 'localhost',
    checkMode: true,
    home: directory,
    warnings: ['careful'],
  });
  expect(results[1].result.msg).toBe("{'b': 1.0, 10: [2]} ********");
});

test('a module hears of its timeout, and its `check` is obeyed', async () => {
  const files = {
    'library/own.mjs': `let aborts = 0;
    export default {
      schema: { properties: { step: {} } },
      check: ({ step }) => (step === 'bad' ? [{ code: 'argument', path: ['step'], message: 'not that' }] : []),
      run: ({ step }, { signal }) =>
        step === 'wait' ? new Promise((done) => signal.addEventListener('abort', () => done({ n: ++aborts }))) : { aborts },
    };`,
  };
  const tasks = `
- {own: {step: wait}, timeout: 1, ignore_errors: true}
- {own: {step: ask}, register: asked}
- {own: {step: bad}, register: bad, ignore_errors: true}`;
  const { variables } = await runTasks(tasks, { files });
  expect([variables.asked.aborts, variables.bad.msg]).toEqual([1, 'not that']);
});
