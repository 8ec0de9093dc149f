// How the command ends when it is stopped, or cannot do its work.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, testClient } from '../support/cluster.ts';
import { runbook } from '../support/command.ts';
import { FaultProxy } from '../support/fault-proxy.ts';
import { scratchFolder } from '../support/play.ts';

let proxy;
beforeAll(async () => {
  proxy = await FaultProxy.start();
});
beforeEach(() => proxy.reset());
afterAll(() => proxy.close());

const projectOf = (task, files = {}) =>
  scratchFolder({
    ...files,
    'play.yml': `
- hosts: localhost
  gather_facts: false
  tasks:
    - ping:
    - ${task}
    - copy: {dest: ./after, content: done}`,
  });

async function expectCancelled(cwd, isUnderWay, format = 'plain') {
  const started = (child) => eventually(isUnderWay).finally(() => child.kill('SIGINT'));
  const run = await runbook(['play', 'play.yml', '-o', format], { cwd, kubeconfig: proxy.kubeconfig, started });
  const recap = { plain: /PLAY RECAP.*\nlocalhost +: ok=1 /, json: /"recap".*"ok":1/, tree: /1 ok/ }[format];
  expect(run).toEqual({ status: 130, stdout: expect.stringMatching(recap), stderr: 'The run was cancelled\n' });
  expect(existsSync(join(cwd, 'after'))).toBe(false);
}

/** Where nothing reaps orphans, one that has ended stays in the table. */
function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return !(existsSync('/proc') && /\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8')));
  } catch {
    return false;
  }
}

describe('Ctrl-C prints the recap and exits with 130', () => {
  test.each(['plain', 'tree', 'json'])('during a wait, in %s', (format) => {
    const wait =
      '{k8s_info: {kind: Pod, name: never, namespace: default, wait: true, wait_timeout: 600}, ignore_errors: true}';
    return expectCancelled(projectOf(wait), () => proxy.seen(/watch=/).length, format);
  });

  test('while the server is silent', () => {
    proxy.inject('hang');
    return expectCancelled(projectOf('k8s_info: {kind: Pod}'), () => proxy.requests.length);
  });

  test.each([
    ['a command', 'shell: sh child.sh'],
    ['a command that ignores SIGTERM', 'shell: trap "" TERM; sh child.sh'],
    ['a lookup', `debug: {msg: "{{ lookup('pipe', 'sh child.sh') }}"}`],
    ['an async command', '{shell: sh child.sh, async: 600, poll: 1}'],
    ['a credential plugin', 'k8s_info: {kind: Pod, kubeconfig: plugged}'],
  ])('during %s, which ends too', async (_, task) => {
    const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: 'sh', args: ['child.sh'] };
    const cwd = projectOf(task, {
      'child.sh': 'echo $$ > starting; mv starting pid; exec sleep 100',
      plugged: JSON.stringify(proxy.config({ exec })),
    });
    await expectCancelled(cwd, () => existsSync(join(cwd, 'pid')));
    await eventually(() => !isRunning(Number(readFileSync(join(cwd, 'pid')))), 10);
  });
});

test.each(['plain', 'tree', 'json'])('a closed pipe is quiet in %s, and the run goes on', async (format) => {
  const cwd = projectOf('{debug: {msg: "{{ item }}"}, loop: "{{ range(2000) }}"}');
  const run = await runbook(['play', 'play.yml', '-o', format], { cwd, started: (child) => child.stdout.destroy() });
  expect(run).toMatchObject({ status: 0, stderr: '' });
  expect(existsSync(join(cwd, 'after'))).toBe(true);
});

describe('a failure names the server and the context', () => {
  async function failureWith({ server, options = '', env = {} }) {
    const config = { ...proxy.config({ token: 'a-token' }), clusters: [{ name: 'proxied', cluster: { server } }] };
    const cwd = projectOf(`k8s_info: {kind: Pod, namespace: shop, ${options}}`, {
      config: JSON.stringify(config),
      // No name is looked up outside this machine.
      'no-dns.cjs': `require('node:dns').lookup = (name, _, done) =>
        process.nextTick(done, Object.assign(new Error('getaddrinfo ENOTFOUND ' + name), { code: 'ENOTFOUND' }));`,
    });
    const { status, stdout, stderr } = await runbook(['play', 'play.yml', '--kubeconfig', 'config'], { cwd, env });
    expect({ status, stderr }).toEqual({ status: 2, stderr: '' });
    expect(stdout).toContain(`${server} (context \`proxied\`)`);
    return stdout;
  }

  test('TLS', async () => {
    expect(await failureWith({ server: (await testClient()).server })).toContain('certificate authority');
  });

  test('DNS', async () => {
    const env = { NODE_OPTIONS: '--require ./no-dns.cjs' };
    expect(await failureWith({ server: 'https://cluster.invalid:6443', env })).toContain('the name does not resolve');
  });

  test('RBAC, with the verb and the resource', async () => {
    const output = await failureWith({ server: proxy.url, options: 'impersonate_user: nobody' });
    expect(output).toContain('cannot list resource "pods" in API group "" in the namespace "shop"');
  });
});
