// Whatever the user or the server gets wrong fails the task. `runEach` throws if it ends the run as a bug instead.
import { execFileSync } from 'node:child_process';
import { getHashes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer as createSecureServer } from 'node:https';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { scratchFolder } from '../../support/play.ts';
import { runEach, serve } from './support.ts';

const head = (status: string, ...headers: string[]) => [`HTTP/1.1 ${status}`, ...headers, '', ''].join('\r\n');
const whole = (body: string, ...headers: string[]) =>
  head('200 OK', `Content-Length: ${body.length}`, ...headers) + body;

/** The bytes that the server sends for each path. */
const ANSWERS = {
  '/': whole('content'),
  '/nothing': '',
  '/garbage': 'SSH-2.0-OpenSSH\r\n',
  '/bad-header': head('200 OK', 'no colon here'),
  '/huge-header': head('200 OK', `X-Big: ${'x'.repeat(100_000)}`),
  '/bad-chunk': `${head('200 OK', 'Transfer-Encoding: chunked')}zz\r\n`,
  '/short': `${head('200 OK', 'Content-Length: 100')}part`,
  '/bad-gzip': whole('not gzip', 'Content-Encoding: gzip'),
  '/bad-redirect': head('302 Found', 'Location: http://[', 'Content-Length: 0'),
  '/switch': head('101 Switching Protocols', 'Connection: Upgrade', 'Upgrade: websocket'),
  '/deep-json': whole('['.repeat(100_000), 'Content-Type: application/json'),
  '/odd-charset': whole('text', 'Content-Type: text/plain; charset=none'),
  '/long-name': whole('text', `Content-Disposition: inline; filename=${'n'.repeat(5000)}`),
};

const raw = createServer((socket) => {
  socket.on('error', () => {});
  socket.once('data', (request) => {
    const [method, path] = request.toString('latin1').split(' ');
    if (method === 'CONNECT') socket.end(head('403 Forbidden'));
    else if (path === '/reset') socket.resetAndDestroy();
    else socket.end(ANSWERS[path] ?? ANSWERS['/garbage']);
  });
});
const keys = scratchFolder({ 'junk.pem': 'not a certificate' });
const [certificate, key, junk] = ['cert.pem', 'key.pem', 'junk.pem'].map((name) => join(keys, name));
let address: string;
let site: string;
let secure: string;

beforeAll(async () => {
  await once(raw.listen(0, '127.0.0.1'), 'listening');
  address = `127.0.0.1:${raw.address().port}`;
  site = `http://${address}`;
  const newKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', key];
  const subject = ['-subj', '/CN=tester', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', ['req', '-x509', ...newKey, ...subject, '-out', certificate], { stdio: 'ignore' });
  const tls = { cert: readFileSync(certificate), key: readFileSync(key) };
  secure = `https://${await serve(createSecureServer(tls, (_, response) => response.end('content')))}`;
});
afterAll(() => void raw.close());

/** Makes the same request with `uri`, `get_url` and the `url` lookup, and expects each to fail for this reason. */
async function expectFailures(reason: RegExp, url: string, options = {}, env = {}) {
  const keywords = Object.keys(options).map((name) => `, ${name}=given.${name}`);
  const tasks = [
    { uri: { url, return_content: true, ...options } },
    { get_url: { url, dest: 'saved', ...options } },
    { debug: { msg: `{{ lookup('url', url${keywords.join('')}) }}` }, vars: { url, given: options } },
  ];
  const { results } = await runEach(tasks, { env });
  const failure = { failed: true, msg: expect.stringMatching(reason) };
  expect(results).toMatchObject([failure, failure, failure]);
}

test.each([
  ['no scheme', /unknown url type/],
  ['http://', /unknown url type/],
  ['http://[', /unknown url type/],
  ['http://127.0.0.1:99999/', /unknown url type/],
  ['mailto:me', /unknown url type/],
  ['file:///no/such/file', /No such file/],
  ['file:///a%2Fb', /encoded/],
  ['file:///a%00b', /null bytes|NUL/],
])('the URL %s', (url, reason) => expectFailures(reason, url));

test.each([
  ['/nothing', /hang up/],
  ['/reset', /reset by peer/],
  ['/garbage', /Parse Error/],
  ['/bad-header', /Parse Error/],
  ['/huge-header', /Header overflow/],
  ['/bad-chunk', /Could not read the whole/],
  ['/short', /Could not read the whole/],
  ['/bad-gzip', /Could not read the whole/],
  ['/bad-redirect', /302|Request failed/],
  ['/switch', /101|Request failed/],
])('the answer %s', (path, reason) => expectFailures(reason, site + path));

test.each([
  [{ headers: { 'a b': 'c' } }, /Header name/],
  [{ headers: { '': 'c' } }, /Header name/],
  [{ headers: { a: 'b\nc' } }, /Invalid character/],
  [{ http_agent: 'a\nb' }, /Invalid character/],
  [{ timeout: -1 }, /timeout/],
])('the option %j', (options, reason) => expectFailures(reason, site, options));

describe('TLS', () => {
  test('a server that is not trusted', () => expectFailures(/self.signed/, secure));
  test('a server that does not speak it', () => expectFailures(/Protocol error|wrong version/, `https://${address}`));
  test('a trust store with no certificate', () => expectFailures(/self.signed/, secure, {}, { SSL_CERT_FILE: junk }));
  test('an unknown cipher', () => expectFailures(/no cipher match/, secure, { ciphers: ['NONE-SUCH'] }));

  test('a client certificate or key that is unusable', async () => {
    const given = [{ client_cert: junk }, { client_cert: certificate }, { client_cert: keys }];
    const { results } = await runEach(given.map((files) => ({ uri: { url: secure, ca_path: certificate, ...files } })));
    expect(results).toMatchObject(given.map(() => ({ failed: true, status: -1 })));
  });

  test('a Host header does not change which name the certificate must have', async () => {
    const { results } = await runEach([{ uri: { url: secure, ca_path: certificate, headers: { Host: 'other' } } }]);
    expect(results[0].status).toBe(200);
  });
});

describe('proxies', () => {
  test.each(['ftp://', 'socks5a://', 'http://me:100%@', 'socks5://me:100%@'])('a URL that starts %s', (start) =>
    expectFailures(/is not an http, https or socks5 URL/, site, {}, { http_proxy: start + address }),
  );

  test("a refused tunnel is not taken for the server's answer", async () => {
    await expectFailures(/the proxy answered 403/, secure, {}, { https_proxy: site });
    const { results } = await runEach([{ uri: { url: secure, status_code: 403 }, environment: { https_proxy: site } }]);
    expect(results[0]).toMatchObject({ failed: true, status: -1 });
  });
});

test('a body or a file name that cannot be used', async () => {
  const { results } = await runEach([
    { uri: { url: `${site}/odd-charset`, return_content: true } },
    { uri: { url: `${site}/switch`, status_code: 101 } },
    { uri: { url: `${site}/deep-json` } },
    { uri: { url: `${site}/long-name`, dest: '.' } },
    { get_url: { url: `${site}/long-name`, dest: '.' } },
    { get_url: { url: site, dest: 'saved', tmp_dest: 'absent' } },
  ]);
  expect(results.map(({ failed }) => failed)).toEqual([false, false, true, true, true, true]);
});

test('every checksum algorithm that is accepted can be computed', async () => {
  const names = getHashes().filter((name) => /^[a-z\d-]+$/.test(name));
  const { results } = await runEach(
    names.map((name) => ({ get_url: { url: site, dest: 'a', checksum: `${name}:00` } })),
  );
  expect(results).toMatchObject(names.map(() => ({ msg: expect.stringContaining('did not match') })));
});
