import { existsSync } from 'node:fs';
import { delimiter } from 'node:path';
import { useEchoServer } from './echo-server.ts';

const echo = useEchoServer();
const tokenSeen = async (...question) => (await echo.ask(...question)).authorization?.replace('Bearer ', '');
const configFile = (name, token = name) => echo.write(name, echo.config({ token }, {}, name));

test('each source of credentials beats those after it', async () => {
  echo.write('home/.kube/config', echo.config({ token: 'home' }));
  echo.write('account/token', 'pod\n');
  echo.write('account/ca.crt', echo.read('server.crt'));
  const env = { HOME: echo.path('home') };
  const options = { env, serviceAccountDirectory: echo.path('account') };
  const task = {};
  const steps = {
    home: () => undefined,
    pod: () =>
      Object.assign(env, { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: new URL(echo.url).port }),
    variable: () => Object.assign(env, { KUBECONFIG: configFile('variable') }),
    flag: () => Object.assign(options, { kubeconfig: configFile('flag') }),
    auth: () => Object.assign(env, { K8S_AUTH_KUBECONFIG: configFile('auth') }),
    task: () => Object.assign(task, { kubeconfig: configFile('task') }),
  };
  for (const [winner, add] of Object.entries(steps)) {
    add();
    expect(await tokenSeen(task, echo.connections(options))).toBe(winner);
  }
});

test('in a list of files the first name and the first current context win, and missing files are passed over', async () => {
  const second = echo.config({ token: 'shadowed' }, {}, 'first');
  second.contexts.push({ name: 'mixed', context: { cluster: 'first', user: 'third', namespace: 'shop' } });
  const files = [
    echo.path('missing'),
    echo.write('empty', ''),
    configFile('first'),
    echo.write('second', second),
    configFile('third'),
  ];
  const connections = echo.connections({ env: { KUBECONFIG: files.join(delimiter) } });
  expect(await tokenSeen({}, connections)).toBe('first');
  expect(await tokenSeen({ context: 'mixed' }, connections)).toBe('third');
  expect((await connections.client({ context: 'mixed' })).defaultNamespace).toBe('shop');
});

test("--context applies to a task's own kubeconfig only if that has it", async () => {
  const connections = echo.connections({ context: 'two' });
  expect(await tokenSeen({ kubeconfig: configFile('one') }, connections)).toBe('one');
  expect(await tokenSeen({ kubeconfig: [configFile('one'), configFile('two')].join(delimiter) }, connections)).toBe(
    'two',
  );
});

test('a BOM, CRLF and paths relative to the file make no difference', async () => {
  const lines = [
    '\ufeffcurrent-context: é  ',
    'contexts: [{name: é, context: {cluster: c, user: u}}]',
    `clusters: [{name: c, cluster: {server: "${echo.url}/k8s/c-1/", certificate-authority: ../server.crt}}]`,
    'users: [{name: u, user: {client-certificate: ../alice.crt, client-key: ../alice.key}}]',
  ];
  echo.write('saved/config', lines.join('\r\n'));
  expect(await echo.ask({ kubeconfig: 'saved/config' })).toMatchObject({ certificate: 'alice', url: '/k8s/c-1/echo' });
});

test('a host with a credential needs no file, from options or from variables', async () => {
  const host = echo.url.replace('https://', '');
  const basic = await echo.ask({
    host,
    username: 'ann',
    password: 'pass',
    ca_cert: 'server.crt',
    kubeconfig: 'missing',
  });
  expect(basic.authorization).toBe(`Basic ${btoa('ann:pass')}`);
  const env = {
    K8S_AUTH_HOST: host,
    K8S_AUTH_VERIFY_SSL: 'No',
    K8S_AUTH_CERT_FILE: 'bob.crt',
    K8S_AUTH_KEY_FILE: 'bob.key',
    K8S_AUTH_IMPERSONATE_USER: 'loses',
    K8S_AUTH_IMPERSONATE_GROUPS: 'a,b',
  };
  expect(await echo.ask({ impersonate_user: 'wins' }, echo.connections({ env }))).toMatchObject({
    certificate: 'bob',
    'impersonate-user': 'wins',
    'impersonate-group': 'a, b',
  });
});

test('options override what a kubeconfig says', async () => {
  const user = { exec: { command: 'never-run' }, as: 'ann', 'as-uid': '7', 'as-user-extra': { 'a.io/b': ['c'] } };
  expect(await echo.ask({ kubeconfig: echo.config(user), api_key: 'mine\n' })).toMatchObject({
    authorization: 'Bearer mine',
    'impersonate-user': 'ann',
    'impersonate-uid': '7',
    'impersonate-extra-a.io%2fb': 'c',
  });
});

test('equal settings share a socket, and a kubeconfig that is rewritten is read again', async () => {
  const connections = echo.connections({ kubeconfig: configFile('shared') });
  await echo.ask({}, connections);
  await echo.ask({ kubeconfig: 'shared' }, connections.with({ strict: true }), { UNRELATED: 'x' });
  expect(echo.handshakes).toBe(1);
  configFile('shared', 'after signing in');
  expect(await tokenSeen({}, connections)).toBe('after signing in');
});

test.each([
  ['nothing', () => undefined, 'no cluster is configured', '--sandbox'],
  ['no current context', () => ({ ...echo.config(), 'current-context': '' }), 'has no current context', 'one of echo'],
  ['a missing file', () => 'nowhere', 'nowhere does not exist', ''],
  [
    'a mistyped context',
    () => ({ ...echo.config(), 'current-context': 'ecco' }),
    'has no context `ecco`',
    'did you mean `echo`',
  ],
  ['no server', () => echo.config({}, { server: '' }), 'has no server', ''],
  ['a wrong shape', () => ({ ...echo.config(), users: {} }), '`users` must be a list', ''],
  [
    'a quoted flag',
    () => echo.config({}, { 'insecure-skip-tls-verify': 'false' }),
    'clusters[0].cluster.insecure-skip',
    '',
  ],
  ['a removed provider', () => echo.config({ 'auth-provider': { name: 'gcp' } }), 'is `gcp`', 'exec plugin'],
  ['a missing authority', () => echo.config({}, { 'certificate-authority': 'gone.crt' }), 'gone.crt', ''],
  ['a spoilt authority', () => echo.config({}, { 'certificate-authority-data': 'AAAA' }), 'is unusable', 'PEM'],
  ['half a key pair', () => echo.config({ 'client-key': 'bob.key' }), 'go together', ''],
  ['a token of two lines', () => echo.config({ token: 'a\nb' }), 'holds a line break', ''],
])('%s is explained', async (_, kubeconfig, message, hint) => {
  const error = await echo.ask({ kubeconfig: kubeconfig() }).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'credentials', message: expect.stringContaining(message) });
  expect(error.hint ?? '').toContain(hint);
});

test('a syntax error gives its line, without showing it', async () => {
  const error = await echo
    .ask({ kubeconfig: echo.write('broken', 'users:\n- token: hunter2: x\n') })
    .catch((thrown) => thrown);
  expect(error.message).toMatch(/broken:2:/);
  expect([error.origin, error.message + error.hint]).toEqual([undefined, expect.not.stringContaining('hunter2')]);
});

describe('under a sandbox', () => {
  const elsewhere = () => `${echo.url}/elsewhere`;
  const sandboxed = (env = {}) =>
    echo.connections({ env, only: configFile('sandbox'), kubeconfig: 'other', context: 'other' });

  test('variables and flags lead nowhere else', async () => {
    const other = echo.write('other', echo.config({ token: 'other' }, { server: elsewhere() }));
    const env = {
      KUBECONFIG: other,
      K8S_AUTH_KUBECONFIG: other,
      K8S_AUTH_HOST: elsewhere(),
      K8S_AUTH_API_KEY: 'other',
      K8S_AUTH_IMPERSONATE_USER: 'other',
    };
    const arrival = await echo.ask({}, sandboxed(env));
    expect([arrival.url, arrival.authorization, arrival['impersonate-user']]).toEqual([
      '/echo',
      'Bearer sandbox',
      undefined,
    ]);
  });

  test('a task may bring its own identity', async () => {
    expect(await tokenSeen({ kubeconfig: echo.config({ token: 'own' }) }, sandboxed())).toBe('own');
    expect(await echo.ask({}, sandboxed(), { K8S_AUTH_IMPERSONATE_USER: 'ann' })).toMatchObject({
      'impersonate-user': 'ann',
    });
  });

  test.each([
    ['host', () => ({ host: elsewhere(), api_key: 'x' })],
    ['context', () => ({ context: 'production' })],
    ['proxy', () => ({ proxy: echo.url })],
    [
      'kubeconfig',
      () => ({
        kubeconfig: echo.config({ exec: { command: '/bin/sh', args: ['-c', ': >ran'] } }, { server: elsewhere() }),
      }),
    ],
  ])('a task that names another %s is refused before anything happens', async (_, credentials) => {
    await expect(echo.ask(credentials(), sandboxed())).rejects.toMatchObject({ code: 'sandbox' });
    expect([echo.handshakes, existsSync(echo.path('ran'))]).toEqual([0, false]);
  });
});
