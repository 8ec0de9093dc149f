// Base 64, digests and identifiers.
import { createHash, getHashes } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { str } from '../../data/python.ts';
import type { Filter } from '../contracts.ts';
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

export const ENCODING_FILTERS: FilterTable = {
  b64encode: define(str, BASE_64, (text, { encoding, urlsafe }) => toBase64(codecOf(encoding).encode(text), urlsafe)),
  b64decode: define(str, BASE_64, (text, { encoding, urlsafe }) => codecOf(encoding).decode(fromBase64(text, urlsafe))),
  hash: define(str, { hashtype: param.text('sha1') }, (text, { hashtype }) => digest(text, hashtype)),
  md5: digestFilter('md5'),
  sha1: digestFilter('sha1'),
  checksum: digestFilter('sha1'),
  crc32: define(asText, {}, (text) => crc32(textToBytes(text)).toString(16)),
  to_uuid: define(str, { namespace: param.text(ANSIBLE_NAMESPACE) }, (name, { namespace }) => uuidOf(name, namespace)),
};
