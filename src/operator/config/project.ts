import { join } from 'node:path';
import type { Environment } from '../../data/files.ts';
import { type Config, loadConfig } from '../../playbook/config.ts';

/** Ansible's settings as an operator has them: its own `roles/` are found, and `hosts: all` is this machine. */
export function operatorConfig(cwd: string, env: Environment): Config {
  const config = loadConfig({ cwd, env });
  const local = env.ANSIBLE_INVENTORY ? {} : { inventory: ['localhost,'], transport: 'local' };
  return { ...config, ...local, rolesPath: [...config.rolesPath, join(cwd, 'roles')] };
}
