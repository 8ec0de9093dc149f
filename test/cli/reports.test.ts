import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { marked } from 'marked';
import { runbook } from '../support/command.ts';
import { scratchFolder } from '../support/play.ts';

const HOSTILE = '</summary><b>x</b> | `a` *b* [c](d) ]]> & "q" \u001b\uffff\n# title\n```\n::error::injected ##[error]';

async function play(tasks, args = [], { files = {}, ...options } = {}) {
  const vars = { hostile: HOSTILE, login: { kind: 'Secret', stringData: { password: 'hunter2-hunter2' } } };
  const cwd = scratchFolder({
    'play.yml': JSON.stringify([{ name: 'Site', hosts: 'localhost', gather_facts: false, vars, tasks }]),
    ...files,
  });
  const run = await runbook(['play', 'play.yml', ...args], { cwd, ...options });
  return { ...run, cwd, read: (name) => readFileSync(join(cwd, name), 'utf8') };
}

function junitOf(text) {
  expect(XMLValidator.validate(text)).toBe(true);
  const isArray = (name) => name === 'testsuite' || name === 'testcase';
  return new XMLParser({ ignoreAttributes: false, attributeNamePrefix: '', htmlEntities: true, isArray }).parse(text)
    .testsuites;
}

const MIXED = [
  { name: 'Write {{ hostile }}', copy: { dest: 'out.txt', content: '{{ hostile }}\n{{ login | to_json }}' } },
  { name: 'Skip', debug: {}, when: false },
  { name: 'Ignore', fail: {}, ignore_errors: true },
  { block: [{ name: 'Rescue', fail: {} }], rescue: [{ name: 'Mend', debug: { msg: '{{ hostile }}' } }] },
  { name: 'Fail', fail: { msg: '{{ hostile }} {{ login.stringData.password }}' }, loop: [1, 2] },
];

test('both reports are masked, and names and messages stay text', async () => {
  const { status, read } = await play(MIXED, ['--diff', '--report', 'out/a.md', '--report', 'out/a.xml']);
  expect(status).toBe(2);
  expect(read('out/a.md') + read('out/a.xml')).not.toContain('hunter2');

  const { testsuite, ...counts } = junitOf(read('out/a.xml'));
  expect(counts).toEqual({ tests: '6', failures: '1', errors: '0', skipped: '1' });
  expect(testsuite[0].testcase).toMatchObject([
    { classname: 'localhost', name: expect.stringContaining('Write </summary><b>x</b> | `a` *b* [c](d) ]]> & "q"') },
    { name: 'Skip', skipped: {} },
    { name: 'Ignore', 'system-out': expect.stringContaining('ignored') },
    { name: 'Rescue', 'system-out': expect.stringContaining('rescued') },
    { name: 'Mend' },
    { name: 'Fail', failure: { '#text': expect.stringContaining('(item=2) </summary>') } },
  ]);

  const html = marked.parse(read('out/a.md'));
  expect(html.match(/<h\d>.*/g)).toEqual([
    '<h2>runbook run: a task failed</h2>',
    '<h3>Failures</h3>',
    '<h3>Changes</h3>',
    '<h3>Recap</h3>',
  ]);
  expect(html).not.toMatch(/<(b|em|a)\b/);
  expect(html).toMatch(/<details><summary>changed by <code>Write .*<\/summary>\s*<pre><code class="language-diff">/);
});

test('a summary fits in a comment, and says what it leaves out', async () => {
  const tasks = [{ copy: { dest: 'f{{ item }}', content: '{{ "line\n" * 50 }}' }, loop: '{{ range(700) | list }}' }];
  const text = (await play(tasks, ['--check', '--diff', '--report', 'a.md'])).read('a.md');
  expect(text.length).toBeLessThan(65_536);
  expect(text).toMatch(/^## runbook preview: there would be changes\n.*no room for its diff.*\d+ more did not fit/s);
});

test('so does the recap of many hosts, with those that failed first', async () => {
  const tasks = [{ fail: {}, when: "inventory_hostname.endswith('699')" }];
  const files = {
    hosts: `${'h'.repeat(70)}[0:699]`,
    'play.yml': JSON.stringify([{ hosts: 'all', gather_facts: false, tasks }]),
  };
  const text = (await play([], ['-i', 'hosts', '--report', 'a.md'], { files })).read('a.md');
  expect(text.length).toBeLessThan(65_536);
  expect(text).toMatch(/### Recap\n\n.*\n.*\n\| <code>h+699<[\s\S]*\d+ more did not fit/);
});

test.each([
  ['a fault in the playbook', [{ debgu: {} }], [], /debgu/],
  ['an error before the run', [], ['-e', '@absent.yml'], /absent.yml/],
])('%s is in the reports, in place of an older run', async (_, tasks, args, cause) => {
  const files = { 'a.md': 'old', 'a.xml': 'old' };
  const { read } = await play(tasks, ['--report', 'a.md', '--report', 'a.xml', ...args], { files });
  expect(read('a.md')).toMatch(cause);
  expect(junitOf(read('a.xml'))).toMatchObject({
    errors: '1',
    testsuite: [{ testcase: [{ error: { message: expect.stringMatching(cause) } }] }],
  });
});

test('a cancelled run is no success in its report', async () => {
  const started = (child) => child.stdout.once('data', () => child.kill('SIGINT'));
  const { status, read } = await play([{ debug: {} }, { pause: { seconds: 60 } }], ['--report', 'a.xml'], { started });
  expect([status, junitOf(read('a.xml')).errors]).toEqual([130, '1']);
});

test.each([
  ['a.html', /must end in \.md or \.xml/],
  ['play.yml/a.md', /cannot write play.yml\/a.md/],
])('--report %s stops the run before it starts', async (path, message) => {
  const { status, stdout, stderr } = await play([{ debug: {} }], ['--report', path]);
  expect([status > 0, stdout, stderr]).toEqual([true, '', expect.stringMatching(message)]);
});

test('--output github annotates failures, and lets no text be a command', async () => {
  const { stdout, stderr } = await play(MIXED, ['--diff', '--output', 'github']);
  const lines = (stdout + stderr).split('\n');
  const isCommand = (line) => line.trimStart().startsWith('::');
  expect(lines.filter(isCommand).map((line) => line.replace(/,col=\d+/, '').split('::')[1])).toEqual([
    'warning file=play.yml,line=1,title=Rescue (localhost)',
    ...Array(2).fill('error file=play.yml,line=1,title=Fail (localhost)'),
  ]);
  expect(lines.filter((line) => !isCommand(line)).join('\n')).not.toContain('##[');
  expect(stdout).toContain('PLAY RECAP');
});

test('--fail-on-change exits with 3 if anything changed or would, unless a task failed', async () => {
  const write = { copy: { dest: 'out.txt', content: 'a' } };
  const { status, cwd, read } = await play([write], ['--check', '--fail-on-change', '--report', 'a.xml']);
  expect([status, junitOf(read('a.xml')).failures]).toEqual([3, '1']);
  const again = async () => (await runbook(['play', 'play.yml', '--fail-on-change'], { cwd })).status;
  expect([await again(), await again()]).toEqual([3, 0]);
  expect((await play([write, { fail: {} }], ['--fail-on-change'])).status).toBe(2);
  expect((await play([{ block: [{ command: 'false' }], rescue: [{ debug: {} }] }], ['--fail-on-change'])).status).toBe(
    3,
  );
});

test('log_path gets the plain output of each run, masked, whatever the format', async () => {
  const files = { 'ansible.cfg': '[defaults]\nlog_path = run.log\n' };
  const { cwd, read, stdout } = await play([{ debug: { var: 'login' } }], ['--output', 'json'], { files });
  expect(stdout).not.toContain('"warning"');
  await runbook(['play', 'play.yml'], { cwd });
  await runbook(['check', 'play.yml'], { cwd });
  expect(
    read('run.log').match(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} p=\d+ u=\S+ n=ansible INFO\| PLAY \[Site\]/gm),
  ).toHaveLength(2);
  expect(read('run.log')).toContain('"password": "********"');

  writeFileSync(join(cwd, 'ansible.cfg'), '[defaults]\nlog_path = absent/run.log\n');
  expect(await runbook(['play', 'play.yml'], { cwd })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('cannot write the log'),
  });
});

test('--rbac-out refuses a bad path before the first task, and keeps the old file until the end', async () => {
  const tasks = [{ debug: { msg: "{{ lookup('file', 'roles.yml') }}" } }];
  const files = { 'roles.yml': 'old roles' };
  expect(await play(tasks, ['--rbac-out', 'play.yml/roles.yml'], { files })).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('cannot write play.yml/roles.yml'),
  });
  const { stdout, read } = await play(tasks, ['--rbac-out', 'roles.yml'], { files });
  expect(stdout).toContain('old roles');
  expect(read('roles.yml')).not.toContain('old roles');
});
