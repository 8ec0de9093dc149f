// The `ansible_facts` in a plugin's result. They become variables, but may not change how or where tasks run.
import { str } from '../../data/python.ts';
import type { Dict, Value } from '../../data/value.ts';
import type { ModuleContext } from '../module.ts';

const RESTRICTED: readonly RegExp[] = [
  /^ansible_(?:connection|connection_user|host|port|user|password|private_key_file|timeout|pipelining|network_os)$/,
  /^ansible_(?:shell_type|shell_executable|module_compression|(?:scp|sftp|docker)_extra_args|rsync_path)$/,
  /^ansible_become(?:$|_)/,
  // A machine's host keys and its bridge devices have such names too, and are true facts.
  /^ansible_(?!ssh_host_key_)(?:local|ssh|paramiko_ssh|psrp|winrm)_(?!(?:.*_)?(?:gw)?bridge$)/,
  /^ansible_(?:.*_interpreter|playbook_python|facts)$/,
  /^add_(?:host|group)$/,
];

export function requestFacts(returned: Dict, context: ModuleContext): void {
  const facts = new Map<string, () => Value>();
  for (const [key, value] of returned) {
    const name = str(key);
    if (RESTRICTED.some((pattern) => pattern.test(name))) context.warn(`a module may not set the fact \`${name}\``);
    else if (!name.startsWith('_ansible_')) facts.set(name, () => value);
  }
  context.request({ type: 'gather-facts', facts });
}
