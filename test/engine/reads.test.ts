import { runbook } from '../support/command.ts';
import { runTasks, scratchFolder } from '../support/play.ts';

const vars = {
  app: { replicas: 2, tags: ['a', 'b'], name: 'web', admin_password: 'abc' },
  key: 'name',
  db_password: 'abc',
  many: Array.from({ length: 100 }, (_, index) => index),
  login: { kind: 'Secret', stringData: { word: `${'x'.repeat(150)}-hunter2-hunter2` } },
};

const readsOf = async (tasks) => (await runTasks(tasks, { vars })).results.at(-1).reads;
const asserting = (condition) => `- assert: {that: [true, ${JSON.stringify(condition)}]}`;

test.each([
  ['app.replicas == 3', { 'app.replicas': '2' }],
  ["app['tags'][0] == app[key]", { "app['tags'][0]": "'a'", 'app[key]': "'web'" }],
  ["app.name.startswith('x') and app.replicas", { 'app.name': "'web'" }],
  ['app.tags | length > range(2) | length', { 'app.tags': "['a', 'b']" }],
  ['nope is defined', { nope: 'undefined' }],
  ['{{ app.replicas > 5 }}', { 'app.replicas': '2' }],
  ['many == []', { many: expect.stringMatching(/^\[0, 1, .{150,160}… \(100 items\)$/) }],
  ["db_password == ''", { db_password: "'********'" }],
  ['not app', { app: expect.stringContaining("'admin_password': '********'") }],
  ['not login', { login: "{'kind': 'Secret', 'stringData': {'word': '********'}}" }],
])('a failed assertion shows what it read: %s', async (condition, reads) => {
  expect(await readsOf(asserting(condition))).toEqual(reads);
});

test('but nothing under no_log, nor what a task with no_log left', async () => {
  expect(await readsOf('- {assert: {that: app.replicas == 3}, no_log: true}')).toBeUndefined();
  const hidden = '- {set_fact: {pin: abc}, register: out, no_log: true}';
  expect(await readsOf(`${hidden}\n${asserting("pin == '' or out.changed")}`)).toEqual({
    pin: "'********'",
    'out.changed': "'********'",
  });
});

test.each([
  ['hostvars', '', 'hostvars.localhost.pin'],
  ['variables that name it', '', 'alias.value'],
  ['a fact that was made from it', '- set_fact: {copy: "{{ alias.value | upper }}"}', 'copy'],
])('nor through %s', async (_, task, path) => {
  const vars = { alias: { value: '{{ inner }}' }, inner: 'x{{ pin }}', open: '{{ 1 }}' };
  const assertion = { assert: { that: `not (open and ${path})` } };
  const tasks = `- {set_fact: {pin: abc}, no_log: true}\n${task}\n- ${JSON.stringify(assertion)}`;
  const block = `- vars: ${JSON.stringify(vars)}\n  block:\n${tasks.replace(/^/gm, '  ')}`;
  expect(await readsOf(block)).toEqual({ open: '1', [path]: "'********'" });
});

test('`until` shows what its last attempt read, and registers no more than before', async () => {
  const task = `- {shell: "echo x >> count; grep -c x count", register: out, until: out.stdout == '9', retries: 2, delay: 0}`;
  const { results, variables } = await runTasks(task);
  expect(results[0].reads).toEqual({ 'out.stdout': "'3'" });
  expect(variables.out).not.toHaveProperty('reads');
});

test.each(['plain', 'tree'])('they are printed below the cause: %s', async (format) => {
  const cwd = scratchFolder({
    'play.yml': '- {hosts: localhost, gather_facts: false, vars: {size: 2}, tasks: [assert: {that: size == 3}]}',
  });
  expect((await runbook(['play', 'play.yml', '-o', format], { cwd })).stdout).toMatch(/Assertion failed\n +size = 2\n/);
});
