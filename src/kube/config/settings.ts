// From options, variables and files to the one set of settings that a connection is made with.
import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import { RunbookError } from '../../data/errors.ts';
import { isExempt, isLoopback, proxyFor } from '../../system/proxy.ts';
import type { Cluster, Profile, User } from './kubeconfig.ts';
import { Kubeconfig } from './kubeconfig.ts';
import { absolutePath, type CredentialOptions, type ProxyHeaders, pathList, type Variables } from './options.ts';

export interface ProxySettings {
  readonly url: string;
  readonly headers: ProxyHeaders;
}

export interface ConnectionSettings extends Profile {
  readonly cluster: Cluster & { readonly server: string };
  readonly proxy: ProxySettings | undefined;
  /** Whether refreshed tokens are written back to the user's kubeconfig. */
  readonly persist: boolean;
}

export interface SettingsSources {
  readonly options: CredentialOptions;
  /** Where the options' relative paths start. */
  readonly directory: string;
  readonly variables: Variables;
}

/** What holds for a whole run. */
export interface RunDefaults {
  readonly cwd: string;
  /** `--kubeconfig`. */
  readonly kubeconfig?: string | undefined;
  /** `--context`. */
  readonly context?: string | undefined;
  /** Where a pod finds its token, if not in the usual place. */
  readonly serviceAccountDirectory?: string | undefined;
}

/** Called with each file's path before it is read, whether or not it exists. */
type FileListener = (path: string) => void;

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const NO_PROFILE: Profile = { cluster: {}, user: {} };

const needsNoFile = (options: CredentialOptions): boolean =>
  Boolean(
    options.host &&
      (options.api_key || (options.username && options.password) || (options.client_cert && options.client_key)),
  );

function inClusterProfile({ serviceHost, servicePort }: Variables, folder = SERVICE_ACCOUNT): Profile | undefined {
  const tokenFile = join(folder, 'token');
  if (!serviceHost || !servicePort || !existsSync(tokenFile)) return undefined;
  const namespaceFile = join(folder, 'namespace');
  return {
    namespace: existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : undefined,
    cluster: {
      server: `https://${isIPv6(serviceHost) ? `[${serviceHost}]` : serviceHost}:${servicePort}`,
      caFile: join(folder, 'ca.crt'),
    },
    user: { tokenFile },
  };
}

/** As with kubectl, a list may name files that are not there, so long as one is. */
function readExisting(paths: readonly string[], onFile: FileListener): Kubeconfig | undefined {
  paths.forEach(onFile);
  const existing = paths.filter((path) => existsSync(path));
  return existing.length > 0 ? Kubeconfig.read(existing) : undefined;
}

function readNamed(paths: readonly string[], onFile: FileListener): Kubeconfig {
  const config = readExisting(paths, onFile);
  if (!config) throw new RunbookError('credentials', `the kubeconfig ${paths.join(' or ')} does not exist`);
  return config;
}

/** A task that names a host can do without a context. */
function profileOf(config: Kubeconfig, context: string | undefined, { host }: CredentialOptions): Profile {
  const profile = config.profile(context) ?? (host ? NO_PROFILE : undefined);
  if (!profile) throw config.noContextError();
  return profile;
}

function ambientProfile({ options, variables }: SettingsSources, defaults: RunDefaults, onFile: FileListener): Profile {
  const context = options.context ?? defaults.context;
  const locate = (paths: string) => pathList(paths, defaults.cwd, variables.home);
  const paths = locate(variables.kubeconfig || '~/.kube/config');
  const named = defaults.kubeconfig
    ? readNamed(locate(defaults.kubeconfig), onFile)
    : variables.kubeconfig && readExisting(paths, onFile);
  const inCluster = !named && !context && inClusterProfile(variables, defaults.serviceAccountDirectory);
  if (inCluster) return inCluster;
  const config = named || readExisting(paths, onFile);
  if (config) return profileOf(config, context, options);
  if (options.host && !context) return NO_PROFILE;
  throw new RunbookError('credentials', `no cluster is configured: ${paths.join(' or ')} does not exist`, {
    hint: 'set KUBECONFIG or pass --kubeconfig, or pass --sandbox to play against a throwaway cluster',
  });
}

function findProfile(sources: SettingsSources, defaults: RunDefaults, onFile: FileListener): Profile {
  const { options, directory, variables } = sources;
  if (needsNoFile(options)) return NO_PROFILE;
  if (!options.kubeconfig) return ambientProfile(sources, defaults, onFile);
  const config =
    typeof options.kubeconfig === 'string'
      ? readNamed(pathList(options.kubeconfig, directory, variables.home), onFile)
      : Kubeconfig.of(options.kubeconfig, directory);
  // `--context` may be meant for another file than the task's own.
  const runContext = config.hasContext(defaults.context) ? defaults.context : undefined;
  return profileOf(config, options.context ?? runContext, options);
}

function serverUrl(server: string | undefined, context: string | undefined): URL {
  if (!server) throw new RunbookError('credentials', `the cluster of context \`${context}\` has no server`);
  const url = server.includes('://') ? server.trim() : `https://${server.trim()}`;
  if (URL.canParse(url) && /^https?:/i.test(url)) return new URL(url);
  throw new RunbookError('credentials', `the server \`${server}\` is not an http or https URL`);
}

function overrideUser(user: User, options: CredentialOptions, locate: (path: string) => string): User {
  const { api_key, username, password, client_cert, client_key, impersonate_user, impersonate_groups } = options;
  const { certFile, certData, keyFile, keyData, impersonation } = user;
  const certificate = { certFile, certData, keyFile, keyData, impersonation };
  const login = api_key ? { token: api_key.trim() } : username && password ? { username, password } : undefined;
  const impersonates = impersonate_user || impersonate_groups?.length;
  return {
    ...(login ? { ...certificate, ...login } : user),
    ...(client_cert && { certFile: locate(client_cert), certData: undefined }),
    ...(client_key && { keyFile: locate(client_key), keyData: undefined }),
    ...(impersonates && {
      impersonation: { user: impersonate_user ?? impersonation?.user, groups: impersonate_groups },
    }),
  };
}

function proxyFromVariables(server: URL, { httpsProxy, httpProxy, noProxy }: Variables): string | undefined {
  if (isLoopback(server) || isExempt(server, noProxy)) return undefined;
  return server.protocol === 'https:' ? httpsProxy : httpProxy;
}

/** The task's `proxy`, then the kubeconfig's `proxy-url`, then the environment's, by kubectl's rules. */
export function chooseProxy(
  server: URL,
  options: CredentialOptions,
  proxyUrl: string | undefined,
  variables: Variables,
): ProxySettings | undefined {
  const url = proxyFor(server, options.proxy ?? proxyUrl ?? proxyFromVariables(server, variables), options.no_proxy);
  return url ? { url, headers: options.proxy_headers ?? {} } : undefined;
}

/** Reads files, and does nothing else: no plugin runs and no connection opens. */
export function resolveSettings(
  sources: SettingsSources,
  defaults: RunDefaults,
  onFile: FileListener,
): ConnectionSettings {
  const { options, directory, variables } = sources;
  const locate = (path: string) => absolutePath(path, directory, variables.home);
  const profile = findProfile(sources, defaults, onFile);
  const url = serverUrl(options.host ?? profile.cluster.server, profile.context);
  const cluster = {
    ...profile.cluster,
    ...(options.ca_cert && { caFile: locate(options.ca_cert), caData: undefined, insecure: false }),
    ...(options.tls_server_name && { serverName: options.tls_server_name }),
    ...(options.validate_certs !== undefined && { insecure: !options.validate_certs }),
    server: `${url.origin}${url.pathname.replace(/\/+$/, '')}`,
  };
  return {
    ...profile,
    cluster,
    user: overrideUser(profile.user, options, locate),
    proxy: chooseProxy(url, options, cluster.proxyUrl, variables),
    persist: options.persist_config ?? true,
  };
}
