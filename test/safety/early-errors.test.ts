// Errors quote source lines, and many come before any task has run.
import { inspect } from 'node:util';
import { runbook } from '../support/command.ts';
import { runTasks, scratchFolder } from '../support/play.ts';
import { leaksIn, sealed, VAULT_PASSWORD } from './planted.ts';

const playOf = (task, more = '') => `- {hosts: localhost, gather_facts: false, ${more}\n   tasks: [${task}]}\n`;
const BROKEN = {
  'an open quote': 'word: "PLANTED one\n',
  'an alias': 'word: *PLANTED1\n',
  'a tag': 'word: !PLANTED1\n',
  'no mapping': 'PLANTED word\n',
};
const ROUTES = {
  '-e': { args: ['-e', '@vault.yml'] },
  vars_files: { playbook: playOf('ping: {}', 'vars_files: [vault.yml],') },
  include_vars: { playbook: playOf('include_vars: vault.yml') },
  group_vars: { file: 'group_vars/all.yml', playbook: playOf('debug: {var: word}') },
};

const CASES = [
  ...Object.entries(ROUTES).flatMap(([route, { file = 'vault.yml', ...rest }]) =>
    Object.entries(BROKEN).map(([fault, text]) => ({
      name: `a vault with ${fault}, through ${route}`,
      files: { [file]: sealed(text) },
      place: `${file}:`,
      ...rest,
    })),
  ),
  {
    name: 'an encrypted inventory',
    files: { hosts: sealed('[all]\nweb password=PLANTED1 stray\n') },
    args: ['-i', 'hosts'],
    place: 'hosts:2',
  },
  {
    name: 'a template in a vault',
    files: { 'vault.yml': sealed('word: "PLANTED{{ nope }}"\n') },
    playbook: playOf('debug: {msg: "{{ word }}"}', 'vars_files: [vault.yml],'),
    place: 'vault.yml:1',
  },
  {
    name: 'a kubeconfig',
    files: { config: 'users:\n- user: {token: PLANTED1 ]\n' },
    playbook: playOf('k8s_info: {kind: Pod, kubeconfig: config}'),
    place: 'config:2',
  },
  ...[
    'uri: {url_password: PLANTED1, url: "{{ nope }}"}',
    'uri: {headers: {X-Token: PLANTED1}, ulr: a}',
    'k8s: {definition: {stringData: {a: PLANTED1}}, stat: present}',
    'helm: {values: {password: PLANTED1}, nme: a}',
  ].map((task) => ({ name: task, playbook: playOf(task), place: 'play.yml:2' })),
];

test.concurrent.each(CASES)('$name', async ({ files, args = [], playbook = playOf('ping: {}'), place }) => {
  const cwd = scratchFolder({ ...files, 'play.yml': playbook, password: VAULT_PASSWORD });
  const { status, stdout, stderr } = await runbook(['play', 'play.yml', '--vault-id', 'password', ...args], { cwd });
  expect(leaksIn(stdout + stderr)).toEqual([]);
  expect(stdout + stderr).toContain(place);
  expect(status).not.toBe(0);
});

test('an error that the library throws holds no secret, however deeply it is printed', async () => {
  const files = { hosts: sealed('[all]\nweb password=PLANTED1 stray\n') };
  const error = await runTasks('- ping:', { files, inventory: ['hosts'], vaultPassword: VAULT_PASSWORD }).catch(
    (e) => e,
  );
  expect(error.code).toBe('syntax');
  expect(leaksIn(inspect(error, { depth: null }))).toEqual([]);
});

test('`check` does not quote a broken vault either', async () => {
  const files = { 'play.yml': playOf('ping: {}'), 'vault.yml': sealed(BROKEN['an alias']), password: VAULT_PASSWORD };
  const args = ['check', 'play.yml', '--vault-id', 'password', '-e', '@vault.yml'];
  const { stdout, stderr } = await runbook(args, { cwd: scratchFolder(files) });
  expect(stderr).toContain('vault.yml:1');
  expect(leaksIn(stdout + stderr)).toEqual([]);
});
