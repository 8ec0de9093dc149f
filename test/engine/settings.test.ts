import { runTasks } from '../support/play.ts';

const withSettings = (settings: string, files = {}) => ({
  files: { 'ansible.cfg': `[defaults]\n${settings}`, ...files },
});

test('ansible_managed reaches template files', async () => {
  const options = withSettings('ansible_managed = Hands off', { 'a.j2': '# {{ ansible_managed }}' });
  const run = await runTasks(`- {debug: {msg: "{{ lookup('template', 'a.j2') }}"}, register: out}`, options);
  expect(run.variables.out.msg).toBe('# Hands off');
});

test('with text-valued results, what to_json gave stays text in a later task', async () => {
  const tasks = `- set_fact: {text: "{{ [1] | to_json }}"}\n- {debug: {msg: "{{ text }}"}, register: out}`;
  expect((await runTasks(tasks, withSettings('jinja2_native = False'))).variables.out.msg).toBe('[1]');
});

test('error_on_missing_handler = False makes it a warning', async () => {
  const run = await runTasks(
    '- {debug: {}, changed_when: true, notify: x}',
    withSettings('error_on_missing_handler = no'),
  );
  expect(run.status).toBe('ok');
  expect(run.events).toContainEqual(expect.objectContaining({ type: 'warning' }));
});
