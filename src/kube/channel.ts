import type { Json } from '../data/plain.ts';
import type { ConnectionSettings } from './config/settings.ts';
import type { Discovery } from './discovery.ts';
import { pathOf } from './paths.ts';
import type { ApiRequest, Reply, Transport } from './transport.ts';
import type { Access, ClientScope, KubeObject } from './types.ts';

/** What all clients with the same settings share. */
export interface Connection {
  readonly settings: ConnectionSettings;
  readonly transport: Transport;
  readonly discovery: Discovery;
}

/** A connection with one client's scope. Lists, watches and writes send their requests through it. */
export class Channel {
  readonly transport: Transport;
  readonly discovery: Discovery;
  readonly scope: ClientScope;

  constructor({ transport, discovery }: Connection, scope: ClientScope) {
    this.transport = transport;
    this.discovery = discovery;
    this.scope = scope;
  }

  /** Tells observers of a right that the run needs, and of what it is about to send. */
  announce(access: Access, body?: Json): Access {
    for (const observer of this.scope.observers ?? []) {
      observer.onAccess?.(access);
      if (body !== undefined) observer.onSend?.(body, access);
    }
    return access;
  }

  send(target: Access['target'], request: Omit<ApiRequest, 'path'>, signal = this.scope.signal): Promise<Reply> {
    const scope = signal === this.scope.signal ? this.scope : { ...this.scope, signal };
    return this.transport.send({ path: pathOf(target), ...request }, scope);
  }

  /** Undefined on 404. */
  async read(target: Access['target']): Promise<KubeObject | undefined> {
    const reply = await this.send(target, { method: 'GET' });
    return reply.code === 404 ? undefined : this.objectOf(reply);
  }

  objectOf(reply: Reply): KubeObject {
    return this.transport.mapping(reply) as KubeObject;
  }

  /** Shows observers an object on its way to the caller. */
  deliver(object: KubeObject, access: Access): KubeObject {
    // A Status only reports on a request, so observers are not shown it.
    if (object.kind === 'Status' && access.target.resource.kind !== 'Status') return object;
    for (const observer of this.scope.observers ?? []) observer.onObject?.(object, access);
    return object;
  }
}
