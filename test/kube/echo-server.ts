// A TLS server on loopback that tells each caller how it arrived, for credentials that a test cluster does not take.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:https';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Connections } from '../../src/kube/connections.ts';

export async function listen(server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

const kubeconfigOf = (name: string, cluster: object, user: object = {}, context: object = {}) => ({
  'current-context': name,
  contexts: [{ name, context: { cluster: name, user: name, ...context } }],
  clusters: [{ name, cluster }],
  users: [{ name, user }],
});

class Echo {
  readonly folder = mkdtempSync(join(tmpdir(), 'runbook crédentials '));
  readonly opened: Connections[] = [];
  url: string;
  handshakes = 0;
  server: Server;
  refusedTokens: string[] = [];
  /** Answers for paths other than the echo, from the request's body. */
  routes: Record<string, (body: string) => object> = {};

  path = (name: string) => join(this.folder, name);
  read = (name: string) => readFileSync(this.path(name), 'utf8');

  write(name: string, content: string | object, mode = 0o600): string {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), typeof content === 'string' ? content : JSON.stringify(content), { mode });
    return this.path(name);
  }

  /** A kubeconfig that leads to this server. */
  config = (user = {}, cluster = {}, name = 'echo') =>
    kubeconfigOf(name, { server: this.url, 'certificate-authority': this.path('server.crt'), ...cluster }, user);

  connections(options = {}): Connections {
    const env = { HOME: this.path('no home'), ...options.env };
    this.opened.push(new Connections({ cwd: this.folder, ...options, env }));
    return this.opened.at(-1);
  }

  async ask(credentials = {}, connections = this.connections(), env = undefined) {
    return (await connections.client(credentials, env)).request({ method: 'GET', path: '/echo' });
  }
}

export function useEchoServer(): Echo {
  const echo = new Echo();
  const certify = (name, names) => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
    const subject = ['-subj', `/CN=${name}`, '-addext', `subjectAltName=${names}`];
    execFileSync('openssl', ['req', '-x509', ...key, ...subject, '-out', `${name}.crt`], {
      cwd: echo.folder,
      stdio: 'pipe',
    });
  };
  certify('server', 'IP:127.0.0.1,DNS:api.test');
  for (const name of ['alice', 'bob']) certify(name, `DNS:${name}.test`);
  const tls = {
    cert: echo.read('server.crt'),
    key: echo.read('server.key'),
    requestCert: true,
    rejectUnauthorized: false,
  };
  const server = createServer(tls, async (request, response) => {
    const { url, headers, socket } = request;
    if (echo.refusedTokens.some((token) => headers.authorization === `Bearer ${token}`)) response.statusCode = 401;
    const arrival = {
      ...headers,
      url,
      certificate: socket.getPeerCertificate().subject?.CN,
      servername: socket.servername,
    };
    response.end(JSON.stringify(echo.routes[url]?.(await text(request)) ?? arrival));
  });
  echo.server = server;
  server.on('connection', () => {
    echo.handshakes += 1;
  });
  beforeAll(async () => {
    echo.url = `https://127.0.0.1:${await listen(server)}`;
  });
  afterEach(() => {
    for (const connections of echo.opened.splice(0)) connections.close();
    Object.assign(echo, { handshakes: 0, refusedTokens: [], routes: {} });
  });
  afterAll(() => {
    server.close();
    rmSync(echo.folder, { recursive: true });
  });
  return echo;
}
