// Base 64, digests, password hashes and encryption.
import { createHash, getHashes, hash, randomInt } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { RunbookError } from '../../data/errors.ts';
import { str } from '../../data/python.ts';
import { openEnvelope, parseEnvelope, sealEnvelope } from '../../system/cipher.ts';
import { checkpoint, type Filter, type TemplateHost } from '../api.ts';
import { asText, param } from '../python/arguments.ts';
import { bytesToText, textToBytes } from '../python/bytes.ts';
import { refuse } from '../python/errors.ts';
import { define, type FilterTable } from './define.ts';

interface Codec {
  encode(text: string): Buffer;
  decode(bytes: Buffer): string;
}

const narrow = (encoding: 'ascii' | 'latin1', outside: RegExp): Codec => {
  const checked = (text: string) => (outside.test(text) ? refuse(`the text is not ${encoding}`) : text);
  return {
    encode: (text) => Buffer.from(checked(text), 'latin1'),
    decode: (bytes) => checked(bytes.toString('latin1')),
  };
};

const wide = (encoding: string, encode: Codec['encode']): Codec => ({
  encode,
  decode: (bytes) => new TextDecoder(encoding).decode(bytes),
});

function codecOf(encoding: string): Codec {
  switch (encoding.toLowerCase().replace(/[-_]/g, '')) {
    case 'utf8':
      return { encode: textToBytes, decode: bytesToText };
    case 'ascii':
      return narrow('ascii', /[^\0-\x7f]/);
    case 'latin1':
    case 'iso88591':
      return narrow('latin1', /[^\0-\xff]/);
    case 'utf16':
      return wide('utf-16le', (text) => Buffer.from(`\ufeff${text}`, 'utf16le'));
    case 'utf16le':
      return wide('utf-16le', (text) => Buffer.from(text, 'utf16le'));
    case 'utf16be':
      return wide('utf-16be', (text) => Buffer.from(text, 'utf16le').swap16());
    default:
      return refuse(
        `the encoding '${encoding}' is not supported`,
        'use utf-8, utf-16, utf-16-le, utf-16-be, latin-1 or ascii',
      );
  }
}

function toBase64(bytes: Buffer, urlsafe: boolean): string {
  const text = bytes.toString('base64');
  return urlsafe ? text.replaceAll('+', '-').replaceAll('/', '_') : text;
}

/** As in Python, stray characters are skipped, but padding must be there. */
function fromBase64(text: string, urlsafe: boolean): Buffer {
  const clean = text.replace(urlsafe ? /[^\w+/=-]/g : /[^A-Za-z\d+/=]/g, '');
  const digits = clean.search(/=|$/);
  const missing = (4 - (digits % 4)) % 4;
  if (missing === 3 || !clean.startsWith('='.repeat(missing), digits))
    refuse('the input is not base 64: incorrect padding');
  return Buffer.from(clean, 'base64');
}

function digest(text: string, algorithm: string): string {
  const name = algorithm
    .toLowerCase()
    .replace('_', '-')
    .replace('blake2b', 'blake2b512')
    .replace('blake2s', 'blake2s256');
  if (!getHashes().includes(name)) refuse(`the hash type '${algorithm}' is not supported`);
  return createHash(name).update(textToBytes(text)).digest('hex');
}

const digestFilter = (algorithm: string): Filter =>
  define(str, {}, (text) => createHash(algorithm).update(textToBytes(text)).digest('hex'));

const ANSIBLE_NAMESPACE = '361e6d51-faec-444a-9079-341386da8e2e';

/** Version 5 of RFC 9562. */
function uuidOf(name: string, namespace: string): string {
  const hex = namespace.replace(/^urn:uuid:|[{}-]/g, '');
  if (!/^[\da-f]{32}$/i.test(hex)) refuse(`the namespace '${namespace}' is not a UUID`);
  const bytes = createHash('sha1').update(hex, 'hex').update(textToBytes(name)).digest();
  bytes[6] = (bytes.readUInt8(6) & 0x0f) | 0x50;
  bytes[8] = (bytes.readUInt8(8) & 0x3f) | 0x80;
  return bytes.toString('hex', 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

const BASE_64 = { encoding: param.text('utf-8'), urlsafe: param.flag(false) };

// The `$5$` and `$6$` hashes of crypt(3), after Ulrich Drepper's "Unix crypt using SHA-256 and SHA-512".

const ALPHABET = './0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
const SCHEMES = {
  sha256: { id: 5, usualRounds: 535_000, rotation: 2 },
  sha512: { id: 6, usualRounds: 656_000, rotation: 1 },
};
const IMPLIED_ROUNDS = 5000;
const LONGEST_SALT = 16;
const ROUNDS_BETWEEN_CHECKPOINTS = 100;
/** As in passlib. The work grows with the square of the length. */
const LONGEST_PASSWORD = 4096;
const NOTHING = Buffer.alloc(0);

type Algorithm = keyof typeof SCHEMES;

async function stretch(algorithm: Algorithm, password: Buffer, salt: Buffer, rounds: number, host: TemplateHost) {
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
    if (round % ROUNDS_BETWEEN_CHECKPOINTS === 0) await checkpoint(host);
  }
  return result;
}

/** Bytes are taken in threes, one from each third of the digest, in an order that rotates. */
function cryptBase64(digest: Buffer, rotation: number): string {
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

const PARAMETERS = {
  secret: param.text(),
  salt: param.optional(param.printed()),
  vault_id: param.text('filter_default'),
};

export const ENCODING_FILTERS: FilterTable = {
  b64encode: define(str, BASE_64, (text, { encoding, urlsafe }) => toBase64(codecOf(encoding).encode(text), urlsafe)),
  b64decode: define(str, BASE_64, (text, { encoding, urlsafe }) => codecOf(encoding).decode(fromBase64(text, urlsafe))),
  hash: define(str, { hashtype: param.text('sha1') }, (text, { hashtype }) => digest(text, hashtype)),
  md5: digestFilter('md5'),
  sha1: digestFilter('sha1'),
  checksum: digestFilter('sha1'),
  crc32: define(asText, {}, (text) => crc32(textToBytes(text)).toString(16)),
  to_uuid: define(str, { namespace: param.text(ANSIBLE_NAMESPACE) }, (name, { namespace }) => uuidOf(name, namespace)),

  password_hash: define(
    str,
    {
      hashtype: param.choice('sha512', 'sha256', 'sha512_crypt', 'sha256_crypt'),
      salt: param.optional(param.printed()),
      salt_size: param.optional(param.integer()),
      rounds: param.optional(param.integer()),
    },
    async (password, args, { templar }) => {
      const algorithm = args.hashtype.startsWith('sha256') ? 'sha256' : 'sha512';
      const { id, usualRounds, rotation } = SCHEMES[algorithm];
      const rounds = args.rounds || usualRounds;
      const salt = args.salt || randomSalt(args.salt_size || LONGEST_SALT);
      if (!/^[./\da-z]{1,16}$/i.test(salt)) refuse('`salt` must be at most 16 letters, digits, dots and slashes');
      if (rounds < 1000 || rounds > 999_999_999) refuse('`rounds` must be from 1000 to 999999999');
      if (password.length > LONGEST_PASSWORD) refuse(`the password is longer than ${LONGEST_PASSWORD} characters`);
      const digest = await stretch(algorithm, textToBytes(password), Buffer.from(salt), rounds, templar.host);
      return `$${id}$${rounds === IMPLIED_ROUNDS ? '' : `rounds=${rounds}$`}${salt}$${cryptBase64(digest, rotation)}`;
    },
  ),

  vault: define(asText, PARAMETERS, (plaintext, { secret, salt, vault_id }, { templar }) => {
    templar.host.addSecret(secret);
    return sealEnvelope(plaintext, { id: vault_id, password: secret }, salt ?? '');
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
