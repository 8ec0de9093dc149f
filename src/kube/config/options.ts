import { delimiter, resolve } from 'node:path';
import { type Environment, expandPath } from '../../data/files.ts';
import type { JsonObject } from '../../data/plain.ts';

/** Named as a task's options are. */
export interface CredentialOptions {
  /** Paths, joined as in `KUBECONFIG`, or the configuration itself. */
  readonly kubeconfig?: string | JsonObject | undefined;
  readonly context?: string | undefined;
  readonly host?: string | undefined;
  readonly api_key?: string | undefined;
  readonly username?: string | undefined;
  readonly password?: string | undefined;
  readonly validate_certs?: boolean | undefined;
  readonly ca_cert?: string | undefined;
  /** No task has this option. It carries helm's variable for the kubeconfig's `tls-server-name`. */
  readonly tls_server_name?: string | undefined;
  readonly client_cert?: string | undefined;
  readonly client_key?: string | undefined;
  readonly proxy?: string | undefined;
  readonly no_proxy?: string | undefined;
  readonly proxy_headers?: ProxyHeaders | undefined;
  readonly persist_config?: boolean | undefined;
  readonly impersonate_user?: string | undefined;
  readonly impersonate_groups?: readonly string[] | undefined;
}

export interface ProxyHeaders {
  readonly proxy_basic_auth?: string | undefined;
  readonly basic_auth?: string | undefined;
  readonly user_agent?: string | undefined;
}

const flag = (text: string | undefined) => (text ? !/^(0|false|no)$/i.test(text.trim()) : undefined);

const list = (text: string | undefined) => (text ? text.split(',').map((item) => item.trim()) : undefined);

/** Fills the options that were not given from `K8S_AUTH_*`. Empty text counts as not given. */
export function withVariables(given: CredentialOptions, env: Environment): CredentialOptions {
  const headers = given.proxy_headers;
  return {
    kubeconfig: given.kubeconfig || env.K8S_AUTH_KUBECONFIG || undefined,
    context: given.context || env.K8S_AUTH_CONTEXT || undefined,
    host: given.host || env.K8S_AUTH_HOST || undefined,
    api_key: given.api_key || env.K8S_AUTH_API_KEY || undefined,
    username: given.username || env.K8S_AUTH_USERNAME || undefined,
    password: given.password || env.K8S_AUTH_PASSWORD || undefined,
    validate_certs: given.validate_certs ?? flag(env.K8S_AUTH_VALIDATE_CERTS || env.K8S_AUTH_VERIFY_SSL),
    ca_cert: given.ca_cert || env.K8S_AUTH_CA_CERT || env.K8S_AUTH_SSL_CA_CERT || undefined,
    tls_server_name: given.tls_server_name,
    client_cert: given.client_cert || env.K8S_AUTH_CLIENT_CERT || env.K8S_AUTH_CERT_FILE || undefined,
    client_key: given.client_key || env.K8S_AUTH_CLIENT_KEY || env.K8S_AUTH_KEY_FILE || undefined,
    proxy: given.proxy || env.K8S_AUTH_PROXY || undefined,
    no_proxy: given.no_proxy || env.K8S_AUTH_NO_PROXY || undefined,
    proxy_headers: {
      proxy_basic_auth: headers?.proxy_basic_auth || env.K8S_AUTH_PROXY_HEADERS_PROXY_BASIC_AUTH || undefined,
      basic_auth: headers?.basic_auth || env.K8S_AUTH_PROXY_HEADERS_BASIC_AUTH || undefined,
      user_agent: headers?.user_agent || env.K8S_AUTH_PROXY_HEADERS_USER_AGENT || undefined,
    },
    persist_config: given.persist_config ?? flag(env.K8S_AUTH_PERSIST_CONFIG),
    impersonate_user: given.impersonate_user || env.K8S_AUTH_IMPERSONATE_USER || undefined,
    impersonate_groups: given.impersonate_groups ?? list(env.K8S_AUTH_IMPERSONATE_GROUPS),
  };
}

/** The other variables that decide where a request goes. */
export type Variables = ReturnType<typeof variablesOf>;

export const variablesOf = (env: Environment) => ({
  kubeconfig: env.KUBECONFIG,
  home: env.HOME || env.USERPROFILE,
  serviceHost: env.KUBERNETES_SERVICE_HOST,
  servicePort: env.KUBERNETES_SERVICE_PORT,
  httpsProxy: env.HTTPS_PROXY || env.https_proxy,
  httpProxy: env.HTTP_PROXY || env.http_proxy,
  noProxy: env.NO_PROXY || env.no_proxy,
});

export const absolutePath = (path: string, directory: string, home: string | undefined): string =>
  resolve(directory, expandPath(path, { HOME: home }));

export const pathList = (paths: string, directory: string, home: string | undefined): string[] =>
  paths
    .split(delimiter)
    .filter(Boolean)
    .map((path) => absolutePath(path, directory, home));
