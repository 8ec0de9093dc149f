import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { partsNamed } from '../../bench/harness/parts.mjs';
import { startRelay } from '../../bench/harness/relay.mjs';

test.each([
  ['far', ['far install', 'far loop', 'far rollouts', 'far stack']],
  ['far loop wait', ['wait', 'far loop']],
  ['loop engine', ['far loop', 'loopback engine', 'loopback loop']],
  ['install', ['far install']],
  ['growth query', ['growth query']],
  ['hand-off', ['hand-off']],
])('`%s` chooses %j', (names, expected) => {
  expect(partsNamed(names.split(' ')).map(({ name }) => name)).toEqual(expected);
});

test.each([
  ['near', 'there is no benchmark `near`'],
  ['far loop query', '`query` goes with none of the other names'],
])('`%s` is refused', (names, message) => {
  expect(() => partsNamed(names.split(' '))).toThrow(message);
});

test('the relay keeps the order of the bytes, and an answer still arrives after the client has ended', async () => {
  const server = createServer({ allowHalfOpen: true }, (socket) => socket.pipe(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const relay = await startRelay(`https://127.0.0.1:${(server.address() as AddressInfo).port}`, 10);
  try {
    const sent = Array.from({ length: 200_000 }, (_, n) => n).join();
    const client = connect(Number(new URL(relay.server).port), '127.0.0.1').end(sent);
    expect((await text(client)) === sent).toBe(true);
  } finally {
    await relay.stop();
    server.close();
  }
});
