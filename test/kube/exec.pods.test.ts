import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { Connections } from '../../src/kube/connections.ts';
import { exec } from '../../src/kube/exec.ts';
import { testClient, testKubeconfig } from '../support/cluster.ts';
import { FaultProxy } from '../support/fault-proxy.ts';
import { startPod } from './running-pod.ts';

let namespace: string;
beforeAll(async () => {
  namespace = await startPod();
});

const run = async (command, options = {}, client?) =>
  exec(client ?? (await testClient()), { namespace, pod: 'shell', command, ...options });

test('it gives both streams and the exit code, from the first container by default', async () => {
  expect(await run(['sh', '-c', 'echo $NAME é; echo "$0" >&2; exit 3', 'a&b=c d'])).toEqual({
    stdout: 'main é\n',
    stderr: 'a&b=c d\n',
    exitCode: 3,
  });
});

test('input reaches the command, and ends', async () => {
  expect((await run(['wc', '-c'], { stdin: 'four' })).stdout.trim()).toBe('4');
  expect((await run(['cat'], { stdin: '' })).exitCode).toBe(0);
});

test('a command may be quiet for longer than the request timeout, with its input unread too', async () => {
  const env = { RUNBOOK_REQUEST_TIMEOUT: '3' };
  const client = await new Connections({ env, cwd: '.', kubeconfig: testKubeconfig() }).client();
  const command = ['sh', '-c', 'sleep 6; wc -c'];
  const results = await Promise.all([run(command, {}, client), run(command, { stdin: Buffer.alloc(900_000) }, client)]);
  expect(results.map(({ stdout }) => stdout.trim())).toEqual(['0', '900000']);
});

test('megabytes pass both ways unchanged, to a slow reader too', async () => {
  const chunks = Array.from({ length: 128 }, () => randomBytes(65_536));
  let received;
  const stdout = async (output) => {
    received = await setTimeout(200).then(() => buffer(output));
  };
  await run(['cat'], { stdin: Readable.from(chunks), stdout });
  expect(received.equals(Buffer.concat(chunks))).toBe(true);
});

test.each([
  [{ command: ['no-such-program'] }, 'cannot run `no-such-program` in pod shell'],
  [{ pod: 'absent' }, 'pods "absent" not found'],
  [{ container: 'absent' }, 'container absent is not valid'],
  [{ pod: '../shell' }, 'is not a valid name'],
])('%j is explained', async (options, message) => {
  await expect(run(['true'], options)).rejects.toThrow(message);
});

test('impersonation and the dry-run guard hold', async () => {
  const connections = new Connections({ env: {}, cwd: '.', kubeconfig: testKubeconfig() });
  const stranger = await connections.client({ impersonate_user: 'stranger' });
  await expect(run(['true'], {}, stranger)).rejects.toThrow(/"stranger" cannot \w+ resource "pods\/exec"/);
  await expect(run(['touch', '/tmp/dry'], {}, await connections.with({ dryRun: true }).client())).rejects.toThrow(
    'cannot be a dry run',
  );
  expect((await run(['test', '-e', '/tmp/dry'])).exitCode).toBe(1);
});

test('the signal ends a command that would not end', async () => {
  const client = (await testClient()).with({ signal: AbortSignal.timeout(500) });
  await expect(run(['sleep', '600'], {}, client)).rejects.toMatchObject({ name: 'TimeoutError' });
});

test('a stream passes through the fault proxy, which counts it as a write', async () => {
  const proxy = await FaultProxy.start();
  const client = await new Connections({ env: {}, cwd: '.', kubeconfig: proxy.kubeconfig }).client();
  expect((await run(['echo', 'hello'], {}, client)).stdout).toBe('hello\n');
  expect(proxy.realWrites()).toHaveLength(1);
  await proxy.close();
});
