import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { isVault, readVaultPassword, Vault } from '../../src/playbook/vault.ts';
import { sealEnvelope } from '../../src/system/cipher.ts';
import { errorOf, folderWith } from '../data/support.ts';

// Both were written by Ansible.
const PLAIN = `$ANSIBLE_VAULT;1.1;AES256
3730363537303730363537320a653835623136333862653462633634333236626338303534333462
616563323761323034353839323864653366306235316361643565363066623332653533660a6538
636636303035623033666335303435316132313738383965653635343965
`;
const LABELLED = `$ANSIBLE_VAULT;1.2;AES256;prod
37333631366337340a32626361613036373565663164643434613463343265313265383736333330
6263376138356333393937656464393161373465396363336435613361396239360a623934346537
64343530613535373437393037333131616630343930623263333939666437613438316132366231
373432633630666435633030333834393563
`;
const vault = new Vault([{ password: 'open sesame' }, { id: 'mislabelled', password: 'other' }]);

test.each([
  ['format 1.1', PLAIN, 'sécret'],
  ['format 1.2, under another id', LABELLED, '16 bytes exactly'],
  ['CRLF and indentation', PLAIN.replaceAll('\n', ' \r\n  '), 'sécret'],
])('decrypts %s', (_, ciphertext, plaintext) => expect(String(vault.decrypt(ciphertext))).toBe(plaintext));

test('decrypts each text once', () => expect(vault.decrypt(PLAIN)).toBe(vault.decrypt(PLAIN)));

test('encrypts as Ansible does, and differently each time unless the salt is fixed', () => {
  const secret = { password: 'open sesame' };
  expect(sealEnvelope('sécret', secret, 'pepper')).toBe(PLAIN);
  expect(sealEnvelope('16 bytes exactly', { id: 'prod', password: 'other' }, 'salt')).toBe(LABELLED);
  expect(sealEnvelope('', secret)).not.toBe(sealEnvelope('', secret));
  expect(vault.decrypt(sealEnvelope('', secret))).toHaveLength(0);
});

test.each([
  [[], LABELLED, /id `prod`: no vault password/],
  [['wrong'], PLAIN, /password is wrong/],
  [['open sesame'], PLAIN.replace('343965\n', '343966\n'), /password is wrong/],
  [['open sesame'], PLAIN.slice(0, -9), /damaged/],
  [['open sesame'], PLAIN.replace('AES256', 'AES'), /cipher AES is not supported/],
  [['open sesame'], 'text', /not vault data/],
])('with the passwords %j, failure %# is explained', (passwords, ciphertext, message) => {
  const error = errorOf(() => new Vault(passwords.map((password) => ({ password }))).decrypt(ciphertext));
  expect(error).toMatchObject({ code: 'vault', message: expect.stringMatching(message) });
});

test('recognises vault data', () => {
  expect([PLAIN, Buffer.from(`\ufeff${PLAIN}`), 'a: 1', Buffer.alloc(0)].map(isVault)).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

describe('password files', () => {
  const folder = folderWith({
    saved: '\ufeff two words \r\n',
    script: '#!/bin/sh\necho " $SECRET"',
    'keys-client.sh': '#!/bin/sh\necho "$@"',
    failing: '#!/bin/sh\necho locked >&2; exit 3',
    empty: '\n',
  });
  chmodSync(join(folder, 'saved'), 0o755);
  const read = (name) => readVaultPassword(join(folder, name), { SECRET: 's' }, 'prod');

  test('are read or run', () => {
    expect(['saved', 'script', 'keys-client.sh'].map(read)).toEqual(['two words', ' s', '--vault-id prod']);
  });

  test.each([
    ['failing', /status 3: locked/],
    ['empty', /is empty/],
    ['missing', /no such file/],
  ])('%s', (name, message) => {
    expect(errorOf(() => read(name)).message).toMatch(message);
  });
});
