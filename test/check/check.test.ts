import { runbook } from '../support/command.ts';
import { scratchFolder } from '../support/play.ts';
import { checkFiles, playbook, startingWith } from './support.ts';

const BAD = '"{{ 1 | nope }}"';
const NO_FILTER = 'error: runbook does not have the filter `nope`';

/** Each case has its files, the path to check, and the start of every line that is reported. */
const CASES = {
  'a task that may not run, or may fail': [
    { 'p.yml': playbook('- {debug: {mesg: a}, when: x, ignore_errors: true, tags: never}') },
    'p.yml',
    ['p.yml:3 error: `debug` has no option `mesg` (did you mean `msg`?)'],
  ],
  'a handler and a selector': [
    { 'p.yml': playbook('- {ping: , notify: restart}\n- k8s_info: {kind: Pod, label_selectors: ["a in b"]}') },
    'p.yml',
    ['p.yml:3 error: no handler is named `restart`', 'p.yml:4 error:'],
  ],
  'variables of every origin, hidden ones too': [
    {
      'p.yml': `- hosts: localhost\n  vars: {a: ${BAD}}\n  vars_files: v.yml\n  roles: [r]\n  tasks:\n  - vars: {b: [${BAD}]}\n    block: [include_vars: i.yml]`,
      'v.yml': `a: ${BAD}`,
      'vars/i.yml': 'c: "{{ 1 + }}"',
      'roles/r/defaults/main.yml': `a: {deep: ${BAD}}\nraw: !unsafe "{{ .Go }}"`,
      'roles/r/vars/main.yml': `a: ${BAD}`,
      'roles/r/tasks/main.yml': '- ping:',
    },
    'p.yml',
    ['p.yml:2', 'p.yml:6', 'roles/r/defaults/main.yml:1', 'roles/r/vars/main.yml:1', 'v.yml:1', 'vars/i.yml:1'],
  ],
  'a faulty variables file hides no task': [
    { 'p.yml': '- hosts: localhost\n  vars_files: v.yml\n  tasks: [pnig: ]', 'v.yml': 'a: b: c' },
    'p.yml',
    ['p.yml:3 error: runbook does not have the module `pnig`', 'v.yml:1 error:'],
  ],
  'template files, however they are named': [
    {
      'p.yml': playbook(`
- template: src=a.j2 dest=/x
- k8s: {template: [b.j2, {path: c.j2, variable_start_string: "[[", variable_end_string: "]]"}]}
- debug: {msg: "{{ lookup('ansible.builtin.template', 'd.j2') }}"}
- template: {src: aa.j2, dest: /x}`),
      'templates/a.j2': 'one\r\n{% if x %}\r\n{{ 1 | nope }}{% endif %}',
      'templates/b.j2': '{% endif %}',
      'templates/c.j2': '{{ .Go }}\n[[ 1 | nope ]]',
      'templates/d.j2': "{{ lookup('template', 'd.j2') }}{{ lookup('template', 'e.j2') }}",
      'templates/e.j2': '{{ 1 | nope }}',
      'templates/unused.j2': '{{ .Go }}',
    },
    'p.yml',
    [
      'p.yml:6 error: the file `aa.j2` was not found (did you mean `a.j2`?)',
      `templates/a.j2:3 ${NO_FILTER}`,
      'templates/b.j2:1 error:',
      `templates/c.j2:2 ${NO_FILTER}`,
      `templates/e.j2:1 ${NO_FILTER}`,
    ],
  ],
  'files that may yet appear, and lookups with their own rules': [
    {
      'p.yml': playbook(`
- copy: {content: "", dest: made.yml}
- k8s: {src: made.yml}
- k8s: {src: /opt/nowhere/x.yml}
- k8s: {src: "https://example.invalid/x.yml"}
- debug: {msg: "{{ lookup('template', 'go.j2', variable_start_string='[[') }}"}
- debug: {msg: "{{ lookup('template', 'none.j2', errors='ignore') }}"}`),
      'go.j2': '{{ .Go }}',
    },
    'p.yml',
    ['p.yml:5 warning: the file `/opt/nowhere/x.yml` was not found'],
  ],
  'a manifest file that does not parse': [
    { 'p.yml': playbook('- k8s: {src: m.yml}'), 'files/m.yml': 'kind: Pod\n---\na: b: c' },
    'p.yml',
    ['files/m.yml:3 error:'],
  ],
  'every task file of a role, but no manifest among them': [
    {
      'my role/tasks/main.yml': '- {ping: , notify: of the play}',
      'my role/tasks/deep/spare.yml': `- template: {src: t.j2, dest: ${BAD}}`,
      'my role/tasks/broken.yml': '- name: a: b',
      'my role/tasks/objects.yml': '- kind: Pod\n  name: {{ x }}',
      'my role/tasks/documents.yml': '---\nkind: Pod\n---\nkind: Pod',
      'my role/templates/t.j2': '',
    },
    'my role',
    [
      'my role/tasks/broken.yml:1 error:',
      `my role/tasks/deep/spare.yml:1 ${NO_FILTER}`,
      'my role/tasks/main.yml:1 warning: no handler',
    ],
  ],
  "a playbook's role is examined whole only if it includes by a template": [
    {
      'p.yml': '- {hosts: localhost, roles: [plain, dynamic]}',
      'roles/plain/tasks/main.yml': '- ping:',
      'roles/plain/tasks/spare.yml': '- pnig:',
      'roles/dynamic/tasks/main.yml': '- include_tasks: "{{ step }}.yml"',
      'roles/dynamic/tasks/spare.yml': '- pnig:',
    },
    'p.yml',
    ['roles/dynamic/tasks/spare.yml:1 error:'],
  ],
  'a lone task file': [
    { 'setup.yml': '\ufeff- pnig:\r\n- template: {src: elsewhere.j2, dest: /x}\r\n' },
    'setup.yml',
    ['setup.yml:1 error:', 'setup.yml:2 warning:'],
  ],
  'a repository, without its other YAML': [
    {
      'deploy/site.yml': '\ufeff# Site\r\n---\r\n- hosts: localhost\r\n  tasks: [pnig: ]',
      'deploy/broken.yml': '- hosts: localhost\n  tasks: a: b',
      'roles/v1/web/tasks/main.yml': '- pnig:',
      'roles/v1/web/tests/test.yml': '- {hosts: localhost, roles: [nowhere]}',
      'config/tls.yaml': '- {hosts: [a.example], secretName: a}',
      'config/pod.yaml': 'kind: Pod\nname: {{ .Values.name }}',
      'molecule/default/converge.yml': '- {hosts: localhost, tasks: [docker_image: ]}',
      '.cache/site.yml': '- {hosts: localhost, tasks: [pnig: ]}',
    },
    '.',
    ['deploy/broken.yml:2 error:', 'deploy/site.yml:4 error:', 'roles/v1/web/tasks/main.yml:1 error:'],
  ],
  'a watches file, from another folder': [
    {
      'op/ansible.cfg': '[defaults]\njinja2_native = False',
      'op/watches.yaml': `
- {group: a.io, version: v1, kind: A, playbook: /opt/ansible/playbooks/a.yml, manageStaus: false}
- {group: a.io, version: v1, kind: B, role: b, finalizer: {name: a.io/f, role: gone}}
- {group: a.io, version: v1, kind: C, role: /in/the/image}`,
      'op/playbooks/a.yml': '- hosts: localhost\n  roles: [a]\n  tasks: [import_tasks: "{{ from_spec }}.yml"]',
      'op/roles/a/tasks/main.yml': '- pnig:',
      'op/roles/b/tasks/main.yml': '- ping:',
      'op/roles/b/tasks/spare.yml': '- pnig:',
    },
    'op/watches.yaml',
    [
      'op/playbooks/a.yml:3 warning:',
      'op/roles/a/tasks/main.yml:1 error:',
      'op/roles/b/tasks/spare.yml:1 error:',
      'op/watches.yaml:2 warning: `manageStaus`',
      'op/watches.yaml:3 error: the role `gone` was not found',
      'op/watches.yaml:4 warning: the role `/in/the/image` was not found',
    ],
  ],
  'an operator that pins no template mode': [
    { 'watches.yaml': '- {version: v1, kind: A, role: r}', 'roles/r/tasks/main.yml': '- ping:' },
    '.',
    ['watches.yaml:1 warning: this operator does not set `jinja2_native`'],
  ],
  'a faulty watch': [{ 'watches.yaml': '- {version: v1, kind: A}' }, '.', ['watches.yaml:1 error: a watch needs']],
  'a role is judged where it is used': [
    {
      'roles/app/tasks/main.yml': '- include_role: {name: shared}',
      'roles/app/templates/app.j2': '',
      'roles/shared/tasks/main.yml': '- template: {src: app.j2, dest: /x}',
      'site.yml': '- {hosts: localhost, roles: [app]}',
    },
    '.',
    [],
  ],
};

test.each(Object.entries(CASES))('%s', async (_, [files, path, expected]) => {
  expect((await checkFiles(files, path)).lines).toEqual(startingWith(expected));
});

describe('output', () => {
  const cwd = scratchFolder({
    'a,b.yml': playbook(`- yum:\n- yum:\n- debug: {msg: "{{ 1 | nope }}"}\n- wait_for: {exclude_hosts: []}`),
    'good.yml': playbook('- ping:'),
    'secret.yml': playbook('- k8s: {definition: {kind: Secret, stringData: {a: correct-horse}}, stat: 1}'),
    'sealed.yml': playbook('- k8s: {src: bad-secret.yaml}'),
    'bad-secret.yaml': 'kind: Secret\nstringData: correct-horse: x: y',
  });
  const check = (...args) => runbook(['check', ...args], { cwd });

  test('the summary counts what is missing', async () => {
    const { stdout, status } = await check('a,b.yml');
    expect(status).toBe(4);
    expect(stdout).toContain('a,b.yml:3:5: error: runbook does not have the module `yum`\n  3 |   - yum:\n');
    expect(stdout).toContain(
      'Missing from runbook:\n  module  yum (2 uses)\n  filter  nope (1 use)\n  option  exclude_hosts of wait_for (1 use)\n',
    );
    expect(stdout).toMatch(/Examined 1 playbook, 4 tasks\..*\n4 errors, 0 warnings: a run goes wrong/);
  });

  test('a sound playbook passes', async () => {
    expect(await check('good.yml')).toMatchObject({ status: 0, stdout: expect.stringContaining('0 errors') });
  });

  test('annotations escape what GitHub would split at', async () => {
    const { stdout } = await check('a,b.yml', '-o', 'github');
    expect(stdout).toMatch(/^::error file=a%2Cb.yml,line=6,col=16::runbook does not have the option .*%0Ahint: /m);
  });

  test('secrets are masked', async () => {
    const { stdout } = await check('secret.yml', 'sealed.yml');
    expect(stdout).toContain('2 errors');
    expect(stdout).not.toContain('horse');
    expect((await check('secret.yml', '--show-secrets')).stdout).toContain('correct-horse');
  });

  test.each([
    [[], 2, 'name what to check'],
    [['god.yml'], 1, 'did you mean `good.yml`?'],
    [[scratchFolder()], 1, 'holds no playbook'],
    [['good.yml', '-o', 'xml'], 2, 'must be one of text, json, github'],
  ])('%j is refused', async (args, status, message) => {
    expect(await check(...args)).toMatchObject({ status, stderr: expect.stringContaining(message) });
  });
});

test('a file that is not UTF-8 is never passed over in silence', async () => {
  const { lines } = await checkFiles(
    {
      'site.yml': playbook('- ping:'),
      'windows.yml': Buffer.from(`\ufeff${playbook('- ping:')}`, 'utf16le'),
      'roles/web/tasks/main.yml': '- ping:',
      'roles/web/tasks/latin.yml': Buffer.from('- debug: {msg: café}', 'latin1'),
    },
    '.',
  );
  expect(lines.toSorted()).toEqual([
    expect.stringMatching(/ error: cannot read .*latin.yml: it is not UTF-8 text/),
    expect.stringMatching(/^windows.yml:1 warning: this file was not examined: .* \(save it as UTF-8\)$/),
  ]);
});
