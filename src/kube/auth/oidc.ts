// The `oidc` auth provider. client-node's own refresh cannot use a client secret, a certificate authority or a proxy.
import { randomUUID } from 'node:crypto';
import { readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { isMap, isSeq, parseDocument } from 'yaml';
import { isJsonObject, type JsonObject } from '../../data/plain.ts';
import { readResponse, requestUrl, trustedAuthorities } from '../../system/http.ts';
import type { OidcProvider } from '../config/kubeconfig.ts';
import { variablesOf } from '../config/options.ts';
import { type ConnectionSettings, chooseProxy } from '../config/settings.ts';
import type { AuthContext, GrantSource } from './identity.ts';

type ProviderConfig = OidcProvider['config'];

const TIMEOUT_MS = 30_000;

export function oidcProvider(
  provider: OidcProvider,
  { persist }: ConnectionSettings,
  authContext: AuthContext,
): GrantSource {
  const config = { ...provider.config };
  let isRenewal = false;
  return async () => {
    // A token that is asked for again has expired, or the server has refused it.
    const isStale = isRenewal || expiryOf(config['id-token']) < Date.now();
    isRenewal = true;
    if (isStale) {
      const tokens = await refreshTokens(config, authContext);
      Object.assign(config, tokens);
      if (persist && provider.file) await saveTokens(provider.file, provider.userName, tokens);
    }
    const { 'id-token': token, 'refresh-token': refreshToken = '', 'client-secret': clientSecret = '' } = config;
    const expiresAt = expiryOf(token) || Number.POSITIVE_INFINITY;
    return { user: { token }, expiresAt, otherSecrets: [refreshToken, clientSecret] };
  };
}

/** In milliseconds since the epoch, or 0 for a token that is no JWT. */
function expiryOf(token = ''): number {
  try {
    const { exp = Number.POSITIVE_INFINITY } = JSON.parse(
      Buffer.from(token.split('.')[1] ?? '', 'base64url').toString(),
    );
    return exp * 1000;
  } catch {
    return 0;
  }
}

async function refreshTokens(config: ProviderConfig, authContext: AuthContext): Promise<Record<string, string>> {
  const { 'client-id': clientId, 'client-secret': clientSecret, 'refresh-token': refreshToken } = config;
  const issuer = config['idp-issuer-url']?.replace(/\/$/, '');
  if (!clientId || !refreshToken || !issuer) {
    throw new Error('the OIDC token is no longer valid, and the kubeconfig has no means to refresh it');
  }
  const { token_endpoint } = await ask(new URL(`${issuer}/.well-known/openid-configuration`), config, authContext);
  const form = new URLSearchParams({ grant_type: 'refresh_token', refresh_token: refreshToken, client_id: clientId });
  if (clientSecret) form.set('client_secret', clientSecret);
  const { id_token, refresh_token } = await ask(new URL(String(token_endpoint)), config, authContext, form);
  if (typeof id_token !== 'string' || !id_token) throw new Error(`${issuer} sent no id_token`);
  return { 'id-token': id_token, 'refresh-token': typeof refresh_token === 'string' ? refresh_token : refreshToken };
}

async function ask(
  url: URL,
  config: ProviderConfig,
  { env, signal }: AuthContext,
  form?: URLSearchParams,
): Promise<JsonObject> {
  const proxy = chooseProxy(url, {}, undefined, variablesOf(env))?.url;
  const headers = { Accept: 'application/json', ...(form && { 'Content-Type': 'application/x-www-form-urlencoded' }) };
  const ca = (await authorityOf(config)) ?? trustedAuthorities(env);
  const options = { method: form ? 'POST' : 'GET', headers, proxy, ca };
  const body = form && Buffer.from(form.toString());
  const response = await requestUrl(url, options, { body, signal, timeoutMs: TIMEOUT_MS });
  const text = (await readResponse(response)).toString();
  const answer: unknown = response.statusCode === 200 && JSON.parse(text);
  if (isJsonObject(answer)) return answer;
  throw new Error(`${url} answered ${response.statusCode}: ${text.slice(0, 200).trim()}`);
}

async function authorityOf(config: ProviderConfig): Promise<Buffer | undefined> {
  const { 'idp-certificate-authority': file, 'idp-certificate-authority-data': data } = config;
  if (data) return Buffer.from(data, 'base64');
  return file ? readFile(file) : undefined;
}

/** Writes refreshed tokens into a user's auth provider. The file keeps its comments, and is never half written. */
async function saveTokens(file: string, userName: string, tokens: Record<string, string>): Promise<void> {
  const path = await realpath(file);
  const document = parseDocument(await readFile(path, 'utf8'));
  const users = document.get('users');
  const user = isSeq(users) && users.items.find((each) => isMap(each) && String(each.get('name')) === userName);
  if (!isMap(user)) return;
  for (const [key, token] of Object.entries(tokens)) user.setIn(['user', 'auth-provider', 'config', key], token);
  const draft = `${path}.${randomUUID()}`;
  try {
    await writeFile(draft, document.toString({ lineWidth: 0 }), { mode: (await stat(path)).mode });
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}
