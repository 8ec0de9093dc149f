// One resource harms only itself.
import { readFileSync } from 'node:fs';
import { ENDLESS, ENDLESS_PLUGINS, ENDLESS_TASKS, SOUND } from '../support/endless.ts';
import { conditionOf, setScene } from './scene.ts';

const inRole = (files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`roles/widget/${name}`, text]));
const failureOf = async (scene, name) => conditionOf(await scene.reaches(name, 'Failure'), 'Failure').message;

/** Each resource runs the one task that its spec picks. */
const roleOf = (tasks) =>
  JSON.stringify(tasks.map((task, at) => ({ ...task, when: [`pick in [${at}, 'all']`, task.when ?? true] })));

test('beside endless reconciles of every kind, others converge, probes answer and the deadline fires', async () => {
  const tasks = Object.values(ENDLESS_TASKS);
  const scene = await setScene(roleOf(tasks), { files: inRole(ENDLESS_PLUGINS) });
  const election = ['--leader-elect', '--leader-election-id=own', `--leader-election-namespace=${scene.namespace}`];
  const { child, probesPort } = await scene.spawn([...election, '--reconcile-timeout=12s']);
  for (const pick of tasks.keys()) await scene.create('Widget', `endless-${pick}`, { spec: { ...ENDLESS, pick } });
  await scene.create('Widget', 'sound', { spec: { ...SOUND, pick: 'all' } });

  await scene.reaches('sound');
  expect((await fetch(`http://127.0.0.1:${probesPort}/healthz`)).status).toBe(200);
  for (const pick of tasks.keys()) {
    expect(await failureOf(scene, `endless-${pick}`)).toMatch(/took more than 12 s|limit of 5 seconds|held up others/);
  }
  expect(child.exitCode).toBeNull();
});

test('reconciles that would fill the memory fail, and the process stays under 256 MiB', async () => {
  const hoard = '{% set kept = [] %}{% for i in range(size) %}{{ kept.append(range(size) | list) }}{% endfor %}';
  const tasks = [
    { set_fact: { x: hoard } },
    { set_fact: { x: "{{ 'x' * size * 100 }}" } },
    { set_fact: { x: '{{ size | hoard }}' } },
    {
      slurp: { src: '{{ role_path }}/files/chunk' },
      loop: '{{ range(size if pick == 3 else 1) | list }}',
      register: 'all',
    },
    { set_fact: { x: '{{ range(size) | list }}' }, loop: '{{ range(size) | list }}', register: 'all' },
  ];
  const plugin = 'export function hoard(size) { const kept = []; while (size > 1) kept.push({ size }); return 1; }';
  const scene = await setScene(roleOf(tasks), {
    files: inRole({ 'filter_plugins/hoard.mjs': plugin, 'files/chunk': 'x'.repeat(500_000) }),
  });
  const { child } = await scene.spawn();
  for (const pick of tasks.keys()) await scene.create('Widget', `greedy-${pick}`, { spec: { ...ENDLESS, pick } });
  for (const pick of tasks.keys()) expect(await failureOf(scene, `greedy-${pick}`)).toMatch(/too much of the|limit of/);

  await scene.create('Widget', 'sound', { spec: { ...SOUND, pick: 'all' } });
  await scene.reaches('sound');
  if (process.platform !== 'linux') return;
  const [, peakKib] = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'));
  expect(Number(peakKib) / 1024).toBeLessThan(256);
});

test.each(['--memory-limit=1Gi', '--memory-limit=0'])('with %s, a template may be longer', async (flag) => {
  const scene = await setScene(JSON.stringify([{ set_fact: { x: "{{ ('x' * 5000000) | length }}" } }]));
  await scene.spawn([flag]);
  await scene.create('Widget', 'long');
  expect(conditionOf(await scene.reaches('long'), 'Failure').status).toBe('False');
});

test("the deadline fires on a caller's module that ignores its signal", async () => {
  const scene = await setScene('- hang:');
  await scene.start({ modules: [{ names: ['hang'], run: () => new Promise(() => {}) }], reconcileTimeoutMs: 500 });
  await scene.create('Widget', 'stuck');
  expect(await failureOf(scene, 'stuck')).toMatch('took more than 0.5 s');
});
