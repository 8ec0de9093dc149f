// Runs playbooks in this process, in a scratch folder, through the library.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { play } from '../../src/index.ts';

const folders: string[] = [];
afterAll(() => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

/** A folder with these files, removed when the test file ends. */
export function scratchFolder(files = {}) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'runbook-test-')));
  folders.push(directory);
  for (const [name, content] of Object.entries<string | Buffer>(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  return directory;
}

/** Never the developer's own cluster, Ansible or Ansible settings. */
export function testEnvironment(home: string, kubeconfig = process.env.RUNBOOK_TEST_KUBECONFIG) {
  return {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: process.env.TMPDIR,
    KUBECONFIG: kubeconfig,
    RUNBOOK_ANSIBLE: 'false',
  };
}

/** Takes `play`'s options too. `results` has each task's result event, and `variables` what localhost registered. */
export async function runPlaybook(playbook: string, options = {}) {
  const { vars, files, env, checkMode, diffMode, kubeconfig, directory = scratchFolder(files), ...rest } = options;
  writeFileSync(join(directory, 'play.yml'), playbook);
  const events = [];
  const outcome = await play('play.yml', {
    cwd: directory,
    env: { ...testEnvironment(directory, kubeconfig), ...env },
    extraVars: vars,
    check: checkMode,
    diff: diffMode,
    onEvent: (event) => events.push(event),
    ...rest,
  });
  const results = events.filter(({ type }) => type === 'result');
  return { ...outcome, results, variables: outcome.registered.localhost ?? {}, directory, events };
}

/** Runs a list of tasks on localhost. They start on line 4 of play.yml. */
export function runTasks(tasks: string, options = {}) {
  const indented = tasks.replace(/^\n/, '').replace(/^(?=.)/gm, '  ');
  return runPlaybook(`- hosts: localhost\n  gather_facts: false\n  tasks:\n${indented}`, options);
}

/** Each write that the events report, such as `created ConfigMap settings`. */
export const changesIn = (events) =>
  events
    .flatMap(({ changes = [] }) => changes)
    .filter(({ rehearsal }) => !rehearsal)
    .map(({ action, kind, name }) => `${action} ${kind} ${name}`);

export const warningsIn = (events) =>
  events.filter(({ type }) => type === 'warning').map(({ problem }) => problem.message);
