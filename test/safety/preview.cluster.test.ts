import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { createNamespace, deleteNamespace, getObject, uniqueName } from '../support/cluster.ts';
import { isOnPath, runbook } from '../support/command.ts';
import { casesOf } from '../support/conformance.ts';
import { FaultProxy } from '../support/fault-proxy.ts';
import { scratchFolder } from '../support/play.ts';

let proxy, ns;
beforeAll(async () => {
  [proxy, ns] = await Promise.all([FaultProxy.start(), createNamespace()]);
});
beforeEach(() => proxy.reset());
afterAll(() => Promise.all([proxy.close(), deleteNamespace(ns)]));

const playIn = (cwd, ...flags) => runbook(['play', 'play.yml', ...flags], { cwd, kubeconfig: proxy.kubeconfig });
const tasksIn = (tasks) => scratchFolder({ 'play.yml': `- hosts: localhost\n  gather_facts: false\n  tasks:${tasks}` });
const realWrites = () => proxy.realWrites().map(({ method, path }) => `${method} ${path}`);

/** The writes of the tasks that say `check_mode: false`. */
const ALLOWED = {
  'k8s-check-mode': (space) => [
    'POST /api/v1/namespaces',
    ...Array(2).fill(`POST /api/v1/namespaces/${space}/secrets`),
  ],
};

describe('no write gets through in a preview of', () => {
  for (const { name, path } of casesOf('kubernetes')) {
    const playbook = readFileSync(join(path, 'play.yml'), 'utf8');
    const lacksProgram = ['helm', 'kustomize'].some((program) => playbook.includes(program) && !isOnPath(program));
    (lacksProgram ? test.skip : test)(name, async () => {
      const [cwd, space] = [scratchFolder(), uniqueName('preview')];
      cpSync(path, cwd, { recursive: true });
      // The cases assert what only a real run brings about, and the tasks after that must have their turn too.
      const plays = playbook.replace(/^- hosts:.*/gm, '$&\n  ignore_errors: true');
      expect(parse(plays, { version: '1.1' }).every((play) => play.ignore_errors)).toBe(true);
      writeFileSync(join(cwd, 'play.yml'), plays);
      const { stdout } = await playIn(cwd, '--check', '-e', `ns=${space}`);
      expect(realWrites()).toEqual(ALLOWED[name]?.(space) ?? []);
      expect(proxy.requests).not.toEqual([]);
      expect(stdout).toMatch(/ok=\d+ .* failed=0/);
      if (name in ALLOWED) await deleteNamespace(space);
    });
  }
});

test('changes to objects that exist are predicted, shown briefly, and not made', async () => {
  const cwd = tasksIn(`
    - k8s: {kind: ConfigMap, namespace: ${ns}, definition: {data: {a: same, b: "{{ word }}"}}}
      args: "{{ item }}"
      loop: [{name: patch}, {name: force, force: true}, {name: apply, apply: true}, {name: server, apply: true, server_side_apply: {field_manager: m}}]
    - k8s: {kind: ConfigMap, name: doomed, namespace: ${ns}, state: "{{ 'present' if word == 'old' else 'absent' }}"}`);
  await playIn(cwd, '-e', 'word=old');
  proxy.reset();
  const same = await playIn(cwd, '-e', 'word=old', '--check', '--diff');
  const preview = await playIn(cwd, '-e', 'word=new', '--check', '--diff');
  expect(realWrites()).toEqual([]);
  expect(same.stdout).toContain('changed=0');
  expect(preview.stdout.match(/^[-+] .*/gm)).toEqual([
    ...Array(4).fill(['-  b: old', '+  b: new']).flat(),
    '-  name: doomed',
    `-  namespace: ${ns}`,
  ]);
  expect((await playIn(cwd, '-e', 'word=new', '--diff')).stdout).toBe(preview.stdout);
});

test('what a preview would create in a real namespace can be scaled and patched', async () => {
  const cwd = tasksIn(`
    - k8s: {kind: ReplicationController, name: new, namespace: ${ns}, definition: {spec: {template: "{{ template }}"}}}
      vars: {template: {metadata: {labels: {app: new}}, spec: {containers: [{name: main, image: app}]}}}
    - k8s_scale: {kind: ReplicationController, name: new, namespace: ${ns}, replicas: 2}
    - k8s_json_patch: {kind: ReplicationController, name: new, namespace: ${ns}, patch: [{op: replace, path: /spec/replicas, value: 3}]}`);
  const { status, stdout } = await playIn(cwd, '--check', '--diff');
  expect(stdout.match(/^[-+] +replicas.*/gm)).toEqual([
    '+  replicas: 1',
    '-  replicas: 1',
    '+  replicas: 2',
    '-  replicas: 2',
    '+  replicas: 3',
  ]);
  expect([status, realWrites()]).toEqual([0, []]);
});

test.each([{ flags: [] }, { flags: ['--check'] }])(
  "an unknown field is a warning at the task's line, and fails with --strict $flags",
  async ({ flags }) => {
    const name = uniqueName();
    const cwd = tasksIn(`\n    - k8s: {kind: ConfigMap, name: ${name}, namespace: ${ns}, definition: {dta: {a: b}}}`);
    const strict = await playIn(cwd, '--strict', ...flags);
    expect(strict).toMatchObject({
      status: 2,
      stdout: expect.stringMatching(/play\.yml:4:\d+: error: .*unknown field "dta"/),
    });
    expect(await getObject('v1', 'ConfigMap', name, ns)).toBeUndefined();
    const lenient = await playIn(cwd, ...flags);
    expect(lenient).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/play\.yml:4:\d+: warning: unknown field "dta"/),
    });
  },
);
