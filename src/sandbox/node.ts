// The simulated node: it registers itself, and then serves its pods and the cluster's claims.
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RunbookError } from '../data/errors.ts';
import { isApiError } from '../kube/api-error.ts';
import { Connections } from '../kube/connections.ts';
import type { ApiResource, KubeClient, KubeObject, Query } from '../kube/types.ts';
import { NODE_ADDRESS, POD_RANGE, Pods } from './pods.ts';
import { Volumes } from './volumes.ts';

const NODE = 'runbook-sandbox';
const CAPACITY = { cpu: '1000', memory: '4Ti', pods: '10000', 'ephemeral-storage': '4Ti' };

/** Resolves when the node can take pods. It then serves them for as long as the process lives. */
export async function startNode(kubeconfig: string): Promise<void> {
  const client = await new Connections({ kubeconfig, env: {}, cwd: dirname(kubeconfig) }).client();
  const find = async (apiVersion: string, kind: string): Promise<ApiResource> => {
    const resource = await client.findResource(apiVersion, kind);
    if (!resource) throw new RunbookError('sandbox', `the API server does not serve the kind ${kind}`);
    return resource;
  };
  const [node, pod, claim, volume, storageClass] = await Promise.all([
    find('v1', 'Node'),
    find('v1', 'Pod'),
    find('v1', 'PersistentVolumeClaim'),
    find('v1', 'PersistentVolume'),
    find('storage.k8s.io/v1', 'StorageClass'),
  ]);
  await register(client, node);
  const pods = new Pods(client, pod);
  const volumes = new Volumes(client, { claim, volume, storageClass });
  void serve(client, { resource: pod, fieldSelector: `spec.nodeName=${NODE}` }, (each) => pods.update(each));
  void serve(client, { resource: claim }, (each) => volumes.provision(each));
  void serve(client, { resource: volume }, (each) => volumes.update(each));
}

async function register(client: KubeClient, resource: ApiResource): Promise<void> {
  const labels = { 'kubernetes.io/hostname': NODE, 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64' };
  const status = {
    capacity: CAPACITY,
    allocatable: CAPACITY,
    conditions: [{ type: 'Ready', status: 'True' }],
    addresses: [
      { type: 'InternalIP', address: NODE_ADDRESS },
      { type: 'Hostname', address: NODE },
    ],
  };
  await client.create(
    { resource },
    { apiVersion: 'v1', kind: 'Node', metadata: { name: NODE, labels }, spec: { podCIDR: POD_RANGE }, status },
  );
  // Admission taints every new node as not ready, and the controller that would lift that is off.
  await client.patch({ resource, name: NODE }, 'merge', { spec: { taints: null } });
}

/** Gives `update` each object, and each later version of it. A refusal holds up no other object. */
async function serve(client: KubeClient, query: Query, update: (object: KubeObject) => Promise<void>): Promise<never> {
  for (;;) {
    try {
      for await (const change of client.follow(query)) {
        if (change.type === 'DELETED') continue;
        const failures: unknown[] = [];
        for (const object of change.type === 'LISTED' ? change.objects : [change.object]) {
          await update(object).catch((error) => isStale(error) || failures.push(error));
        }
        if (failures.length > 0) throw new AggregateError(failures);
      }
    } catch {
      // The API server is restarting, or a policy stands in the way. A new list brings back whatever was left undone.
      await sleep(250);
    }
  }
}

/** An object that has gone or changed meanwhile has a later event. */
const isStale = (error: unknown): boolean => isApiError(error, 404, 409);
