import { RunbookError } from '../data/errors.ts';
import type { Environment } from '../data/files.ts';
import { FileStamps, stampOf } from './config/file-stamps.ts';
import { type CredentialOptions, variablesOf, withVariables } from './config/options.ts';
import { sandboxSettings, sandboxVariables } from './config/sandbox.ts';
import { type Defaults, resolveSettings, type Settings, type Sources } from './config/settings.ts';
import { Discovery } from './discovery.ts';
import { Transport } from './http/transport.ts';

export interface PoolOptions extends Defaults {
  readonly env: Environment;
  /** The sandbox's kubeconfig. No other server is ever reached. */
  readonly only?: string | undefined;
}

export interface Connection {
  readonly settings: Settings;
  readonly transport: Transport;
  readonly discovery: Discovery;
}

interface Resolution {
  readonly settings: Settings;
  /** Equal for settings that can share a connection. */
  readonly key: string;
  readonly files: FileStamps;
}

/** An operator may meet new credentials without end. The sockets of those that it forgets close once idle. */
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

export class Pool {
  readonly #options: PoolOptions;
  readonly #resolutions = new Map<string, Resolution>();
  readonly #connections = new Map<string, Connection>();

  constructor(options: PoolOptions) {
    this.#options = options;
  }

  connection(credentials: CredentialOptions, env: Environment, directory: string): Connection {
    const { only, cwd, env: runEnv } = this.#options;
    const visible = only ? sandboxVariables(env, runEnv) : env;
    const options = withVariables(credentials, visible);
    const { settings, key } = this.#resolve({ options, directory, variables: variablesOf(visible) });
    // A plugin's answer depends on its environment, as with AWS_PROFILE.
    const fullKey = settings.user.exec ? key + JSON.stringify(env) : key;
    const known = this.#connections.get(fullKey);
    if (known) return known;
    const transport = new Transport(settings, { env, cwd, timeoutMs: requestTimeoutMs(runEnv) });
    return remember(this.#connections, fullKey, { settings, transport, discovery: new Discovery(transport) });
  }

  close(): void {
    for (const { transport } of this.#connections.values()) transport.close();
    this.#connections.clear();
  }

  #resolve(sources: Sources): Resolution {
    const question = JSON.stringify(sources);
    const known = this.#resolutions.get(question);
    if (known?.files.areCurrent()) return known;
    const { only, cwd } = this.#options;
    const files = new FileStamps();
    const settings = only
      ? sandboxSettings(sources, { cwd, kubeconfig: only }, files.add)
      : resolveSettings(sources, this.#options, files.add);
    const { cluster, user } = settings;
    const certificates = [cluster.caFile, user.certFile, user.keyFile].filter((path) => path !== undefined);
    certificates.forEach(files.add);
    const key = JSON.stringify([settings, certificates.map(stampOf)]);
    return remember(this.#resolutions, question, { settings, key, files });
  }
}
