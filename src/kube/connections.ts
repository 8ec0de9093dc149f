import type { Environment } from '../data/files.ts';
import { Client } from './client.ts';
import type { CredentialOptions } from './config/options.ts';
import { Pool, type PoolOptions } from './pool.ts';
import { joinScopes } from './scope.ts';
import type { ClientScope, KubeClient } from './types.ts';

export type { CredentialOptions };

export interface ConnectionsOptions extends PoolOptions {
  readonly scope?: ClientScope | undefined;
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
    return new Client(this.#pool.connection(credentials, env, directory), this.#options.scope ?? {});
  }

  /** The same connections, with this scope on top of each client. */
  with(scope: ClientScope): Connections {
    const narrowed = new Connections({ ...this.#options, scope: joinScopes(this.#options.scope ?? {}, scope) });
    narrowed.#pool = this.#pool;
    return narrowed;
  }

  /** Ends every request and socket, including those shared through `with`. */
  close(): void {
    this.#pool.close();
  }
}
