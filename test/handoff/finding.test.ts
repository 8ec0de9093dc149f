// Which Ansible is used, and what is said without one. None of this needs a real one.
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { COMMAND, ROOT, runbook } from '../support/command.ts';
import { runTasks, scratchFolder } from '../support/play.ts';
import { playOf } from './support.ts';

/** A folder whose bin/ has an ansible-playbook and a python3 that only note that they were started. */
function withSpies(files) {
  const spy = '#!/bin/sh\n: >started; echo "no module named ansible" >&2; exit 3';
  const cwd = scratchFolder({ ...files, 'bin/ansible-playbook': spy, 'bin/python3': spy });
  for (const name of ['ansible-playbook', 'python3']) chmodSync(join(cwd, 'bin', name), 0o755);
  return {
    cwd,
    env: { PATH: join(cwd, 'bin'), RUNBOOK_ANSIBLE: undefined },
    wasStarted: () => existsSync(join(cwd, 'started')),
  };
}

const GIT = { 'play.yml': playOf('- git: {repo: here, dest: there}') };

test('a run that needs no hand-off starts neither Ansible nor Python', async () => {
  const project = withSpies({
    'library/unused.py': '',
    'filter_plugins/unused.py': '',
    'play.yml': `- {hosts: localhost, tasks: [{debug: {msg: "{{ [ansible_playbook_python] | community.general.json_query('[0]') }}"}}]}`,
  });
  expect(await runbook(['play', 'play.yml'], project)).toMatchObject({ status: 0 });
  expect(project.wasStarted()).toBe(false);
});

test.each([
  ['--no-ansible', ['--no-ansible'], {}, '--no-ansible forbids'],
  ['RUNBOOK_ANSIBLE=false', [], { RUNBOOK_ANSIBLE: 'false' }, 'RUNBOOK_ANSIBLE forbids'],
  ['a name that is no program', [], { RUNBOOK_ANSIBLE: './absent' }, 'RUNBOOK_ANSIBLE names ./absent'],
  ['nothing on PATH', [], { PATH: '/nowhere' }, 'install ansible-core 2.16 or later'],
])('with %s, nothing runs and the error says why', async (_what, args, env, phrase) => {
  const project = withSpies(GIT);
  const { status, stderr } = await runbook(['play', 'play.yml', ...args], {
    ...project,
    env: { ...project.env, ...env },
  });
  expect([status, project.wasStarted()]).toEqual([4, false]);
  expect(stderr).toContain('does not have the module `git`');
  expect(stderr).toContain(phrase);
});

test("the slim image's ansible-playbook is not taken for Ansible", async () => {
  const project = withSpies(GIT);
  const root = scratchFolder();
  execFileSync(join(ROOT, 'image/layout.sh'), [root, COMMAND, scratchFolder()]);
  const env = { ...project.env, PATH: join(root, 'usr/local/bin') };
  expect((await runbook(['play', 'play.yml'], { ...project, env })).stderr).toContain('which is not on PATH');
});

test('the library can forbid it', async () => {
  const { cwd, env, wasStarted } = withSpies({});
  const { status } = await runTasks('- git: {repo: here, dest: there}', { directory: cwd, env, ansible: false });
  expect([status, wasStarted()]).toEqual(['invalid', false]);
});

test('an Ansible that cannot start is quoted', async () => {
  const { status, stderr } = await runbook(['play', 'play.yml'], withSpies(GIT));
  expect({ status, stderr }).toEqual({
    status: 4,
    stderr: expect.stringContaining('exit status 3: no module named ansible'),
  });
});

test('--sandbox refuses another host before Ansible is asked', async () => {
  const project = withSpies({ 'play.yml': playOf('- ping:', 'all') });
  const { status, stderr } = await runbook(['play', 'play.yml', '--sandbox', '-i', 'far.invalid,'], project);
  expect([status, stderr, project.wasStarted()]).toEqual([
    4,
    expect.stringContaining('--sandbox reaches no other host'),
    false,
  ]);
});
