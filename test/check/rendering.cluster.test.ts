import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { runbook } from '../support/command.ts';
import { scratchFolder } from '../support/play.ts';
import { checkFiles, checkIn, playbook, startingWith } from './support.ts';

const DEPLOYMENT = `{% for name in components %}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ name }}-{{ from_the_run }}
  labels:
    {{ labels_from_the_run | to_nice_yaml | indent(4) }}
spec:
{% if name == 'web' %}
  replcas: 1
{% else %}
  replicas: {{ count }}
{% endif %}
{% endfor %}
`;
const TYPO = 'error: `spec` of Deployment has no field `replcas`';
const VARIABLES = { 'group_vars/all.yml': 'components: [web, db]\ncount: 1' };

const check = (tasks, files = {}, ...args) =>
  checkFiles(
    { 'p.yml': playbook(tasks), 'templates/d.j2': DEPLOYMENT, ...VARIABLES, ...files },
    ...['p.yml', '--cluster', ...args],
  );
const reasons = ({ unchecked }) => unchecked.map(({ file, line, reason }) => `${file}:${line} ${reason}`);

test.each([
  '- k8s: {template: d.j2}',
  '- k8s: {template: [{path: d.j2}]}',
  `- k8s: {template: "{{ ['d.j2'] }}"}`,
  '- {k8s: {template: "{{ item }}.j2"}, loop: [d]}',
  '- {k8s: {template: "{{ item }}"}, with_fileglob: templates/*.j2}',
  `- k8s: {definition: "{{ lookup('template', 'd.j2') }}"}`,
  `- k8s: {definition: "{{ query('template', 'd.j2') }}"}`,
  `- k8s: {definition: "{{ lookup('template', 'd.j2', template_vars={'labels_from_the_run': {}}) | from_yaml_all | list }}"}`,
  `- k8s: {definition: "{% include 'templates/d.j2' %}"}`,
  '- set_fact: {components: [web]}\n- k8s: {template: d.j2}',
])('a fault is found at its line in the template: %s', async (tasks) => {
  const { lines, examined, unchecked } = await check(tasks);
  expect(lines).toEqual(startingWith([`templates/d.j2:11 ${TYPO}`]));
  expect([examined.manifests, unchecked]).toEqual([1, []]);
});

test('CRLF and a BOM move nothing', async () => {
  const files = { 'templates/d.j2': `\ufeff${DEPLOYMENT.replaceAll('\n', '\r\n')}` };
  expect((await check('- k8s: {template: d.j2}', files)).problems).toMatchObject([{ line: 11, column: 3 }]);
});

test('text in the playbook, other delimiters, and files that a lookup reads', async () => {
  const { lines } = await check(
    `
- k8s:
    definition: |
      kind: Pod
      {% if count %}
      spce: {}
      {% endif %}
- k8s: {template: {path: o.j2, block_start_string: "[%", block_end_string: "%]"}}
- k8s: {definition: "{{ lookup('file', 'f.yml') | from_yaml }}"}
- {k8s: {definition: "{{ item }}"}, loop: [{kind: Pod, metdata: {}}]}`,
    { 'templates/o.j2': 'kind: Pod\n[% if count %]\nstats: {}\n[% endif %]', 'files/f.yml': 'kind: Pod\nsepc: {}' },
  );
  expect(lines).toEqual(
    startingWith([
      'files/f.yml:2 error: Pod has no field `sepc`',
      'p.yml:7 error: Pod has no field `spce`',
      'p.yml:11 error: Pod has no field `metdata`',
      'templates/o.j2:3 error: Pod has no field `stats`',
    ]),
  );
});

describe('the value of a variable', () => {
  const files = { 'group_vars/all.yml': 'components: [db]\ncount: none' };
  const FAULT = ['templates/d.j2:13 error: `spec.replicas` of Deployment must be a whole number, but is text'];

  const APPLY = '- k8s: {template: d.j2}';

  test('is checked in an include that would run', async () => {
    expect((await check('- {include_tasks: t.yml, when: components}', { ...files, 't.yml': APPLY })).lines).toEqual(
      FAULT,
    );
  });

  test('is checked, for each host', async () => {
    const hosts = { 'group_vars/all.yml': 'components: [db]', hosts: 'a count=1\nb count=none' };
    const play = { 'p.yml': '- {hosts: all, connection: local, tasks: [k8s: {template: d.j2}]}' };
    expect((await check('', { ...hosts, ...play }, '-i', 'hosts')).lines).toEqual(FAULT);
    expect((await check('- k8s: {template: d.j2}', files)).lines).toEqual(FAULT);
  });

  test.each([
    ['the task would be skipped with it', '- {k8s: {template: d.j2}, when: count != "none"}', {}],
    ['a task may change it', '- {set_fact: {count: 2}, when: x}\n- k8s: {template: d.j2}', {}],
    ['a later task changes it', '- k8s: {template: d.j2}\n- {ping: , register: count}', {}],
    ['a task has changed it', '- include_vars: v.yml\n- k8s: {template: d.j2}', { 'vars/v.yml': 'count: 2' }],
    ['its condition is not known', '- {k8s: {template: d.j2}, when: x and count != "none"}', {}],
    ['its include would be skipped', '- {include_tasks: t.yml, when: count != "none"}', { 't.yml': APPLY }],
    ['the play would have ended', `- {meta: end_play, when: count == "none"}\n${APPLY}`, {}],
    ['a file with an unknown name may change it', `- include_vars: "{{ x }}.yml"\n${APPLY}`, {}],
    ['a folder may change it', `- include_vars: {dir: more}\n${APPLY}`, { 'more/v.yml': 'count: 2' }],
    ['an unknown include may change it', `- include_tasks: "{{ x }}"\n${APPLY}`, {}],
    ['a fact with an unknown name may be it', `- set_fact: {"{{ x }}": 2}\n${APPLY}`, {}],
    [
      'a conditional include sets it',
      `- {include_tasks: t.yml, when: x}\n${APPLY}`,
      { 't.yml': '- set_fact: {count: none}' },
    ],
    [
      "it is made from a task's own variable",
      `- {set_fact: {count: "{{ n | default('none') }}"}, vars: {n: 2}}\n${APPLY}`,
      {},
    ],
    ['it is from the environment', `- {k8s: {template: d.j2}, vars: {count: "x{{ lookup('env', 'N') }}"}}`, {}],
  ])('is not held against the schema if %s', async (_, tasks, more) => {
    const { lines, examined } = await check(tasks, { ...files, ...more });
    expect([lines, examined.manifests]).toEqual([[], 1]);
  });

  test("is not held against the schema in a role's defaults, but the fields are", async () => {
    const role = {
      'r/tasks/main.yml': '- k8s: {template: d.j2}',
      'r/templates/d.j2': DEPLOYMENT,
      'r/defaults/main.yml': 'components: [web, db]\ncount: none',
    };
    expect((await checkFiles(role, 'r', '--cluster')).lines).toEqual(startingWith([`r/templates/d.j2:11 ${TYPO}`]));
  });
});

test('a template that gives no YAML is an error even without a server, unless something in it is unknown', async () => {
  const files = (value) => ({
    'p.yml': playbook('- k8s: {template: t.j2}'),
    't.j2': `kind: Pod\n{# c #}\na: ${value}: c`,
  });
  expect((await checkFiles(files('{{ 1 }}'), 'p.yml')).lines).toEqual(startingWith(['t.j2:3 error:']));
  expect((await checkFiles(files('{{ unknown }}'), 'p.yml')).lines).toEqual([]);
});

test('an option that is omitted has its default', async () => {
  const task = '- k8s: {api_version: "{{ v | default(omit) }}", kind: "{{ omit }}", definition: {kind: Pod, sepc: {}}}';
  expect((await check(task)).lines).toEqual(startingWith(['p.yml:3 error: Pod has no field `sepc`']));
});

test.each([
  ['in a Secret', 'kind: Secret', '- k8s: {template: t.j2}'],
  ['in a Secret whose kind is beside it', '', '- k8s: {template: t.j2, kind: Secret}'],
  ['under no_log', 'kind: ConfigMap', '- {k8s: {template: t.j2}, no_log: true}'],
])('a value that breaks the YAML is not quoted %s', async (_, kind, task) => {
  const cwd = scratchFolder({ 'p.yml': playbook(task), 't.j2': `${kind}\ndata: {word: {{ word }} }` });
  for (const word of ['*hunter2', '!hunter2 x', '!hunter2!x x', ']hunter2', '"a"hunter2']) {
    const args = ['p.yml', '-e', JSON.stringify({ word })];
    const [checked, played] = [await runbook(['check', ...args], { cwd }), await runbook(['play', ...args], { cwd })];
    expect(played.status).toBe(2);
    expect(checked.stdout + checked.stderr).toContain('t.j2:2:');
    expect(JSON.stringify([checked, played])).not.toContain('hunter2');
  }
});

test('the reason why a manifest is not checked comes through template files, lookups and filters', async () => {
  const cwd = scratchFolder({
    'p.yml': playbook(`
- {ping: , register: result}
- k8s: {template: a.j2}
- k8s: {definition: "{{ lookup('template', 'b.j2') }}"}
- k8s: {definition: "{{ [1] | map('touching') | first }}"}
- k8s: {template: c.j2}`),
    'a.j2': '{% if result %}{% endif %}',
    'b.j2': '{% if hostvars %}{% endif %}',
    'c.j2': '{% if nowhere %}{% endif %}',
    'filter_plugins/touching.mjs': 'export const touching = () => 1;',
  });
  expect(reasons(await checkIn(cwd, 'p.yml', '--cluster'))).toEqual([
    'a.j2:1 only the run knows `result`',
    'b.j2:1 only the run knows `hostvars`',
    "c.j2:1 'nowhere' is undefined",
    'p.yml:6 only the run knows what the plugin `touching` gives',
  ]);
});

test('what cannot be checked is counted, with the reason, and nothing is run to find out', async () => {
  const cwd = scratchFolder({
    'p.yml': playbook(`
- {ping: , register: result}
- k8s: {definition: "kind: Pod\\n{% if result is defined %}{% endif %}"}
- k8s: {definition: "{{ lookup('pipe', 'touch ran') }}"}
- k8s: {definition: "{{ hostvars.localhost.piped }}"}
- k8s: {definition: "{{ 1 | touching }}"}
- k8s: {template: "{{ name }}"}
- k8s: {src: "https://example.test/a.yml"}
- k8s: {definition: {kind: "{{ result.kind }}"}}
- k8s: {definition: "{% if false %}kind: Pod{% endif %}"}
- k8s: {definition: {apiVersion: later.test/v1, kind: Later}}
- k8s: {state: absent, template: "{{ name }}"}
- k8s: {definition: {kind: Pod}}`),
    'group_vars/all.yml': `piped: "{{ lookup('pipe', 'touch ran') }}"`,
    'filter_plugins/touching.mjs':
      "import { writeFileSync } from 'node:fs';\nexport const touching = () => writeFileSync('ran', '');",
  });
  const report = await checkIn(cwd, 'p.yml', '--cluster');
  expect(reasons(report)).toEqual([
    'p.yml:4 only the run knows `result`',
    'p.yml:5 only the run knows what the lookup `pipe` gives',
    'p.yml:6 only the run knows `hostvars`',
    'p.yml:7 only the run knows what the plugin `touching` gives',
    'p.yml:8 only the run knows the name of its file',
    'p.yml:9 only the run knows what the URL gives',
    'p.yml:10 its kind or version is not known',
    'p.yml:11 it gives no object with these variables',
    'p.yml:12 the server does not serve Later of later.test/v1',
  ]);
  expect([report.lines, existsSync(join(cwd, 'ran'))]).toEqual([startingWith(['p.yml:12 warning']), false]);
  const { stdout } = await runbook(['check', 'p.yml', '--cluster'], { cwd });
  expect(stdout).toMatch(/Manifests not checked:\n {2}p.yml:4:\d+ +only the run knows `result`\n/);
  expect(stdout).toContain("Checked 1 manifest against the server's schemas, and could not check 9.");
});
