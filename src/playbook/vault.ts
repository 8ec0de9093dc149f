// Ansible Vault: where passwords come from, and decrypting with them.
import { parse, resolve } from 'node:path';
import { RunbookError } from '../data/errors.ts';
import { type Environment, readSource } from '../data/files.ts';
import type { Origin } from '../data/origin.ts';
import { openEnvelope, parseEnvelope, VAULT_MARK, type VaultSecret } from '../system/cipher.ts';
import { isProgram, outputOf } from '../system/process.ts';
import type { Config } from './config.ts';

export type { VaultSecret };

export const NO_PASSWORD_HINT = 'give one with --vault-password-file or --vault-id, or set ANSIBLE_VAULT_PASSWORD_FILE';

export function isVault(content: Uint8Array | string): boolean {
  const start = typeof content === 'string' ? content : new TextDecoder().decode(content.subarray(0, 32));
  return start.startsWith(`${VAULT_MARK};`);
}

/** The passwords of a run. Deriving a key is slow on purpose, so each ciphertext is decrypted once. */
export class Vault {
  readonly #secrets: readonly VaultSecret[];
  readonly #plaintexts = new Map<string, Buffer>();

  constructor(secrets: readonly VaultSecret[]) {
    this.#secrets = secrets;
  }

  decrypt(ciphertext: string, origin?: Origin): Buffer {
    const plaintext = this.#plaintexts.get(ciphertext) ?? this.#open(ciphertext, origin);
    this.#plaintexts.set(ciphertext, plaintext);
    return plaintext;
  }

  /** No password that was given is meant for it. A wrong password is another matter. */
  lacksPasswordFor(ciphertext: string, origin: Origin): boolean {
    const envelope = parseEnvelope(ciphertext, origin);
    return this.#secrets.every(({ id, password }) => id && id !== envelope.id && !openEnvelope(envelope, password));
  }

  #open(ciphertext: string, origin: Origin | undefined): Buffer {
    const envelope = parseEnvelope(ciphertext, origin);
    const subject = envelope.id ? `the vault data with the id \`${envelope.id}\`` : 'the vault data';
    if (this.#secrets.length === 0) {
      throw new RunbookError('vault', `cannot decrypt ${subject}: no vault password was given`, {
        origin,
        hint: NO_PASSWORD_HINT,
      });
    }
    // The id only says which password to try first.
    const named = this.#secrets.filter(({ id }) => id === envelope.id);
    for (const { password } of new Set([...named, ...this.#secrets])) {
      const plaintext = openEnvelope(envelope, password);
      if (plaintext) return plaintext;
    }
    const reason = this.#secrets.length === 1 ? 'the vault password is wrong' : 'none of the vault passwords is right';
    throw new RunbookError('vault', `cannot decrypt ${subject}: ${reason}`, { origin });
  }
}

/** The password in a file, or the one that a script prints. A script named `*-client` is told which id is wanted. */
export function readVaultPassword(path: string, env: Environment, id = 'default'): string {
  const args = parse(path).name.endsWith('-client') ? ['--vault-id', id] : [];
  const password = isProgram(path)
    ? outputOf(resolve(path), args, env).text.replace(/^[\r\n]+|[\r\n]+$/g, '')
    : readSource(path).text.replace(/^[\t-\r ]+|[\t-\r ]+$/g, '');
  if (password === '') throw new RunbookError('vault', `the vault password from ${path} is empty`);
  return password;
}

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
  attempt = (read: () => VaultSecret): VaultSecret[] => [read()],
): VaultSecret[] {
  return [
    ...vaultIdentityList.flatMap((identity) => attempt(() => vaultSecretOf(identity, env))),
    ...(vaultPasswordFile ? attempt(() => ({ password: readVaultPassword(vaultPasswordFile, env) })) : []),
  ];
}
