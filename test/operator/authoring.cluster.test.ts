// The loop of an operator's author: edits, a sandbox, and the least rights.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { Connections } from '../../src/kube/connections.ts';
import { accountWith } from '../support/account.ts';
import { eventually, uniqueName } from '../support/cluster.ts';
import { isOnPath } from '../support/command.ts';
import { scratchFolder } from '../support/play.ts';
import { afterTest, configMapTask, crdOf, setScene } from './scene.ts';

function edit({ directory }, files) {
  for (const [name, text] of Object.entries(files)) {
    const path = join(directory, name);
    mkdirSync(dirname(path), { recursive: true });
    if (text === null) rmSync(path);
    else writeFileSync(path, text);
  }
}

/** A role that brings its version to a ConfigMap by every way in which a file is read. */
const projectAt = (version) => ({
  'roles/widget/tasks/main.yml': `
- include_vars: more.yml
- include_vars: {dir: parts}
- include_tasks: "{{ 'included' }}.yml"
- include_role: {name: "{{ 'other' }}"}
- copy: {src: plain.txt, dest: "{{ lookup('env', 'TMPDIR') }}/copied"}
${configMapTask(`{all: "${version} {{ [default, more, part, included, other, template, file, copied, globbed] | join(' ') }}"}`)}
  vars:
    template: "{{ lookup('template', 'outer.j2') }}"
    file: "{{ lookup('file', '${version}.txt') }}"
    copied: "{{ lookup('file', lookup('env', 'TMPDIR') + '/copied') }}"
    globbed: "{{ query('fileglob', 'v?.txt') | map('basename') | join | replace('.txt', '') }}"`,
  'roles/widget/defaults/main.yml': `default: ${version}`,
  'roles/widget/vars/more.yml': `more: ${version}`,
  [`roles/widget/vars/parts/${version}.yml`]: `part: ${version}`,
  'roles/widget/tasks/included.yml': `- set_fact: {included: ${version}}`,
  'roles/other/tasks/main.yml': `- set_fact: {other: ${version}}`,
  'roles/widget/templates/outer.j2': `${version} {% include 'inner.j2' %}`,
  'roles/widget/templates/inner.j2': version,
  'roles/widget/files/plain.txt': version,
  [`roles/widget/files/${version}.txt`]: version,
});
const SECOND = { ...projectAt('v2'), 'roles/widget/files/v1.txt': null };
const wholly = (version) => Array(11).fill(version).join(' ');
const resultOf = async (scene, name) => (await scene.get('ConfigMap', name)).data.all;

test('without --reload, no part of an edit applies', async () => {
  const scene = await setScene('', { files: projectAt('v1') });
  await scene.start();
  edit(scene, SECOND);
  await scene.create('Widget', 'a');
  await scene.reaches('a');
  expect(await resultOf(scene, 'a')).toBe(wholly('v1'));
  expect(scene.log.find(({ level }) => level === 'warn').msg).toMatch(/more.yml has changed.*--reload/);
});

test('a role reads what its own tasks have written into the project, and that brings no reload', async () => {
  const tasks = `
- template: {src: size.j2, dest: "{{ role_path }}/files/rendered.yml"}
- shell: echo {{ size }} > files/echoed.yml; touch files/new-{{ size }}.yml
  args: {chdir: "{{ role_path }}"}
${configMapTask(`{all: "{{ query('file', 'rendered.yml', 'echoed.yml') | join(' ') }} {{ query('fileglob', 'new-*') | length }}"}`)}`;
  const stale = { 'roles/widget/files/rendered.yml': 'stale', 'roles/widget/files/echoed.yml': 'stale' };
  const scene = await setScene(tasks, { files: { ...stale, 'roles/widget/templates/size.j2': '{{ size }}' } });
  await scene.spawn(['--reload', '--rbac-out=rights.yml']);
  await scene.create('Widget', 'a', { spec: { size: 7 } });
  await scene.reaches('a');
  expect(await resultOf(scene, 'a')).toBe('7 7 1');
  edit(scene, { 'roles/widget/templates/size.j2': 'edited' });
  await scene.settles('a', 2);
  expect(scene.logged('reloading').map(({ files }) => files)).toEqual([['roles/widget/templates/size.j2']]);
  expect(await resultOf(scene, 'a')).toBe('edited 7 1');
});

test('a role reads what its programs have written, however they name the file', async () => {
  const tasks = `
- shell: sed -i s/stale/new/ files/a.*; sh files/write.sh
  args: {chdir: "{{ role_path }}"}
${configMapTask(`{all: "{{ query('file', 'a.txt', 'b.txt') | join(' ') }}"}`)}`;
  const files = { 'a.txt': 'stale', 'b.txt': 'stale', 'write.sh': 'echo new >files/b.txt' };
  const inRole = Object.entries(files).map(([name, text]) => [`roles/widget/files/${name}`, text]);
  const scene = await setScene(tasks, { files: Object.fromEntries(inRole) });
  await scene.start();
  await scene.create('Widget', 'a');
  await scene.reaches('a');
  expect(await resultOf(scene, 'a')).toBe('new new');
});

test('--reload takes an edit whole and reconciles again, and runs on after a broken one', async () => {
  const scene = await setScene('', { files: projectAt('v1') });
  const election = ['--leader-elect', '--leader-election-id=lock', `--leader-election-namespace=${scene.namespace}`];
  const { child, exited, probesPort } = await scene.spawn(['--reload', ...election]);
  await scene.create('Widget', 'a');
  await scene.settles('a', 1);
  const refusals = () => scene.logged('cannot load the edit; the previous version keeps running');
  const watches = readFileSync(join(scene.directory, 'watches.yaml'), 'utf8');

  edit(scene, { ...SECOND, 'roles/widget/defaults/main.yml': 'default: [' });
  expect((await eventually(() => refusals()[0])).at).toContain('defaults/main.yml:');
  edit(scene, { 'roles/widget/defaults/main.yml': 'default: v2', 'watches.yaml': '- kind: Widget' });
  expect((await eventually(() => refusals()[1])).error).toContain('needs `version`');
  edit(scene, { 'watches.yaml': watches, 'roles/widget/templates/inner.j2': '\n{% if %}' });
  expect((await eventually(() => refusals()[2])).at).toContain('inner.j2:2:');
  edit(scene, { 'roles/widget/templates/inner.j2': 'v2', 'roles/other/tasks/new.yml': '- ping: [' });
  expect((await eventually(() => refusals()[3])).at).toContain('new.yml:');
  await scene.create('Widget', 'b');
  await scene.settles('b', 1);
  expect(await resultOf(scene, 'b')).toBe(wholly('v1'));

  edit(scene, { 'roles/other/tasks/new.yml': null });
  for (const name of ['a', 'b']) {
    await scene.settles(name, 2);
    expect(await resultOf(scene, name)).toBe(wholly('v2'));
  }
  expect([refusals().length, scene.logged('reloading').length]).toEqual([4, 1]);
  expect((await fetch(`http://127.0.0.1:${probesPort}/readyz`)).status).toBe(200);
  await scene.delete('ConfigMap', 'a');
  expect(await scene.settles('a', 3)).toEqual(['created', 'startup', 'dependent']);
  child.kill('SIGTERM');
  expect(await exited).toBe(0);
});

test('--reload takes an edit of what a JavaScript plugin imports', async () => {
  const helper = (version) => ({ 'roles/widget/filter_plugins/_helper.mjs': `export default '${version}';` });
  const plugin = "import text from './_helper.mjs'; export const own_version = () => text;";
  const files = { ...helper('v1'), 'roles/widget/filter_plugins/own.mjs': plugin };
  const scene = await setScene(configMapTask('{all: "{{ 0 | own_version }}"}'), { files });
  await scene.spawn(['--reload']);
  await scene.create('Widget', 'a');
  await scene.settles('a', 1);
  edit(scene, helper('v2'));
  await scene.settles('a', 2);
  expect(await resultOf(scene, 'a')).toBe('v2');
});

test("--sandbox has the project's CRDs, takes their edits, and ends with the operator", async () => {
  const scene = await setScene(configMapTask(), { crd: 'none' });
  const crd = crdOf(scene.group);
  const { apiVersion, kind, metadata } = crd;
  const strict = (properties) => crdOf(scene.group, 'Namespaced', { type: 'object', properties });
  edit(scene, {
    'config/crd/bases/widgets.yaml': JSON.stringify(crd),
    'config/crd/patch.yaml': JSON.stringify({ apiVersion, kind, metadata, spec: { conversion: {} } }),
    'old.yaml': JSON.stringify(strict({})),
  });
  // The control plane's programs are in the real home's cache.
  const { RUNBOOK_SANDBOX_BIN, XDG_CACHE_HOME = join(homedir(), '.cache') } = process.env;
  const env = { RUNBOOK_SANDBOX_BIN, XDG_CACHE_HOME, TMPDIR: scratchFolder(), WATCH_NAMESPACE: '' };
  const { child, exited, lines, kubeconfig } = await scene.spawn(['--sandbox', '--reload'], env);
  await eventually(() => lines.includes(`export KUBECONFIG=${kubeconfig}`));
  const client = await new Connections({ env: {}, cwd: '/', kubeconfig }).client();
  const target = { resource: await client.findResource(`${scene.group}/v1`, 'Widget'), namespace: 'default' };
  await client.create(target, {
    apiVersion: `${scene.group}/v1`,
    kind: 'Widget',
    metadata: { name: 'a' },
    spec: { size: 5 },
  });
  await eventually(() => scene.logged('reconcile succeeded')[0]);
  const map = { resource: await client.findResource('v1', 'ConfigMap'), namespace: 'default', name: 'a' };
  expect((await client.get(map)).data).toEqual({ size: '5' });
  expect(await scene.get('CustomResourceDefinition', metadata.name)).toBeUndefined();

  crd.spec.names.shortNames = ['wg'];
  edit(scene, { 'config/crd/bases/widgets.yaml': JSON.stringify(crd) });
  await eventually(() => client.findResource(`${scene.group}/v1`, 'wg'));
  expect(scene.log.filter(({ level }) => level !== 'info')).toEqual([]);
  child.kill('SIGINT');
  expect([await exited, existsSync(kubeconfig)]).toEqual([0, false]);
});

describe('--rbac-out', () => {
  const rolesIn = ({ directory }) =>
    parseAllDocuments(readFileSync(join(directory, 'rights.yml'), 'utf8')).map((document) => document.toJS());
  const rulesOf = ({ rules }) => rules.map(({ resources, verbs }) => `${resources}: ${verbs}`);
  const statusOfMetrics = (port, token) =>
    new Promise((resolve) => {
      const options = { rejectUnauthorized: false, headers: { authorization: `Bearer ${token}` } };
      get(`https://127.0.0.1:${port}/metrics`, options, (response) => resolve(response.resume().statusCode));
    });

  /** Runs the operator for one success, and gives the roles that it wrote. */
  async function record(scene, args, env) {
    const { child, exited } = await scene.spawn([...args, '--rbac-out=rights.yml'], env);
    await scene.create('Widget', 'first');
    await scene.reaches('first');
    child.kill('SIGTERM');
    expect(await exited).toBe(0);
    scene.log.length = 0;
    return rolesIn(scene);
  }

  test('gives rules under which the operator does all its work, in a namespace that it has not seen', async () => {
    const finalizer = { name: 'test.example.com/finalizer', role: 'widget' };
    const tasks = `${configMapTask()}- {fail: {}, when: size | default(1) > 5}`;
    const scene = await setScene(tasks, { watch: { finalizer }, crd: 'Namespaced' });
    const election = ['--leader-elect', '--leader-election-id=lock', `--leader-election-namespace=${scene.namespace}`];
    const args = [...election, '--metrics-secure', '--metrics-require-rbac'];
    const roles = await record(scene, args, { WATCH_NAMESPACE: '' });
    expect(roles.map(({ kind, metadata }) => [kind, metadata.namespace])).toEqual([
      ['ClusterRole', undefined],
      ['Role', scene.namespace],
    ]);
    expect(roles.flatMap(rulesOf).sort()).toEqual([
      'configmaps: get,list,watch,create,patch',
      'events: create',
      'leases: get,create,update',
      'subjectaccessreviews: create',
      'tokenreviews: create',
      'widgets/status: update',
      'widgets: get,list,watch,update',
    ]);

    const kubeconfig = await accountWith(roles, scene.namespace);
    const { metricsPort } = await scene.spawn([...args, `--kubeconfig=${kubeconfig}`], { WATCH_NAMESPACE: '' });
    const { token } = JSON.parse(readFileSync(kubeconfig, 'utf8')).users[0].user;
    expect(await statusOfMetrics(metricsPort, token)).toBe(403);
    await scene.delete('Widget', 'first');
    await eventually(async () => !(await scene.get('Widget', 'first')));

    const [home, other] = [scene.namespace, uniqueName('other')];
    await scene.create('Namespace', other);
    afterTest(() => scene.delete('Namespace', home));
    scene.namespace = other;
    await scene.create('Widget', 'a', { spec: { size: 9 } });
    await scene.reaches('a', 'Failure');
    await scene.patch('Widget', 'a', { spec: { size: 2 } });
    await eventually(async () => (await scene.events('a')).length === 2);
    await scene.delete('ConfigMap', 'a');
    await eventually(() => scene.get('ConfigMap', 'a'));
    await scene.delete('Widget', 'a');
    await eventually(async () => !(await scene.get('Widget', 'a')));
    expect(JSON.stringify(scene.log)).not.toMatch(/forbidden/i);
  });

  (isOnPath('helm') ? test : test.skip)(
    'counts the requests of helm, and gives a Role for each watched namespace',
    async () => {
      const tasks = `
- helm:
    name: "{{ ansible_operator_meta.name }}"
    chart_ref: ./chart
    release_namespace: "{{ ansible_operator_meta.namespace }}"
    values: {size: "{{ size | default(1) }}"}`;
      const files = {
        'chart/Chart.yaml': '{apiVersion: v2, name: chart, version: 1.0.0}',
        'chart/templates/map.yaml':
          'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n  size: "{{ .Values.size }}"',
      };
      const scene = await setScene(tasks, { files });
      const other = uniqueName('other');
      await scene.create('Namespace', other);
      afterTest(() => scene.delete('Namespace', other));
      const roles = await record(scene, [], { WATCH_NAMESPACE: `${scene.namespace},${other}` });
      expect(roles.map(({ metadata }) => metadata.namespace)).toEqual([scene.namespace, other]);
      expect(roles[1].rules).toEqual(roles[0].rules);

      await scene.start({ kubeconfig: await accountWith(roles, scene.namespace) });
      await scene.create('Widget', 'a');
      await scene.reaches('a');
      await scene.patch('Widget', 'a', { spec: { size: 2 } });
      await scene.settles('a', 2);
      expect((await scene.get('ConfigMap', 'a')).data).toEqual({ size: '2' });
      expect(scene.log.filter(({ level }) => level !== 'info')).toEqual([]);
    },
  );
});
