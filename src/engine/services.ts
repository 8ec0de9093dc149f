/** Names something that modules share during a run, such as connections, without the engine knowing what it is. */
export interface ServiceKey<Service> {
  /** Makes the run's own on first use, unless the caller provided one. Without it, the caller must. */
  create?(): Service;
}

export class Services {
  readonly #instances = new Map<ServiceKey<unknown>, unknown>();

  provide<Service>(key: ServiceKey<Service>, service: Service): this {
    this.#instances.set(key, service);
    return this;
  }

  get<Service>(key: ServiceKey<Service>): Service {
    if (!this.#instances.has(key)) {
      if (!key.create) throw new Error('the run was opened without a service that it needs');
      this.#instances.set(key, key.create());
    }
    return this.#instances.get(key) as Service;
  }
}
