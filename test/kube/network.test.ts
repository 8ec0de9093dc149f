import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer, Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { urlToHttpOptions } from 'node:url';
import { jest } from '@jest/globals';
import { WebSocketServer } from 'ws';
import { variablesOf } from '../../src/kube/config/options.ts';
import { chooseProxy } from '../../src/kube/config/settings.ts';
import { exec } from '../../src/kube/exec.ts';
import { ServerHistory } from '../../src/kube/retry.ts';
import { connectionError } from '../../src/kube/transport.ts';
import { sendRequest } from '../../src/system/http.ts';
import { listen, useEchoServer } from './echo-server.ts';

const echo = useEchoServer();
const through = (cluster) => echo.ask({ kubeconfig: echo.config({ token: 't' }, cluster) });

test('tls-server-name is sent and verified', async () => {
  expect(await through({ 'tls-server-name': 'api.test' })).toMatchObject({ servername: 'api.test' });
  await expect(through({ 'tls-server-name': 'other.test' })).rejects.toMatchObject({
    hint: expect.stringContaining('tls-server-name'),
  });
});

test('a server that is not trusted fails at once, unless verification is off', async () => {
  await expect(through({ 'certificate-authority': 'alice.crt' })).rejects.toMatchObject({
    message: expect.stringContaining(`cannot reach ${echo.url} (context \`echo\`)`),
    hint: expect.stringContaining('certificate authority'),
  });
  expect(echo.handshakes).toBe(1);
  expect(await through({ 'certificate-authority': 'alice.crt', 'insecure-skip-tls-verify': true })).toMatchObject({
    url: '/echo',
  });
});

test('one handshake serves every request', async () => {
  const connections = echo.connections();
  for (let count = 0; count < 5; count += 1) await echo.ask({ kubeconfig: echo.config() }, connections);
  expect(echo.handshakes).toBe(1);
});

test('a socket has TCP keepalives from its first answer on', async () => {
  const setKeepAlive = jest.spyOn(Socket.prototype, 'setKeepAlive');
  const options = { ...urlToHttpOptions(new URL(echo.url)), ca: echo.read('server.crt'), agent: false };
  const response = await sendRequest(options, {});
  const calls = setKeepAlive.mock.calls.filter((_, index) => setKeepAlive.mock.contexts[index] === response.socket);
  setKeepAlive.mockRestore();
  response.destroy();
  expect(calls).toContainEqual([true, 15_000]);
});

test('after one silent connection, the idle ones are not tried', async () => {
  const sockets = [];
  const relay = createTcpServer((socket) => {
    sockets.push(socket.on('error', () => {}));
    socket.pipe(connect(Number(new URL(echo.url).port), '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  const kubeconfig = echo.config({}, { server: `https://127.0.0.1:${await listen(relay)}` });
  const connections = echo.connections({ env: { RUNBOOK_REQUEST_TIMEOUT: '1' } });
  await Promise.all(Array.from({ length: 8 }, () => echo.ask({ kubeconfig }, connections)));
  for (const socket of sockets) socket.unpipe();
  try {
    expect(await echo.ask({ kubeconfig }, connections)).toMatchObject({ url: '/echo' });
  } finally {
    for (const socket of sockets) socket.destroy();
    relay.close();
  }
});

describe('a kubeconfig that names no authority', () => {
  const ask = (env, connections = echo.connections()) =>
    echo.ask({ kubeconfig: echo.config({}, { 'certificate-authority': undefined }) }, connections, env);

  test.each([
    ['SSL_CERT_FILE', 'store/cluster.pem'],
    ['SSL_CERT_DIR', 'store'],
    ['NODE_EXTRA_CA_CERTS', 'store/cluster.pem'],
  ])('trusts %s, for the tasks that have it', async (variable, path) => {
    echo.write('store/cluster.pem', echo.read('alice.crt') + echo.read('server.crt'));
    echo.write('store/README', 'Not a certificate.');
    const connections = echo.connections();
    expect(await ask({ [variable]: echo.path(path) }, connections)).toMatchObject({ url: '/echo' });
    await expect(ask({}, connections)).rejects.toThrow('self-signed');
  });

  test('one that does trusts nothing else', async () => {
    const kubeconfig = echo.config({}, { 'certificate-authority': 'alice.crt' });
    await expect(echo.ask({ kubeconfig }, undefined, { SSL_CERT_FILE: echo.path('server.crt') })).rejects.toThrow(
      'self-signed',
    );
  });
});

test('a closed port is explained', async () => {
  const server = createTcpServer();
  const port = await listen(server);
  await once(server.close(), 'close');
  await expect(through({ server: `https://127.0.0.1:${port}` })).rejects.toMatchObject({
    code: 'connection',
    hint: expect.stringContaining('nothing listens there'),
  });
});

test.each(['ENOTFOUND', 'ECONNREFUSED'])('%s is retried only for a server that has answered before', (code) => {
  const history = new ServerHistory();
  expect(history.failed({ code })).toBeUndefined();
  history.answered(200, undefined);
  expect(history.failed({ code })).toMatchObject({ mayHaveApplied: false });
  expect(connectionError({ code, message: '' }, 'there')).toMatchObject({
    message: `cannot reach there: ${code}`,
    hint: expect.any(String),
  });
});

describe('JSON that no API server would send', () => {
  const pods = { name: 'pods', kind: 'Pod', namespaced: true, verbs: ['get', 'list', 'watch'] };
  const notAnApiServer = { code: 'connection', hint: expect.stringContaining('address of an API server') };
  const clientOf = (routes) => {
    echo.routes = { '/api/v1': () => ({ groupVersion: 'v1', resources: [pods] }), ...routes };
    return echo.connections().client({ kubeconfig: echo.config() });
  };

  test.each([
    ['/api/v1', { resources: 5 }],
    ['/api/v1', { resources: [null] }],
    ['/apis', { items: [null] }],
    ['/apis', { groups: [{ name: 'apps' }] }],
  ])('in discovery at %s: %j', async (path, body) => {
    const client = await clientOf({ [path]: () => body });
    await expect(client.findResource('v1', 'Deployment')).rejects.toMatchObject(notAnApiServer);
  });

  test('for an object or a list', async () => {
    const client = await clientOf({
      '/api/v1/namespaces/n/pods/p': () => 'text',
      '/api/v1/pods?limit=500': () => ({ items: [null] }),
    });
    const resource = await client.findResource('v1', 'Pod');
    await expect(client.get({ resource, namespace: 'n', name: 'p' })).rejects.toMatchObject(notAnApiServer);
    await expect(client.list({ resource })).rejects.toMatchObject(notAnApiServer);
  });
});

test('a kind that was found is remembered until its document changes', async () => {
  let [asked, resources] = [0, [{ name: 'cats', kind: 'Cat' }]];
  echo.routes = { '/apis/pets/v1': () => ++asked && { groupVersion: 'pets/v1', resources } };
  const client = await echo.connections().client({ kubeconfig: echo.config() });
  const find = (kind) => client.findResource('pets/v1', kind);
  const cat = await find('Cat');
  expect([await find('Cat'), await find('Cat'), asked]).toEqual([cat, cat, 1]);
  await expect(client.with({ signal: AbortSignal.abort('stop') }).findResource('pets/v1', 'Cat')).rejects.toBe('stop');
  resources = [{ name: 'dogs', kind: 'Dog' }];
  expect([(await find('Dog')).plural, await find('Cat'), asked]).toEqual(['dogs', undefined, 3]);
});

describe('proxies', () => {
  // Both proxies lead to the echo server, whatever they are asked for.
  const splice = (socket) =>
    pipeline(socket, connect(Number(new URL(echo.url).port), '127.0.0.1'), socket, () => undefined);
  const tunnels = [];
  /** What the next tunnels get in place of a 200. */
  const refusals = [];
  const proxy = createServer().on('connect', ({ url, headers }, socket) => {
    tunnels.push({ url, ...headers });
    if (refusals.length > 0) return socket.end(refusals.shift());
    if (!headers['proxy-authorization']) return socket.end('HTTP/1.1 407 Who Are You\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    splice(socket);
  });
  const socks = createTcpServer(async (socket) => {
    for (const answer of [
      [5, 0],
      [5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
    ]) {
      tunnels.push((await once(socket, 'data')).toString());
      socket.write(Buffer.from(answer));
    }
    splice(socket);
  });
  let [proxyPort, socksPort] = [0, 0];
  beforeAll(async () => {
    [proxyPort, socksPort] = [await listen(proxy), await listen(socks)];
  });
  beforeEach(() => void tunnels.splice(0));
  afterAll(() => void [proxy.close(), socks.close()]);

  test("one tunnel carries every request, with the task's headers", async () => {
    const connections = echo.connections();
    const proxy_headers = { proxy_basic_auth: 'ann:pass', user_agent: 'agent' };
    const credentials = { kubeconfig: echo.config({ token: 't' }), proxy: `127.0.0.1:${proxyPort}`, proxy_headers };
    for (const _ of [1, 2])
      expect(await echo.ask(credentials, connections)).toMatchObject({ authorization: 'Bearer t' });
    expect(tunnels).toMatchObject([{ 'proxy-authorization': `Basic ${btoa('ann:pass')}`, 'user-agent': 'agent' }]);
  });

  test('HTTPS_PROXY is used, and the certificate is still verified', async () => {
    const connections = echo.connections({ env: { HTTPS_PROXY: `http://ann:hunter2@127.0.0.1:${proxyPort}` } });
    const ask = (server) => echo.ask({ kubeconfig: echo.config({}, { server }) }, connections);
    expect(await ask('https://api.test')).toMatchObject({ host: 'api.test' });
    await expect(ask('https://other.test')).rejects.toThrow(/through http:\/\/127.*altnames/);
    expect(tunnels).toMatchObject([{ url: 'api.test:443' }, { url: 'other.test:443' }]);
  });

  test("a refusal is the proxy's, not the server's", async () => {
    await expect(through({ 'proxy-url': `http://127.0.0.1:${proxyPort}` })).rejects.toThrow('the proxy answered 407');
  });

  const viaProxy = () =>
    echo.connections().client({ kubeconfig: echo.config({}, { 'proxy-url': `http://a:b@127.0.0.1:${proxyPort}` }) });

  test.each(['HTTP/1.1 503 Busy\r\n\r\n', 'HTTP/1.1 502 No Route\r\n\r\n', 'HTTP/1.1 429 Slower\r\n\r\n', ''])(
    'after %j to CONNECT, even a write that may not be repeated is sent',
    async (refusal) => {
      refusals.push(refusal, refusal);
      expect(await (await viaProxy()).request({ method: 'POST', path: '/echo', body: {} })).toMatchObject({
        url: '/echo',
      });
      expect(tunnels).toHaveLength(3);
    },
  );

  test('after a 503 to CONNECT, a command is started, once', async () => {
    echo.routes = {
      '/api/v1': () => ({ groupVersion: 'v1', resources: [{ name: 'pods', kind: 'Pod', namespaced: true }] }),
    };
    let started = 0;
    const streams = new WebSocketServer({ server: echo.server }).on('connection', (socket) => {
      started += 1;
      socket.send(Buffer.from('\x03{"status":"Success"}'));
    });
    const client = await viaProxy();
    await client.findResource('v1', 'Pod');
    refusals.push('HTTP/1.1 503 Busy\r\n\r\n');
    const { exitCode } = await exec(client, { namespace: 'n', pod: 'p', container: 'c', command: ['true'] });
    streams.close();
    expect([exitCode, started, refusals]).toEqual([0, 1, []]);
  });

  test.each(['socks5a://', 'socks5://ann:100%@'])('a URL that starts %s is refused', async (start) => {
    await expect(through({ 'proxy-url': `${start}127.0.0.1:${socksPort}` })).rejects.toMatchObject({
      code: 'credentials',
    });
  });

  test('a SOCKS proxy resolves the name', async () => {
    expect(await through({ server: 'https://api.test', 'proxy-url': `socks5://127.0.0.1:${socksPort}` })).toMatchObject(
      { url: '/echo' },
    );
    expect(tunnels[1]).toContain('api.test');
  });

  test.each([
    ['https://api.test', '', true],
    ['http://api.test', '', false],
    ['https://localhost:6443', '', false],
    ['https://api.test', '*', false],
    ['https://api.test', 'other, TEST', false],
    ['https://api.test', '.api.test', true],
    ['https://a.api.test', '*.api.test', false],
    ['https://myapi.test', 'api.test', true],
    ['https://api.test:6443', 'api.test:443', true],
    ['https://10.96.0.1', '10.96.0.0/12', false],
    ['https://10.0.0.1', '10.96.0.0/12,0.1,x/y', true],
    ['https://[fd00::1]', 'fd00::/8', false],
  ])('%s with NO_PROXY=%s is proxied: %s', (server, NO_PROXY, expected) => {
    const chosen = chooseProxy(new URL(server), {}, undefined, variablesOf({ https_proxy: 'proxy.test', NO_PROXY }));
    expect(chosen !== undefined).toBe(expected);
  });
});
