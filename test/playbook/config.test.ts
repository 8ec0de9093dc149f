import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '../../src/playbook/config.ts';
import { errorOf, folderWith } from '../data/support.ts';

const configIn = (cwd, env = {}) => loadConfig({ cwd, env: { HOME: join(cwd, 'home'), ...env } });
const configOf = (text, env?) => configIn(folderWith({ 'ansible.cfg': text }), env);

test("the defaults are Ansible's", () => {
  expect(configOf('', { HOME: '/h' })).toMatchObject({
    rolesPath: ['/h/.ansible/roles', '/usr/share/ansible/roles', '/etc/ansible/roles'],
    collectionsPath: ['/h/.ansible/collections', '/usr/share/ansible/collections'],
    forks: 5,
    gathering: 'implicit',
    native: true,
    transport: 'ssh',
    tagsRun: [],
    vaultPasswordFile: undefined,
    warnings: [],
  });
});

test('a file is read as people save it, and the environment wins', () => {
  const lines = [
    '\ufeff# comment',
    '[defaults]',
    '  Forks: 9 ; comment',
    '  jinja2_native = No  ',
    '  ansible_managed = "100% {file}"',
    '  verbosity = 1',
    '  unknown_setting = 1',
    '[tags]',
    'skip = a,',
    "  'b'",
    '[privilege_escalation]',
    'become=True',
  ];
  expect(
    configOf(lines.join('\r\n'), { ANSIBLE_VERBOSITY: '3', ANSIBLE_RUN_TAGS: 'x, y', NO_COLOR: 'any' }),
  ).toMatchObject({
    forks: 9,
    native: false,
    ansibleManaged: '100% {file}',
    verbosity: 3,
    tagsSkip: ['a', 'b'],
    tagsRun: ['x', 'y'],
    become: true,
    noColor: true,
  });
});

test("an image's template mode outlasts the project's ansible.cfg, unless that names one", () => {
  const image = { RUNBOOK_DEFAULT_JINJA2_NATIVE: 'False' };
  expect(configOf('[defaults]\nforks = 1', image).native).toBe(false);
  expect(configOf('[defaults]\njinja2_native = True', image).native).toBe(true);
});

test('paths start at the file, or for variables at the working directory', () => {
  const cwd = folderWith({ 'etc/ansible.cfg': '[defaults]\nroles_path = r:~/r:$X/r:{{CWD}}/r\ninventory = a, b' });
  expect(configIn(cwd, { ANSIBLE_CONFIG: 'etc', X: '/x', ANSIBLE_LIBRARY: 'lib' })).toMatchObject({
    rolesPath: [`${cwd}/etc/r`, `${cwd}/home/r`, '/x/r', `${cwd}/r`],
    inventory: [`${cwd}/etc/a`, `${cwd}/etc/b`],
    libraryPath: [`${cwd}/lib`],
  });
});

test('the first file found counts, unless anybody could have put it there', () => {
  const cwd = folderWith({ 'named.cfg': '', 'ansible.cfg': '', 'home/.ansible.cfg': '' });
  expect(configIn(cwd, { ANSIBLE_CONFIG: 'named.cfg' }).file).toBe(`${cwd}/named.cfg`);
  expect(configIn(cwd, { ANSIBLE_CONFIG: 'missing.cfg' }).file).toBe(`${cwd}/ansible.cfg`);
  chmodSync(cwd, 0o777);
  expect(configIn(cwd)).toMatchObject({
    file: `${cwd}/home/.ansible.cfg`,
    warnings: [{ message: expect.stringMatching(/ignored/) }],
  });
});

test('a boolean that is neither counts as false, with a warning', () => {
  const { noLog, warnings } = configOf('[defaults]\nno_log = True # always');
  expect(noLog).toBe(false);
  expect(warnings[0].hint).toMatch(/starts with `;`/);
});

test.each([
  ['forks = 1', 1, /before any section/],
  ['[defaults]\nforks', 2, /name = value/],
  ['[defaults]\nforks = 1\nFORKS = 2', 3, /set twice/],
  ['[defaults]\nforks = many', 2, /whole number/],
  ['[defaults]\ngathering = never', 2, /one of implicit, explicit, smart/],
])('%j is refused at line %i', (text, line, message) => {
  const error = errorOf(() => configOf(text));
  expect(error.message).toMatch(message);
  expect(error.origin.line).toBe(line);
});

test('a bad variable is named', () => {
  expect(errorOf(() => configOf('', { ANSIBLE_FORKS: '0' })).message).toMatch(/^ANSIBLE_FORKS must be/);
});
