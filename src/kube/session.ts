// A connection's credentials, and the sockets that were opened with them.
import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { AgentOptions, Agent as HttpAgent } from 'node:http';
import type { Agent as HttpsAgent, RequestOptions } from 'node:https';
import { type ConnectionOptions, createSecureContext } from 'node:tls';
import { messageOf, RunbookError } from '../data/errors.ts';
import type { Environment } from '../data/files.ts';
import { expectServerName, KEEP_ALIVE_MS, trustedAuthorities } from '../system/http.ts';
import { createAgent, hostOf } from '../system/proxy.ts';
import { type AuthContext, type GrantSource, type Identity, loadIdentity, type Notify } from './auth/identity.ts';
import type { User } from './config/kubeconfig.ts';
import type { ProxyHeaders } from './config/options.ts';
import type { ConnectionSettings } from './config/settings.ts';

export interface Session {
  readonly identity: Identity;
  readonly agents: Agents;
  /** When to get new credentials, in milliseconds since the epoch. */
  readonly renewAt: number;
}

/** The sockets to one server, under one client certificate. */
interface Agents {
  readonly options: RequestOptions;
  readonly agent: HttpAgent;
  /** Watches hold their sockets, so they must not count towards the other agent's limit. */
  readonly streamAgent: HttpAgent;
}

/** A credential must still be good when its request arrives. */
const EXPIRY_MARGIN_MS = 10_000;
/** The kubelet replaces a pod's token long before it expires. */
const TOKEN_FILE_LIFETIME_MS = 60_000;
/** Enough for reading ahead and `--parallel`. Beyond this, a request waits for a socket, which saves a TLS handshake. */
const MAX_SOCKETS = 64;
const KEEP_ALIVE: AgentOptions = { keepAlive: true, keepAliveMsecs: KEEP_ALIVE_MS, timeout: 90_000 };

/** Keeps one connection's credentials fresh. Callers that overlap share one renewal. */
export class Sessions {
  readonly #settings: ConnectionSettings;
  readonly #authContext: AuthContext;
  readonly #where: string;
  #source: GrantSource | undefined;
  #latest: Session | undefined;
  #refused: Session | undefined;
  #renewal: Promise<Session> | undefined;

  constructor(settings: ConnectionSettings, authContext: AuthContext, where: string) {
    this.#settings = settings;
    this.#authContext = authContext;
    this.#where = where;
  }

  get current(): Session | undefined {
    const session = this.#latest;
    return session && session !== this.#refused && Date.now() < session.renewAt ? session : undefined;
  }

  renew(notify: Notify): Promise<Session> {
    this.#renewal ??= this.#load(notify).finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  /** Notes a 401. False if no other credentials can be had. */
  refuse(session: Session): boolean {
    if (!isRenewable(this.#settings.user)) return false;
    if (session === this.#latest) this.#refused = session;
    return true;
  }

  /** When one connection has died in silence, as in a failover, the idle ones have most likely died with it. */
  dropIdleSockets(): void {
    const { agent, streamAgent } = this.#latest?.agents ?? {};
    const idle = [agent, streamAgent].flatMap((each) => Object.values(each?.freeSockets ?? {}).flat());
    for (const socket of idle) socket?.destroy();
  }

  close(): void {
    this.#latest?.agents.agent.destroy();
    this.#latest?.agents.streamAgent.destroy();
  }

  async #load(notify: Notify): Promise<Session> {
    this.#source ??= await grantSource(this.#settings, this.#authContext);
    const identity = await loadIdentity(this.#settings, this.#source, this.#where, notify);
    const previous = this.#latest;
    // A socket keeps the certificate that it was opened with. Those of replaced agents close once idle.
    const keepsAgents = previous && String(previous.identity.tls.cert) === String(identity.tls.cert);
    const { env } = this.#authContext;
    const agents = keepsAgents ? previous.agents : await createAgents(this.#settings, identity.tls, env, this.#where);
    const now = Date.now();
    const lifetime = identity.expiresAt - now;
    this.#latest = { identity, agents, renewAt: now + Math.max(lifetime - EXPIRY_MARGIN_MS, lifetime / 2) };
    return this.#latest;
  }
}

const isRenewable = (user: User): boolean => Boolean(user.tokenFile || (!user.token && (user.exec || user.oidc)));

async function grantSource(settings: ConnectionSettings, authContext: AuthContext): Promise<GrantSource> {
  const { token, tokenFile, exec, oidc } = settings.user;
  if (tokenFile) return tokenFileSource(tokenFile, token);
  if (!token && exec) return (await import('./auth/exec-plugin.ts')).execPlugin(exec, settings.cluster, authContext);
  if (!token && oidc) return (await import('./auth/oidc.ts')).oidcProvider(oidc, settings, authContext);
  return async () => ({ user: {}, expiresAt: Number.POSITIVE_INFINITY });
}

/** As in client-go, while the file is missing or empty the last token stands, which at first is the kubeconfig's own. */
function tokenFileSource(path: string, initial: string | undefined): GrantSource {
  let token = initial;
  return async () => {
    try {
      token = (await readFile(path, 'utf8')).trim() || token;
    } catch (error) {
      if (!token) throw error;
    }
    if (!token) throw new Error(`the token file ${path} is empty`);
    return { user: { token }, expiresAt: Date.now() + TOKEN_FILE_LIFETIME_MS };
  };
}

function proxyHeaders({ proxy_basic_auth, basic_auth, user_agent }: ProxyHeaders = {}) {
  const basic = (pair: string) => `Basic ${Buffer.from(pair).toString('base64')}`;
  return {
    ...(proxy_basic_auth && { 'Proxy-Authorization': basic(proxy_basic_auth) }),
    ...(basic_auth && { Authorization: basic(basic_auth) }),
    ...(user_agent && { 'User-Agent': user_agent }),
  };
}

function tlsOptions(
  server: URL,
  { cluster }: ConnectionSettings,
  tls: Identity['tls'],
  env: Environment,
  where: string,
): ConnectionOptions {
  try {
    if (Boolean(tls.cert) !== Boolean(tls.key)) throw new Error('a client certificate and its key go together');
    // An authority that does not parse would be ignored in silence.
    if (tls.ca) new X509Certificate(tls.ca.toString());
    const ca = tls.ca ?? (cluster.insecure ? undefined : trustedAuthorities(env));
    return {
      // Like kubectl, trust each certificate that was named, whether or not it is a root.
      secureContext: createSecureContext({ ...tls, ca, allowPartialTrustChain: true }),
      rejectUnauthorized: !cluster.insecure,
      ...expectServerName(cluster.serverName ?? hostOf(server)),
    };
  } catch (error) {
    throw new RunbookError('credentials', `a certificate or key for ${where} is unusable: ${messageOf(error)}`, {
      hint: 'certificates and keys are PEM, and a key has no passphrase',
    });
  }
}

async function createAgents(
  settings: ConnectionSettings,
  tls: Identity['tls'],
  env: Environment,
  where: string,
): Promise<Agents> {
  const server = new URL(settings.cluster.server);
  const { checkServerIdentity, ...secure } =
    server.protocol === 'https:' ? tlsOptions(server, settings, tls, env, where) : {};
  const { url: proxy, headers } = settings.proxy ?? {};
  const agentWith = async (options: AgentOptions) => {
    const agent = await createAgent(server, proxy, options, proxyHeaders(headers));
    // On a request, this option keeps current versions of Node from using the socket again.
    // It is set afterwards because a proxy agent applies its constructor's options to the proxy.
    if (checkServerIdentity) (agent as HttpsAgent).options.checkServerIdentity = checkServerIdentity;
    return agent;
  };
  return {
    options: { ...secure, protocol: server.protocol, host: hostOf(server), port: server.port || undefined },
    agent: await agentWith({ ...KEEP_ALIVE, maxSockets: MAX_SOCKETS }),
    streamAgent: await agentWith(KEEP_ALIVE),
  };
}
