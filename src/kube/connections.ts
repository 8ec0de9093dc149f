import type { Environment } from '../data/files.ts';
import { Client } from './client.ts';
import type { CredentialOptions } from './config/options.ts';
import { Pool, type PoolOptions } from './pool.ts';
import { joinScopes } from './scope.ts';
import type { ClientScope, KubeClient } from './types.ts';

export type { CredentialOptions };

export interface ConnectionsOptions extends PoolOptions {
  readonly scope?: ClientScope | undefined;
  /** The one server whose clients get `scope`. */
  readonly scopedServer?: string | undefined;
}

/** Hands out clients. Those with the same settings share sockets, credentials and discovery. */
export class Connections {
  readonly #options: ConnectionsOptions;
  #pool: Pool;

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
    const connection = this.#pool.connection(credentials, env, directory);
    const { scope = {}, scopedServer = connection.settings.cluster.server } = this.#options;
    return new Client(connection, scopedServer === connection.settings.cluster.server ? scope : {});
  }

  /** The same connections, with this scope on top of each client, or of those that reach `scopedServer`. */
  with(scope: ClientScope, scopedServer = this.#options.scopedServer): Connections {
    const joined = joinScopes(this.#options.scope ?? {}, scope);
    const narrowed = new Connections({ ...this.#options, scope: joined, scopedServer });
    narrowed.#pool = this.#pool;
    return narrowed;
  }

  /** Ends every request and socket, including those shared through `with`. */
  close(): void {
    this.#pool.close();
  }
}
