import { userInfo } from 'node:os';
import { command, playOf, pythonModule, withAnsible } from './support.ts';

async function check(files, ...args) {
  const { stdout, stderr } = await command(['check', '.', '-o', 'json', ...args], files);
  if (stderr) throw new Error(stderr);
  const report = JSON.parse(stdout);
  return {
    ...report,
    verdicts: Object.fromEntries(report.roles.map(({ path, verdict }) => [path.replace('roles/', ''), verdict])),
  };
}

const roles = (tasks) =>
  Object.fromEntries(Object.entries(tasks).map(([name, text]) => [`roles/${name}/tasks/main.yml`, text]));

const PROJECT = {
  ...roles({
    plain: '- ping:',
    clone: '- git: {repo: a, dest: b}\n- git: {repo: c, dest: d}',
    counts: `- debug: {msg: "{{ {} | ansible.utils.to_paths }}"}`,
    // The verdict must not depend on who asks.
    sudo: `- {ping: {}, become: true, become_user: ${userInfo().username}}`,
    first: '- include_role: {name: clone}',
    second: '- include_role: {name: clone}',
    depends: '- ping:',
    lacks: '- acme.absent.thing:',
    typo: '- ping: {date: 1}',
  }),
  'roles/depends/meta/main.yml': 'dependencies: [lacks]',
  'site.yml': '- {hosts: localhost, roles: [first, second]}',
};

test('without Ansible, a role that needs it is missing something', async () => {
  const { verdicts, handedOver } = await check(PROJECT, '--no-ansible');
  expect(handedOver).toEqual([]);
  expect(verdicts).toMatchObject({
    plain: 'native',
    clone: 'missing',
    second: 'missing',
    sudo: 'missing',
    typo: 'faulty',
  });
});

const CHECKOUT = {
  'galaxy.yml': '\ufeffnamespace: acme\r\nname: shop\r\n',
  'playbooks/site.yml': '- {hosts: localhost, roles: [till, acme.shop.shelf]}',
  ...roles({ till: '- include_role: {name: acme.shop.shelf}', shelf: '- ping:' }),
};

test("a collection's checkout has its roles under their full names", async () => {
  expect(await check(CHECKOUT, '--no-ansible')).toMatchObject({
    problems: [],
    verdicts: { till: 'native', shelf: 'native' },
  });
});

test('a playbook of a collection that is not installed is named as such', async () => {
  const { problems } = await check({ 'site.yml': '- import_playbook: acme.absent.site' }, '--no-ansible');
  expect(problems).toMatchObject([{ line: 1, hint: 'install the collection acme.absent' }]);
});

withAnsible('with Ansible', () => {
  test('each role has a verdict, which is no better than those of the roles that it uses', async () => {
    const { verdicts, handedOver, missing } = await check(PROJECT);
    expect(verdicts).toEqual({
      plain: 'native',
      ...Object.fromEntries(['clone', 'counts', 'sudo', 'first', 'second'].map((name) => [name, 'handed-over'])),
      lacks: 'missing',
      depends: 'missing',
      typo: 'faulty',
    });
    expect(handedOver).toEqual([
      { kind: 'module', name: 'ansible.builtin.git', uses: 2 },
      { kind: 'filter', name: 'ansible.utils.to_paths', uses: 1 },
      { kind: 'become', name: userInfo().username, uses: 1 },
    ]);
    expect(missing).toEqual([{ kind: 'module', name: 'acme.absent.thing', uses: 1 }]);
  });

  test('an option that needs Ansible is named, whether runbook lacks it or only its value', async () => {
    const { handedOver } = await check({
      'site.yml': playOf(`
- wait_for: {port: 1, exclude_hosts: [a]}
- replace: {path: a, regexp: b, encoding: cp037}`),
    });
    expect(handedOver.map(({ name }) => name)).toEqual([
      'exclude_hosts of ansible.builtin.wait_for',
      'encoding of ansible.builtin.replace',
    ]);
  });

  test('the text lists the same', async () => {
    const { stdout } = await command(['check', '.'], roles({ plain: '- ping:', clone: '- git: {repo: a, dest: b}' }));
    expect(stdout).toContain(
      'Handed to Ansible:\n  module  ansible.builtin.git (1 use)\n\nRoles:\n  native       roles/plain\n  handed-over  roles/clone\n',
    );
  });

  test('options are held against the documentation, where there is some', async () => {
    const { problems } = await check({
      'library/bare.py': pythonModule(''),
      'site.yml': playOf(`
- git: {name: a, dest: b, verison: c}
- community.general.ini_file: {path: a, section: b, mode: "0600"}
- fetch: {src: a, dest: b, falt: true}
- script: run.sh creates=done
- bare: {anything: 1}`),
    });
    expect(problems).toMatchObject([
      {
        severity: 'error',
        line: 5,
        message: '`ansible.builtin.git` documents no option `verison`',
        hint: 'did you mean `version`?',
      },
      { severity: 'warning', line: 7, message: expect.stringContaining('`falt`') },
    ]);
  });

  test('a filter whose file does not load is missing, with the cause', async () => {
    const { problems } = await check({
      ...CHECKOUT,
      'plugins/filter/sums.py': 'import absent_library',
      ...roles({ own: '- debug: {msg: "{{ 1 | acme.shop.total }}"}' }),
    });
    expect(problems).toMatchObject([{ hint: expect.stringContaining('absent_library') }]);
  });

  test("a collection's checkout has its plugins too", async () => {
    const report = await check({
      ...CHECKOUT,
      'plugins/modules/price.py': pythonModule(''),
      ...roles({ own: '- price:\n- acme.shop.price:' }),
    });
    expect(report).toMatchObject({ problems: [], handedOver: [{ name: 'acme.shop.price', uses: 2 }] });
  });
});
