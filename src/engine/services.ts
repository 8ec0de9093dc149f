import type { Environment } from '../data/files.ts';

/** Names something that modules share during a run, such as connections, without the engine knowing what it is. */
export interface ServiceKey<Service> {
  /** Makes the run's own, unless the caller provided one. */
  create(surroundings: Surroundings): Service;
  /** Called at the end of the run on what `create` made. */
  dispose?(service: Service): void | Promise<void>;
}

/** A run's stand-ins for `process.cwd()` and `process.env`. */
export interface Surroundings {
  readonly cwd: string;
  readonly env: Environment;
}

export class Services {
  readonly #instances = new Map<ServiceKey<unknown>, unknown>();
  readonly #created: ServiceKey<unknown>[] = [];
  readonly #surroundings: Surroundings;

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  provide<Service>(key: ServiceKey<Service>, service: Service): this {
    this.#instances.set(key, service);
    return this;
  }

  get<Service>(key: ServiceKey<Service>): Service {
    if (!this.#instances.has(key)) {
      this.#instances.set(key, key.create(this.#surroundings));
      this.#created.push(key);
    }
    return this.#instances.get(key) as Service;
  }

  async dispose(): Promise<void> {
    for (const key of this.#created.splice(0).reverse()) await key.dispose?.(this.#instances.get(key));
  }
}
