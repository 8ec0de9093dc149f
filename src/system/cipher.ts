// Ansible Vault's formats 1.1 and 1.2: PBKDF2, then AES-256-CTR, then HMAC-SHA256, written in hexadecimal twice.
import { createCipheriv, createHmac, pbkdf2Sync, randomBytes, timingSafeEqual } from 'node:crypto';
import { RunbookError } from '../data/errors.ts';
import type { Origin } from '../data/origin.ts';

export const VAULT_MARK = '$ANSIBLE_VAULT';
const BLOCK = 16;

export interface VaultSecret {
  readonly id?: string | undefined;
  readonly password: string;
}

interface Envelope {
  /** Format 1.2 names the password that was used. */
  readonly id: string | undefined;
  readonly salt: Buffer;
  readonly signature: Buffer;
  readonly body: Buffer;
}

export function parseEnvelope(ciphertext: string, origin?: Origin): Envelope {
  const [, header = '', payload = ''] = /^(\S*)(.*)$/s.exec(ciphertext.trim()) ?? [];
  const [mark, version = '', cipher, id] = header.split(';');
  if (mark !== VAULT_MARK) {
    throw new RunbookError('vault', `this is not vault data: it does not start with ${VAULT_MARK}`, { origin });
  }
  if (!['1.1', '1.2'].includes(version) || cipher !== 'AES256') {
    throw new RunbookError('vault', `the vault format ${version} with the cipher ${cipher} is not supported`, {
      origin,
    });
  }
  const [salt, signature, body] = (fromHex(payload.replace(/\s/g, ''))?.toString() ?? '').split('\n').map(fromHex);
  if (salt && signature?.length === 32 && body?.length && body.length % BLOCK === 0)
    return { id, salt, signature, body };
  const hint = 'check that all of its lines were copied';
  throw new RunbookError('vault', 'the vault data is damaged or cut short', { origin, hint });
}

function fromHex(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, 'hex');
  return bytes.length * 2 === text.length ? bytes : undefined;
}

/** In counter mode one operation both encrypts and decrypts. */
function keysFor(password: string, salt: Buffer) {
  const keys = pbkdf2Sync(password, salt, 10_000, 80, 'sha256');
  return {
    transform: (bytes: Buffer) => createCipheriv('aes-256-ctr', keys.subarray(0, 32), keys.subarray(64)).update(bytes),
    sign: (bytes: Buffer) => createHmac('sha256', keys.subarray(32, 64)).update(bytes).digest(),
  };
}

/** Undefined if the password is not the right one. */
export function openEnvelope({ salt, signature, body }: Envelope, password: string): Buffer | undefined {
  const { transform, sign } = keysFor(password, salt);
  if (!timingSafeEqual(sign(body), signature)) return undefined;
  const padded = transform(body);
  return padded.subarray(0, padded.length - (padded.at(-1) ?? 0));
}

/** Vault text. A fixed salt gives the same text every time. */
export function sealEnvelope(
  plaintext: string | Uint8Array,
  { id, password }: VaultSecret,
  fixedSalt?: string,
): string {
  const salt = fixedSalt ? Buffer.from(fixedSalt) : randomBytes(32);
  const { transform, sign } = keysFor(password, salt);
  const bytes = Buffer.from(plaintext);
  const padding = BLOCK - (bytes.length % BLOCK);
  const body = transform(Buffer.concat([bytes, Buffer.alloc(padding, padding)]));
  const payload = Buffer.from([salt, sign(body), body].map((part) => part.toString('hex')).join('\n')).toString('hex');
  const header = id && id !== 'default' ? `${VAULT_MARK};1.2;AES256;${id}` : `${VAULT_MARK};1.1;AES256`;
  return `${header}\n${payload.replace(/.{1,80}/g, '$&\n')}`;
}
