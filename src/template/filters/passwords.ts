// Filters that hash a password, or encrypt with one.
import { hash, randomInt } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { RunbookError } from '../../data/errors.ts';
import { str } from '../../data/python.ts';
import { openEnvelope, parseEnvelope, sealEnvelope } from '../../system/cipher.ts';
import { asText, param } from '../python/arguments.ts';
import { textToBytes } from '../python/bytes.ts';
import { refuse } from '../python/errors.ts';
import { define, type FilterTable } from './define.ts';

// The `$5$` and `$6$` hashes of crypt(3), after Ulrich Drepper's "Unix crypt using SHA-256 and SHA-512".

const ALPHABET = './0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
const SCHEMES = {
  sha256: { id: 5, usualRounds: 535_000, rotation: 2 },
  sha512: { id: 6, usualRounds: 656_000, rotation: 1 },
};
const IMPLIED_ROUNDS = 5000;
const LONGEST_SALT = 16;
const ROUNDS_BETWEEN_PAUSES = 10_000;
const NOTHING = Buffer.alloc(0);

type Algorithm = keyof typeof SCHEMES;

async function stretch(algorithm: Algorithm, password: Buffer, salt: Buffer, rounds: number): Promise<Buffer> {
  const digest = (parts: readonly Buffer[]): Buffer => hash(algorithm, Buffer.concat(parts), 'buffer');
  const alternate = digest([password, salt, password]);
  const parts = [password, salt, Buffer.alloc(password.length, alternate)];
  for (let bits = password.length; bits > 0; bits >>= 1) parts.push(bits & 1 ? alternate : password);
  let result = digest(parts);
  const p = Buffer.alloc(password.length, digest(Array(password.length).fill(password)));
  const s = Buffer.alloc(salt.length, digest(Array(16 + result.readUInt8()).fill(salt)));
  for (let round = 0; round < rounds; round += 1) {
    const [first, last] = round % 2 ? [p, result] : [result, p];
    result = digest([first, round % 3 ? s : NOTHING, round % 7 ? p : NOTHING, last]);
    // The usual number of rounds takes seconds, during which other plays must go on.
    if (round % ROUNDS_BETWEEN_PAUSES === 0) await setImmediate();
  }
  return result;
}

/** Bytes are taken in threes, one from each third of the digest, in an order that rotates. */
function encode(digest: Buffer, rotation: number): string {
  const third = Math.floor(digest.length / 3);
  const groups = Array.from({ length: third }, (_, at) =>
    [0, 1, 2].map((place) => digest.readUInt8(at + third * ((place + at * rotation) % 3))),
  );
  return [...groups, [...digest.subarray(third * 3)].reverse()]
    .flatMap((bytes) => {
      const bits = bytes.reduce((total, byte) => (total << 8) | byte);
      return Array.from({ length: bytes.length + 1 }, (_, at) => ALPHABET[(bits >> (6 * at)) & 63]);
    })
    .join('');
}

const randomSalt = (length: number): string =>
  Array.from({ length: Math.min(length, LONGEST_SALT) }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');

const PARAMETERS = { secret: param.text(), salt: param.text(''), vault_id: param.text('filter_default') };

export const PASSWORD_FILTERS: FilterTable = {
  password_hash: define(
    str,
    {
      hashtype: param.choice('sha512', 'sha256', 'sha512_crypt', 'sha256_crypt'),
      salt: param.optional(param.printed()),
      salt_size: param.optional(param.integer()),
      rounds: param.optional(param.integer()),
    },
    async (password, args) => {
      const algorithm = args.hashtype.startsWith('sha256') ? 'sha256' : 'sha512';
      const { id, usualRounds, rotation } = SCHEMES[algorithm];
      const rounds = args.rounds || usualRounds;
      const salt = args.salt || randomSalt(args.salt_size || LONGEST_SALT);
      if (!/^[./\da-z]{1,16}$/i.test(salt)) refuse('`salt` must be at most 16 letters, digits, dots and slashes');
      if (rounds < 1000 || rounds > 999_999_999) refuse('`rounds` must be from 1000 to 999999999');
      const digest = await stretch(algorithm, textToBytes(password), Buffer.from(salt), rounds);
      return `$${id}$${rounds === IMPLIED_ROUNDS ? '' : `rounds=${rounds}$`}${salt}$${encode(digest, rotation)}`;
    },
  ),

  vault: define(asText, PARAMETERS, (plaintext, { secret, salt, vault_id }, { templar }) => {
    templar.host.addSecret(secret);
    return sealEnvelope(plaintext, { id: vault_id, password: secret }, salt);
  }),
  unvault: define(
    asText,
    { secret: PARAMETERS.secret, vault_id: PARAMETERS.vault_id },
    (text, { secret }, { templar }) => {
      const plaintext = openEnvelope(parseEnvelope(text), secret)?.toString();
      if (plaintext === undefined) throw new RunbookError('vault', 'the password does not open this vault');
      for (const hidden of [secret, plaintext]) templar.host.addSecret(hidden);
      return plaintext;
    },
  ),
};
