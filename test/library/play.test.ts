import { runTasks } from '../support/play.ts';

test('resolves with the status, the recap and what was registered', async () => {
  const run = await runTasks('- {debug: {msg: "{{ who }}"}, register: said}\n- fail: {msg: stop}', {
    vars: { who: '{{ 6 * 7 }}' },
  });
  expect(run).toMatchObject({
    status: 'failed',
    exitCode: 2,
    recap: { localhost: { ok: 1, failed: 1 } },
    registered: { localhost: { said: { msg: '{{ 6 * 7 }}' } } },
    errors: [{ message: 'stop', origin: { line: 5 } }],
  });
  expect(run.events.map(({ type }) => type)).toEqual(['play', 'task', 'result', 'task', 'result', 'recap']);
});

test('runs at the same time share no variables and no environment', async () => {
  const tasks = '- set_fact: {mine: "{{ n }}"}\n- {shell: "echo {{ mine }} $N", register: out}';
  const numbers = Array.from({ length: 20 }, (_, n) => n);
  const runs = await Promise.all(numbers.map((n) => runTasks(tasks, { vars: { n }, env: { N: String(n) } })));
  expect(runs.map(({ variables }) => variables.out.stdout)).toEqual(numbers.map((n) => `${n} ${n}`));
  expect(process.env.N).toBeUndefined();
});

test('a signal cancels the run, and no later task starts', async () => {
  const controller = new AbortController();
  const modules = [{ names: ['cancel'], run: () => ({ changed: Boolean(setImmediate(() => controller.abort())) }) }];
  const run = await runTasks('- cancel:\n- {command: sleep 600, ignore_errors: true}\n- debug:', {
    modules,
    signal: controller.signal,
  });
  expect(run).toMatchObject({ status: 'cancelled', exitCode: 130, recap: { localhost: { ok: 1 } } });
});

test("an error in the caller's module fails its task, and can be rescued", async () => {
  const modules = [{ names: ['acme.test.boom'], run: () => JSON.parse('{') }];
  const run = await runTasks('- {block: [{boom: {}}], rescue: [{debug: {}}]}', { modules });
  expect(run).toMatchObject({ status: 'ok', recap: { localhost: { rescued: 1 } } });
});

test('a time limit holds even if the module ignores its signal', async () => {
  const modules = [{ names: ['stuck'], run: () => new Promise(() => {}) }];
  expect((await runTasks('- {stuck: {}, timeout: 0.05}', { modules })).errors).toMatchObject([{ code: 'timeout' }]);
});
