import { isJsonObject, type Json, type JsonObject } from '../data/plain.ts';
import { eitherSignal, unlessAborted } from '../system/cancellation.ts';
import { proxyAddress } from '../system/proxy.ts';
import type { Connection } from './channel.ts';
import { Channel } from './channel.ts';
import { follow } from './follow.ts';
import { list, listIfSmall } from './list.ts';
import { pathOf } from './paths.ts';
import type {
  Access,
  ClientScope,
  Collection,
  ConnectionDescription,
  Dial,
  FollowOptions,
  KubeClient,
  KubeObject,
  PatchType,
  Query,
  RawRequest,
  Target,
  WriteOptions,
} from './types.ts';
import { create, evict, isDryRun, jsonPatch, remove, update, writeQuery } from './writes.ts';

/** Writing one of these changes which kinds the server has. */
const KIND_SOURCES = new Set(['apiextensions.k8s.io', 'apiregistration.k8s.io']);

export class Client implements KubeClient {
  readonly server: string;
  readonly defaultNamespace: string | undefined;
  readonly scope: ClientScope;
  readonly #connection: Connection;
  readonly #channel: Channel;

  constructor(connection: Connection, scope: ClientScope) {
    this.server = connection.settings.cluster.server;
    this.defaultNamespace = connection.settings.namespace;
    this.scope = scope;
    this.#connection = connection;
    this.#channel = new Channel(connection, scope);
  }

  get connection(): object {
    return this.#connection;
  }

  get description(): ConnectionDescription {
    const { context, cluster, user, proxy } = this.#connection.settings;
    return {
      context,
      username: user.username,
      caFile: cluster.caFile,
      certFile: user.certFile,
      verifiesCertificate: !cluster.insecure,
      proxy: proxy && proxyAddress(proxy.url),
    };
  }

  with(scope: ClientScope): KubeClient {
    return new Client(this.#connection, joinScopes(this.scope, scope));
  }

  async findResource(apiVersion: string, kind: string) {
    const { discovery, transport } = this.#connection;
    this.scope.signal?.throwIfAborted();
    const known = discovery.found(apiVersion, kind);
    if (known) return known;
    await transport.signIn(this.scope);
    return unlessAborted(discovery.find(apiVersion, kind), this.scope.signal);
  }

  async allResources(onUnavailable?: (group: string) => void) {
    await this.#connection.transport.signIn(this.scope);
    return unlessAborted(this.#connection.discovery.all(onUnavailable), this.scope.signal);
  }

  async get(target: Target): Promise<KubeObject | undefined> {
    const access = this.#channel.announce({ verb: 'get', target });
    const object = await this.#channel.read(target);
    return object && this.#channel.deliver(object, access);
  }

  list(query: Query) {
    return list(this.#channel, query);
  }

  listIfSmall(collection: Collection, limit: number) {
    return listIfSmall(this.#channel, collection, limit);
  }

  follow(query: Query, options?: FollowOptions) {
    return follow(this.#channel, query, options);
  }

  async create(into: Collection | Target, object: KubeObject, options: WriteOptions = {}): Promise<KubeObject> {
    if ('name' in into && into.subresource) return this.#post(into, object, options);
    const body = await this.#prepare(object, 'create', into);
    const access = this.#channel.announce({ verb: 'create', target: into }, body);
    return this.#written(await create(this.#channel, into, body, options), access);
  }

  async replace(target: Target, object: KubeObject, options: WriteOptions = {}): Promise<KubeObject> {
    const body = target.subresource ? object : await this.#prepare(object, 'replace', target);
    const access = this.#channel.announce({ verb: 'update', target }, body);
    return this.#written(await update(this.#channel, target, 'replace', body, options), access);
  }

  async patch(target: Target, type: PatchType, patch: Json, options: WriteOptions = {}): Promise<KubeObject> {
    const isWholeObject = type === 'apply' && !target.subresource && isJsonObject(patch);
    const body = isWholeObject ? await this.#prepare(patch as KubeObject, 'apply', target) : patch;
    // The server asks for `create` as well when there is nothing to apply to.
    if (isWholeObject) this.#channel.announce({ verb: 'create', target });
    const access = this.#channel.announce({ verb: 'patch', target }, body);
    const writing =
      type === 'json'
        ? jsonPatch(this.#channel, target, body, options)
        : update(this.#channel, target, type, body, options);
    return this.#written(await writing, access);
  }

  async delete(target: Target, options: WriteOptions & { readonly body?: JsonObject } = {}) {
    const access = this.#channel.announce({ verb: 'delete', target });
    const answer = await remove(this.#channel, target, options);
    if (answer && !isDryRun(this.#channel, options)) {
      for (const observer of this.scope.observers ?? []) observer.onDelete?.(answer, access);
    }
    return answer && this.#written(answer, access);
  }

  async readText(target: Target, query?: RawRequest['query']): Promise<string> {
    this.#channel.announce({ verb: 'get', target });
    const reply = await this.#channel.send(target, { method: 'GET', query, anyContent: true });
    return this.#connection.transport.accept(reply).bytes.toString();
  }

  async request(request: RawRequest): Promise<Json> {
    const { transport } = this.#connection;
    const headers = Object.entries(request.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
    const { isAction = false } = request;
    const settings = { repeatable: request.method === 'PUT' && !isAction, anyContent: isAction };
    const reply = await transport.send({ ...request, headers: Object.fromEntries(headers), ...settings }, this.scope);
    if (!isAction) return transport.json(reply);
    transport.accept(reply);
    return null;
  }

  async connect<Stream>(target: Target, open: (dial: Dial) => Promise<Stream>): Promise<Stream> {
    // A WebSocket begins with a GET, and newer servers ask for `create` as well.
    this.#channel.announce({ verb: 'get', target });
    this.#channel.announce({ verb: 'create', target });
    return this.#connection.transport.connect(pathOf(target), this.scope, open);
  }

  async openProxy() {
    return (await import('./local-proxy.ts')).openLocalProxy(this, this.#connection);
  }

  skipped(access: Access): void {
    this.#channel.announce(access);
  }

  async #prepare(object: KubeObject, verb: 'create' | 'replace' | 'apply', into: Collection): Promise<KubeObject> {
    let prepared = object;
    for (const observer of this.scope.observers ?? []) {
      if (observer.prepare) prepared = await observer.prepare(prepared, verb, into);
    }
    return prepared;
  }

  async #post(target: Target, body: KubeObject, options: WriteOptions): Promise<KubeObject> {
    const channel = this.#channel;
    const access = channel.announce({ verb: 'create', target }, body);
    if (target.subresource === 'eviction') return evict(channel, target, body, options);
    // A token is signed and not stored, so one that was lost on the way does no harm.
    const request = { query: writeQuery(channel, options), body, repeatable: target.subresource === 'token' };
    return channel.deliver(channel.objectOf(await channel.send(target, { method: 'POST', ...request })), access);
  }

  #written(object: KubeObject, access: Access): KubeObject {
    if (KIND_SOURCES.has(access.target.resource.group)) this.#connection.discovery.forgetNamedGroups();
    return this.#channel.deliver(object, access);
  }
}

/** An inner scope cannot lift a dry run, so nothing below a previewed task can write. */
export const joinScopes = (outer: ClientScope, inner: ClientScope): ClientScope => ({
  signal: eitherSignal(outer.signal, inner.signal),
  dryRun: outer.dryRun || inner.dryRun,
  strict: inner.strict ?? outer.strict,
  onWarning: inner.onWarning ?? outer.onWarning,
  observers: [...(outer.observers ?? []), ...(inner.observers ?? [])],
});
