// Braces in a condition are evaluated only if an author wrote what they insert.
import { runTasks } from '../support/play.ts';

const USE = 'debug: {}, when: "{{ item }} == 1", register: out';

test.each([
  ['a literal loop', `- {${USE}, loop: ['1']}`],
  ['with_items', `- {${USE}, with_items: ['1']}`],
  ['a fact made of literals', `- set_fact: {list: ['1']}\n- {${USE}, loop: "{{ list }}"}`],
])('an item of %s is evaluated', async (_, tasks) => {
  expect((await runTasks(tasks)).variables.out.results).toMatchObject([{ msg: 'Hello world!' }]);
});

test.each([
  ['a result', `- {command: echo 1, register: r}\n- {${USE}, loop: "{{ r.stdout_lines }}"}`],
  ['a lookup', `- {${USE}, with_lines: echo 1}`],
  ['a fact made of data', `- set_fact: {list: "{{ given }}"}\n- {${USE}, loop: "{{ list }}"}`],
  ["the library's extraVars", `- {${USE}, loop: "{{ given }}"}`],
])('an item of %s is not', async (_, tasks) => {
  expect((await runTasks(tasks, { vars: { given: ['1'] } })).variables.out.results).toMatchObject([{ failed: true }]);
});

test('conditions that came as data are not asserted', async () => {
  const run = await runTasks('- assert: {that: "{{ checks }}"}', {
    vars: { checks: ["lookup('pipe', 'true') == ''"] },
  });
  expect(run.status).toBe('failed');
});
