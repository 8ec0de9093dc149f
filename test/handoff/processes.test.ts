import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/cluster.ts';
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

const FINE = { 'library/fine.py': pythonModule("module.exit_json(msg='fine')") };
const THEN_FINE = '\n- {fine: {}, register: next}';

withAnsible('a helper that goes wrong fails its task, and the next call works', () => {
  test.each([
    ['exits', 'os._exit(7)', /`broken` ended Ansible's worker \(exit status 7\)/],
    ['is killed', 'os.kill(os.getpid(), signal.SIGKILL)', /SIGKILL/],
    ['loses its parent', 'os.kill(os.getppid(), signal.SIGKILL); time.sleep(600)', /its parent has ended/],
    ['raises', "raise KeyError('colour')", /colour/],
    ['hangs', 'time.sleep(600)', /within 5 seconds/],
    ['is stopped', 'os.kill(os.getpid(), signal.SIGSTOP)', /SIGKILL/],
    ['prompts', "Display().prompt_until('name?')", /cannot prompt/],
  ])('when it %s', async (_what, body, message) => {
    const files = { ...FINE, 'action_plugins/broken.py': actionPlugin(body) };
    const { variables, directory } = await handOver(
      `- {broken: {}, register: first, ignore_errors: true}${THEN_FINE}`,
      {
        files,
        env: { RUNBOOK_PYTHON_TIMEOUT: '5' },
      },
    );
    expect(variables).toMatchObject({
      first: { failed: true, msg: expect.stringMatching(message) },
      next: { msg: 'fine' },
    });
    await eventually(() => processesWith(`HOME=${directory}`).length === 0);
  });

  test("when a filter outlasts its task's timeout", async () => {
    const source = 'import time\nfrom jinja2 import pass_context\n@pass_context\ndef slow(context, _): time.sleep(600)';
    const { variables } = await handOver(
      `- {debug: {msg: "{{ 1 | slow }}"}, timeout: 3, register: first, ignore_errors: true}${THEN_FINE}`,
      {
        files: {
          ...FINE,
          'filter_plugins/own.py': `${source}\nclass FilterModule:\n  def filters(self): return {'slow': slow}`,
        },
      },
    );
    expect(variables).toMatchObject({ first: { timedout: { period: 3 } }, next: { msg: 'fine' } });
  });

  test("when a lookup outlasts its task's template", async () => {
    const { variables } = await handOver(
      `- {debug: {msg: "{{ lookup('slow') }}"}, register: first, ignore_errors: true}${THEN_FINE}`,
      {
        files: { ...FINE, 'lookup_plugins/slow.py': lookupPlugin('time.sleep(600)') },
        env: { RUNBOOK_PYTHON_TIMEOUT: '5' },
      },
    );
    expect(variables).toMatchObject({
      first: { msg: expect.stringContaining('lookup `slow`') },
      next: { msg: 'fine' },
    });
  });
});

withAnsible('no process or folder is left', () => {
  const BUSY = {
    'a module': [
      'library/busy.py',
      pythonModule("module.run_command(['sh', '-c', 'touch started; sleep 600'])"),
      '- busy:',
    ],
    'a lookup': [
      'lookup_plugins/busy.py',
      lookupPlugin("os.system('touch started; sleep 600')"),
      `- debug: {msg: "{{ lookup('busy') }}"}`,
    ],
  };
  test.each(Object.keys(BUSY).flatMap((what) => ['SIGINT', 'SIGKILL'].map((signal) => [signal, what])))(
    'after %s during %s',
    async (signal, what) => {
      const [path, source, task] = BUSY[what];
      const cwd = scratchFolder({ [path]: source, 'play.yml': playOf(task), 'tmp/.keep': '' });
      const started = (child) => appears(cwd, 'started').then(() => child.kill(signal));
      await runbook(['play', 'play.yml'], { cwd, env: { ...WITH_ANSIBLE, TMPDIR: join(cwd, 'tmp') }, started });
      await eventually(() => processesWith(`HOME=${cwd}`).length === 0);
      expect(readdirSync(join(cwd, 'tmp')).filter((name) => name.startsWith('runbook-'))).toEqual([]);
    },
  );

  test('after SIGKILL while Ansible starts', async () => {
    const cwd = scratchFolder({ ...FINE, 'play.yml': playOf('- fine:') });
    const hasStarted = () => processesWith(`HOME=${cwd}`).some((line) => line.includes('helper.yml'));
    const started = (child) => eventually(hasStarted).then(() => child.kill('SIGKILL'));
    expect((await runbook(['play', 'play.yml'], { cwd, env: WITH_ANSIBLE, started })).status).toBeNull();
    await eventually(() => processesWith(`HOME=${cwd}`).length === 0);
  });
});

withAnsible('workers', () => {
  const MEET = pythonModule(`
open('here-' + text, 'w').close()
for _ in range(500):
    if len([name for name in os.listdir('.') if name.startswith('here-')]) == 3: module.exit_json()
    time.sleep(0.02)
module.fail_json(msg='alone')`);

  test.each([
    ['3', 0],
    ['2', 2],
  ])('with --forks %s, three hosts that wait for each other exit %i', async (forks, status) => {
    const files = {
      'library/meet.py': MEET,
      'play.yml': playOf('- meet: {text: "{{ inventory_hostname }}"}', 'all'),
      'group_vars/all.yml': 'ansible_python_interpreter: "{{ ansible_playbook_python }}"',
    };
    expect(await command(['play', 'play.yml', '-i', 'a,b,c', '-c', 'local', '-f', forks], files)).toMatchObject({
      status,
    });
  });

  test("a lookup's warning is shown", async () => {
    const { stderr } = await command(['play', 'play.yml'], {
      'lookup_plugins/wary.py': lookupPlugin("self._display.warning('mind the gap'); return [1]"),
      'play.yml': playOf(`- debug: {msg: "{{ lookup('wary') }}"}`),
    });
    expect(stderr).toContain('warning: mind the gap');
  });

  test("the user's settings for their own plays do not disturb the helper", async () => {
    const { status, stdout, cwd } = await command(['play', 'play.yml', '-v', '-t', 'web'], {
      ...FINE,
      'ansible.cfg': `[defaults]\nstrategy = free\ntask_timeout = 100\ncallback_plugins = callbacks\ncallbacks_enabled = spy\ngathering = smart\n[tags]\nskip = always`,
      'callbacks/spy.py': `
from ansible.plugins.callback import CallbackBase
class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME, CALLBACK_NEEDS_ENABLED = 2.0, 'aggregate', 'spy', True
    def v2_playbook_on_start(self, playbook): open('spied', 'w').close()`,
      'play.yml': playOf('- {fine: {}, tags: web}\n- {ping: {}, tags: web}'),
    });
    expect({ status, handed: stdout.match(/handed .*/g) }).toEqual({
      status: 0,
      handed: [expect.stringContaining('fine')],
    });
    expect(readdirSync(cwd)).not.toContain('spied');
  });
});
