import { Job, Namespace, Pod, ServiceAccount } from '../../src/resources/index.ts';
import { uniqueName } from '../support/cluster.ts';

const namespace = uniqueName();
const spec = (script: string) => ({
  restartPolicy: 'Never',
  terminationGracePeriodSeconds: 0,
  containers: [{ name: 'main', image: 'localhost/busybox:1', imagePullPolicy: 'Never', command: ['sh', '-c', script] }],
});

beforeAll(async () => {
  await new Namespace({ name: namespace }).deploy();
  await new ServiceAccount({ name: 'default', namespace }).wait();
});
afterAll(() => new Namespace({ name: namespace }).delete());

test('a pod gives its log and runs programs', async () => {
  await using pod = await new Pod({ name: 'web', namespace, ...spec('echo one; echo two; sleep 600') }).deploy();
  await pod.waitReady();
  expect(await pod.exec(['sh', '-c', 'read line; echo "$line"; echo oops >&2; exit 3'], { stdin: 'a b\n' })).toEqual({
    stdout: 'a b\n',
    stderr: 'oops\n',
    exitCode: 3,
  });
  expect(await pod.logs({ tailLines: 1 })).toBe('two\n');
});

test('a failed Job says how its container ended', async () => {
  const job = new Job({ name: 'doomed', namespace, backoffLimit: 0, template: { spec: spec('exit 7') } });
  await expect(job.deploy({ wait: true })).rejects.toThrow(/BackoffLimitExceeded.*container main exited with 7/s);
});
