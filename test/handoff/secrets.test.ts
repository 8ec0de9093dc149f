import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sealEnvelope } from '../../src/system/cipher.ts';
import { runbook } from '../support/command.ts';
import { scratchFolder } from '../support/play.ts';
import {
  actionPlugin,
  appears,
  command,
  handOver,
  lookupPlugin,
  playOf,
  processesWith,
  pythonModule,
  WITH_ANSIBLE,
  withAnsible,
} from './support.ts';

const SECRET = 'violet-harbour-7741';
const sealed = (text) => sealEnvelope(text, { password: 'open-sesame-9' });
const VAULT = { 'vault.yml': sealed(`token: ${SECRET}`), password: 'open-sesame-9' };
const PLAY = ['play', 'play.yml', '-e', '@vault.yml', '--vault-password-file', 'password'];

withAnsible('secrets', () => {
  test('are masked in results, errors, warnings and diffs, and what plugins print is not shown', async () => {
    const { status, stdout, stderr } = await command([...PLAY, '-vvv', '--diff'], {
      ...VAULT,
      'files/key.txt': sealed('amber-lantern-5512\n'),
      'library/echo.py': pythonModule(`module.warn('saw ' + text)\nmodule.fail_json(msg='refused ' + text)`),
      'action_plugins/chatty.py': actionPlugin(`
print('noise'); os.write(1, b'noise'); os.write(2, b'noise'); Display().display('noise')
Display().warning('read ' + task_vars['token'])
raise ValueError(task_vars['token'])`),
      'play.yml': playOf(`
- {echo: {text: "{{ token }}"}, ignore_errors: true}
- {chatty: {}, ignore_errors: true}
- copy: {src: key.txt, dest: "{{ playbook_dir }}/key.txt", setype: etc_t}`),
    });
    const output = stdout + stderr;
    expect({ status, output }).toEqual({ status: 0, output: expect.not.stringMatching(/violet|amber|noise/) });
    for (const word of ['saw', 'refused', 'read']) expect(output).toMatch(new RegExp(`${word} \\*+`));
  });

  test('`no_log` hides what a module returns', async () => {
    const { status, stdout, stderr } = await command(['play', 'play.yml', '-vvv'], {
      'library/echo.py': pythonModule(`module.warn(text[::-1])\nmodule.fail_json(msg=text[::-1])`),
      'play.yml': playOf('- {echo: {text: terces}, no_log: true}'),
    });
    expect({ status, output: stdout + stderr }).toEqual({ status: 2, output: expect.not.stringContaining('secret') });
  });

  test('are on no command line and in no file that others can read, while a module runs', async () => {
    const cwd = scratchFolder({
      ...VAULT,
      'tmp/.keep': '',
      'library/wait.py': pythonModule(`
open('started', 'w').close()
while not os.path.exists('go'): time.sleep(0.02)
module.exit_json(failed=os.environ['TOKEN'] != text)`),
      'play.yml': playOf('- {wait: {text: "{{ token }}"}, environment: {TOKEN: "{{ token }}"}}'),
    });
    const run = runbook(PLAY, { cwd, env: { ...WITH_ANSIBLE, TMPDIR: join(cwd, 'tmp') } });
    await appears(cwd, 'started');
    const commandLines = processesWith(`HOME=${cwd}`).join('\n');
    const readable = (path) => {
      const stats = statSync(path);
      if (!(stats.mode & 0o044)) return [];
      return stats.isDirectory()
        ? readdirSync(path).flatMap((name) => readable(join(path, name)))
        : [readFileSync(path)];
    };
    const contents = readdirSync(cwd).flatMap((name) => (name === 'password' ? [] : readable(join(cwd, name))));
    writeFileSync(join(cwd, 'go'), '');
    expect((await run).status).toBe(0);
    expect(commandLines).toContain('ansible-playbook');
    expect(commandLines + contents.join()).not.toMatch(/violet|sesame/);
  });

  test("plugins can open vaults, and ansible.cfg's password script runs once", async () => {
    const cwd = scratchFolder({
      'ansible.cfg': '[defaults]\nvault_password_file = password.sh\nlog_path = ansible.log',
      'password.sh': '#!/bin/sh\necho asked >>asked; echo open-sesame-9',
      'key.txt': sealed(SECRET),
      'lookup_plugins/opened.py': lookupPlugin('return [self._loader._get_file_contents(terms[0])[0].decode()]'),
      'play.yml': playOf(`- assert: {that: "lookup('opened', 'key.txt') | length == ${SECRET.length}"}`),
    });
    chmodSync(join(cwd, 'password.sh'), 0o755);
    expect(await runbook(['play', 'play.yml'], { cwd, env: WITH_ANSIBLE })).toMatchObject({ status: 0 });
    expect(readFileSync(join(cwd, 'asked'), 'utf8')).toBe('asked\n');
  });

  test('the password of `become` reaches its plugin, and is masked', async () => {
    const { status, stdout } = await command(['play', 'play.yml', '-v', '--become-password-file', 'password'], {
      password: `${SECRET}\n`,
      'action_plugins/password.py': actionPlugin(`
password = self._connection.become.get_option('become_pass')
return dict(msg='%s has %d' % (password, len(password)))`),
      'play.yml': playOf('- {password: {}, become: true, become_user: daemon}'),
    });
    expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringContaining(`* has ${SECRET.length}`) });
  });
});

withAnsible('data stays data', () => {
  const TEXTS = [
    '{{ 6 * 7 }}',
    '{% if 1 %}x{% endif %}',
    '{# x #}',
    '#jinja2:variable_start_string:"<"\n< 1 }}',
    '[1, 2]',
    'True',
    '007',
    'é\u{1f600}\n',
    '',
  ];
  const files = {
    // With a context, it runs in Ansible.
    'filter_plugins/same.py': `
from jinja2 import pass_context
class FilterModule:
    def filters(self): return {'same': pass_context(lambda context, value: value)}`,
    'data.json': JSON.stringify(TEXTS),
    'library/echo.py': pythonModule('module.exit_json(text=text, ansible_facts=dict(fact=text))'),
    'action_plugins/again.py': actionPlugin(`
render = self._templar.template
return dict(option=render(args['text']), variable=render(task_vars['data']), derived=render(task_vars['derived']), host=render(task_vars['hostvars']['localhost']['data']))`),
    'lookup_plugins/again.py': lookupPlugin(
      "return [self._templar.template(terms[0]), self._templar.template(variables['data'])]",
    ),
  };

  test('as an option, a variable, a term, a result and a fact, even if a plugin renders it', async () => {
    const { variables, status } = await handOver(
      `
- set_fact: {data: {texts: "{{ lookup('file', 'data.json') | from_json }}"}}
- {echo: {text: "{{ data }}"}, register: echoed}
- {again: {text: "{{ data }}"}, register: action, vars: {derived: "{{ data }}"}}
- debug:
    msg: ["{{ fact }}", "{{ query('again', data) }}", "{{ data.texts | map('same') }}"]
  register: shown`,
      { files },
    );
    const data = { texts: TEXTS };
    expect(status).toBe('ok');
    expect(variables).toMatchObject({
      echoed: { text: data },
      action: { option: data, variable: data, derived: data, host: data },
      shown: { msg: [data, [data, data], TEXTS] },
    });
  });

  test('numbers, dates and keys keep their types', async () => {
    const { variables } = await handOver(
      `
- debug: {msg: "{{ values | same | string }}"}
  vars: {values: [1, 1.0, 12345678901234567890, true, null, 2024-02-29, {1: a}]}
  register: shown`,
      { files },
    );
    expect(variables.shown.msg).toBe(
      "[1, 1.0, 12345678901234567890, True, None, datetime.date(2024, 2, 29), {1: 'a'}]",
    );
  });

  test('a templated variable keeps its type, and `omit` its meaning', async () => {
    const read = lookupPlugin('return [self._templar.template(variables[name]) for name in terms]');
    const { variables } = await handOver(
      `
- debug: {msg: "{{ query('read', 'number', 'digits', 'brackets', 'options') }}"}
  vars: {number: "{{ 1 + 1 }}", digits: "{{ '1' ~ '0' }}", brackets: "{{ [1] | to_json }}", options: {a: "{{ omit }}"}}
  register: shown`,
      { files: { 'lookup_plugins/read.py': read } },
    );
    expect(variables.shown.msg).toEqual([2, '10', '[1]', {}]);
  });

  test('a host cannot return facts that say how to connect to it', async () => {
    const { variables } = await handOver(
      `
- facts:
- {debug: {msg: "{{ [harmless, ansible_connection] }}"}, register: shown}`,
      {
        files: {
          'library/facts.py': pythonModule(
            "module.exit_json(ansible_facts=dict(harmless=1, ansible_connection='other'))",
          ),
        },
      },
    );
    expect(variables.shown.msg).toEqual([1, 'local']);
  });
});
