// One project, saved as people and their editors save it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { runbook } from '../support/command.ts';
import { FaultProxy } from '../support/fault-proxy.ts';
import { scratchFolder } from '../support/play.ts';
import { sealed, VAULT_PASSWORD } from './planted.ts';

const FILES = {
  'ansible.cfg': '[defaults]\ninventory = hosts.ini,more.yml\nvault_password_file = password\n',
  password: `${VAULT_PASSWORD}\n`,
  'hosts.ini': '[web]\none ansible_connection=local fromHost=1\n\n[web:vars]\nfromGroup=größe\n',
  'more.yml': 'web:\n  hosts:\n    one:\n      fromYaml: ü\n',
  'group_vars/web.yml': '---\nfromGroupVars: 日本語\n',
  'host_vars/one.json': '{\n  "fromJson": "é"\n}\n',
  'vars.yml': 'fromFile: naïve\nfolded: a\n  b\n',
  'vault.yml': sealed('fromVault: tiny\n'),
  'extra.yml': 'fromExtra: [1, "2"]\n',
  'vars/included.yml': 'fromInclude: yes\n',
  'roles/app/defaults/main.yml': 'fromRole: 3\n',
  'roles/app/templates/map.yml.j2':
    'kind: ConfigMap\nmetadata:\n  name: templated\n{% if true %}\ndata:\n  a: "{{ fromFile }}"\n{% endif %}\n',
  'roles/app/files/map.yml': '---\nkind: ConfigMap\nmetadata:\n  name: plain\ndata:\n  a: ß\n',
  'roles/app/tasks/main.yml': `- k8s: template=map.yml.j2 namespace=default
  register: templated
- k8s:
    src: map.yml
    namespace: default
  register: plain
- set_fact:
    looked: "{{ (lookup('template', 'map.yml.j2') | from_yaml) }}"
`,
  'play.yml': `---
- name: Déployer
  hosts: web
  gather_facts: false
  vars_files:
    - vars.yml
    - vault.yml
  roles:
    - app
  tasks:
    - include_vars: included.yml
    - copy:
        dest: ./seen.json
        content: >-
          {{ [fromHost, fromGroup, fromYaml, fromGroupVars, fromJson, fromFile, folded, fromVault, fromExtra, fromInclude,
          fromRole, templated.result.data.a, plain.result.data.a, looked.kind] | to_json }}
      check_mode: false
      when: fromInclude
`,
};
const SEEN = [1, 'größe', 'ü', '日本語', 'é', 'naïve', 'a b', 'tiny', [1, '2'], true, 3, 'naïve', 'ß', 'ConfigMap'];

const withBom = (text) => `\ufeff${text}`;
const withCrlf = (text) => text.replaceAll('\n', '\r\n');
const withBlanks = (text) => `${text.replaceAll('\n', '  \n')}\n \n`;

let proxy;
beforeAll(async () => {
  proxy = await FaultProxy.start();
});
afterAll(() => proxy.close());

test.each([
  ['clean', (text) => text, 'project'],
  ['with a BOM', withBom, 'project'],
  ['with CRLF', withCrlf, 'project'],
  ['with trailing blanks', withBlanks, 'project'],
  ['without a last line feed', (text) => text.trimEnd(), 'project'],
  ['in an awkward folder', (text) => text, "Zoë's projects (50% #1)/déjà vu [a]"],
  ['with all of these', (text) => withBom(withCrlf(withBlanks(text))), 'my projects/déjà vu'],
])('%s', async (_, save, folder) => {
  const files = { ...FILES, 'kube config': `# Clüster\n${stringify(proxy.config({ token: 'a-token' }))}` };
  const saved = Object.entries(files).map(([name, text]) => [join(folder, name), save(text)]);
  const cwd = join(scratchFolder(Object.fromEntries(saved)), folder);
  const args = ['play', 'play.yml', '--check', '-e', '@extra.yml', '--kubeconfig', 'kube config'];
  const { status, stdout, stderr } = await runbook(args, { cwd });
  expect({ status, stderr, ...(status !== 0 && { stdout }) }).toEqual({ status: 0, stderr: '' });
  expect(stdout).toContain('PLAY [Déployer] *');
  expect(JSON.parse(readFileSync(join(cwd, 'seen.json'), 'utf8'))).toEqual(SEEN);
  expect(proxy.requests.at(-1).headers.authorization).toBe('Bearer a-token');
});

test.each([
  ['a tab', '- hosts: localhost\n\tgather_facts: false\n'],
  ['a no-break space', '- hosts:\u00a0localhost\n  gather_facts: false\n'],
])('%s that breaks a playbook is named', async (cause, text) => {
  const { stderr } = await runbook(['play', 'play.yml'], { cwd: scratchFolder({ 'play.yml': text }) });
  expect(stderr).toContain(cause);
});
