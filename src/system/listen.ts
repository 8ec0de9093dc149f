import { once } from 'node:events';
import type { AddressInfo, Server, Socket } from 'node:net';
import { RunbookError } from '../data/errors.ts';
import { reasonOf } from './errors.ts';

export interface BindAddress {
  /** Undefined for every interface. */
  readonly host?: string | undefined;
  readonly port: number;
  /** The flag that sets this address, if the user can. */
  readonly flag?: string;
}

export interface OpenServer {
  readonly port: number;
  /** Ends the connections that are open, too. */
  close(): Promise<void>;
}

export async function listen(server: Server, { host, port, flag }: BindAddress): Promise<OpenServer> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  try {
    await once(server.listen({ host, port }), 'listening');
  } catch (cause) {
    const hint = flag && `set ${flag} to another address, or to 0 for none`;
    throw new RunbookError('usage', `cannot listen on ${host ?? ''}:${port}: ${reasonOf(cause)}`, { hint, cause });
  }
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      const closed = once(server.close(), 'close');
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}
