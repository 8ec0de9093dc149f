import { RunbookError } from '../data/errors.ts';
import type { Json, JsonObject } from '../data/plain.ts';
import type { ApiResource, KubeClient, KubeObject, PatchType, Target, WriteOptions } from '../kube/types.ts';
import { type Wait, waitUntil } from './waiting/wait.ts';

export interface RequestOptions extends WriteOptions {
  /** Such as `status` or `scale`. */
  readonly subresource?: string | undefined;
}

export interface DeleteOptions extends RequestOptions {
  /** The API's DeleteOptions, such as `{ propagationPolicy: 'Foreground' }`. */
  readonly body?: JsonObject | undefined;
}

export interface ObjectWait extends Omit<Wait, 'until'> {
  /** Asked first and after each change, with undefined while there is no such object. It may throw to end the wait. */
  until(object: KubeObject | undefined): boolean;
}

/** One object on a cluster. Its requests send exactly what they are given, and return the server's JSON. */
export class Resource {
  readonly name: string | undefined;
  readonly namespace: string | undefined;
  readonly #client: KubeClient;
  readonly #api: ApiResource;

  constructor(client: KubeClient, api: ApiResource, name: string | undefined, namespace: string | undefined) {
    this.#client = client;
    this.#api = api;
    this.name = name;
    this.namespace = api.namespaced ? namespace : undefined;
  }

  /** Undefined on 404. */
  read({ subresource }: Pick<RequestOptions, 'subresource'> = {}): Promise<KubeObject | undefined> {
    return this.#client.get(this.#target(subresource));
  }

  create(body: KubeObject, { subresource, ...options }: RequestOptions = {}): Promise<KubeObject> {
    const into = subresource ? this.#target(subresource) : { resource: this.#api, namespace: this.namespace };
    return this.#client.create(into, body, options);
  }

  replace(body: KubeObject, { subresource, ...options }: RequestOptions = {}): Promise<KubeObject> {
    return this.#client.replace(this.#target(subresource), body, options);
  }

  patch(type: PatchType, body: Json, { subresource, ...options }: RequestOptions = {}): Promise<KubeObject> {
    return this.#client.patch(this.#target(subresource), type, body, options);
  }

  /** Gives a Status, or the object if its deletion is pending. Undefined on 404. */
  delete({ subresource, ...options }: DeleteOptions = {}): Promise<JsonObject | undefined> {
    return this.#client.delete(this.#target(subresource), options);
  }

  /** Gives the object that satisfied `until`, or throws a `WaitTimeoutError`. */
  async waitUntil(wait: ObjectWait): Promise<KubeObject | undefined> {
    const [object] = await waitUntil(this.#client, this.#target(), { ...wait, until: ([one]) => wait.until(one) });
    return object;
  }

  #target(subresource?: string): Target {
    if (!this.name) throw new RunbookError('argument', `This ${this.#api.kind} has no name.`);
    return { resource: this.#api, namespace: this.namespace, name: this.name, subresource };
  }
}
