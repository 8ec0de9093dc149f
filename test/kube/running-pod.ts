import { createNamespace, createObject, eventually, getObject } from '../support/cluster.ts';

/** Starts the pod `shell`, whose containers `main` and `side` each print two lines. Returns its namespace. */
export async function startPod(): Promise<string> {
  process.env.RUNBOOK_TEST_KUBECONFIG = process.env.KUBECONFIG;
  const namespace = await createNamespace();
  await eventually(() => getObject('v1', 'ServiceAccount', 'default', namespace));
  const containers = ['main', 'side'].map((name) => ({
    name,
    image: 'localhost/busybox:1',
    imagePullPolicy: 'Never',
    env: [{ name: 'NAME', value: name }],
    command: ['sh', '-c', 'echo $NAME 1; echo $NAME 2; sleep 600'],
  }));
  const metadata = { name: 'shell', namespace, labels: { app: 'shell' } };
  await createObject({ apiVersion: 'v1', kind: 'Pod', metadata, spec: { containers } });
  await eventually(async () => (await getObject('v1', 'Pod', 'shell', namespace)).status.phase === 'Running', 90);
  return namespace;
}
