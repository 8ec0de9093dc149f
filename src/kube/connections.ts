import { statSync } from 'node:fs';
import { RunbookError } from '../data/errors.ts';
import type { Environment } from '../data/files.ts';
import { proxyAddress } from '../system/proxy.ts';
import type { Connection } from './channel.ts';
import { Client, joinScopes } from './client.ts';
import { type CredentialOptions, variablesOf, withVariables } from './config/options.ts';
import { type ConnectionSettings, type RunDefaults, resolveSettings, type SettingsSources } from './config/settings.ts';
import { Discovery } from './discovery.ts';
import { Transport } from './transport.ts';
import type { ClientScope, KubeClient } from './types.ts';

export type { CredentialOptions };

export interface ConnectionsOptions extends RunDefaults {
  readonly env: Environment;
  /** The sandbox's kubeconfig. No other server is ever reached. */
  readonly only?: string | undefined;
  readonly scope?: ClientScope | undefined;
  /** Awaited before each client is handed out, so that a sandbox can start when it is first needed. */
  readonly whenReady?: (() => Promise<unknown>) | undefined;
}

/** Hands out clients. Those with the same settings share sockets, credentials and discovery. */
export class Connections {
  readonly #options: ConnectionsOptions;
  #pool: Pool;
  #localScopes: readonly { readonly server: string; readonly scope: ClientScope }[] = [];

  constructor(options: ConnectionsOptions) {
    this.#options = options;
    this.#pool = new Pool(options);
  }

  /** `env` supplies `K8S_AUTH_*`, `KUBECONFIG` and the proxies. Relative paths start in `directory`. */
  async client(
    credentials: CredentialOptions = {},
    env: Environment = this.#options.env,
    directory: string = this.#options.cwd,
  ): Promise<KubeClient> {
    await this.#options.whenReady?.();
    const connection = this.#pool.connection(credentials, env, directory);
    const local = this.#localScopes.filter(({ server }) => server === connection.settings.cluster.server);
    return new Client(connection, local.map(({ scope }) => scope).reduce(joinScopes, this.#options.scope ?? {}));
  }

  /** The same connections, with this scope on top of each client. */
  with(scope: ClientScope): Connections {
    const narrowed = new Connections({ ...this.#options, scope: joinScopes(this.#options.scope ?? {}, scope) });
    narrowed.#pool = this.#pool;
    narrowed.#localScopes = this.#localScopes;
    return narrowed;
  }

  /** The same, but only for the clients that reach this server. */
  on(server: string, scope: ClientScope): Connections {
    const narrowed = this.with({});
    narrowed.#localScopes = [...this.#localScopes, { server, scope }];
    return narrowed;
  }

  /** Ends every request and socket, including those shared through `with`. */
  close(): void {
    this.#pool.close();
  }
}

interface Resolution {
  readonly settings: ConnectionSettings;
  /** Equal for settings that can share a connection. */
  readonly key: string;
  /** The stamp of each file that was read. If a task rewrites one, the next task gets the new settings. */
  readonly stamps: ReadonlyMap<string, string>;
}

/** Bounds the memory of an operator that keeps meeting new credentials. Forgotten sockets close once idle. */
const CAPACITY = 256;

/** Longer than the API server's own 60 seconds, so that its explanation arrives first. */
const DEFAULT_TIMEOUT_SECONDS = 70;

function remember<Item>(items: Map<string, Item>, key: string, item: Item): Item {
  const [oldest] = items.set(key, item).keys();
  if (items.size > CAPACITY && oldest !== undefined) items.delete(oldest);
  return item;
}

function requestTimeoutMs({ RUNBOOK_REQUEST_TIMEOUT: text }: Environment): number {
  const seconds = text ? Number(text) : DEFAULT_TIMEOUT_SECONDS;
  if (seconds > 0 && seconds <= 86_400) return seconds * 1000;
  throw new RunbookError('usage', `RUNBOOK_REQUEST_TIMEOUT is \`${text}\`, not a number of seconds up to 86400`);
}

class Pool {
  readonly #options: ConnectionsOptions;
  readonly #resolutions = new Map<string, Resolution>();
  readonly #connections = new Map<string, Connection>();

  constructor(options: ConnectionsOptions) {
    this.#options = options;
  }

  connection(credentials: CredentialOptions, env: Environment, directory: string): Connection {
    const { only, cwd, env: runEnv } = this.#options;
    const visible = only ? sandboxVariables(env, runEnv) : env;
    const options = withVariables(credentials, visible);
    const { settings, key } = this.#resolve({ options, directory, variables: variablesOf(visible) });
    // A plugin's answer depends on its whole environment, as with AWS_PROFILE. Otherwise only the trust store does.
    const relevant = settings.user.exec ? env : [env.SSL_CERT_FILE, env.SSL_CERT_DIR, env.NODE_EXTRA_CA_CERTS];
    const fullKey = key + JSON.stringify(relevant);
    const known = this.#connections.get(fullKey);
    if (known) return known;
    const transport = new Transport(settings, { env, cwd, timeoutMs: requestTimeoutMs(runEnv) });
    return remember(this.#connections, fullKey, { settings, transport, discovery: new Discovery(transport) });
  }

  close(): void {
    for (const { transport } of this.#connections.values()) transport.close();
    this.#connections.clear();
  }

  #resolve(sources: SettingsSources): Resolution {
    const sourcesKey = JSON.stringify(sources);
    const known = this.#resolutions.get(sourcesKey);
    if (known && [...known.stamps].every(([path, stamp]) => stampOf(path) === stamp)) return known;
    const { only, cwd } = this.#options;
    const stamps = new Map<string, string>();
    const onFile = (path: string) => void stamps.set(path, stampOf(path));
    const settings = only
      ? sandboxSettings(sources, { cwd, kubeconfig: only }, onFile)
      : resolveSettings(sources, this.#options, onFile);
    const { cluster, user } = settings;
    const certificates = [cluster.caFile, user.certFile, user.keyFile].filter((path) => path !== undefined);
    certificates.forEach(onFile);
    const key = JSON.stringify([settings, certificates.map(stampOf)]);
    return remember(this.#resolutions, sourcesKey, { settings, key, stamps });
  }
}

/** Differs whenever the file has been written, replaced or removed. */
function stampOf(path: string): string {
  try {
    const { ino, size, ctimeMs } = statSync(path);
    return `${ino} ${size} ${ctimeMs}`;
  } catch {
    return 'missing';
  }
}

/** In a sandbox, variables describe some other cluster and are ignored, except where a task sets an impersonation. */
function sandboxVariables(env: Environment, runEnv: Environment): Environment {
  const setByTask = (name: string) => (env[name] === runEnv[name] ? undefined : env[name]);
  return {
    HOME: env.HOME,
    K8S_AUTH_IMPERSONATE_USER: setByTask('K8S_AUTH_IMPERSONATE_USER'),
    K8S_AUTH_IMPERSONATE_GROUPS: setByTask('K8S_AUTH_IMPERSONATE_GROUPS'),
  };
}

/** A task may have its own credentials for the sandbox, but may not name another server, context or proxy. */
function sandboxSettings(
  sources: SettingsSources,
  sandbox: RunDefaults,
  onFile: (path: string) => void,
): ConnectionSettings {
  const own = resolveSettings({ ...sources, options: {} }, sandbox, onFile);
  const refusal = (named: string) =>
    new RunbookError('sandbox', `this task names ${named}, but the run may reach only the sandbox`, {
      hint: "remove the task's `kubeconfig`, `context`, `host` or `proxy`, or run without --sandbox",
    });
  const { kubeconfig, context } = sources.options;
  if (!kubeconfig && context && context !== own.context) throw refusal(`the context \`${context}\``);
  const settings = resolveSettings(sources, sandbox, onFile);
  if (settings.cluster.server !== own.cluster.server) throw refusal(`the server ${settings.cluster.server}`);
  if (settings.proxy) throw refusal(`the proxy ${proxyAddress(settings.proxy.url)}`);
  return settings;
}
