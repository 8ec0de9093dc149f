// These tests need an Ansible, whose ansible-playbook RUNBOOK_TEST_ANSIBLE names. Without one they are skipped.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { canStartSshd } from '../conformance/sshd.js';
import { eventually } from '../support/cluster.ts';
import { runbook } from '../support/command.ts';
import { runTasks, scratchFolder } from '../support/play.ts';

const ANSIBLE = process.env.RUNBOOK_TEST_ANSIBLE;

export const WITH_ANSIBLE = { RUNBOOK_ANSIBLE: ANSIBLE, LC_ALL: 'C.UTF-8' };

export const withAnsible = ANSIBLE ? describe : describe.skip;
export const withSshd = ANSIBLE && canStartSshd ? describe : describe.skip;

export const handOver = (tasks, { env, ...options } = {}) =>
  runTasks(tasks, { env: { ...WITH_ANSIBLE, ...env }, ...options });

/** Runs the command in a new folder with these files. */
export async function command(args, files, { env, ...options } = {}) {
  const cwd = scratchFolder(files);
  return { cwd, ...(await runbook(args, { cwd, env: { ...WITH_ANSIBLE, ...env }, ...options })) };
}

export const playOf = (tasks, hosts = 'localhost') =>
  `- hosts: ${hosts}\n  gather_facts: false\n  tasks:\n${tasks.replace(/^(?=.)/gm, '  ')}`;

const indented = (body, spaces) => body.trim().replace(/^/gm, ' '.repeat(spaces));

export const pythonModule = (body) => `
import os, time
from ansible.module_utils.basic import AnsibleModule
module = AnsibleModule(argument_spec=dict(text=dict(type='raw')), supports_check_mode=True)
text = module.params['text']
${body.trim()}
`;

export const actionPlugin = (body) => `
import os, signal, time
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        args = self._task.args
${indented(body, 8)}
`;

export const lookupPlugin = (body) => `
import os, time
from ansible.plugins.lookup import LookupBase
class LookupModule(LookupBase):
    def run(self, terms, variables=None, **keywords):
${indented(body, 8)}
`;

function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    // It has ended meanwhile.
    return '';
  }
}

/** The command lines of the living processes that have this text in their environment. */
export const processesWith = (text) =>
  readdirSync('/proc')
    .filter((pid) => /^\d+$/.test(pid) && procFile(pid, 'environ').includes(text))
    .map((pid) => procFile(pid, 'cmdline').replaceAll('\0', ' '));

export const appears = (folder, name) => eventually(() => existsSync(join(folder, name)), 60);
