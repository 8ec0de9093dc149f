import { once } from 'node:events';
import type { AddressInfo, Server, Socket } from 'node:net';
import { messageOf, RunbookError } from '../data/errors.ts';

export interface BindAddress {
  /** Undefined for every interface. */
  readonly host?: string | undefined;
  readonly port: number;
}

export interface OpenServer {
  readonly port: number;
  /** Ends the connections that are open, too. */
  close(): Promise<void>;
}

export async function listen(server: Server, { host, port }: BindAddress): Promise<OpenServer> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  try {
    await once(server.listen({ host, port }), 'listening');
  } catch (cause) {
    throw new RunbookError('usage', `cannot listen on ${host ?? ''}:${port}: ${messageOf(cause)}`, { cause });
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
