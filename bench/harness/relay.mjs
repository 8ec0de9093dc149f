// Makes a server on loopback seem far away. TLS passes through, and bandwidth is not limited.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

const SOCKET = { noDelay: true, allowHalfOpen: true };

/** Timers of one length fire in the order that they were set, so the bytes stay in order. */
function forward(from, to, milliseconds) {
  const later = (act) => setTimeout(act, milliseconds);
  from.on('data', (chunk) => later(() => to.write(chunk)));
  from.on('end', () => later(() => to.end()));
  from.on('error', () => later(() => to.destroy()));
}

/** Holds every byte for half of `roundTrip`, in milliseconds, each way. Gives the URL to use in place of `server`. */
export async function startRelay(server, roundTrip) {
  const { protocol, hostname, port } = new URL(server);
  const sockets = new Set();
  const relay = createServer({ ...SOCKET, pauseOnConnect: true }, (near) => {
    const far = connect({ ...SOCKET, host: hostname, port });
    for (const socket of [near, far]) sockets.add(socket.on('close', () => sockets.delete(socket)));
    forward(near, far, roundTrip / 2);
    forward(far, near, roundTrip / 2);
    // TCP's handshake costs a new connection one round trip.
    setTimeout(() => near.resume(), roundTrip);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  return {
    server: `${protocol}//127.0.0.1:${relay.address().port}`,
    async stop() {
      for (const socket of sockets) socket.destroy();
      await once(relay.close(), 'close');
    },
  };
}
