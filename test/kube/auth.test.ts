import { statSync } from 'node:fs';
import { useEchoServer } from './echo-server.ts';

const echo = useEchoServer();
const tokenSeen = async (connections, env?) =>
  (await echo.ask({}, connections, env)).authorization.replace('Bearer ', '');
const connectionsOf = (user, name = 'config') => echo.connections({ kubeconfig: echo.write(name, echo.config(user)) });

test('a token file is read again when the server refuses its token', async () => {
  echo.write('token', 'old\n');
  const connections = connectionsOf({ tokenFile: 'token' });
  expect(await tokenSeen(connections)).toBe('old');
  echo.write('token', 'new\n');
  echo.refusedTokens = ['old'];
  expect(await tokenSeen(connections)).toBe('new');
  echo.refusedTokens = ['new'];
  await expect(tokenSeen(connections)).rejects.toThrow(/context `echo`\) answered 401/);
});

test('a token stands in while its file is missing or empty', async () => {
  const connections = connectionsOf({ token: 'inline', tokenFile: 'later' });
  expect(await tokenSeen(connections)).toBe('inline');
  echo.write('later', 'from-the-file');
  echo.refusedTokens = ['inline'];
  expect(await tokenSeen(connections)).toBe('from-the-file');
  echo.write('later', '\n');
  expect(await tokenSeen(connectionsOf({ token: 'other', tokenFile: 'later' }))).toBe('other');
  await expect(tokenSeen(connectionsOf({ tokenFile: 'later' }))).rejects.toThrow('is empty');
  await expect(tokenSeen(connectionsOf({ tokenFile: 'never' }))).rejects.toThrow('no such file');
});

describe('an exec plugin', () => {
  /** `status` is JavaScript, in which `run` counts the plugin's runs. */
  function plugin(status, settings = {}) {
    echo.write('runs', '');
    const script = `#!${process.execPath}
      const fs = require('fs');
      fs.appendFileSync('runs', '.');
      const run = fs.statSync('runs').size;
      console.log(JSON.stringify({ status: ${status} }));`;
    echo.write('plugins/plugin.cjs', script, 0o700);
    const exec = { apiVersion: 'client.authentication.k8s.io/v1beta1', command: './plugin.cjs', ...settings };
    return connectionsOf({ exec }, 'plugins/config');
  }
  const several = (connections) => Promise.all([1, 2, 3].map(() => tokenSeen(connections)));

  test('runs once for all callers, and once more after a 401', async () => {
    const connections = plugin('{ token: "t" + run }');
    expect(await several(connections)).toEqual(['t1', 't1', 't1']);
    expect(await tokenSeen(connections)).toBe('t1');
    echo.refusedTokens = ['t1'];
    expect(await several(connections)).toEqual(['t2', 't2', 't2']);
  });

  test('runs again when its credential expires, and a new certificate gets new sockets', async () => {
    const pem = (extension) => `fs.readFileSync((run === 1 ? 'alice' : 'bob') + '.${extension}', 'utf8')`;
    const expiry = "run === 1 ? '2001-01-01T00:00:00Z' : '2999-01-01T00:00:00Z'";
    const connections = plugin(
      `{ clientCertificateData: ${pem('crt')}, clientKeyData: ${pem('key')}, expirationTimestamp: ${expiry} }`,
    );
    for (const name of ['alice', 'bob', 'bob']) expect((await echo.ask({}, connections)).certificate).toBe(name);
    expect(echo.read('runs')).toBe('..');
  });

  test("gets its arguments, the task's environment and KUBERNETES_EXEC_INFO", async () => {
    const settings = { args: ['a b'], env: [{ name: 'OWN', value: 'own' }], provideClusterInfo: true };
    const connections = plugin('{ token: JSON.stringify([process.argv[2], process.env]) }', settings);
    for (const PROFILE of ['one', 'two']) {
      const [argument, env] = JSON.parse(await tokenSeen(connections, { PROFILE }));
      expect([argument, env.OWN, env.PROFILE, env.PATH]).toEqual(['a b', 'own', PROFILE, undefined]);
      expect(JSON.parse(env.KUBERNETES_EXEC_INFO)).toEqual({
        apiVersion: 'client.authentication.k8s.io/v1beta1',
        kind: 'ExecCredential',
        spec: {
          interactive: false,
          cluster: { server: echo.url, 'certificate-authority-data': btoa(echo.read('server.crt')) },
        },
      });
    }
  });

  const GRANT = `echo '{"status": {"token": "signed-in"}}'`;
  const shellPlugin = (script) => ({ exec: { command: '/bin/sh', args: ['-c', script] } });

  test('shows its device code while it waits for the user', async () => {
    const script = `printf 'Enter ABCD-1234' >&2; until [ -e entered ]; do sleep 0.05; done; ${GRANT}`;
    echo.routes = { '/api/v1': () => ({ groupVersion: 'v1', resources: [{ name: 'pods', kind: 'Pod' }] }) };
    const said = [];
    const onWarning = (message) => said.push(message) && echo.write('entered', '');
    const client = await connectionsOf(shellPlugin(script)).client({}, { PATH: process.env.PATH });
    expect(await client.with({ onWarning }).findResource('v1', 'Pod')).toMatchObject({ plural: 'pods' });
    expect(said).toEqual(['the plugin `/bin/sh` says: Enter ABCD-1234']);
  });

  test('is done when it exits, although the browser that it opened goes on printing', async () => {
    const script = `(while echo noise >&2; do sleep 0.1; done) & ${GRANT}`;
    const connections = connectionsOf(shellPlugin(script)).with({ onWarning() {} });
    expect(await tokenSeen(connections, { PATH: process.env.PATH })).toBe('signed-in');
  });

  test.each([
    [
      '(console.error("session expired"), process.exit(3))',
      {},
      { message: expect.stringMatching(/failed \(3\): session expired/) },
    ],
    ['{}', {}, { message: expect.stringContaining('printed no ExecCredential') }],
    ['{}', { command: './absent', installHint: 'Install it.' }, { hint: 'Install it.' }],
    ['{}', { interactiveMode: 'Always' }, { hint: expect.stringContaining('no terminal') }],
  ])('that gives %s with %j is explained', async (status, settings, expected) => {
    await expect(tokenSeen(plugin(status, settings))).rejects.toMatchObject({ code: 'credentials', ...expected });
  });
});

describe('OIDC', () => {
  const jwt = (exp) =>
    ['{}', JSON.stringify({ exp }), 'x'].map((part) => Buffer.from(part).toString('base64url')).join('.');
  const [expired, valid, fresh] = [1, 4e9, 5e9].map(jwt);

  function signedIn(idToken) {
    const forms = [];
    echo.routes = {
      '/.well-known/openid-configuration': () => ({ token_endpoint: `${echo.url}/token` }),
      '/token': (form) => forms.push(form) && { id_token: fresh, refresh_token: 'r2' },
    };
    const config = {
      'id-token': idToken,
      'refresh-token': 'r1',
      'client-id': 'id',
      'client-secret': 's',
      'idp-issuer-url': echo.url,
      'idp-certificate-authority': 'server.crt',
    };
    const file = echo.write(
      'oidc',
      `# Mine\n${JSON.stringify(echo.config({ 'auth-provider': { name: 'oidc', config } }))}`,
    );
    return { forms, file, connections: echo.connections({ kubeconfig: file }) };
  }

  test('an expired token is refreshed, and saved for the next run', async () => {
    const { forms, file, connections } = signedIn(expired);
    expect(await tokenSeen(connections)).toBe(fresh);
    expect(await tokenSeen(echo.connections({ kubeconfig: file }))).toBe(fresh);
    expect(forms).toEqual(['grant_type=refresh_token&refresh_token=r1&client_id=id&client_secret=s']);
    expect([echo.read('oidc'), statSync(file).mode & 0o777]).toEqual([expect.stringMatching(/^# Mine.*"r2"/s), 0o600]);
  });

  test('a refused token is refreshed, and without persist_config the file stays as it is', async () => {
    const { connections } = signedIn(valid);
    const before = echo.read('oidc');
    const env = { K8S_AUTH_PERSIST_CONFIG: 'false' };
    expect(await tokenSeen(connections, env)).toBe(valid);
    echo.refusedTokens = [valid];
    expect(await tokenSeen(connections, env)).toBe(fresh);
    expect(echo.read('oidc')).toBe(before);
  });
});
