import type { Environment } from '../data/files.ts';
import type { Config } from '../playbook/config.ts';
import { readVaultPassword, type VaultSecret } from '../playbook/vault.ts';

/** Splits `--vault-id`'s `label@source`. */
export function splitVaultId(text: string): { id: string | undefined; source: string } {
  const at = text.indexOf('@');
  return { id: at > 0 ? text.slice(0, at) : undefined, source: text.slice(at + 1) };
}

export function vaultSecretOf(identity: string, env: Environment): VaultSecret {
  const { id, source } = splitVaultId(identity);
  return { id, password: readVaultPassword(source, env, id) };
}

/** Those that ansible.cfg and the `ANSIBLE_VAULT_*` variables name. */
export function configuredVaultSecrets(
  { vaultPasswordFile, vaultIdentityList }: Config,
  env: Environment,
): VaultSecret[] {
  return [
    ...vaultIdentityList.map((identity) => vaultSecretOf(identity, env)),
    ...(vaultPasswordFile ? [{ password: readVaultPassword(vaultPasswordFile, env) }] : []),
  ];
}
