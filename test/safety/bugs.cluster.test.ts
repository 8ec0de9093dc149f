// A bug of runbook's own is never a task's failure, which a playbook could ignore or rescue.
import { join } from 'node:path';
import { setScene } from '../operator/scene.ts';
import { runbook } from '../support/command.ts';
import { scratchFolder } from '../support/play.ts';

/** Plants a bug in all that takes a SHA-1: the `hash` filter, and the checksum of `stat`. */
const PLANT = `const crypto = require('node:crypto');
const { createHash } = crypto;
crypto.createHash = (name) => {
  if (name === 'sha1') throw new TypeError('planted near hunter2-secret');
  return createHash(name);
};`;
const planted = (folder: string) => ({ NODE_OPTIONS: `--require ${join(folder, 'plant.cjs')}` });

async function playWithBug(tasks: string, files = {}) {
  const cwd = scratchFolder({
    'plant.cjs': PLANT,
    password: 'hunter2-secret',
    'play.yml': `- {hosts: localhost, gather_facts: false, tasks: [${tasks}, {debug: {msg: went on}}]}`,
    ...files,
  });
  return runbook(['play', 'play.yml', '--vault-password-file', 'password'], { cwd, env: planted(cwd) });
}

test.each([
  ['a module', '{stat: {path: play.yml}, ignore_errors: true}'],
  ['a module in a block with a rescue', '{block: [{stat: {path: play.yml}}], rescue: [{debug: {}}]}'],
  ['a loop', '{stat: {path: play.yml}, loop: [1], failed_when: false}'],
  ['a filter', `{debug: {msg: "{{ 'a' | hash }}"}, ignore_errors: true}`],
  ['a condition', `{debug: {}, when: "('a' | hash) == ''", ignore_errors: true}`],
  ['a task that nothing waits for', '{stat: {path: play.yml}, async: 10, poll: 0}, {command: sleep 0.5}'],
])('a bug in %s ends the run, with its stack and without secrets', async (_, tasks) => {
  const { status, stdout, stderr } = await playWithBug(tasks);
  expect({ status, stdout, stderr }).toEqual({
    status: 250,
    stdout: expect.not.stringContaining('went on'),
    stderr: expect.stringMatching(/runbook has a bug.*TypeError: planted near \*{8}\n\s+at /s),
  });
});

test("a plugin's exception is its task's failure", async () => {
  const files = { 'library/broken.mjs': 'export default { run: () => null.x };' };
  const { status, stdout } = await playWithBug('{broken: {}, ignore_errors: true}', files);
  expect([status, stdout]).toEqual([0, expect.stringMatching(/Cannot read properties of null.*went on/s)]);
});

test('in an operator, a bug fails that reconcile alone', async () => {
  const tasks = "- {stat: {path: plant.cjs}, when: ansible_operator_meta.name == 'unlucky', ignore_errors: true}";
  const scene = await setScene(tasks, { files: { 'plant.cjs': PLANT } });
  await scene.spawn([], planted(scene.directory));
  await scene.create('Widget', 'unlucky');
  await scene.reaches('unlucky', 'Failure');
  await scene.create('Widget', 'lucky');
  await scene.reaches('lucky');
  expect(scene.logged('runbook has a bug', 'unlucky')[0].stacktrace).toMatch(/TypeError: planted.*\n\s+at /);
});
