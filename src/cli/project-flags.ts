// The flags that say where a project's inventory, variables and vault passwords are, and which cluster is meant.

import { resolve } from 'node:path';
import { RunbookError, type Warn } from '../data/errors.ts';
import type { Project } from '../engine/project.ts';
import type { ClientScope } from '../kube/types.ts';
import type { Config } from '../playbook/config.ts';
import { parseExtraVars } from '../playbook/key-values.ts';
import type { VariableNodes } from '../playbook/tree.ts';
import {
  configuredVaultSecrets,
  readVaultPassword,
  splitVaultId,
  type VaultSecret,
  vaultSecretOf,
} from '../playbook/vault.ts';
import { logOf } from '../report/log.ts';
import type { ClusterOptions } from '../runner/cluster.ts';
import type { RunnerOptions } from '../runner/runner.ts';
import type { Flags, Values } from './flags.ts';
import { ask, say } from './terminal.ts';

export const PROJECT_FLAGS = {
  'extra-vars': {
    type: 'string',
    short: 'e',
    multiple: true,
    value: 'VARS',
    help: 'Variables: name=value, YAML, JSON or @file',
  },
  inventory: {
    type: 'string',
    short: 'i',
    multiple: true,
    value: 'PATH',
    help: 'An inventory, or a comma-separated host list',
  },
  'inventory-file': { type: 'string', multiple: true },
  'module-path': { type: 'string', short: 'M', multiple: true, value: 'DIR', help: 'A folder of modules' },
  'no-ansible': { type: 'boolean', help: 'Hand nothing to the installed Ansible' },
  'vault-password-file': {
    type: 'string',
    multiple: true,
    value: 'FILE',
    help: 'A file or script with the vault password',
  },
  'vault-pass-file': { type: 'string', multiple: true },
  'vault-id': {
    type: 'string',
    multiple: true,
    value: 'ID@SOURCE',
    help: 'A labelled vault password: ID@FILE, or ID@prompt',
  },
  'ask-vault-password': { type: 'boolean', short: 'J', help: 'Ask for the vault password' },
  'ask-vault-pass': { type: 'boolean' },
} as const satisfies Flags;

export const CLUSTER_FLAGS = {
  kubeconfig: { type: 'string', value: 'PATH', help: 'The kubeconfig, in place of KUBECONFIG' },
  context: { type: 'string', value: 'NAME', help: "The kubeconfig's context" },
  sandbox: { type: 'boolean', help: 'Use a throwaway control plane as the cluster' },
} as const satisfies Flags;

/** It may ask for a vault's password. */
export async function runnerOptionsOf(
  flags: Values<typeof PROJECT_FLAGS>,
  config: Config,
): Promise<Omit<RunnerOptions, 'cluster'>> {
  const { env } = process;
  const inventories = [...(flags.inventory ?? []), ...(flags['inventory-file'] ?? [])];
  const modulePath = (flags['module-path'] ?? []).flatMap((paths) => paths.split(':')).map((path) => resolve(path));
  const warnings = [...config.warnings];
  const vaultSecrets = await vaultSecretsOf(flags, config, (problem) => warnings.push(problem));
  const whole = { ...config, warnings, libraryPath: [...modulePath, ...config.libraryPath] };
  return {
    cwd: process.cwd(),
    env,
    config: whole,
    log: logOf(whole, process.cwd(), env),
    ansible: { isForbidden: flags['no-ansible'] },
    inventorySources: inventories.length > 0 ? inventories : undefined,
    vaultSecrets,
  };
}

export function clusterOptionsOf(flags: Values<typeof CLUSTER_FLAGS>, scope: ClientScope): ClusterOptions {
  const { kubeconfig, context } = flags;
  return { kubeconfig, context, scope, sandbox: flags.sandbox ? { signal: scope.signal, onProgress: say } : undefined };
}

export const extraVarsOf = (flags: Values<typeof PROJECT_FLAGS>, { files, cwd }: Project): VariableNodes =>
  parseExtraVars(flags['extra-vars'] ?? [], files, cwd);

/** Those of the flags, and then those of ansible.cfg. */
async function vaultSecretsOf(flags: Values<typeof PROJECT_FLAGS>, config: Config, warn: Warn): Promise<VaultSecret[]> {
  // A check of a pull request from a fork has no file where ansible.cfg expects one, or gets an empty secret.
  function attempt(read: () => VaultSecret, { mayBeMissing = false } = {}): VaultSecret[] {
    try {
      return [read()];
    } catch (error) {
      const isForgiven = error instanceof RunbookError && (mayBeMissing || error.code === 'vault');
      if (!config.skipsLockedFiles || !isForgiven) throw error;
      warn({ code: 'vault', message: `a vault password is left out: ${error.message}` });
      return [];
    }
  }
  const files = [...(flags['vault-password-file'] ?? []), ...(flags['vault-pass-file'] ?? [])];
  const secrets = files.flatMap((path) => attempt(() => ({ password: readVaultPassword(path, process.env) })));
  const asks = flags['ask-vault-password'] || flags['ask-vault-pass'] || config.askVaultPass;
  for (const identity of [...(flags['vault-id'] ?? []), ...(asks ? ['prompt'] : [])]) {
    const { id, source } = splitVaultId(identity);
    if (source !== 'prompt') secrets.push(...attempt(() => vaultSecretOf(identity, process.env)));
    else secrets.push({ id, password: (await ask(`Vault password${id ? ` (${id})` : ''}: `, false)).trim() });
  }
  return [
    ...secrets.filter(({ password }) => password !== '' || !config.skipsLockedFiles),
    ...configuredVaultSecrets(config, process.env, (read) => attempt(read, { mayBeMissing: true })),
  ];
}

export function checkClusterFlags({ sandbox, kubeconfig, context }: Values<typeof CLUSTER_FLAGS>): void {
  if (!sandbox || (kubeconfig === undefined && context === undefined)) return;
  throw new RunbookError('usage', '--sandbox reaches no other cluster, so it excludes --kubeconfig and --context');
}
