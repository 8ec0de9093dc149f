// Direct access to the test cluster, for setting the scene and for checking what a run left behind.
import { randomBytes } from 'node:crypto';
import { Connections } from '../../src/kube/connections.ts';
import type { KubeClient, KubeObject, Target } from '../../src/kube/types.ts';

export function testKubeconfig(): string {
  const path = process.env.RUNBOOK_TEST_KUBECONFIG ?? '';
  if (path) return path;
  throw new Error('RUNBOOK_TEST_KUBECONFIG is not set: name this file *.cluster.test.ts');
}

let connections: Connections | undefined;

/** An administrator's client. Its idle sockets do not keep the process alive. */
export function testClient(): Promise<KubeClient> {
  connections ??= new Connections({ env: {}, cwd: process.cwd(), kubeconfig: testKubeconfig() });
  return connections.client();
}

export const uniqueName = (prefix = 'test') => `${prefix}-${randomBytes(4).toString('hex')}`;

export async function targetOf(apiVersion: string, kind: string, name: string, namespace?: string): Promise<Target> {
  const resource = await (await testClient()).findResource(apiVersion, kind);
  if (!resource) throw new Error(`the test cluster has no ${apiVersion} ${kind}`);
  return { resource, name, namespace };
}

const placeOf = ({ apiVersion, kind, metadata }: KubeObject) =>
  targetOf(apiVersion, kind, metadata.name ?? '', metadata.namespace);

export async function createObject(object: KubeObject) {
  return (await testClient()).create(await placeOf(object), object);
}

/** Undefined if there is none. */
export async function getObject(apiVersion: string, kind: string, name: string, namespace?: string) {
  return (await testClient()).get(await targetOf(apiVersion, kind, name, namespace));
}

export async function listObjects(apiVersion: string, kind: string, namespace?: string, labelSelector?: string) {
  const { resource } = await targetOf(apiVersion, kind, '');
  return (await (await testClient()).list({ resource, namespace, labelSelector })).items;
}

/** A merge patch, of the object or of a subresource such as `status`. */
export async function patchObject(object: KubeObject, patch, subresource?: string) {
  return (await testClient()).patch({ ...(await placeOf(object)), subresource }, 'merge', patch);
}

export async function deleteObject(object: KubeObject) {
  return (await testClient()).delete(await placeOf(object));
}

export async function createNamespace(prefix = 'test'): Promise<string> {
  const name = uniqueName(prefix);
  await createObject({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  return name;
}

/** Returns without waiting for the namespace to empty. */
export async function deleteNamespace(name: string): Promise<void> {
  await deleteObject({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
}

/** Asks until the answer is truthy, and returns it. */
export async function eventually<T>(probe: () => T | Promise<T>, seconds = 30): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; ) {
    const answer = await probe();
    if (answer) return answer;
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
  throw new Error(`not true after ${seconds} s: ${probe}`);
}
