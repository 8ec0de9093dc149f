// Who a connection is: client-node turns the settings into TLS material and an Authorization header.
import type { RequestOptions } from 'node:https';
import { messageOf, RunbookError } from '../../data/errors.ts';
import type { Environment } from '../../data/files.ts';
import { loadKubeConfig } from '../client-node.ts';
import type { Impersonation, User } from '../config/kubeconfig.ts';
import type { ConnectionSettings } from '../config/settings.ts';

export interface Identity {
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly tls: Pick<RequestOptions, 'ca' | 'cert' | 'key'>;
  readonly secrets: readonly string[];
  /** In milliseconds since the epoch. */
  readonly expiresAt: number;
}

/** Credentials that come from outside the kubeconfig, and run out. */
export interface Grant {
  readonly user: Pick<User, 'token' | 'certData' | 'keyData'>;
  readonly expiresAt: number;
  readonly otherSecrets?: readonly string[];
}

/** Tells the user something while they sign in, such as a device code. */
export type Notify = (message: string) => void;

export type GrantSource = (notify: Notify) => Promise<Grant>;

export interface AuthContext {
  readonly env: Environment;
  readonly cwd: string;
  /** Aborts when the connection closes. */
  readonly signal: AbortSignal;
}

/** Node sends a header's characters as bytes, and the server reads those as UTF-8. */
function headerText(role: string, text: string): string {
  if (/\p{Cc}/u.test(text)) throw new Error(`${role} holds a line break or another control character`);
  return Buffer.from(text).toString('latin1');
}

function impersonationHeaders({ user, uid, groups, extra }: Impersonation = {}): Identity['headers'] {
  const fields: [string, readonly string[]][] = [
    ['User', user ? [user] : []],
    ['Uid', uid ? [uid] : []],
    ['Group', groups ?? []],
    ...Object.entries(extra ?? {}).map(([key, values]): [string, readonly string[]] => [
      `Extra-${encodeURIComponent(key)}`,
      values,
    ]),
  ];
  return Object.fromEntries(
    fields
      .filter(([, values]) => values.length > 0)
      .map(([field, values]) => [
        `Impersonate-${field}`,
        values.map((value) => headerText('the impersonation', value)),
      ]),
  );
}

function proxySecrets({ proxy }: ConnectionSettings): (string | undefined)[] {
  return proxy ? [new URL(proxy.url).password, proxy.headers.proxy_basic_auth, proxy.headers.basic_auth] : [];
}

async function identityOf(settings: ConnectionSettings, grant: Grant): Promise<Identity> {
  const { server, caFile, caData, insecure } = settings.cluster;
  const { token, username, password, certFile, certData, keyFile, keyData } = { ...settings.user, ...grant.user };
  const KubeConfig = await loadKubeConfig();
  const config = new KubeConfig();
  // The transport decides on verification. Without `skipTLSVerify`, client-node refuses every http server.
  const cluster = { name: 'cluster', server, skipTLSVerify: true, ...(!insecure && { caFile, caData }) };
  config.loadFromClusterAndUser(cluster, {
    name: 'user',
    token,
    username,
    password,
    certFile,
    certData,
    keyFile,
    keyData,
  });
  const options: RequestOptions & { headers: { Authorization?: string } } = { headers: {} };
  await config.applyToHTTPSOptions(options);
  const { ca, cert, key, auth } = options;
  const authorization = options.headers.Authorization ?? (auth && `Basic ${Buffer.from(auth).toString('base64')}`);
  const secrets = [token, password, auth, key?.toString(), ...(grant.otherSecrets ?? []), ...proxySecrets(settings)];
  return {
    headers: {
      ...(authorization && { Authorization: headerText('the token', authorization) }),
      ...impersonationHeaders(settings.user.impersonation),
    },
    tls: { ca, cert, key },
    secrets: secrets.filter((secret): secret is string => Boolean(secret)),
    expiresAt: grant.expiresAt,
  };
}

export async function loadIdentity(
  settings: ConnectionSettings,
  source: GrantSource,
  where: string,
  notify: Notify,
): Promise<Identity> {
  try {
    return await identityOf(settings, await source(notify));
  } catch (error) {
    throw new RunbookError('credentials', `no credentials for ${where}: ${messageOf(error)}`, {
      hint: error instanceof RunbookError ? error.hint : undefined,
      cause: error,
    });
  }
}
