// Watches and exec streams against a server that misbehaves, or is slow, as a real one cannot be made to.
import { createServer } from 'node:http';
import { WebSocketServer } from 'ws';
import { Connections } from '../../src/kube/connections.ts';
import { exec } from '../../src/kube/exec.ts';
import { ChildProxy } from '../../src/operator/ownership/proxy.ts';
import { runbook } from '../support/command.ts';
import { scratchFolder } from '../support/play.ts';
import { listen } from './echo-server.ts';

const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p' }, spec: { containers: [{ name: 'c' }] } };
const pods = { name: 'pods', kind: 'Pod', namespaced: true, verbs: ['get', 'list', 'watch'] };
const frame = (stream: number, text: string) => Buffer.concat([Buffer.from([stream]), Buffer.from(text)]);
let host: string;
let frames: Buffer[];
let onWatch: (response) => void;

const server = createServer(({ url }, response) => {
  if (url.includes('watch=true')) return onWatch(response);
  if (url === '/api/v1') return response.end(JSON.stringify({ groupVersion: 'v1', resources: [pods] }));
  response.end(JSON.stringify(url.endsWith('/p') ? pod : { items: [], metadata: { resourceVersion: '1' } }));
});
let onPing: (socket) => void;
new WebSocketServer({ server, autoPong: false }).on('connection', (socket) => {
  socket.on('ping', () => onPing?.(socket));
  for (const each of frames) socket.send(each);
});
beforeAll(async () => {
  host = `http://127.0.0.1:${await listen(server)}`;
});
afterAll(() => server.close().closeAllConnections());

const clientOf = (env = {}) => new Connections({ env, cwd: '.' }).client({ host, api_key: 't' });

async function firstEvent(client) {
  for await (const change of client.follow({ resource: await client.findResource('v1', 'Pod') })) {
    if (change.type !== 'LISTED') return change;
  }
}

test('a watch may be silent for longer than the request timeout', async () => {
  let watches = 0;
  onWatch = (response) => {
    const isFirst = ++watches === 1;
    response.flushHeaders();
    setTimeout(() => response.end(`${JSON.stringify({ type: 'ADDED', object: pod })}\n`), isFirst ? 1500 : 0);
  };
  expect(await firstEvent(await clientOf({ RUNBOOK_REQUEST_TIMEOUT: '1' }))).toEqual({ type: 'ADDED', object: pod });
  expect(watches).toBe(1);
});

test.each(['null', '{}', '{"type":"ADDED","object":{}}', '{"type":"ERROR"}'])(
  'a watch goes on after %s',
  async (line) => {
    const lines = [line, JSON.stringify({ type: 'ADDED', object: pod })];
    onWatch = (response) => response.end(`${lines.shift()}\n`);
    expect(await firstEvent(await clientOf())).toEqual({ type: 'ADDED', object: pod });
  },
);

test.each([
  ['is empty', Buffer.alloc(0)],
  ['has an unknown stream', frame(9, 'text')],
  ['has a status that is not JSON', frame(3, '{')],
])('an exec frame that %s cuts the command off', async (_, bad) => {
  frames = [bad];
  await expect(exec(await clientOf(), { namespace: 'n', pod: 'p', command: ['true'] })).rejects.toMatchObject({
    code: 'connection',
    message: expect.stringContaining('closed before `true` had ended'),
  });
});

test('a quiet command is kept open with pings, for longer than the request timeout', async () => {
  let pings = 0;
  frames = [];
  onPing = (socket) => (++pings < 8 ? socket.pong() : socket.send(frame(3, '{"status":"Success"}')));
  const client = await clientOf({ RUNBOOK_REQUEST_TIMEOUT: '1' });
  expect(await exec(client, { namespace: 'n', pod: 'p', command: ['true'] })).toMatchObject({ exitCode: 0 });
});

test('a stream that answers no ping is cut off', async () => {
  frames = [];
  onPing = () => {};
  const client = await clientOf({ RUNBOOK_REQUEST_TIMEOUT: '1' });
  await expect(exec(client, { namespace: 'n', pod: 'p', command: ['true'] })).rejects.toThrow(
    'closed before `true` had ended',
  );
});

test("exec passes through the operator's proxy for child programs", async () => {
  frames = [frame(1, 'from the pod'), frame(3, '{"status":"Success"}')];
  const client = await clientOf();
  const proxy = new ChildProxy(client, {}, { write() {} });
  const owner = { resource: await client.findResource('v1', 'Pod'), namespace: 'n', name: 'p' };
  const access = proxy.admit({ owner, observers: [], signal: new AbortController().signal });
  const child = new Connections({ env: await access.childEnvironment({}), cwd: '.' });
  try {
    const { stdout } = await exec(await child.client(), { namespace: 'n', pod: 'p', command: ['true'] });
    expect(stdout).toBe('from the pod');
  } finally {
    child.close();
    await Promise.all([access.revoke(), proxy.close()]);
  }
});

test('the built command, which loads ws from a file of its own, runs k8s_exec', async () => {
  frames = [frame(1, 'from the pod'), frame(3, '{"status":"Success"}')];
  const tasks = [
    { k8s_exec: { host, api_key: 't', namespace: 'n', pod: 'p', command: 'true' }, register: 'ran' },
    { assert: { that: "ran.stdout == 'from the pod'" } },
  ];
  const cwd = scratchFolder({ 'play.yml': JSON.stringify([{ hosts: 'localhost', tasks }]) });
  expect(await runbook(['play', 'play.yml'], { cwd })).toMatchObject({ status: 0 });
});
