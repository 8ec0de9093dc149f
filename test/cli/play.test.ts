import { runbook } from '../support/command.ts';
import { scratchFolder } from '../support/play.ts';

const MANIFEST = '---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n';
const cwd = scratchFolder({
  'site.yml': `
- name: Site
  hosts: all
  gather_facts: false
  tags: site
  roles: [web]
  tasks:
    - {debug: {msg: "{{ word | default('none') }}"}, tags: [talk]}
`,
  'roles/web/tasks/main.yml': '- {name: Serve, ping: {}}',
  'typo.yml': '- hosts: localhost\n  tasks:\n    - k8s_info:\n        kind: Pod\n        label_selector: a=b\n',
  'cluster.yml': '- {hosts: localhost, tasks: [{k8s_info: {kind: Pod}}]}',
  'fails.yml': '- {hosts: localhost, gather_facts: false, tasks: [{fail: {}}]}',
  'imports.yml': '- import_playbook: site.yaml',
  'manifest.yml': MANIFEST,
  'manifests.yml': MANIFEST.repeat(2),
  'retry.txt': 'b\n',
});
const play = (...args) => runbook(['play', ...args], { cwd, env: { KUBECONFIG: undefined } });
const SITE = ['site.yml', '-i', 'a,b', '-c', 'local'];

test('a fault is shown with its line, and exits 4', async () => {
  expect(await play('typo.yml')).toEqual({
    status: 4,
    stdout: '',
    stderr: `typo.yml:5:9: error: \`k8s_info\` has no option \`label_selector\`
  5 |         label_selector: a=b
    |         ^
  hint: did you mean \`label_selectors\`?
`,
  });
});

test('with no kubeconfig it says so, and mentions the sandbox', async () => {
  expect(await play('cluster.yml')).toMatchObject({ status: 2, stdout: expect.stringContaining('--sandbox') });
});

test("lists hosts, tasks and tags in Ansible's layout", async () => {
  const { stdout } = await play(...SITE, '--list-hosts', '--list-tasks', '--list-tags', '-l', '@retry.txt');
  expect(stdout).toBe(`
playbook: site.yml

  play #1 (all): Site\tTAGS: [site]
    pattern: ['all']
    hosts (1):
      b
    tasks:
      web : Serve\tTAGS: [site]
      debug\tTAGS: [site, talk]
      TASK TAGS: [site, talk]
`);
});

test('--syntax-check runs nothing, and fails on a fault', async () => {
  expect(await play('fails.yml', '--syntax-check')).toMatchObject({ status: 0, stdout: '\nplaybook: fails.yml\n' });
  expect((await play('typo.yml', '--syntax-check')).status).toBe(4);
});

test('--output json is one event a line', async () => {
  const { stdout } = await play(...SITE, '-t', 'talk', '-l', 'a', '-e', 'word=hi', '--output', 'json');
  const events = stdout.trimEnd().split('\n').map(JSON.parse);
  expect(events).toMatchObject([{ type: 'play' }, { type: 'task' }, { result: { msg: 'hi' } }, { type: 'recap' }]);
});

test('several playbooks run in turn, until one fails', async () => {
  const { status, stdout } = await play('site.yml', 'fails.yml', ...SITE);
  expect([status, stdout.match(/^PLAY \[\w+/gm)]).toEqual([2, ['PLAY [Site', 'PLAY [localhost']]);
});

test.each([
  [['play'], 2, 'name a playbook'],
  [['play', 'absent.yml'], 1, 'there is no such file'],
  [['play', 'site.yaml'], 1, 'did you mean `site.yml`?'],
  [['play', 'imports.yml'], 1, 'did you mean `site.yml`?'],
  [['play', 'manifest.yml'], 4, 'this is a Kubernetes manifest'],
  [['play', 'manifests.yml'], 4, 'this is a Kubernetes manifest'],
  [['play', 'site.yml', '--chek'], 2, 'did you mean `--check`?'],
  [['play', 'cluster.yml', '-b', '--become-user', 'nobody'], 4, 'cannot `become` another user'],
  [['play', 'site.yml', '-f', 'many'], 2, '--forks must be a whole number'],
  [['play', 'site.yml', '--output', 'xml'], 2, 'one of tree, plain, json'],
  [['play', 'site.yml', '-e', 'values.yml'], 2, '@values.yml'],
  [['play', 'site.yml', '-e', '{a: ['], 4, '<--extra-vars>'],
  [['play', 'site.yml', '--sandbox', '--context', 'prod'], 2, 'excludes'],
  [['play', 'fails.yml', '--start-at-task', 'nothing'], 1, 'no task is named `nothing`'],
  [['site.yml'], 2, 'runbook play site.yml'],
  [['-i', 'hosts', 'site.yml'], 2, '`runbook play` runs playbooks'],
  [['operator', 'run'], 2, '`runbook operator` alone'],
  [['play', 'site.yml', '--dry-run'], 2, 'use --check'],
])('%j exits %i and says why', async (args, status, phrase) => {
  const run = await runbook(args, { cwd });
  expect(run).toMatchObject({ status, stderr: expect.stringContaining(phrase) });
  expect(run.stderr).not.toMatch(/^\s+at /m);
});

test.each([
  [['--version'], /^runbook \d+\.\d+\.\d+\n$/],
  [['--help'], /^ {2}play /m],
  [['play', '--help'], /--extra-vars/],
  [['help', 'check'], /^Usage: runbook check /],
])('%j answers', async (args, pattern) => {
  expect(await runbook(args, { cwd })).toMatchObject({ status: 0, stdout: expect.stringMatching(pattern) });
});

test('a fault in a task with no_log is reported without its line', async () => {
  const play = '- {hosts: localhost, tasks: [{debug: {msg: hunter2, verbosty: 1}, no_log: true}]}';
  const { stderr } = await runbook(['play', 'play.yml'], { cwd: scratchFolder({ 'play.yml': play }) });
  expect(stderr).toContain('play.yml:1:53: error: `debug` has no option `verbosty`');
  expect(stderr).not.toContain('hunter2');
});

test.each(['', 'play', 'check', 'generate', 'operator', 'sandbox', 'galaxy'])(
  'the help of `runbook %s` fits 80 columns',
  async (command) => {
    const { stdout } = await runbook([command, '--help'].filter(Boolean), { cwd });
    expect(stdout).toMatch(/^Usage: /);
    expect(stdout).not.toMatch(/.{81}/);
  },
);

test("a flag's help goes on below itself", async () => {
  expect((await play('--help')).stdout).toMatch(/^ {6}--parallel N {21}How many .*\n {39}may overlap /m);
});
