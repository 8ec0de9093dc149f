import type { Environment } from '../data/files.ts';
import { Client } from './client.ts';
import type { CredentialOptions } from './config/options.ts';
import { Pool, type PoolOptions } from './pool.ts';
import { joinScopes } from './scope.ts';
import type { ClientScope, KubeClient } from './types.ts';

export type { CredentialOptions };

export interface ConnectionsOptions extends PoolOptions {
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
