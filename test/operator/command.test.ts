import { runbook } from '../support/command.ts';
import { runTasks, scratchFolder } from '../support/play.ts';

const WATCHES = '- {group: example.com, version: v1, kind: Widget, role: widget}';
const run = (args, files = {}) => {
  const cwd = scratchFolder({ 'watches.yaml': WATCHES, 'roles/widget/tasks/main.yml': '- ping:', ...files });
  return runbook(args, { cwd, env: { KUBECONFIG: undefined } });
};

test.each([
  ['--reconcile-period 10', 'must be a duration'],
  ['--leader-elect', 'needs --leader-election-id'],
  ['--leader-elect=maybe', 'must be true or false'],
  ['--leader-elect --leader-election-id a --leader-elect-renew-deadline 20s', 'shorter than'],
  ['--metrics-require-rbac', 'needs --metrics-secure'],
  ['--metrics-bind-address 8443', 'must be HOST:PORT'],
  ['--shard 3/2', 'there is no shard 3 of 2'],
  ['--ansible-args --sandbox', 'cannot hold `--sandbox`'],
  ['--ansible-verbosity 8', 'must be one of'],
  ['--watch-file x', 'did you mean `--watches-file`?'],
  ['-n default', 'goes with --once'],
  ['--once widget/a --reload', 'excludes --once'],
  ['--sandbox --context a', 'reaches no other cluster'],
  ['--once widget', 'must be KIND/NAME'],
])('refuses %s', async (flags, message) => {
  expect(await run(['operator', ...flags.split(' ')])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});

test('does not start with a task that is certain to fail', async () => {
  const { status, stdout, stderr } = await run(['operator'], { 'roles/widget/tasks/main.yml': '- pong:\n- pang:' });
  expect(status).toBe(4);
  expect(stderr).toContain('main.yml:1:3');
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).level),
  ).toEqual(['error', 'error']);
});

test('only logs a finding in a task that may not run', async () => {
  const { stdout, stderr } = await run(['operator'], { 'roles/widget/tasks/main.yml': '- {pong: {}, when: rare}' });
  expect(JSON.parse(stdout)).toMatchObject({ level: 'warn', msg: expect.stringContaining('`pong`') });
  expect(stderr).toContain('no cluster is configured');
});

test('names a role that is missing, and where it was asked for', async () => {
  const { stderr } = await run(['operator'], { 'watches.yaml': WATCHES.replace('widget', 'widgit') });
  expect(stderr).toMatch(/watches.yaml:1:\d+.*`widgit` was not found[^$]*did you mean `widget`/);
});

describe('ansible-galaxy', () => {
  const install = (names, files = {}) =>
    run(['galaxy', 'collection', 'install', '-r', 'requirements.yml'], {
      'requirements.yml': JSON.stringify({ collections: names }),
      ...files,
    });

  test('succeeds for what is built in, not needed, or there already', async () => {
    const builtIn = [{ name: 'kubernetes.core', version: '3.2.0' }, 'operator_sdk.util', 'community.kubernetes'];
    const files = { '.ansible/collections/ansible_collections/acme/base/README': '' };
    const { status, stdout } = await install([...builtIn, 'cloud.common', 'community.docker', 'acme.base'], files);
    expect(status).toBe(0);
    expect(stdout).toContain('acme.base is installed already');
  });

  test('names every other collection', async () => {
    const stderr = expect.stringContaining('does not have amazon.aws, acme.base,');
    expect(await install(['kubernetes.core', 'amazon.aws', 'acme.base'])).toMatchObject({ status: 1, stderr });
  });
});

test("outside an operator, the operator's modules let the play go on", async () => {
  const { results } = await runTasks(`
- requeue_after: {time: 1m30s}
- osdk_metric: {name: a, description: b, counter: {increment: true}}
- {requeue_after: {time: "{{ 'soon' }}"}, ignore_errors: true}
- {osdk_metric: {name: a, description: b, counter: {add: "{{ -1 }}"}}, ignore_errors: true}`);
  expect(results).toMatchObject([
    { result: { period: '1m30s' } },
    { status: 'changed' },
    { result: { msg: expect.stringContaining('must be a duration') } },
    { result: { msg: 'a counter cannot be lowered' } },
  ]);
});
