import { runPlaybook, runTasks } from '../support/play.ts';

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

const warningsOf = ({ events }) =>
  events.filter(({ type }) => type === 'warning').map(({ problem }) => problem.message);

test.each([
  ['fact_caching = jsonfile', {}, '[defaults] fact_caching'],
  ['precedence = groups_inventory', {}, '[defaults] precedence'],
  ['strategy = debug', {}, '[defaults] strategy'],
  ['', { ANSIBLE_ERROR_ON_UNDEFINED_VARS: 'false' }, 'ANSIBLE_ERROR_ON_UNDEFINED_VARS'],
])('a setting that runbook lacks is named: %s %j', async (settings, env, name) => {
  const run = await runTasks('- debug: {}', { ...withSettings(settings), env });
  expect(warningsOf(run)).toEqual([expect.stringContaining(name)]);
});

test('settings that ask for nothing new, or that Ansible reads for itself, bring no warning', async () => {
  const settings = 'retry_files_enabled = False\nfact_caching = memory\nhost_key_checking = False\nstrategy = free';
  expect(warningsOf(await runTasks('- debug: {}', withSettings(settings)))).toEqual([]);
});

test('any_unparsed_is_failed refuses an inventory that is missing', async () => {
  const options = withSettings('inventory = here,gone\n[inventory]\nany_unparsed_is_failed = true', { here: 'a' });
  await expect(runTasks('- debug: {}', options)).rejects.toThrow('gone does not exist');
});

test('duplicate_dict_key = error also covers include_vars', async () => {
  const run = await runTasks(
    '- include_vars: a.yml',
    withSettings('duplicate_dict_key = error', { 'a.yml': 'a: 1\na: 2' }),
  );
  expect(run.results[0].result.msg).toContain('more than once');
});

test('the config lookup gives a setting, and names one that only Ansible has', async () => {
  const ask = (name) => `- {debug: {msg: "{{ lookup('config', '${name}') }}"}, ignore_errors: true}\n`;
  const run = await runTasks(ask('DEFAULT_FORKS') + ask('COLOR_OK'), withSettings('forks = 9'));
  expect(run.results.map(({ result }) => result.msg)).toEqual([9, expect.stringContaining('COLOR_OK')]);
});

test('a lookup in the name of an import runs once, though loading waits for several', async () => {
  const step = (word) => `- import_tasks: "{{ lookup('pipe', 'echo ${word} >> log; echo step.yml') }}"\n`;
  const read = `- {debug: {msg: "{{ lookup('file', 'log').split() }}"}, register: out}`;
  const run = await runTasks(step('a') + step('b') + read, { files: { 'step.yml': '- debug: {}' } });
  expect(run.variables.out.msg).toEqual(['a', 'b']);
});

test("a play's environment may read `ansible_facts.env`, which the play has yet to gather", async () => {
  const { variables, directory } = await runPlaybook(`
- hosts: localhost
  environment: {DIR: "{{ ansible_facts.env.HOME }}"}
  tasks: [{shell: echo "$DIR", register: out}]`);
  expect(variables.out.stdout).toBe(directory);
});
