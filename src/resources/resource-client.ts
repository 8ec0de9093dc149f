// The base of `Resource`: the requests, general waits and streams for one object.
import { RunbookError } from '../data/errors.ts';
import type { Json, JsonObject } from '../data/plain.ts';
import { ApiError } from '../kube/api-error.ts';
import type {
  ApiResource,
  Collection,
  KubeClient,
  KubeObject,
  PatchType,
  RawRequest,
  Target,
  WatchEvent,
  WriteOptions,
} from '../kube/types.ts';
import type { Identity } from './declaring/parameters.ts';
import { defaultClient } from './environment.ts';
import { Scoped } from './lifecycle/scope.ts';
import { conditionOf, label, textAt } from './status.ts';
import { servedResource } from './waiting/selection.ts';
import { changesOf, type EventOptions, eventsAbout, type StreamOptions } from './waiting/streams.ts';
import { type Wait, type WaitOptions, waitUntil } from './waiting/wait.ts';

export interface RequestOptions extends WriteOptions {
  /** Such as `status` or `scale`. */
  readonly subresource?: string | undefined;
}

export interface DeleteOptions extends RequestOptions, WaitOptions {
  /** The API's DeleteOptions, such as `{ propagationPolicy: 'Foreground' }`. */
  readonly body?: JsonObject | undefined;
  /** Also waits until the object is gone. */
  readonly wait?: boolean | undefined;
}

export interface ObjectWait<Instance = KubeObject> extends Omit<Wait, 'until'> {
  /** Asked first and after each change, with undefined while there is no such object. It may throw to end the wait. */
  until(object: Instance | undefined): boolean;
}

export interface ResourceClientOptions extends Identity {
  readonly apiVersion: string;
  readonly kind: string;
  readonly client?: KubeClient | undefined;
  readonly dryRun?: boolean | undefined;
}

/** Its requests send exactly what they are given, and return the server's JSON. */
export abstract class ResourceClient<Instance extends KubeObject = KubeObject> extends Scoped {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string | undefined;
  #name: string | undefined;
  readonly #client: KubeClient | undefined;
  readonly #dryRun: boolean;
  #resource: ApiResource | undefined;
  /** The object as this wrapper created it. */
  #created: KubeObject | undefined;
  /** Of the object that this wrapper last created or deleted. */
  #uid: string | undefined;

  constructor(options: ResourceClientOptions) {
    super();
    this.apiVersion = options.apiVersion;
    this.kind = options.kind;
    this.namespace = options.namespace;
    this.#name = options.name;
    this.#client = options.client;
    this.#dryRun = options.dryRun === true;
  }

  /** With `generateName`, it is known once the object is created. */
  get name(): string | undefined {
    return this.#name;
  }

  /** For a caller that has looked the kind up already. That saves a search, and two resources can share a kind. */
  servedAs(resource: ApiResource): this {
    this.#resource = resource;
    return this;
  }

  /** Undefined on 404. */
  async read({ subresource }: Pick<RequestOptions, 'subresource'> = {}): Promise<Instance | undefined> {
    const { client, target } = await this.locate(subresource);
    return (await client.get(target)) as Instance | undefined;
  }

  /** A subresource that answers in text, such as `log`. */
  async readText(subresource: string, query?: RawRequest['query']): Promise<string> {
    const { client, target } = await this.locate(subresource);
    return client.readText(target, query);
  }

  /** A fresh read. It throws an `ApiError` on 404. */
  async instance(): Promise<Instance> {
    const object = await this.read();
    if (object) return object;
    throw new ApiError(404, `${this} does not exist`);
  }

  /** False on 404 only: any other refusal is thrown. */
  async exists(): Promise<boolean> {
    return (await this.read()) !== undefined;
  }

  /** Undefined if the object has no such condition. */
  async conditionMessage(type: string): Promise<string | undefined> {
    const condition = conditionOf(await this.instance(), type);
    return condition && (condition.message ?? '');
  }

  async create(body: KubeObject, { subresource, ...options }: RequestOptions = {}): Promise<KubeObject> {
    if (subresource) {
      const { client, target } = await this.locate(subresource);
      return client.create(target, body, options);
    }
    const { client, collection } = await this.#collection();
    const created = await client.create(collection, body, options);
    this.#created = created;
    this.#uid = created.metadata.uid;
    this.#name ??= created.metadata.name;
    return created;
  }

  async replace(body: KubeObject, { subresource, ...options }: RequestOptions = {}): Promise<KubeObject> {
    const { client, target } = await this.locate(subresource);
    return client.replace(target, body, options);
  }

  async patch(type: PatchType, body: Json, { subresource, ...options }: RequestOptions = {}): Promise<KubeObject> {
    const { client, target } = await this.locate(subresource);
    return client.patch(target, type, body, options);
  }

  /** Gives a Status, or the object if its deletion is pending. Undefined on 404. */
  async delete({ subresource, wait, ...options }: DeleteOptions = {}): Promise<JsonObject | undefined> {
    const { timeout, pollSeconds, signal, onProgress, ...request } = options;
    const { client, target } = await this.locate(subresource);
    const answer = await client.with({ signal }).delete(target, request);
    this.#uid = textAt(answer, 'metadata.uid') ?? textAt(answer, 'details.uid');
    if (wait && answer && !request.dryRun && !this.isDryRun) {
      await this.waitDeleted({ timeout, pollSeconds, signal, onProgress });
    }
    return answer;
  }

  /** Gives the object that satisfied `until`, or throws a `WaitTimeoutError`. */
  async waitUntil(wait: ObjectWait<Instance>): Promise<Instance | undefined> {
    const { client, target } = await this.locate();
    const [object] = await waitUntil(client, target, {
      ...wait,
      until: ([one]) => wait.until(one as Instance | undefined),
    });
    return object as Instance | undefined;
  }

  /** Until the object is gone. Another that takes its name does not hold the wait up. */
  async waitDeleted(options: WaitOptions = {}): Promise<void> {
    let uid = this.#uid;
    const until = (object: KubeObject | undefined) => {
      uid ??= object?.metadata.uid;
      return !object || object.metadata.uid !== uid;
    };
    await this.waitUntil({ ...options, goal: 'to be deleted', until });
  }

  /** Changes since this wrapper created the object, or else its state and then its changes. */
  async *watch(options: StreamOptions = {}): AsyncGenerator<WatchEvent & { readonly object: Instance }> {
    const { client, target } = await this.locate();
    for await (const { type, object } of changesOf(client, target, this.#created, options)) {
      yield { type, object: object as Instance };
    }
  }

  /** The core Events about this very object, past and to come. */
  async *events(options: EventOptions = {}): AsyncGenerator<KubeObject> {
    yield* eventsAbout(await this.connect(), await this.instance(), options);
  }

  /** Such as `Deployment shop/web`. */
  override toString(): string {
    return label(this.kind, this.name, this.namespace);
  }

  /** True if writes change nothing, so that there is nothing to wait for. */
  protected get isDryRun(): boolean {
    return this.#dryRun || this.#client?.scope.dryRun === true;
  }

  /** The options that put another wrapper on the same connection. */
  protected get connection(): Pick<ResourceClientOptions, 'client' | 'dryRun'> {
    return { client: this.#client, dryRun: this.#dryRun };
  }

  protected async connect(): Promise<KubeClient> {
    const client = this.#client ?? (await defaultClient());
    return this.#dryRun ? client.with({ dryRun: true }) : client;
  }

  protected async locate(subresource?: string): Promise<{ client: KubeClient; target: Target }> {
    if (!this.name) throw new RunbookError('argument', `this ${this.kind} has no name`);
    const { client, collection } = await this.#collection();
    return { client, target: { ...collection, name: this.name, subresource } };
  }

  async #collection(): Promise<{ client: KubeClient; collection: Collection }> {
    const client = await this.connect();
    const resource = this.#resource ?? (await servedResource(client, this));
    const namespace = this.namespace ?? client.defaultNamespace ?? 'default';
    return { client, collection: { resource, namespace: resource.namespaced ? namespace : undefined } };
  }
}
