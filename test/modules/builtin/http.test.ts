import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { runTasks, scratchFolder } from '../../support/play.ts';
import { runEach, serve } from './support.ts';

const hash = (algorithm: string, ...parts: string[]) => createHash(algorithm).update(parts.join(':')).digest('hex');
const BASIC = `Basic ${btoa('me:open-sesame')}`;
const LOGIN = { url_username: 'me', url_password: 'open-sesame' };

const ROUTES = {
  '/redirect': (response, query) =>
    response
      .writeHead(Number(query.get('code') ?? 302), { location: query.get('to') ?? '', 'set-cookie': 'visit=1' })
      .end(),
  '/file': (response, _, { headers }) =>
    headers['if-modified-since'] ? response.writeHead(304).end() : response.end('content'),
  '/sums': (response) => response.end(`00  other\r\n${hash('sha256', 'content')} *file\r\n`),
  '/named': (response) => response.writeHead(200, { 'content-disposition': 'inline; filename="../up"' }).end('named'),
  '/zipped': (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('unzipped')),
  '/steering': (response) => response.writeHead(200, { failed: 'yes', changed: 'yes', 'ansible-facts': 'x' }).end(),
  '/cut': (response) => response.writeHead(200, { 'content-length': 100 }).write('part', () => response.destroy()),
  '/stalled': (response) => response.write('part'),
  '/silent': () => {},
};

async function answer(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'http://server');
  const { method, url, headers, socket } = request;
  if (ROUTES[pathname]) return ROUTES[pathname](response, searchParams, request);
  if (searchParams.has('challenge') && !headers.authorization) {
    return response.writeHead(401, { 'www-authenticate': searchParams.get('challenge') }).end();
  }
  const echo = { method, url, headers, body: await text(request), client: socket.getPeerCertificate?.().subject?.CN };
  response.writeHead(200, { 'content-type': 'application/problem+json' }).end(JSON.stringify(echo));
}

const keys = scratchFolder();
const [certificate, key] = [join(keys, 'cert.pem'), join(keys, 'key.pem')];
let site: string;
let elsewhere: string;
let secure: string;
let secureElsewhere: string;

beforeAll(async () => {
  const subject = [
    '-subj',
    '/CN=tester',
    '-addext',
    'subjectAltName=IP:127.0.0.1',
    '-keyout',
    key,
    '-out',
    certificate,
  ];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...subject], { stdio: 'ignore' });
  const tls = { cert: readFileSync(certificate), key: readFileSync(key), requestCert: true, rejectUnauthorized: false };
  [site, elsewhere] = [`http://${await serve(answer)}`, `http://${await serve(answer)}`];
  secure = `https://${await serve(createSecureServer(tls, answer))}`;
  secureElsewhere = `https://${await serve(createSecureServer(tls, answer))}`;
});

const ask = async (requests: object[], options = {}) =>
  (
    await runEach(
      requests.map((uri) => ({ uri })),
      options,
    )
  ).results;

describe('redirects', () => {
  test.each([
    ['safe', 'GET', 302, 'GET'],
    ['safe', 'POST', 302, undefined],
    ['none', 'GET', 301, undefined],
    [false, 'GET', 301, undefined],
    ['urllib2', 'POST', 302, 'GET'],
    ['urllib2', 'POST', 307, undefined],
    ['all', 'PUT', 303, 'GET'],
    [true, 'PUT', 308, 'PUT'],
  ])('with %s, a %s answered by %d goes on as %s', async (follow_redirects, method, code, next) => {
    const [result] = await ask([{ url: `${site}/redirect?code=${code}&to=/`, method, body: 'sent', follow_redirects }]);
    expect([result.status, result.json?.method]).toEqual([next ? 200 : code, next]);
    expect(result.json?.body).toBe(next && (code >= 307 ? 'sent' : ''));
  });

  test('credentials go on to the same origin, and to no other', async () => {
    const headers = { 'PRIVATE-TOKEN': 't', 'X-Api-Key': 'k', 'X-Trace': 'kept', 'X-Once': 'dropped' };
    const request = { ...LOGIN, headers, force_basic_auth: true, unredirected_headers: ['x-once'] };
    const [same, other, challenged] = await ask([
      { ...request, url: `${site}/redirect?to=/` },
      { ...request, url: `${site}/redirect?to=${elsewhere}` },
      { ...LOGIN, url: `${site}/redirect?to=${elsewhere}/?challenge=Basic` },
    ]);
    expect(same.json.headers).toMatchObject({ authorization: BASIC, 'private-token': 't', cookie: 'visit=1' });
    expect(Object.keys(other.json.headers).sort()).toEqual([
      'accept-encoding',
      'connection',
      'host',
      'user-agent',
      'x-trace',
    ]);
    expect(challenged.status).toBe(401);
  });

  test('a circle, or a redirect to a file, is not followed', async () => {
    const results = await ask([
      { url: `${site}/redirect?to=%23again` },
      { url: `${site}/redirect?to=file://${certificate}` },
    ]);
    expect(results.map(({ status }) => status)).toEqual([302, 302]);
    expect(results[0].msg).toContain('more than 10 redirects');
  });
});

describe('authentication', () => {
  test('a password is sent when it is asked for, and is never shown', async () => {
    const { results, shown } = await runEach([
      { uri: { url: site, ...LOGIN } },
      { uri: { url: `${site}/?challenge=Basic`, ...LOGIN } },
      { uri: { url: `${site.replace('//', '//me:in%40the-url@')}/?challenge=Basic` } },
      { uri: { url: site, headers: { Authorization: 'Bearer a-long-token' } } },
    ]);
    const sent = results.map(({ json }) => json.headers.authorization);
    expect(sent).toEqual([undefined, BASIC, `Basic ${btoa('me:in@the-url')}`, 'Bearer a-long-token']);
    for (const secret of [btoa('me:open-sesame'), 'in%40the-url', 'a-long-token']) expect(shown).not.toContain(secret);
  });

  test('Digest', async () => {
    const path = `/?challenge=${encodeURIComponent('Digest realm="r", nonce="n", qop="auth"')}`;
    const [{ json }] = await ask([{ url: site + path, ...LOGIN }]);
    const [, response, cnonce] = /response="(\w+)".*cnonce="(\w+)"/.exec(json.headers.authorization);
    expect(response).toBe(
      hash('md5', hash('md5', 'me:r:open-sesame'), 'n:00000001', cnonce, 'auth', hash('md5', 'GET', path)),
    );
  });

  test('.netrc', async () => {
    const files = {
      '.netrc': 'machine other login a password b\nmachine 127.0.0.1\n  login me\n  password "open-sesame"\n',
    };
    const results = await ask([{ url: site }, { url: site, use_netrc: false }], { files });
    expect(results.map(({ json }) => json.headers.authorization)).toEqual([BASIC, undefined]);
  });
});

describe('TLS', () => {
  test('a certificate must be trusted', async () => {
    const { results } = await runEach([
      { uri: { url: secure } },
      { uri: { url: secure, validate_certs: false } },
      { uri: { url: secure, ca_path: certificate } },
      { uri: { url: secure }, environment: { SSL_CERT_FILE: certificate } },
      { uri: { url: secure, ca_path: 'absent.pem' } },
    ]);
    expect(results.map(({ status }) => status)).toEqual([-1, 200, 200, 200, -1]);
    expect([results[0].msg, results[4].msg]).toEqual([
      expect.stringMatching(/self.signed/),
      expect.stringContaining('absent.pem'),
    ]);
  });

  test('a client certificate is shown to its own origin alone', async () => {
    const options = { ca_path: certificate, client_cert: certificate, client_key: key };
    const results = await ask([
      { ...options, url: secure },
      { ...options, url: `${secure}/redirect?to=${secureElsewhere}` },
    ]);
    expect(results.map(({ json }) => json.client)).toEqual(['tester', undefined]);
  });
});

test('the proxy variables are obeyed', async () => {
  const seen = [];
  const server = createServer((request, response) => response.end(String(seen.push(request.url))));
  server.on('connect', ({ url }, socket) => {
    seen.push(url);
    const upstream = connect(Number(new URL(secure).port), '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket
      .on('error', () => {})
      .pipe(upstream.on('error', () => {}))
      .pipe(socket);
  });
  const proxy = `http://${await serve(server)}`;
  const { results } = await runEach(
    [
      { uri: { url: `${site}/proxied` } },
      { uri: { url: secure, ca_path: certificate } },
      { uri: { url: site, use_proxy: false } },
      { uri: { url: site }, environment: { no_proxy: 'other,127.0.0.1' } },
    ],
    { env: { http_proxy: proxy, HTTPS_PROXY: proxy } },
  );
  expect(results.map(({ status }) => status)).toEqual([200, 200, 200, 200]);
  expect(seen).toEqual([`${site}/proxied`, new URL(secure).host]);
});

test('a Unix socket', async () => {
  const unix_socket = join(keys, 'socket');
  const server = createServer(answer).listen(unix_socket);
  await once(server, 'listening');
  const [result] = await ask([{ url: `${site}/info`, unix_socket }]).finally(() => server.close());
  expect(result.json.url).toBe('/info');
});

test('bodies', async () => {
  const post = { url: site, method: 'POST' };
  const [form, upload, parts] = await ask(
    [
      { ...post, body_format: 'form-urlencoded', body: { a: [1, 2], b: 'x y&é' } },
      { ...post, src: 'up.txt', headers: { 'content-type': 'text/plain' } },
      {
        ...post,
        body_format: 'form-multipart',
        body: { 'a"b': 'text', file: { filename: 'up.txt', multipart_encoding: '7or8bit' } },
      },
    ],
    { files: { 'files/up.txt': 'payload' } },
  );
  expect(form.json.body).toBe('a=1&a=2&b=x+y%26%C3%A9');
  expect(upload.json).toMatchObject({ body: 'payload', headers: { 'content-type': 'text/plain' } });
  const fields = await new Response(parts.json.body, { headers: parts.json.headers }).formData();
  expect([fields.get('a"b'), await fields.get('file').text()]).toEqual(['text', 'payload']);
});

test('neither a header of ours nor one of the server can do more than be a header', async () => {
  const [injected, steering, zipped] = await ask([
    { url: site, headers: { 'X-A': 'a\r\nX-B: b' } },
    { url: `${site}/steering` },
    { url: `${site}/zipped`, return_content: true },
  ]);
  expect(injected).toMatchObject({ failed: true, msg: expect.stringContaining('X-A') });
  expect([steering.failed, steering.changed, steering.ansible_facts]).toEqual([false, false, undefined]);
  expect(zipped.content).toBe('unzipped');
});

test('an answer with no body may still name an encoding', async () => {
  const [result] = await ask([{ url: `${site}/zipped`, method: 'HEAD', return_content: true, timeout: 9_999_999 }]);
  expect(result).toMatchObject({ failed: false, content: '' });
});

test('a silent server is given up on, or cancelled', async () => {
  const [result] = await ask([{ url: `${site}/silent`, timeout: 1 }]);
  expect(result).toMatchObject({ status: -1, msg: expect.stringContaining('timed out') });
  const cancel = new AbortController();
  const address = await serve(() => cancel.abort());
  const { status } = await runTasks(`- uri: {url: "http://${address}", timeout: 600}`, { signal: cancel.signal });
  expect(status).toBe('cancelled');
});

describe('get_url', () => {
  const download = (path: string, options = {}) => ({ get_url: { url: site + path, dest: 'out/file', ...options } });

  test('fetches only what it lacks', async () => {
    const { results, read, stat } = await runEach(
      [
        { ...download('/file', { force: true }), check_mode: true },
        download('/file', { checksum: `sha256:${site}/sums`, backup: true }),
        download('/file', { mode: '0600' }),
        download('/file', { force: true }),
        download('/named', { dest: 'out' }),
        { debug: { msg: `{{ query('url', '${site}/sums') }}` } },
      ],
      { files: { 'out/file': 'old' } },
    );
    expect(results.map(({ changed }) => changed)).toEqual([true, true, true, false, true, false]);
    expect([read(results[1].backup_file), read('out/file'), read('out/up')]).toEqual(['old', 'content', 'named']);
    expect([results[2].status_code, stat('out/file').mode & 0o777]).toEqual([304, 0o600]);
    expect(results[5].msg).toHaveLength(2);
  });

  test.each([
    ['/cut', { force: true }, 'Could not read the whole'],
    ['/stalled', { timeout: 1 }, 'Timed out'],
    ['/file', { checksum: 'sha256:00' }, 'did not match'],
    ['/file', { checksum: 'sha0:00' }, '<algorithm>:<checksum>'],
    ['/?challenge=Basic', {}, 'Request failed'],
  ])('%s with %j leaves the old file', async (path, options, cause) => {
    const { results, read, directory } = await runEach([download(path, options)], { files: { 'out/file': 'old' } });
    expect(results[0].msg).toContain(cause);
    expect([readdirSync(join(directory, 'out')), read('out/file')]).toEqual([['file'], 'old']);
  });
});
