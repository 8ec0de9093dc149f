// What lets a team run `check` on a repository that it already has.

import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sealEnvelope } from '../../src/system/cipher.ts';
import { runbook } from '../support/command.ts';
import { scratchFolder } from '../support/play.ts';
import { checkFiles, checkIn, playbook, startingWith } from './support.ts';

describe('a variable that nothing defines', () => {
  const DEFINED = { 'group_vars/all.yml': 'image_tag: 1\napp_port: 1\nnode1: a' };
  const linesOf = async (tasks, files = {}, ...args) =>
    (await checkFiles({ 'p.yml': playbook(tasks), ...DEFINED, ...files }, 'p.yml', ...args)).lines;

  test('is a warning wherever it is read, if a defined name is close', async () => {
    const tasks = `
- {debug: {msg: "{{ image_tga }}"}, register: result}
- {ping: , when: reslt.changed, vars: {a: "{{ imageTag }}"}}
- {template: {src: t.j2, dest: "{{ itme }}"}, loop: [1]}
- debug: {var: inventory_hostnam}`;
    const warning = (place, name, meant) =>
      `${place} warning: nothing defines the variable \`${name}\` (did you mean \`${meant}\`?)`;
    expect(await linesOf(tasks, { 't.j2': '\n{% if imag_tag %}{% endif %}' })).toEqual([
      warning('p.yml:3', 'image_tga', 'image_tag'),
      warning('p.yml:4', 'reslt', 'result'),
      warning('p.yml:4', 'imageTag', 'image_tag'),
      warning('p.yml:5', 'itme', 'item'),
      warning('p.yml:6', 'inventory_hostnam', 'inventory_hostname'),
      warning('t.j2:2', 'imag_tag', 'image_tag'),
    ]);
  });

  test.each([
    ['no name is close', '{{ app_host }} {{ node2 }} {{ unrelated }}'],
    ['it has a default', '{{ image_tags.a | first | default(1) }}'],
    ['it is tested', '{% if image_tags is defined %}{{ image_tags }}{% endif %}'],
    ['the template sets it', '{% for image_tags in [] %}{{ image_tags }}{% endfor %}'],
    ['it is a parameter', '{% macro m(image_tags) %}{{ image_tags }}{% endmacro %}'],
  ])('is let pass if %s', async (_, text) => {
    expect(await linesOf(`- debug: {msg: "${text}"}`)).toEqual([]);
  });

  test.each([
    ['a later task', '- set_fact: image_tags=1', {}, []],
    ['a loop', '- {ping: , loop: [], loop_control: {loop_var: image_tags}}', {}, []],
    ['add_host', '- add_host: {name: a, image_tags: 1}', {}, []],
    ['a lookup', `- debug: {msg: "{{ lookup('template', x, template_vars=dict(image_tags=1)) }}"}`, {}, []],
    ['the command line', '', {}, ['-e', 'image_tags=1']],
    ['a file that only the run names', '', { 'vars/prod.yml': 'image_tags: 1' }, []],
    ['another inventory', '', { 'inventories/prod/hosts': 'a image_tags=1' }, []],
    ["a resource's spec", '', { 'crd.yml': 'kind: CustomResourceDefinition\nspec:\n  imageTags: {}' }, []],
  ])('is not one that %s defines', async (_, task, files, args) => {
    const read = '- debug: {msg: "{{ image_tags }}"}\n';
    expect(await linesOf(read + task, files, ...args)).toEqual([]);
  });
});

describe('a play whose hosts match nothing', () => {
  const play = (hosts, task = 'ping:') => `- {hosts: "${hosts}", gather_facts: no, tasks: [${task} ]}\n`;
  const linesOf = async (text, ...args) =>
    (await checkFiles({ 'p.yml': text, hosts: '[web]\na\n[empty]' }, 'p.yml', '-c', 'local', ...args)).lines;

  test('is a warning', async () => {
    expect(await linesOf(play('web') + play('wbe') + play('empty') + play('{{ later }}'), '-i', 'hosts')).toEqual([
      'p.yml:2 warning: no host matches `wbe`, so this play would be skipped (did you mean `web`?)',
      'p.yml:3 warning: no host matches `empty`, so this play would be skipped',
    ]);
    expect(await linesOf(play('all'))).toEqual([expect.stringContaining('the inventory is empty')]);
  });

  test('unless a task may add them', async () => {
    const adding = play('localhost', 'add_host: {name: a, groups: "b,c"}, group_by: {key: "os_{{ x }}"}');
    const lines = await linesOf(adding + ['a', 'c:d', 'os_linux', 'all', 'other'].map((hosts) => play(hosts)).join(''));
    expect(lines).toEqual(startingWith(['p.yml:6 warning: no host matches `other`']));
  });
});

describe('--baseline', () => {
  const OLD = '- name: one\n  yum:\n- name: two\n  yum:\n- import_tasks: gone.yml';
  async function accepted() {
    const cwd = scratchFolder({ 'p.yml': playbook(OLD) });
    const check = (...args) => checkIn(cwd, 'p.yml', '--baseline', 'b.json', ...args);
    expect(await check()).toMatchObject({ ok: true, baseline: { isWritten: true, accepted: 3 } });
    return { cwd, check, edit: (tasks) => writeFileSync(join(cwd, 'p.yml'), playbook(tasks)) };
  }

  test('accepts findings that have moved, in another checkout too', async () => {
    const { cwd, check, edit } = await accepted();
    edit(`- ping:\n- block:\n${OLD.replace(/^/gm, '    ')}`.replaceAll('\n', '\r\n'));
    const expected = { lines: [], baseline: { isWritten: false, accepted: 3, gone: 0 } };
    expect(await check()).toMatchObject(expected);
    const other = scratchFolder();
    cpSync(cwd, join(other, 'copy'), { recursive: true });
    expect(await checkIn(other, 'copy/p.yml', '--baseline', 'copy/b.json')).toMatchObject(expected);
  });

  test('fails on a new finding, at its own line among equal ones, and is not rewritten', async () => {
    const { cwd, check, edit } = await accepted();
    const before = readFileSync(join(cwd, 'b.json'), 'utf8');
    edit(`- name: new\n  yum:\n${OLD}`);
    expect(await check()).toMatchObject({ ok: false, lines: startingWith(['p.yml:4 error:']) });
    expect(readFileSync(join(cwd, 'b.json'), 'utf8')).toBe(before);
    expect(await check('--update-baseline')).toMatchObject({ ok: true, baseline: { accepted: 4 } });
  });

  test('says what has been mended', async () => {
    const { cwd, edit } = await accepted();
    edit('- yum:');
    const { stdout } = await runbook(['check', 'p.yml', '--baseline', 'b.json'], { cwd });
    expect(stdout).toContain('b.json accepts 1 finding. It also lists 2 that did not come up');
    expect(stdout).toContain('nothing new stands in the way');
  });

  test.each([
    [['--baseline', 'new.json', '-o', 'github'], 1, 'new.json'],
    [['--baseline', 'p.yml'], 1, 'p.yml is not a baseline'],
    [['--baseline', 'other.json'], 1, 'its `findings` are damaged'],
    [['--update-baseline'], 2, 'needs --baseline'],
    [['--baseline', 'new.json', '--show-secrets'], 2, 'excludes --show-secrets'],
  ])('%j is refused', async (args, status, message) => {
    const cwd = scratchFolder({ 'p.yml': playbook(OLD), 'other.json': '{"version": 1, "findings": [{}]}' });
    const result = await runbook(['check', 'p.yml', ...args], { cwd });
    expect(result).toMatchObject({ status, stderr: expect.stringContaining(message) });
    expect(existsSync(join(cwd, 'new.json'))).toBe(false);
  });
});

describe("without the vault's password", () => {
  const sealed = (text, id = undefined) => sealEnvelope(text, { id, password: 'right' });
  const FILES = {
    'p.yml': `- import_playbook: sealed.yml
- hosts: localhost
  vars_files: v.yml
  roles: [r]
  tasks:
  - import_tasks: "{{ hidden }}.yml"
  - debug: {mesg: a}`,
    'sealed.yml': sealed(playbook('- ping:'), 'prod'),
    'v.yml': sealed('hidden: more', 'prod'),
    'more.yml': '- ping:',
    'group_vars/all.yml': sealed('a: 1', 'prod'),
    'roles/r/vars/main.yml': sealed('b: 1', 'prod'),
    'roles/r/tasks/main.yml': '- yum:',
    empty: '\n',
    wrong: 'wrong',
    right: 'right',
  };
  const ERRORS = ['p.yml:7', 'roles/r/tasks/main.yml:1'];
  const placesOf = ({ problems }, wanted) =>
    problems.filter(({ severity, file }) => severity === wanted && file).map(({ file, line }) => `${file}:${line}`);

  test.each([
    ['none is given', {}, []],
    ['its file is empty', {}, ['--vault-password-file', 'empty']],
    ['only that of another id is given', {}, ['--vault-id', 'dev@wrong']],
    ['ansible.cfg names a file that is not there', { 'ansible.cfg': '[defaults]\nvault_password_file = gone' }, []],
  ])('the rest is checked if %s', async (_, files, args) => {
    const report = await checkFiles({ ...FILES, ...files }, 'p.yml', ...args);
    expect(placesOf(report, 'error')).toEqual(ERRORS);
    const closed = ['group_vars/all.yml:1', 'p.yml:6', 'roles/r/vars/main.yml:1', 'sealed.yml:1', 'v.yml:1'];
    expect(placesOf(report, 'warning')).toEqual(closed);
  });

  test('the right one opens them, a wrong one is an error, and `play` still needs it', async () => {
    const cwd = scratchFolder(FILES);
    const opened = await checkIn(cwd, 'p.yml', '--vault-password-file', 'right');
    expect(placesOf(opened, 'error')).toEqual(expect.arrayContaining(ERRORS));
    expect(opened.warnings).toBe(0);
    const { lines } = await checkIn(cwd, 'p.yml', '--vault-password-file', 'wrong');
    expect(lines).toContainEqual(expect.stringMatching(/^v.yml:1 error: .*the vault password is wrong/));
    const { status, stdout, stderr } = await runbook(['play', 'sealed.yml'], { cwd });
    expect([status, stdout + stderr]).toEqual([1, expect.stringContaining('no vault password was given')]);
  });
});
