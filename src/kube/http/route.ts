// The sockets to one server, under one client certificate.
import { X509Certificate } from 'node:crypto';
import type { AgentOptions, Agent as HttpAgent } from 'node:http';
import type { RequestOptions } from 'node:https';
import { type ConnectionOptions, createSecureContext } from 'node:tls';
import { messageOf, RunbookError } from '../../data/errors.ts';
import { expectServerName } from '../../system/http.ts';
import { createAgent, hostOf } from '../../system/proxy.ts';
import type { Identity } from '../auth/identity.ts';
import type { ProxyHeaders } from '../config/options.ts';
import type { Settings } from '../config/settings.ts';

export interface Route {
  readonly options: RequestOptions;
  readonly agent: HttpAgent;
  /** Watches hold their sockets, so they must not count towards the other agent's few. */
  readonly streamAgent: HttpAgent;
}

/** In a burst, a TLS handshake for each request costs more than waiting for one of eight sockets. */
const MAX_SOCKETS = 8;
const KEEP_ALIVE: AgentOptions = { keepAlive: true, keepAliveMsecs: 30_000, timeout: 90_000 };

function proxyHeaders({ proxy_basic_auth, basic_auth, user_agent }: ProxyHeaders = {}) {
  const basic = (pair: string) => `Basic ${Buffer.from(pair).toString('base64')}`;
  return {
    ...(proxy_basic_auth && { 'Proxy-Authorization': basic(proxy_basic_auth) }),
    ...(basic_auth && { Authorization: basic(basic_auth) }),
    ...(user_agent && { 'User-Agent': user_agent }),
  };
}

function tlsOptions(server: URL, { cluster }: Settings, tls: Identity['tls'], where: string): ConnectionOptions {
  try {
    if (Boolean(tls.cert) !== Boolean(tls.key)) throw new Error('a client certificate and its key go together');
    // An authority that does not parse would be ignored in silence.
    if (tls.ca) new X509Certificate(tls.ca.toString());
    return {
      // Like kubectl, trust each certificate that was named, whether or not it is a root.
      secureContext: createSecureContext({ ...tls, allowPartialTrustChain: true }),
      rejectUnauthorized: !cluster.insecure,
      ...expectServerName(cluster.serverName ?? hostOf(server)),
    };
  } catch (error) {
    throw new RunbookError('credentials', `a certificate or key for ${where} is unusable: ${messageOf(error)}`, {
      hint: 'certificates and keys are PEM, and a key has no passphrase',
    });
  }
}

export async function createRoute(settings: Settings, tls: Identity['tls'], where: string): Promise<Route> {
  const server = new URL(settings.cluster.server);
  const secure = server.protocol === 'https:' ? tlsOptions(server, settings, tls, where) : {};
  const { url: proxy, headers } = settings.proxy ?? {};
  return {
    options: { ...secure, protocol: server.protocol, host: hostOf(server), port: server.port || undefined },
    agent: await createAgent(server, proxy, { ...KEEP_ALIVE, maxSockets: MAX_SOCKETS }, proxyHeaders(headers)),
    streamAgent: await createAgent(server, proxy, KEEP_ALIVE, proxyHeaders(headers)),
  };
}
