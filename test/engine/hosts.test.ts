import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { runPlaybook, runTasks, warningsIn } from '../support/play.ts';

const FLEET = { files: { hosts: '[all]\na\nb\nc\n[all:vars]\nansible_connection=local\n' }, inventory: ['hosts'] };
const onAll = (tasks: string) => `- {hosts: all, gather_facts: false, tasks: [${tasks}]}`;

/** Lets its calls finish, last first, once `width` of them are under way; and notes the most that ever were. */
function meeting(width: number) {
  const waiting = [];
  const state = { most: 0 };
  const run = async (_args, { host }) => {
    await new Promise((resolve) => {
      state.most = Math.max(state.most, waiting.push(resolve));
      if (waiting.length === width)
        setImmediate(() =>
          waiting
            .splice(0)
            .reverse()
            .map((release) => release()),
        );
    });
    return { host };
  };
  return { state, modules: [{ names: ['meet'], run }] };
}

test('hosts run side by side, and report in inventory order', async () => {
  const { state, modules } = meeting(3);
  const run = await runPlaybook(onAll('{meet: {}, loop: [1, 2]}'), { ...FLEET, modules });
  expect(state.most).toBe(3);
  const order = run.events.filter(({ host }) => host).map(({ type, host }) => `${host} ${type}`);
  expect(order).toEqual(['a', 'b', 'c'].flatMap((host) => [`${host} item`, `${host} item`, `${host} result`]));
});

test.each([
  ['forks', '{meet: {}}', { forks: 1 }],
  ['throttle', '{meet: {}, throttle: 1}', {}],
])('%s limits how many run at once', async (_, task, options) => {
  const { state, modules } = meeting(1);
  const run = await runPlaybook(onAll(task), { ...FLEET, modules, ...options });
  expect([state.most, run.results.length]).toEqual([1, 3]);
});

test.each([
  ['a host with no connection named', 'web', '', 'connection `ssh`'],
  ['localhost in an inventory', 'localhost', '', 'connection `ssh`'],
  ['another connection', 'web ansible_connection=winrm', '', 'connection `winrm`'],
  ['a templated connection', `web ansible_connection="{{ 'ssh' }}"`, ', when: 1 == 1', 'connection `ssh`'],
  ['a remote delegate', 'web ansible_connection=local', ', delegate_to: "{{ \'db\' }}"', 'the host `db`'],
  ['another user', 'web ansible_connection=local', ', become: true, become_user: somebody-else', '`become`'],
  [
    'another user in the inventory',
    'web ansible_connection=local ansible_become=yes ansible_become_user=x',
    '',
    '`become`',
  ],
])('a task for %s is refused, and not run here', async (_, host, keywords, phrase) => {
  const run = await runPlaybook(onAll(`{command: touch ran${keywords}}`), {
    files: { hosts: host },
    inventory: ['hosts'],
  });
  expect(run.errors).toMatchObject([{ code: 'unsupported', message: expect.stringContaining(phrase) }]);
  expect(existsSync(join(run.directory, 'ran'))).toBe(false);
});

test('a remote host can still set facts, and delegate to localhost', async () => {
  const tasks = '{set_fact: {x: 1}}, {command: "echo {{ x }}", delegate_to: localhost, register: out}';
  const run = await runPlaybook(onAll(tasks), { inventory: ['web,'] });
  expect(run.registered.web.out.stdout).toBe('1');
});

test('--limit narrows the hosts, and one that matches none is an error', async () => {
  const run = await runPlaybook(onAll('{debug: {}}'), { ...FLEET, limit: 'all:!b' });
  expect(Object.keys(run.recap)).toEqual(['a', 'c']);
  expect((await runPlaybook(onAll('{debug: {}}'), { ...FLEET, limit: 'z' })).status).toBe('error');
});

test('endless includes stop at the limit', async () => {
  const run = await runTasks('- include_tasks: again.yml', { files: { 'again.yml': '- include_tasks: again.yml' } });
  expect(run.errors).toMatchObject([{ code: 'limit', origin: { line: 1 } }]);
});

test.each([
  ['all', {}, ['the inventory is empty, so this play has no hosts']],
  ['all', { ANSIBLE_LOCALHOST_WARNING: 'no' }, []],
  ['localhost', {}, []],
])('`hosts: %s` without an inventory, with %j, warns %j', async (hosts, env, expected) => {
  const { status, events } = await runPlaybook(`- {hosts: ${hosts}, gather_facts: false}`, { env });
  expect([status, warningsIn(events)]).toEqual(['ok', expected]);
});
