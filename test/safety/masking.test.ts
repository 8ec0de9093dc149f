import fc from 'fast-check';
import { maskDiff } from '../../src/engine/masking/diffs.ts';
import { Secrets } from '../../src/engine/masking/secrets.ts';
import { maskValue } from '../../src/engine/masking/values.ts';

function knowing(...values) {
  const secrets = new Secrets();
  for (const value of values) secrets.add(value);
  return secrets;
}

const base64 = (text) => Buffer.from(text).toString('base64');
const json = (text) => JSON.stringify(text).slice(1, -1);
const shell = (text) => text.replaceAll("'", `'"'"'`);
const html = (text) =>
  text.replace(/[&<"']/g, (each) => ({ '&': '&amp;', '<': '&lt;' })[each] ?? `&#${each.charCodeAt(0)};`);
const hex = (character) => character.charCodeAt(0).toString(16).padStart(4, '0');

const ENCODINGS = {
  raw: (text) => text,
  base64,
  'base64 for URLs': (text) => Buffer.from(text).toString('base64url'),
  'base64 twice': (text) => base64(base64(text)),
  JSON: json,
  'JSON twice': (text) => json(json(text)),
  "Python's and Go's JSON": (text) => json(text).replace(/[<>&\u007f-\uffff]/g, (each) => `\\u${hex(each)}`),
  "Python's quotes": (text) => json(text).replaceAll('\\"', '"').replaceAll("'", "\\'"),
  "YAML's quotes": (text) => text.replaceAll("'", "''"),
  'a shell': shell,
  'a shell, twice': (text) => shell(shell(text)),
  'a shell, of JSON': (text) => shell(json(text)),
  HTML: html,
  'HTML of JSON': (text) => html(json(text)),
  'a regular expression': (text) => text.replace(/[+& \\]/g, '\\$&'),
  'upper case': (text) => text.toUpperCase(),
  URL: encodeURIComponent,
  'URL of base64': (text) => encodeURIComponent(base64(text)),
  form: (text) => new URLSearchParams({ '': text }).toString().slice(1),
  'base64 of JSON': (text) => base64(json(text)),
};

const middles = fc.string({ unit: fc.constantFrom(...'ab1 "\'\\/+%&<\n\té€😀'), minLength: 4 });
const anySecret = middles.map((middle) => `x${middle}y`);

test.each(Object.keys(ENCODINGS))('a secret is masked whole inside longer text: %s', (name) => {
  fc.assert(
    fc.property(anySecret, (secret) => {
      expect(knowing(secret).mask(`before (${ENCODINGS[name](secret)}) after`)).toBe('before (********) after');
    }),
    { seed: 1 },
  );
});

test('a secret is masked however it is indented or folded', () => {
  fc.assert(
    fc.property(middles, fc.constantFrom('\n', '\n    ', ' \r\n\t'), (middle, gap) => {
      const secret = `xyz${middle}xyz`;
      expect(knowing(secret).mask(`(${secret.replace(/\s+/g, gap)})`)).toBe('(********)');
    }),
    { seed: 1 },
  );
});

test('a secret is found at any offset of longer base64, even when that is wrapped', () => {
  const secret = 'a-secret-that-is-long-enough-to-lie-across-the-end-of-a-line-of-base64';
  for (const user of ['', 'a', 'ab', 'abc']) {
    const encoded = base64(`${user}:${secret}`);
    for (const text of [encoded, `/v1/${encoded}`, encoded.replace(/.{76}/g, '$&\n')]) {
      expect(knowing(secret).mask(text)).toMatch(/^[\w/]{0,10}\*{8}$/);
    }
  }
});

test('text without a secret stays as it is', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), middles, (one, other) => {
      expect(knowing('the-secret').mask(one + other)).toBe(one + other);
    }),
    { seed: 1 },
  );
});

test.each([
  ['short values are left alone', ['true', '54321'], 'true on 54321', 'true on 54321'],
  ['six characters are enough', ['654321'], 'pin 654321.', 'pin ********.'],
  ['secrets that overlap leave nothing between', ['abcdefgh', 'efghijkl'], '<abcdefghijkl>', '<********>'],
  ['the longer of two wins', ['hunter2', 'hunter2-and-more'], 'hunter2-and-more', '********'],
  ["a file's last line feed is not needed", ['hunter2\n'], '"hunter2"', '"********"'],
  ['long lines are masked apart', ['key:\n  0123456789abcdef\n'], 'key: 0123456789abcdef', 'key: ********'],
])('%s', (_, values, text, expected) => {
  expect(knowing(...values).mask(text)).toBe(expected);
});

test("a run masks its project's secrets, and keeps its own to itself", () => {
  const project = knowing('from-a-vault');
  const [one, other] = [new Secrets(project), new Secrets(project)];
  one.add('from-a-cluster');
  expect(one.mask('from-a-vault from-a-cluster')).toBe('******** ********');
  expect(other.mask('from-a-vault from-a-cluster')).toBe('******** from-a-cluster');
});

test('hundreds of large secrets that begin alike are each found', () => {
  const large = Array.from({ length: 300 }, (_, at) => `${'setting = value\n'.repeat(2000)}id = ${at}`);
  const secrets = knowing(...large);
  for (const secret of large) expect(secrets.mask(`{"data":"${base64(secret)}"}`)).toBe('{"data":"********"}');
});

test('keys, numbers and the lines of one secret are masked in a value', () => {
  const value = new Map(Object.entries({ hunter2: 12345678, lines: ['before', 'user=a', 'pin=1', 'after'] }));
  expect(Object.fromEntries(maskValue(value, knowing('hunter2', '12345678', 'user=a\r\npin=1\r\n')))).toEqual({
    '********': '********',
    lines: ['before', '********', '********', 'after'],
  });
});

test('a diff says which masked values changed', () => {
  const side = (word) => new Map(Object.entries({ kept: 'constant', word, env: [new Map([['value', word]])] }));
  const diff = new Map(Object.entries({ before: side('old-word'), after: side('new-word') }));
  expect(Object.fromEntries(maskDiff(diff, knowing('constant', 'old-word', 'new-word')).get('after'))).toEqual({
    kept: '********',
    word: '******** (changed)',
    env: [new Map([['value', '******** (changed)']])],
  });
});

test.each([
  ['JSON', '{"db": {"password": "sunshine", "host": "db.example.com"}}'],
  ["a registry's login", `{"auths": {"db.example.com": {"auth": "${base64('me:sunshine')}"}}}`],
  ['JSON in JSON', JSON.stringify({ inner: JSON.stringify({ host: 'db.example.com', token: 'sunshine' }) })],
  ['YAML', "host: db.example.com\npassword: 'sunshine'"],
  ['INI', '[db]\nhost = db.example.com\npwd = sunshine\n'],
  ['a connection string', 'Server=db.example.com;Password=sunshine;Timeout=3'],
  ['a URL', 'postgres://me:sun%73hine@db.example.com/app'],
  ['a query', 'https://db.example.com/?token=sunshine&page=1'],
])('the credential in %s is masked by itself, and the host is not', (_, secret) => {
  expect(knowing(secret).mask('sunshine at db.example.com')).toBe('******** at db.example.com');
});

test('a field that looks random is masked under any key', () => {
  expect(knowing('{"dsn": "k3Xq9vTz", "level": "warning"}').mask('warning k3Xq9vTz')).toBe('warning ********');
});

test.each([
  ['env', 'to production', 'to production'],
  ['env', 'env: production', 'env: ********'],
  ['env', '{"env":"production","tier":"production"}', '{"env":"********","tier":"production"}'],
  ['env', 'env=production-2', 'env=production-2'],
  ['env', base64('production'), '********'],
  ['/app/env', "{'env': 'production'}", "{'env': '********'}"],
  ['db_pw', 'to production', 'to ********'],
  ['/passwords/alice', 'to production', 'to ********'],
])('a plain word under the key %s: %s', (key, text, expected) => {
  const secrets = new Secrets();
  secrets.add('production', key);
  expect(secrets.mask(text)).toBe(expected);
});

test.each([
  [
    'a setting',
    'port=80\npw=old-word\n',
    'port=81\npw=new-word\n',
    'port=80\npw=********\n',
    'port=81\npw=******** (changed)\n',
  ],
  ['a whole file', 'old-word\n', 'new-word\n', '********', '******** (changed)\n'],
  ['a new name', 'level=10\npw=old-word', 'level=11\nword=new-word', 'level=10\n********', 'level=11\nword=********'],
  ['one line of JSON', '{"a": "old-word"}', '{"a": "new-word"}', '{"a": "********"}', '{"a": "******** (changed)"}'],
  ['no secret', 'pw=old-word', 'pw=another', 'pw=old-word', 'pw=another'],
])("what a secret replaces is masked on a diff's old side: %s", (_, before, after, shownBefore, shownAfter) => {
  const masked = maskDiff(new Map(Object.entries({ before, after })), knowing('new-word'));
  expect([masked.get('before').trim(), masked.get('after')]).toEqual([shownBefore.trim(), shownAfter]);
});
