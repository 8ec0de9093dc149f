// The `oidc` auth provider. client-node decides when to refresh; its own refresh cannot use a client secret or a CA.
import { readFile } from 'node:fs/promises';
import { request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { OpenIDConnectAuth } from '@kubernetes/client-node/dist/oidc_auth.js';
import { isJsonObject, type JsonObject } from '../../data/plain.ts';
import { variablesOf } from '../config/options.ts';
import type { OidcProvider } from '../config/profile.ts';
import { chooseProxy } from '../config/proxy.ts';
import type { Settings } from '../config/settings.ts';
import { createAgent } from '../http/route.ts';
import type { GrantSource, Surroundings } from './identity.ts';
import { saveTokens } from './save-tokens.ts';

type ProviderConfig = OidcProvider['config'];

const TIMEOUT_MS = 30_000;

async function authorityOf(config: ProviderConfig): Promise<Buffer | undefined> {
  const { 'idp-certificate-authority': file, 'idp-certificate-authority-data': data } = config;
  if (data) return Buffer.from(data, 'base64');
  return file ? readFile(file) : undefined;
}

async function ask(url: URL, config: ProviderConfig, { env, signal }: Surroundings, form?: URLSearchParams) {
  const agent = await createAgent(url, chooseProxy(url, {}, undefined, variablesOf(env)), {});
  const headers = { Accept: 'application/json', ...(form && { 'Content-Type': 'application/x-www-form-urlencoded' }) };
  const options = { method: form ? 'POST' : 'GET', headers, agent, ca: await authorityOf(config), signal };
  return new Promise<JsonObject>((resolve, reject) => {
    const request = (url.protocol === 'https:' ? httpsRequest : httpRequest)(url, options, (response) => {
      text(response)
        .then((body) => {
          const answer: unknown = response.statusCode === 200 && JSON.parse(body);
          if (isJsonObject(answer)) return answer;
          throw new Error(`${url} answered ${response.statusCode}: ${body.slice(0, 200).trim()}`);
        })
        .then(resolve, reject);
    });
    request.setTimeout(TIMEOUT_MS, () => request.destroy(new Error(`${url} gave no answer`)));
    request.on('error', reject).end(form?.toString());
  });
}

async function refresh(config: ProviderConfig, refreshToken: string, surroundings: Surroundings) {
  const issuer = config['idp-issuer-url']?.replace(/\/$/, '');
  const { token_endpoint } = await ask(new URL(`${issuer}/.well-known/openid-configuration`), config, surroundings);
  const form = new URLSearchParams({ grant_type: 'refresh_token', refresh_token: refreshToken });
  form.set('client_id', config['client-id'] ?? '');
  if (config['client-secret']) form.set('client_secret', config['client-secret']);
  const { id_token, refresh_token } = await ask(new URL(String(token_endpoint)), config, surroundings, form);
  if (typeof id_token !== 'string') throw new Error(`${issuer} sent no id_token`);
  return {
    id_token,
    refresh_token: typeof refresh_token === 'string' ? refresh_token : refreshToken,
    expires_at: OpenIDConnectAuth.expirationFromToken(id_token),
  };
}

export function oidcProvider(provider: OidcProvider, { persist }: Settings, surroundings: Surroundings): GrantSource {
  // client-node refreshes only when there is some token, and takes one that is no JWT as expired.
  const config: Record<string, string> = { ...provider.config, 'id-token': provider.config['id-token'] || 'none' };
  const user = { name: provider.userName, authProvider: { name: 'oidc', config } };
  const issuer = { refresh: (token: string) => refresh(config, token, surroundings) };
  let isRenewal = false;
  return async () => {
    const previous = config['id-token'];
    // A token that is asked for again has expired, or the server has refused it.
    if (isRenewal) config['id-token'] = 'none';
    isRenewal = true;
    const options: { headers: { Authorization?: string } } = { headers: {} };
    await new OpenIDConnectAuth().applyAuthentication(user, options, issuer);
    const token = options.headers.Authorization?.replace('Bearer ', '');
    if (!token) throw new Error('the OIDC token is no longer valid, and the kubeconfig has no means to refresh it');
    const { 'refresh-token': refreshToken = '', 'client-secret': clientSecret = '' } = config;
    if (persist && provider.file && token !== previous) {
      await saveTokens(provider.file, provider.userName, { 'id-token': token, 'refresh-token': refreshToken });
    }
    const expiresAt = OpenIDConnectAuth.expirationFromToken(token) * 1000 || Number.POSITIVE_INFINITY;
    return { user: { token }, expiresAt, otherSecrets: [refreshToken, clientSecret] };
  };
}
