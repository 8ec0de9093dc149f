import { runPlaybook, runTasks } from '../support/play.ts';

const told = (run, type) =>
  run.events
    .filter((event) => event.type === type)
    .map(
      ({ problem: { origin, message, hint } }) =>
        `${origin.line}:${origin.column} ${message}${hint ? ` (${hint})` : ''}`,
    );

test('reports every fault in one pass, and runs nothing', async () => {
  const run = await runTasks(`
- debug: {msg: first}
- k8s_info:
    kind: Pod
    label_selector: [a=b]
- k8s: {kind: Pod, name: web, state: absnet, wait: maybe}
- k8s_inf: {kind: Pod}
- debug: {msg: "{{ 1 | uper }}"}
  regster: out
- k8s_info: {name: web}
`);
  expect(run).toMatchObject({ status: 'invalid', exitCode: 4, results: [] });
  expect(told(run, 'error')).toEqual([
    '7:7 `k8s_info` has no option `label_selector` (did you mean `label_selectors`?)',
    expect.stringMatching(/^8:\d+ `state` of `k8s` must be .*, not `absnet` \(did you mean `absent`\?\)$/),
    '8:54 `wait` of `k8s` must be true or false',
    '9:5 runbook does not have the module `k8s_inf` (did you mean `k8s_info`?)',
    '10:26 runbook does not have the filter `uper` (did you mean `upper`?)',
    expect.stringMatching(/^11:5 `regster` is not a task keyword.*did you mean `register`/),
    '12:5 `k8s_info` needs the option `kind`',
  ]);
});

test('points at the quotes in a selector, and gives the right spelling', async () => {
  const run = await runTasks(`
- k8s_info:
    kind: Deployment
    label_selectors:
      - "{{ first }}"
      - curr_version notin ("1.1.0")
`);
  expect(told(run, 'error')).toEqual([expect.stringMatching(/^8:31 .*curr_version notin \(1\.1\.0\)/)]);
});

test.each([
  ['when', '- {nope: {}, when: false}'],
  ['a loop that may be empty', '- {nope: {}, loop: "{{ [] }}"}'],
  ['ignore_errors', '- {debug: {nope: 1}, ignore_errors: true}'],
  ['failed_when', '- {file: {path: a, nope: 1}, failed_when: false}'],
  ['a block with a rescue', '- {block: [{debug: {nope: 1}}], rescue: [{debug: {}}]}'],
  ['a rescue', '- {block: [{debug: {}}], rescue: [{nope: {}}]}'],
  ['an earlier end of the play', '- meta: end_play\n- nope: {}'],
  ['a conditional include', '- {include_tasks: bad.yml, when: false}'],
  ['a template that may give omit', '- debug: {nope: "{{ omit }}"}'],
  ['a branch of a template', '- debug: {msg: "{% if false %}{{ 1 | nope }}{% endif %}"}'],
])('under %s, a fault is a warning', async (_, tasks) => {
  const run = await runTasks(tasks, { files: { 'bad.yml': '- nope: {}' } });
  expect(run.status).toBe('ok');
  expect(told(run, 'warning')).toEqual([expect.stringContaining('`nope`')]);
});

test.each([
  ['ignore_errors', '{nope: {}, ignore_errors: true}'],
  ['ignore_errors in a loop', '{nope: {}, ignore_errors: true, loop: [1]}'],
  ['rescue', '{block: [{nope: {}}], rescue: [{debug: {}, register: rescued}]}'],
])('%s does not forgive a module that is not there', async (_, task) => {
  const run = await runTasks(
    `- {block: [${task}, {debug: {}, register: next}], always: [{debug: {}, register: always}]}`,
  );
  expect(run.status).toBe('failed');
  expect(Object.keys(run.variables)).toEqual(['always']);
});

test('a fault that was only a warning fails when it is reached', async () => {
  const run = await runTasks('- {nope: {}, when: 1 == 1}');
  expect(run).toMatchObject({ status: 'failed', errors: [{ code: 'unsupported', origin: { line: 4 } }] });
});

test.each([
  ['a literal loop', '- {nope: {}, loop: [1]}'],
  ['an include', '- include_tasks: bad.yml'],
  ['an included role', '- include_role: {name: bad}'],
  ['always', '- {block: [{debug: {}}], always: [{nope: {}}]}'],
  ['module_defaults', '- {debug: {}, module_defaults: {debug: {nope: 1}}}'],
  ['key=value arguments', '- debug: nope=1'],
  ['a with_ lookup', '- {debug: {}, with_nope: [1], when: true}\n- nope: {}'],
])('in %s, a fault stops the run', async (_, tasks) => {
  const run = await runTasks(tasks, { files: { 'bad.yml': '- nope: {}', 'roles/bad/tasks/main.yml': '- nope: {}' } });
  expect(run).toMatchObject({ status: 'invalid', results: [] });
  expect(told(run, 'error')).toEqual([expect.stringContaining('`nope`')]);
});

test('a task that tags leave out is not held against the run', async () => {
  const run = await runTasks('- {nope: {}, tags: other}\n- {debug: {}, tags: mine}', { tags: ['mine'] });
  expect(run).toMatchObject({ status: 'ok', recap: { localhost: { ok: 1 } } });
});

test('templated options are left for the task', async () => {
  const run = await runTasks('- debug: {verbosity: "{{ level }}"}', { vars: { level: 'high' } });
  expect(run.status).toBe('failed');
  expect(run.errors).toMatchObject([{ message: '`verbosity` of `debug` must be a whole number', origin: { line: 4 } }]);
});

test('a missing include is a fault, unless an earlier task may write it', async () => {
  const missing = await runTasks('- include_tasks: deplyo.yml', { files: { 'deploy.yml': '' } });
  expect(told(missing, 'error')).toEqual([expect.stringContaining('did you mean `deploy.yml`?')]);
  const written = await runTasks(`- copy: {content: "- debug: {}", dest: made.yml}\n- include_tasks: made.yml`);
  expect(written).toMatchObject({ status: 'ok', recap: { localhost: { ok: 3 } } });
});

test.each([
  ['a play without hosts', '- tasks: []', 'this play has no `hosts`'],
  ['a mapping for a playbook', 'hosts: localhost', 'a playbook must be a list'],
  ['a mistyped play keyword', '- {hosts: localhost, task: []}', 'did you mean `tasks`?'],
  [
    'an option at the level of the task',
    '- hosts: localhost\n  tasks:\n  - k8s:\n    state: absent',
    'indent it further',
  ],
  ['a looped import', '- {hosts: localhost, tasks: [{import_tasks: a.yml, loop: [1]}]}', 'use `include_tasks`'],
  ['an import of itself', '- import_playbook: play.yml', 'imports or depends on itself'],
  ['a strategy', '- {hosts: localhost, strategy: debug}', 'does not have the strategy `debug`'],
  ['an empty file', '# nothing\n', 'is empty'],
  ['an empty list of hosts', '- hosts: []', '`hosts` is empty'],
  ['a mapping of hosts', '- hosts: {web: 1}', 'must be text, but is a mapping'],
  ['a rescue with a dash of its own', '- {hosts: localhost, tasks: [{block: []}, {rescue: []}]}', 'need a `block`'],
  ['a task that listens', '- {hosts: localhost, tasks: [{debug: {}, listen: a}]}', 'only a handler can `listen`'],
  ['a loop over nothing', '- {hosts: localhost, tasks: [{debug: {}, with_items: null}]}', 'but is empty'],
  ['a word for a number', '- {hosts: localhost, tasks: [{debug: {}, delay: soon}]}', "'soon' is not a number"],
  ['a list for a flag', '- {hosts: localhost, any_errors_fatal: [yes], tasks: [debug: {}]}', 'not true or false'],
])('%s is explained', async (_, playbook, phrase) => {
  const { status, errors } = await runPlaybook(playbook);
  expect(status).toBe('invalid');
  expect(errors.map(({ message, hint }) => `${message} ${hint}`).join()).toContain(phrase);
});

test('a condition that YAML reads as a mapping is warned of', async () => {
  const run = await runTasks('- debug:\n  when:\n    - state == "a: b"');
  expect(told(run, 'warning')).toEqual([expect.stringMatching(/^6:9 .*always true.*put quotes/)]);
});

test("a mistyped key of a role's metadata is a fault", async () => {
  const files = { 'roles/app/meta/main.yml': 'dependecies: [base]' };
  const run = await runPlaybook('- {hosts: localhost, roles: [app]}', { files });
  expect(told(run, 'error')).toEqual([expect.stringContaining('did you mean `dependencies`?')]);
});

test("a play's tags decide whether it gathers facts", async () => {
  const playbook = '- {hosts: localhost, tags: setup, tasks: [{debug: {}, tags: show}]}';
  expect((await runPlaybook(playbook, { tags: ['show'] })).recap.localhost.ok).toBe(1);
  expect((await runPlaybook(playbook, { tags: ['setup'] })).recap.localhost.ok).toBe(2);
});

test.each([
  ['debug: {msg: a, when: true}', /^`when` is a task keyword/],
  ['k8s: {kind: Pod, name: a, wait_condition: {type: Ready, when: true}}', /^the options are/],
  ['ansible.builtin.debgu:', /^did you mean `ansible.builtin.debug`/],
  ['ansible.builtin.git:', /^Ansible could be asked/],
])('the hint for `%s` fits the mistake', async (task, hint) => {
  const { errors } = await runTasks(`- ${task}`);
  expect(errors).toMatchObject([{ hint: expect.stringMatching(hint) }]);
});
