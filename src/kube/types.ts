// The client as the layers above see it. Objects travel as raw JSON, so no field is lost.
import type { RequestOptions } from 'node:https';
import type { RunbookError } from '../data/errors.ts';
import type { Json, JsonObject } from '../data/plain.ts';

export type ObjectMeta = JsonObject & {
  name?: string;
  generateName?: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
};

export type OwnerReference = JsonObject & { apiVersion: string; kind: string; name: string; uid: string };

export type KubeObject = JsonObject & { apiVersion: string; kind: string; metadata: ObjectMeta };

/** A kind as discovery describes it. */
export interface ApiResource {
  readonly apiVersion: string;
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  readonly plural: string;
  readonly singular: string;
  readonly shortNames: readonly string[];
  readonly categories: readonly string[];
  readonly namespaced: boolean;
  readonly verbs: readonly string[];
  readonly subresources: readonly string[];
}

/** A kind's objects, in one namespace or in all. Cluster-scoped kinds ignore the namespace. */
export interface Collection {
  readonly resource: ApiResource;
  readonly namespace?: string | undefined;
}

export interface Target extends Collection {
  readonly name: string;
  readonly subresource?: string | undefined;
}

export interface Query extends Collection {
  readonly labelSelector?: string | undefined;
  readonly fieldSelector?: string | undefined;
  /** Lets the server leave all but `metadata` out of a list's items. */
  readonly metadataOnly?: boolean | undefined;
}

export type PatchType = 'merge' | 'strategic-merge' | 'json' | 'apply';

export interface WriteOptions {
  readonly dryRun?: boolean | undefined;
  readonly fieldManager?: string | undefined;
  readonly fieldValidation?: 'Ignore' | 'Warn' | 'Strict' | undefined;
  /** Takes fields from other managers, in a server-side apply. */
  readonly force?: boolean | undefined;
  /** The object as just read. A deletion or a JSON patch is tied to it, to be safe to repeat, and reads it otherwise. */
  readonly current?: KubeObject | undefined;
}

export interface WatchEvent {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED';
  readonly object: KubeObject;
}

/** What following a query yields: the whole set, first and after each gap, and changes in between. */
export type Change = WatchEvent | { readonly type: 'LISTED'; readonly objects: readonly KubeObject[] };

export interface FollowOptions {
  /** Between lists, without the right to watch. */
  readonly pollSeconds?: number | undefined;
  /** A watch that says nothing for this long is taken for dead. The server is asked to end each one sooner. */
  readonly silenceSeconds?: number | undefined;
  /** Lists again after each watch that brought nothing, in case a server has fallen behind. For a few objects only. */
  readonly listsWhenQuiet?: boolean | undefined;
}

/** One request that a run made, or would have made had anything differed. */
export interface Access {
  readonly verb: string;
  readonly target: Collection & Partial<Target>;
}

/** One caller's own settings on a shared connection. */
export interface ClientScope {
  readonly signal?: AbortSignal | undefined;
  /** Makes every write a dry run. The transport refuses any that cannot be one. */
  readonly dryRun?: boolean | undefined;
  /** Makes an unknown field an error in every write. */
  readonly strict?: boolean | undefined;
  /** Gets the server's `Warning` headers. */
  readonly onWarning?: ((message: string) => void) | undefined;
  readonly observers?: readonly Observer[] | undefined;
}

/** Sees all of a scope's traffic, so that no module can forget owners, rights or secrets. */
export interface Observer {
  /** May change an object that is about to be sent whole: in a creation, a replacement or a server-side apply. */
  prepare?(
    object: KubeObject,
    verb: 'create' | 'replace' | 'apply',
    into: Collection,
  ): KubeObject | Promise<KubeObject>;
  onAccess?(access: Access): void;
  /** Each object or patch that is about to be sent. */
  onSend?(body: Json, access: Access): void;
  /** Each token, password or key, before a request carries it. */
  onCredential?(secret: string): void;
  /** Each object that the server returned, and the verb that brought it. */
  onObject?(object: KubeObject, access: Access): void;
  /** The server's answer to each deletion, except a dry run: a Status, or the object. */
  onDelete?(answer: KubeObject, access: Access): void;
  /** Each answer, including those to attempts that are repeated. */
  onResponse?(method: string, statusCode: number): void;
}

export interface RawRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly headers?: Readonly<Record<string, string | string[]>>;
  readonly body?: Json;
  /** It asks for something to happen, such as a restart. So it is never sent twice, and its answer has no content. */
  readonly isAction?: boolean;
}

export interface ConnectionDescription {
  readonly context: string | undefined;
  readonly username: string | undefined;
  readonly caFile: string | undefined;
  readonly certFile: string | undefined;
  readonly verifiesCertificate: boolean;
  /** Without its user and password. */
  readonly proxy: string | undefined;
}

/** What a request that this client does not make itself, such as a WebSocket, needs to reach the server. */
export interface Dial {
  readonly url: string;
  /** The agent, the TLS settings and the headers. */
  readonly options: RequestOptions;
  /** How long the handshake may take. */
  readonly timeoutMs: number;
  /** The error to throw for an answer that refuses the handshake. */
  refusal(statusCode: number, body: string): Error;
}

export interface LocalProxy {
  /** The text of a kubeconfig that leads to it. */
  readonly kubeconfig: string;
  /** Why a request last failed for the network, the credentials or the server. The program may not say. */
  lastFailure(): RunbookError | undefined;
  close(): Promise<void>;
}

/** A refusal is an `ApiError`, and an aborted call throws the signal's reason. Selectors reach the server unchanged. */
export interface KubeClient {
  /** The same for all clients with the same server and credentials. */
  readonly connection: object;
  readonly server: string;
  /** The namespace of the kubeconfig's context or of the pod, if it names one. */
  readonly defaultNamespace: string | undefined;
  /** Where the client points and as whom, without any secret. */
  readonly description: ConnectionDescription;
  readonly scope: ClientScope;
  /** The same connection with these settings on top. Signals and observers add up. */
  with(scope: ClientScope): KubeClient;

  /** By kind, plural, singular or short name; `v1` tries the core group, then any group's v1. A miss asks again. */
  findResource(apiVersion: string, kind: string): Promise<ApiResource | undefined>;
  /** Every served version of every kind. Groups that do not answer are left out, and named to `onUnavailable`. */
  allResources(
    onUnavailable?: (group: string) => void,
  ): Promise<readonly (ApiResource & { readonly preferred: boolean })[]>;

  /** Undefined on 404. */
  get(target: Target): Promise<KubeObject | undefined>;
  /** Reads page by page. Items have their `apiVersion` and `kind`. */
  list(query: Query): Promise<{ items: KubeObject[]; resourceVersion: string }>;
  /** The whole collection, or undefined if it has more than `limit` objects. It does not count as a right that is needed. */
  listIfSmall(collection: Collection, limit: number): Promise<KubeObject[] | undefined>;
  /** With a name and a subresource, posts to that, as an eviction does. */
  create(into: Collection | Target, object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
  replace(target: Target, object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
  patch(target: Target, type: PatchType, patch: Json, options?: WriteOptions): Promise<KubeObject>;
  /** The server's answer: a Status, or the object if its deletion is pending. Undefined on 404. */
  delete(target: Target, options?: WriteOptions & { readonly body?: JsonObject }): Promise<JsonObject | undefined>;
  /** Lists, then watches until the signal or the consumer stops. It lists again on 410, and polls if it may not watch. */
  follow(query: Query, options?: FollowOptions): AsyncIterable<Change>;
  /** A subresource that answers in text, such as `log`. */
  readText(target: Target, query?: RawRequest['query']): Promise<string>;
  /** Any other path, such as `/version`. */
  request(request: RawRequest): Promise<Json>;
  /**
   * Opens a stream to a subresource, such as `exec`, through `open`.
   * No stream can be a dry run, so a dry-run scope refuses it.
   */
  connect<Stream>(target: Target, open: (dial: Dial) => Promise<Stream>): Promise<Stream>;
  /** Lets a program such as helm make its requests through this client, with its credentials and its retries. */
  openProxy(): Promise<LocalProxy>;
  /** Tells observers of a request that was not needed this time, but would be on a cluster that differs. */
  skipped(access: Access): void;
}
